"""The number by which texts are filtered. Lower is better."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.models.loading import open_backend, portable_name
from morphlm.models.mismatch import MismatchCheck, unknown_to
from morphlm.models.mixture import shared_settings
from morphlm.text.files import StrPath
from morphlm.text.sentences import WHITE_SPACE, encode, split_words, without_markers

log = logging.getLogger(__name__)


class Measure:
    """A text's perplexity, unknown words included. With `against`, Moore and Lewis's difference: its cross-entropy
    under `model` less that under `against`, in log10 a token.

    Each line of a text is a sentence. A text with no words measures NaN, which is below no threshold.
    """

    def __init__(
        self, model: StrPath, against: StrPath | None = None, source: StrPath = "the text", *, warn: bool = True
    ) -> None:
        given = [model] if against is None else [model, against]
        self._backends = [open_backend(name) for name in given]
        self._names = [portable_name(name) for name in given]
        self._settings = shared_settings(self._names, self._backends)
        models = dict(zip(map(str, given), map(unknown_to, self._backends), strict=True))
        self._check = MismatchCheck(models, self._settings, source)
        if warn and len({backend.is_open for backend in self._backends}) > 1:
            closed, spelling = given if self._backends[1].is_open else reversed(given)
            log.warning(
                f"only {spelling} scores unseen words by their spelling, and {closed} gives them far more, so such "
                "words will decide the order of the lines. Use two open models, or train with --vocabulary closed."
            )

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float64]:
        lines = [[line for line in map(_unmarked, text.split("\n")) if line.strip(WHITE_SPACE)] for text in texts]
        owners = np.repeat(np.arange(len(texts)), [len(part) for part in lines])
        raw = [line for part in lines for line in part]
        self._check.observe(raw)
        sentences = [encode(self._settings.apply(line)) for line in raw]
        tokens = np.bincount(owners, [len(sentence.split()) + 1 for sentence in sentences], len(texts))
        tokens = np.where(tokens > 0, tokens, np.nan)
        entropy, *other = (-np.bincount(owners, b.totals(sentences), len(texts)) / tokens for b in self._backends)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(entropy - other[0] if other else 10.0**entropy)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Measure, warn=False), tuple(self._names), {"warned": self._check.warned}

    def __setstate__(self, state: dict[str, bool]) -> None:
        """A copy in a worker does not repeat the warning."""
        self._check.warned = state["warned"]


def _unmarked(line: str) -> str:
    return " ".join(without_markers(split_words(line))) if "s>" in line else line
