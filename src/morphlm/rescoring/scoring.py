"""A language model as a feature of hypotheses."""

import logging
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError, quote
from morphlm.models.model import Model, load
from morphlm.rescoring.markup import join_pieces, unescape
from morphlm.text.files import StrPath
from morphlm.text.sentences import split_words

AnyModel = Model | StrPath
Models = AnyModel | Mapping[str, AnyModel]

DEFAULT_NAME = "MorphLM"
WORD_COUNT = "WordCount"

_SAMPLE = 2000
_REMEDIES: dict[str, Callable[[str], str]] = {
    "it seems to be in BPE pieces: use --join bpe": lambda text: join_pieces(text, "bpe"),
    "it seems to be in SentencePiece pieces: use --join sentencepiece": lambda text: join_pieces(text, "sentencepiece"),
    "its accents seem to be separate characters: convert it to NFC": lambda text: unicodedata.normalize("NFC", text),
    "it seems to be cased unlike the model's text: train with --lowercase": str.lower,
    "it seems to be tokenised unlike the model's text: train with --tokenize": lambda text: _split_punctuation(text),
    "it seems to be cased and tokenised unlike the model's text: train with --tokenize --lowercase": (
        lambda text: _split_punctuation(text.lower())
    ),
}

_log = logging.getLogger(__name__)


class LmFeature:
    """Scores hypotheses, and keeps a sample of them from which to tell whether they suit the model."""

    def __init__(self, name: str, model: AnyModel) -> None:
        if not re.fullmatch(r"[\w.-]+", name):
            raise MorphlmError(f"{quote(name)} cannot name a feature. Use letters and digits.")
        self.name = name
        self.backend = (model if isinstance(model, Model) else load(model))._backend
        self._spelling = lru_cache(1 << 14)(self._choose_spelling)
        self._sample: list[str] = []

    def prepare(self, text: str) -> bytes:
        """`text` in the model's own tokens."""
        if "&" in text:
            text = " ".join(self._spelling(word) if "&" in word else word for word in split_words(text))
        return self.backend.prepare(text)

    def score(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The log10 probability of each text, and the number of its unknown words."""
        self.observe(texts[:: 1 + len(texts) // 100])
        distinct: dict[str, int] = {}
        places = [distinct.setdefault(text, len(distinct)) for text in texts]
        scores = self.backend.score_sentences([self.prepare(text) for text in distinct])
        return scores.sum_by_item(scores.log10)[places], scores.sum_by_item(scores.oov)[places]

    def observe(self, texts: Sequence[str]) -> None:
        self._sample += texts[: _SAMPLE - len(self._sample)]

    def warn_of_mismatch(self, source: StrPath) -> None:
        """Warn if a change of case or tokens would halve the sample's unknown words, or if they are very many."""
        sample, self._sample = self._sample, []
        share = self._unknown_share(sample)
        if share < 0.05:
            return
        shares = {advice: self._unknown_share([*map(remedy, sample)]) for advice, remedy in _REMEDIES.items()}
        advice = min(shares, key=shares.__getitem__)
        if shares[advice] > share / 2:
            if share < 0.25:
                return
            advice = "is it in the model's language, and cased and tokenised like the model's text?"
        _log.warning(f"{share:.0%} of the words in {source} are unknown to {self.name}; {advice}")

    def _unknown_share(self, texts: Sequence[str]) -> float:
        oov = self.backend.score_sentences([self.prepare(text) for text in texts], eos=False).oov
        return float(oov.mean()) if len(oov) else 0.0

    def _choose_spelling(self, word: str) -> str:
        """The model's text may or may not have had Moses's escapes. Its vocabulary tells."""
        plain = unescape(word)
        if plain == word or self.backend.settings.tokenize:
            return plain
        escaped_is_known, plain_is_known = (self.backend.knows(self.backend.prepare(form)) for form in (word, plain))
        return plain if plain_is_known and not escaped_is_known else word


def open_features(models: Models) -> list[LmFeature]:
    named = models if isinstance(models, Mapping) else {DEFAULT_NAME: models}
    return [LmFeature(name, model) for name, model in named.items()]


def _split_punctuation(text: str) -> str:
    return re.sub(r"[.,!?:()\"„“”]", r" \g<0> ", text)
