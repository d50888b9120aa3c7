"""Kaldi's n-best lists: the paths of lattice-to-nbest, and the archives that nbest-to-linear makes of them."""

import logging
import math
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from morphlm.errors import InputError, MorphlmError, quote
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.hypotheses import Hypothesis, converted, parse_number
from morphlm.rescoring.ids import Keyed, by_id, split_id
from morphlm.rescoring.lattices.graph import LATTICE, LATTICE_LM
from morphlm.rescoring.lattices.kaldi import read_kaldi
from morphlm.rescoring.nbest.formats.folders import in_order, read_scores
from morphlm.rescoring.symbol_table import Symbols, choose_symbols, read_symbols, spell
from morphlm.text.files import STDIN, StrPath, read_lines
from morphlm.text.sentences import split_words

_KEY = re.compile(r"(.+)-([1-9][0-9]{0,8})")
# What the archives are called, in Kaldi's scripts and elsewhere. Of several, the first is taken.
_WORDS = ("words_text", "text", "words", "transcripts", "trans", "tra")
_GRAPH = ("lm_cost", "lmcost", "lmwt.withlm", "lmwt")
_ACOUSTIC = re.compile(r"(.*)(?:ac_cost|accost|acwt)(.*)")
_ENDINGS = re.compile(r"(\.(txt|ark|gz|bz2|xz|zst))+$")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class KaldiOptions:
    """What Kaldi's files do not say."""

    words: StrPath | None = None
    acoustic_scale: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.scale < 1e9:
            raise MorphlmError("the acoustic scale must be a finite number, and not negative")

    @property
    def scale(self) -> float:
        return 1.0 if self.acoustic_scale is None else self.acoustic_scale

    @cached_property
    def symbols(self) -> Symbols | None:
        return None if self.words is None else read_symbols(self.words)


class Job(NamedTuple):
    """The archives of one run of nbest-to-linear."""

    words: Path
    graph: Path
    acoustic: Path


def is_ranked(line: str) -> bool:
    return bool(_KEY.fullmatch(split_id(line)[0]))


def read_paths(path: StrPath, lines: NumberedLines, options: KaldiOptions) -> Iterator[Hypothesis]:
    """Lattices of one path each, streamed."""
    keys: set[str] = set()  # of the first paths
    for lattice in read_kaldi(path, lines, options.symbols):
        try:
            key = lattice.name or ""
            if key.endswith("-1"):
                keys.add(key)
            if not (lattice.is_linear() and _is_ranked_among(key, keys)):
                raise ValueError("is a lattice, not a path of lattice-to-nbest. Use `lattice rescore --nbest`.")
            arcs = [arc for layer in lattice.layers() for arc in layer]
            words = [word for arc in arcs for word in arc.words]
            sums = math.fsum(arc.score for arc in arcs), math.fsum(arc.lm for arc in arcs)
            logs = (parse_number(f"{total:.10g}") for total in sums)
            yield _entry(key, words, lattice.line, options, *logs)
        except ValueError as error:
            raise InputError(path, lattice.line, str(error)) from None


def find_jobs(folder: Path, options: KaldiOptions) -> list[Job]:
    """In a folder, or else in the archives.N that Kaldi's rescoring scripts leave in it."""
    parts = in_order(folder.glob("archives.*/"))
    return _jobs_in(folder, options) or [job for part in parts for job in _jobs_in(part, options)]


def read_jobs(jobs: list[Job], options: KaldiOptions) -> Iterator[Hypothesis]:
    homes: dict[str, Job] = {}
    for job in jobs:
        for entry in _read_job(job.words, read_lines(job.words), job, options):
            home = homes.setdefault(entry.id, job)
            if home != job:
                raise InputError(job.words, entry.number, f"{quote(entry.id)} is also in {home.words}")
            yield entry


def read_transcripts(path: StrPath, lines: NumberedLines, options: KaldiOptions) -> Iterator[Hypothesis]:
    """An archive of words, with the costs that lie beside it, if any do."""
    jobs = [] if path == STDIN else _jobs_in(Path(path).parent, options, Path(path))
    if any(Path(path) in (job.graph, job.acoustic) for job in jobs):
        raise InputError(path, None, "holds costs. Give the archive of words, or the folder.")
    job = next((job for job in jobs if job.words == Path(path)), None)
    yield from _read_job(path, lines, job, options)
    if job is None:
        _log.warning(f"{path} has no lm_cost and ac_cost beside it, so its only feature is each hypothesis's Rank")


def _jobs_in(folder: Path, options: KaldiOptions, given: Path | None = None) -> list[Job]:
    """The names of a job's archives differ in one word, as 1.words and 1.ac_cost do."""
    table = options.words and Path(options.words).resolve()
    paths = [path for path in folder.glob("*") if path.is_file() and path.resolve() != table]
    files = {_ENDINGS.sub("", path.name): path for path in sorted(paths, reverse=True)}  # words, before words.txt
    files |= {_ENDINGS.sub("", given.name): given} if given else {}
    jobs = []
    for acoustic in in_order(files.values()):
        if match := _ACOUSTIC.fullmatch(_ENDINGS.sub("", acoustic.name)):
            words = [files[name] for role in _WORDS if (name := match[1] + role + match[2]) in files]
            graph = [files[name] for role in _GRAPH if (name := match[1] + role + match[2]) in files]
            if words and graph:
                jobs.append(Job(given if given and given in words else words[0], graph[0], acoustic))
            elif given is None or given in words:
                raise InputError(acoustic, None, f"has no archive named {'lm_cost' if words else 'words'} beside it")
    return jobs


def _read_job(path: StrPath, lines: NumberedLines, job: Job | None, options: KaldiOptions) -> Iterator[Hypothesis]:
    texts = by_id(path, lines)
    _check_keys(path, texts)
    symbols, _ = choose_symbols(path, iter(texts.values()), lambda item: split_words(item[1]), options.symbols)
    costs = [read_scores(each, texts, path, parse_number) for each in (job.acoustic, job.graph)] if job else []
    for key, (number, text) in texts.items():
        try:
            words = spell(split_words(text), symbols)
            yield _entry(key, words, number, options, *(0.0 - each[key] for each in costs))
        except ValueError as error:
            raise InputError(path, number, str(error)) from None


def _check_keys(path: StrPath, texts: Keyed) -> None:
    for key, (number, _) in texts.items():
        if not _is_ranked_among(key, texts):
            reason = f"expected the keys id-1, id-2, … of lattice-to-nbest, found {quote(key)}. Is this a 1-best file?"
            raise InputError(path, number, reason)


def _is_ranked_among(key: str, keys: Container[str]) -> bool:
    """An utterance's own id may end in a number too."""
    return bool((match := _KEY.fullmatch(key)) and f"{match[1]}-1" in keys)


def _entry(key: str, words: Iterable[str], number: int, options: KaldiOptions, *logs: float) -> Hypothesis:
    """`logs` are the acoustic and the graph score, if there are any. They are named as a lattice's are."""
    name, _, rank = key.rpartition("-")
    if not logs:
        return converted(name, " ".join(words), {"Rank": int(rank)}, -int(rank), number)
    acoustic, graph = logs
    total = float(f"{options.scale * acoustic + graph:.10g}")
    return converted(name, " ".join(words), {LATTICE: acoustic, LATTICE_LM: graph}, total, number)
