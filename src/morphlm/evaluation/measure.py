"""The number by which texts are filtered. Lower is better."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.evaluation.entropy_corrections import Corrections, Floats, Scored
from morphlm.evaluation.whitespace_strings import strings_of
from morphlm.models.backend import UNKNOWN
from morphlm.models.loading import open_backend, portable_name
from morphlm.models.mismatch import MismatchCheck, unknown_to
from morphlm.models.mixture import respelt, shared_settings
from morphlm.text.files import StrPath
from morphlm.text.options import TextOptions
from morphlm.text.sentences import encode, unmarked

_NO_OPTIONS = TextOptions()


class Measure:
    """A text's perplexity, unknown words included. With `against`, Moore and Lewis's difference: its cross-entropy
    under `model` less that under `against`, in log10 a token. Unless `plain`, either has the `Corrections`.

    Each line of a text is a sentence, or is split into some. A blank text measures NaN, which is below no threshold.
    """

    def __init__(
        self,
        model: StrPath,
        against: StrPath | None = None,
        source: StrPath = "the text",
        *,
        plain: bool = False,
        options: TextOptions = _NO_OPTIONS,
    ) -> None:
        given = [model] if against is None else [model, against]
        opened = [open_backend(name) for name in given]
        self.fingerprints = tuple(backend.fingerprint for backend in opened)
        self._names = [portable_name(name) for name in given]
        self._settings = options.settings_for(shared_settings(self._names, opened))
        self._backends = [respelt(backend, self._settings) for backend in opened]
        self._layout = options.layout_for(self._settings)
        self._plain, self._options, self._has_measured = plain, options, False
        models = dict(zip(map(str, given), map(unknown_to, self._backends), strict=True))
        self._check = MismatchCheck(models, self._settings, source, refuses=not options.as_is)

    def __call__(self, texts: Sequence[str]) -> Floats:
        if (scored := self.score(texts)) is None:
            return np.full(len(texts), np.nan)
        entropy = scored.entropy(scored.costs, scored.tokens) if self._plain else Corrections().entropy(scored)
        with np.errstate(over="ignore"):
            return entropy if len(self._backends) > 1 else 10.0**entropy

    def score(self, texts: Sequence[str]) -> Scored | None:
        """None if all of the texts are blank."""
        lines = [list(filter(None, map(unmarked, self._layout.split(text)))) for text in texts]
        if not (raw := [line for part in lines for line in part]):
            return None
        self._check.observe(raw)
        self._has_measured = True
        prepared = list(map(self._settings.apply, raw))
        strings = strings_of(raw, prepared)
        sentences = list(map(encode, prepared))
        scores = [backend.score_sentences(sentences) for backend in self._backends]
        unknown = np.array([each.oov for each in scores])
        costs, counted = self._alike(-np.array([each.log10 for each in scores], np.float64), unknown)
        by_string = partial(np.bincount, strings.of_token, minlength=len(strings.line))
        owners = np.repeat(np.arange(len(texts)), [len(part) for part in lines])
        sums = np.array([by_string(row) for row in (counted, unknown.any(axis=0), *costs)], np.float64)
        return Scored(len(texts), strings, owners[strings.line], tokens=sums[0], unknown=sums[1] > 0, costs=sums[2:])

    def _alike(self, costs: Floats, unknown: NDArray[np.bool_]) -> tuple[Floats, NDArray[np.bool_]]:
        """The costs of the tokens, a row for each model, made comparable; and which tokens count.

        Spelling a word out costs far more than a closed model charges for it. So beside a closed model an open one
        charges as for a word seen once, and a word that neither knows is left out.
        """
        are_open = [backend.is_open for backend in self._backends]
        if self._plain or len(set(are_open)) == 1:
            return costs, np.ones(costs.shape[1], np.bool_)
        speller = are_open.index(True)
        costs[speller, unknown[speller]] = -self._backends[speller].totals([UNKNOWN], bos=False, eos=False)[0]
        counted = np.asarray(~unknown.all(axis=0))
        return np.where(counted, costs, 0), counted

    def require(self, fingerprints: tuple[int, ...]) -> None:
        """A worker opens the models again, and must find those that the job began with."""
        if self.fingerprints != fingerprints:
            raise ModelError(f"{' or '.join(self._names)}: has changed since the job began")

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(Measure, plain=self._plain, options=self._options)
        return make, tuple(self._names), {"judged": self._has_measured, "fingerprints": self.fingerprints}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy in a worker does not judge again whether the text suits the model."""
        self.require(state["fingerprints"])
        self._has_measured = self._check.warned = state["judged"]
