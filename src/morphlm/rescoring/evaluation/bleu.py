"""`bleu` and `multi-bleu`: scores of a system's output."""

import logging
import os
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any
from unicodedata import is_normalized, normalize

from morphlm.errors import name_of
from morphlm.evaluation.metrics import Bleu, Chrf, Counts, WordErrorRate
from morphlm.evaluation.significance import paired_bootstrap
from morphlm.rescoring.evaluation.references import by_line, by_name, combine, have_ids
from morphlm.rescoring.evaluation.transcripts import Transcripts
from morphlm.text.files import Paths, StrPath, as_paths

_log = logging.getLogger(__name__)


def bleu(
    hypotheses: StrPath,
    references: Paths,
    *,
    tokenize: str = "13a",
    lowercase: bool = False,
    baseline: StrPath | None = None,
    ids: bool | None = None,
) -> dict[str, Any]:
    """sacrebleu's BLEU and chrF, and the word error rate. With `baseline`, also its scores, and p-values against it.

    `ids` says whether the files have lines with ids, `id words` or `words (id)`. By default their look tells.
    """
    metric = Bleu(tokenize, lowercase)
    metrics = {"bleu": metric, "chrf": Chrf(lowercase), "wer": WordErrorRate(lowercase)}
    paths = [hypotheses, *as_paths(references), *([] if baseline is None else [baseline])]
    output, *files = _read_in_one_form(paths)
    if ids or (ids is None and have_ids(output, files)):
        keyed = output.keyed()
        lines = [text for _, text in keyed.values()]
        texts = [(file.path, by_name(file, [*keyed], hypotheses)) for file in files]
    else:
        lines = output.lines
        texts = [(file.path, by_line(file, len(lines), hypotheses)) for file in files]
    other = None if baseline is None else texts.pop()[1]
    targets = combine(texts)
    counts = {key: each.count_text(lines, targets) for key, each in metrics.items()}
    details = _details(metric, counts["bleu"], "exp")
    result: dict[str, Any] = {key: float(each.score(counts[key].sum(axis=0))) for key, each in metrics.items()} | {
        "bleu": details.score,
        "precisions": details.precisions,
        "brevity_penalty": details.bp,
        "ratio": details.ratio,
        "hyp_len": details.sys_len,
        "ref_len": details.ref_len,
        "signature": metric.signature(len(targets[0])),
        "chrf_signature": metrics["chrf"].signature(len(targets[0])),
    }
    if other is not None:
        theirs = {key: each.count_text(other, targets) for key, each in metrics.items()}
        result["baseline"] = {key: float(each.score(theirs[key].sum(axis=0))) for key, each in metrics.items()}
        result["p_value"] = {key: paired_bootstrap(each, counts[key], theirs[key]) for key, each in metrics.items()}
    return result


def multi_bleu(hypotheses: StrPath, references: Paths, *, lowercase: bool = False) -> str:
    """The line that multi-bleu.perl prints. The first reference is a stem, for STEM0, STEM1, ... and STEM."""

    def disguise(line: str) -> str:
        """Perl splits and lower-cases bytes, so only ASCII counts. In hexadecimal, sacrebleu leaves the words alone."""
        return " ".join(word.hex() for word in (line.encode().lower() if lowercase else line.encode()).split())

    stem, *others = as_paths(references)
    output, *files = _read_in_one_form([hypotheses, *_files_of_stem(os.fspath(stem)), *others])
    lines = output.lines
    texts = [(file.path, by_line(file, len(lines), hypotheses, allow_more=True)) for file in files]
    targets = [[*map(disguise, each)] for each in combine(texts)]
    metric = Bleu("none", lowercase=False)
    result = _details(metric, metric.count_text([*map(disguise, lines)], targets), "none")
    lengths = f"ratio={result.ratio:.3f}, hyp_len={result.sys_len}, ref_len={result.ref_len}"
    return f"BLEU = {result.score:.2f}, {result.prec_str} (BP={result.bp:.3f}, {lengths})"


def _read_in_one_form(paths: list[StrPath]) -> list[Transcripts]:
    """BLEU compares code points. Files of one form stay as they are, so the figure is that of other programs."""
    files = list(map(Transcripts.read, paths))
    decomposed = [file.path for file in files if _is_decomposed(file.lines)]
    if len(decomposed) in (0, len(files)):
        return files
    _log.info(f"comparing in Unicode's form NFC, as only some files have separate accents: {name_of(decomposed[0])}")
    return [replace(file, lines=[normalize("NFC", line) for line in file.lines]) for file in files]


def _is_decomposed(lines: list[str]) -> bool:
    """By most of the lines that have a form. Real texts in NFC have a stray line that is not."""
    composed = sum(is_normalized("NFC", line) and not is_normalized("NFD", line) for line in lines)
    return sum(not is_normalized("NFC", line) for line in lines) > composed


def _files_of_stem(stem: str) -> list[Path]:
    if not Path(stem).exists() and not Path(stem + "0").exists() and Path(stem + ".ref0").exists():
        stem += ".ref"
    numbered = list(takewhile(Path.exists, (Path(f"{stem}{i}") for i in count())))
    return numbered if numbered and not Path(stem).exists() else [*numbered, Path(stem)]


def _details(metric: Bleu, counts: Counts, smoothing: str) -> Any:
    length, reference, *ngrams = (int(total) for total in counts.sum(axis=0))
    return metric.scorer.compute_bleu(ngrams[:4], ngrams[4:], length, reference, smoothing)
