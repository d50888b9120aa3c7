"""Reading an n-best list, in the format that its contents show."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from morphlm.errors import InputError
from morphlm.rescoring.format_sniffing import first_line, peek
from morphlm.rescoring.hypotheses import Hypothesis
from morphlm.rescoring.lattices.kaldi import is_kaldi
from morphlm.rescoring.nbest.formats import espnet, fairseq, json_lines, kaldi
from morphlm.rescoring.nbest.formats.kaldi import KaldiOptions
from morphlm.rescoring.nbest.formats.moses import read_moses
from morphlm.text.files import STDIN, StrPath

_LINES_SAMPLED = 2000  # fairseq's log comes before its hypotheses

_log = logging.getLogger(__name__)


def read_nbest(path: StrPath, options: KaldiOptions | None = None) -> Iterator[Hypothesis]:
    """Every entry of a file or a folder."""
    options = options or KaldiOptions()
    is_folder = path != STDIN and Path(path).is_dir()
    entries, scaled = _of_folder(Path(path), options) if is_folder else _of_file(path, options)
    if options.acoustic_scale is not None and not scaled:
        _log.warning(f"--acoustic-scale changes nothing for {path}, which is not in a format of Kaldi's")
    if (first := next(entries, None)) is None:
        raise InputError(path, None, "is empty")
    yield first
    yield from entries


def files_of(*lists: StrPath, words: StrPath | None) -> list[StrPath | None]:
    """All that is read for these lists, which no output may replace."""
    files = [*lists, words]
    for folder in (Path(path) for path in lists if path != STDIN and Path(path).is_dir()):
        files += espnet.files_in(folder) or chain(*kaldi.find_jobs(folder, KaldiOptions(words)))
    return files


def _of_folder(folder: Path, options: KaldiOptions) -> tuple[Iterator[Hypothesis], bool]:
    """The entries, and whether they are Kaldi's."""
    if shards := espnet.find_shards(folder):
        return espnet.read_espnet(shards), False
    if jobs := kaldi.find_jobs(folder, options):
        return kaldi.read_jobs(jobs, options), True
    reason = "is a directory with neither ESPnet's 1best_recog nor Kaldi's words, lm_cost and ac_cost"
    raise InputError(folder, None, reason)


def _of_file(path: StrPath, options: KaldiOptions) -> tuple[Iterator[Hypothesis], bool]:
    first, lines = first_line(path)
    if json_lines.is_json(first):
        return json_lines.read_json_lines(path, lines), False
    if "|||" not in first or fairseq.is_source(first):
        head, lines = peek(lines, _LINES_SAMPLED)
        if fairseq.is_fairseq(head):
            return fairseq.read_fairseq(path, lines), False
        if any(map(json_lines.is_json, head[:3])):  # so that the error for a comment above it says what is wrong
            return json_lines.read_json_lines(path, lines), False
        if is_kaldi(head):
            return kaldi.read_paths(path, lines, options), True
        if kaldi.is_ranked(first):
            return kaldi.read_transcripts(path, lines, options), True
    return read_moses(path, lines), False
