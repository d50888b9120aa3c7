"""`bleu` and `multi-bleu`: scores of a system's output."""

import logging
import os
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from morphlm.errors import InputError
from morphlm.evaluation.metrics import Bleu, Chrf, Counts, WordErrorRate
from morphlm.evaluation.significance import paired_bootstrap
from morphlm.rescoring.ids import by_id, name_of, split_id
from morphlm.rescoring.references import by_line, by_name, combine, first_words, look_like_ids, read_text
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

    `ids` says whether the files have `id words` lines, in any order. By default their first words tell.
    """
    metric = Bleu(tokenize, lowercase)
    metrics = {"bleu": metric, "chrf": Chrf(lowercase), "wer": WordErrorRate(lowercase)}
    lines = _read_output(hypotheses)
    files = [(path, read_text(path)) for path in (*as_paths(references), *([] if baseline is None else [baseline]))]
    if _have_ids(hypotheses, lines, files) if ids is None else ids:
        keyed = by_id(hypotheses, enumerate(lines, 1))
        lines = [text for _, text in keyed.values()]
        files = [(path, by_name(path, text, [*keyed], hypotheses)) for path, text in files]
    else:
        files = [(path, by_line(path, text, len(lines), hypotheses)) for path, text in files]
    other = None if baseline is None else files.pop()[1]
    targets = combine(files, lines, hypotheses)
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
    files = [*_files_of(os.fspath(stem)), *others]
    lines = _read_output(hypotheses)
    texts = [(path, by_line(path, read_text(path), len(lines), hypotheses, allow_more=True)) for path in files]
    targets = [[*map(disguise, each)] for each in combine(texts, lines, hypotheses)]
    metric = Bleu("none", lowercase=False)
    result = _details(metric, metric.count_text([*map(disguise, lines)], targets), "none")
    lengths = f"ratio={result.ratio:.3f}, hyp_len={result.sys_len}, ref_len={result.ref_len}"
    return f"BLEU = {result.score:.2f}, {result.prec_str} (BP={result.bp:.3f}, {lengths})"


def _have_ids(source: StrPath, lines: list[str], others: list[tuple[StrPath, list[str]]]) -> bool:
    """Only if every line of every file starts with what no sentence would, and either these agree or the files cannot
    be matched line for line. Any doubt gets a warning."""
    ours, *theirs = starts = [first_words(text) for text in (lines, *(text for _, text in others))]
    fit = all(len(words) != len(ours) or sorted(words) == sorted(set(ours)) for words in theirs)
    if fit and all(map(look_like_ids, starts)) and any(split_id(line)[1] for _, text in others for line in text):
        _log.info(f"matching the lines of {name_of(source)} by their ids, such as {ours[0]}")
        return True
    # Ids that are plain numbers or words, or a header above them.
    same = len(set(ours)) == len(ours) > 4 and any(set(ours) == set(words) for words in theirs)
    if (same and lines != others[0][1]) or any(look_like_ids(words[len(words) > 2 :]) for words in starts):
        _log.warning("lines seem to start with ids, which count as words here. If all files have ids, use --ids.")
    return False


def _files_of(stem: str) -> list[Path]:
    if not Path(stem).exists() and not Path(stem + "0").exists() and Path(stem + ".ref0").exists():
        stem += ".ref"
    numbered = list(takewhile(Path.exists, (Path(f"{stem}{i}") for i in count())))
    return numbered + [Path(stem)] * (Path(stem).exists() or not numbered)


def _read_output(path: StrPath) -> list[str]:
    if lines := read_text(path):
        return lines
    raise InputError(path, None, "is empty")


def _details(metric: Bleu, counts: Counts, smoothing: str) -> Any:
    length, reference, *ngrams = (int(total) for total in counts.sum(axis=0))
    return metric.scorer.compute_bleu(ngrams[:4], ngrams[4:], length, reference, smoothing)
