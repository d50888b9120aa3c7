"""BLEU, chrF and word error rate, each as counts per sentence that add up over a text.

The counts of BLEU and chrF come from sacrebleu. Tuning and resampling need the score of thousands of sums at once, so
the last step is written again here for arrays.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from morphlm.errors import MorphlmError, check_choice, quote
from morphlm.text.cleaning import clean

MetricName = Literal["bleu", "chrf", "wer"]
Counts = NDArray[np.float64]


class Metric(ABC):
    name: str
    sign = 1  # -1 if lower is better

    @abstractmethod
    def count(self, hypotheses: Iterable[str], references: Sequence[str]) -> list[list[int]]:
        """The counts of each hypothesis of one sentence."""

    @abstractmethod
    def score(self, counts: Counts) -> NDArray[np.float64]:
        """Per cent, of summed counts along the last axis."""

    @abstractmethod
    def signature(self, references: int) -> str:
        """The settings, for comparing scores."""

    def merit(self, counts: Counts) -> NDArray[np.float64]:
        """`score`, signed so that higher is better."""
        return self.sign * self.score(counts)

    def count_text(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Counts:
        """A row for each sentence of a text."""
        return np.array([self.count([h], r)[0] for h, r in zip(hypotheses, references, strict=True)], np.float64)


class _Sacrebleu(Metric):
    scorer: Any

    def count(self, hypotheses: Iterable[str], references: Sequence[str]) -> list[list[int]]:
        prepare = self.scorer._preprocess_segment
        known = self.scorer._extract_reference_info([prepare(reference) for reference in references])
        return [*map(cache(lambda text: self.scorer._compute_segment_statistics(prepare(text), known)), hypotheses)]

    def signature(self, references: int) -> str:
        self.scorer.num_refs = references
        return str(self.scorer.get_signature())


class Bleu(_Sacrebleu):
    """Counts: the two lengths, the matches of each order, and the n-grams of each order."""

    name = "BLEU"

    def __init__(self, tokenize: str, lowercase: bool) -> None:
        if tokenize not in BLEU.TOKENIZERS:
            raise MorphlmError(f"there is no tokeniser {quote(tokenize)}. Choose from {', '.join(BLEU.TOKENIZERS)}.")
        try:
            self.scorer = BLEU(lowercase=lowercase, tokenize=tokenize)
        except (ImportError, RuntimeError) as error:
            raise MorphlmError(f"sacrebleu cannot load {tokenize}: {' '.join(str(error).split())}") from None

    def score(self, counts: Counts) -> NDArray[np.float64]:
        length, reference, matches, ngrams = counts[..., 0], counts[..., 1], counts[..., 2:6], counts[..., 6:]
        if not matches.all():
            matches = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
        precision = (matches / np.maximum(ngrams, 1e-9)).prod(axis=-1) ** 0.25
        brevity = np.exp(np.minimum(0, 1 - reference / np.maximum(length, 1e-9)))
        return np.where((counts[..., 2] > 0) & (counts[..., 9] > 0), 100 * brevity * precision, 0.0)


class Chrf(_Sacrebleu):
    """Counts: for each order, the n-grams of the hypothesis, those of the reference, and the matches."""

    name = "chrF"

    def __init__(self, lowercase: bool) -> None:
        self.scorer = CHRF(lowercase=lowercase)

    def score(self, counts: Counts) -> NDArray[np.float64]:
        ours, theirs, matches = counts[..., 0::3], counts[..., 1::3], counts[..., 2::3]
        orders = np.maximum(((ours > 0) & (theirs > 0)).sum(axis=-1), 1)
        precision, recall = ((matches / np.maximum(n, 1e-9)).sum(axis=-1) / orders for n in (ours, theirs))
        return np.asarray(500 * precision * recall / np.maximum(4 * precision + recall, 1e-30))


class WordErrorRate(Metric):
    """Counts: the edits to the nearest reference, and that reference's words."""

    name = "WER"
    sign = -1

    def __init__(self, lowercase: bool) -> None:
        self._lowercase = lowercase

    def count(self, hypotheses: Iterable[str], references: Sequence[str]) -> list[list[int]]:
        from rapidfuzz.distance import Levenshtein  # which the other metrics need not wait for

        targets = [self._words(reference) for reference in references]
        outputs = map(self._words, hypotheses)
        return [min([Levenshtein.distance(words, target), len(target)] for target in targets) for words in outputs]

    def score(self, counts: Counts) -> NDArray[np.float64]:
        return np.asarray(100 * counts[..., 0] / np.maximum(counts[..., 1], 1))

    def signature(self, references: int) -> str:
        return f"nrefs:{references}|case:{'lc' if self._lowercase else 'mixed'}"

    def _words(self, text: str) -> list[str]:
        """Words that read the same are the same, however they are stored."""
        return clean(text.lower() if self._lowercase else text).split()


def make_metric(name: MetricName, tokenize: str, lowercase: bool) -> Metric:
    check_choice("metric", name, get_args(MetricName))
    if name == "bleu":
        return Bleu(tokenize, lowercase)
    return Chrf(lowercase) if name == "chrf" else WordErrorRate(lowercase)
