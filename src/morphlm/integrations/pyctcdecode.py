"""A morphlm model inside pyctcdecode's beam search. Needs the extra `pyctcdecode`."""

import logging
import math
import os
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode import constants as defaults
from pyctcdecode.language_model import AbstractLanguageModel, LanguageModel

from morphlm.errors import MorphlmError
from morphlm.evaluation.metrics import MetricName
from morphlm.integrations.model_folder import SETTINGS, ModelSource, read_folder
from morphlm.integrations.tuning import TRIALS, Tuning, compass_search
from morphlm.integrations.word_scorer import WordScorer
from morphlm.models.derived import DerivedBackend
from morphlm.models.kenlm_api import State
from morphlm.models.mismatch import unknown_to
from morphlm.models.model import Model
from morphlm.models.prefixes._word_scores import Beginnings
from morphlm.text.files import StrPath
from morphlm.text.sentences import END, UNKNOWN, decode, encode
from morphlm.text.units import SPACE

__all__ = ["Tuning", "build_ctcdecoder", "load_from_dir", "tune"]

log = logging.getLogger(__name__)

_SAMPLE = 3000  # words


def build_ctcdecoder(
    labels: Sequence[str],
    kenlm_model_path: Model | StrPath | None = None,
    unigrams: Collection[str] | None = None,
    alpha: float = defaults.DEFAULT_ALPHA,
    beta: float = defaults.DEFAULT_BETA,
    unk_score_offset: float | None = None,
    lm_score_boundary: bool = defaults.DEFAULT_SCORE_LM_BOUNDARY,
) -> BeamSearchDecoderCTC:
    """pyctcdecode's function of this name, for any model. `unigrams` default to the model's vocabulary.

    An open model scores unfinished and unseen words by their letters. It falls back on `unk_score_offset` only if that
    or `unigrams` are given. For a closed model, the default is pyctcdecode's.
    """
    alphabet = Alphabet.build_alphabet(list(labels))
    if kenlm_model_path is None:
        return BeamSearchDecoderCTC(alphabet)
    fusion = _DecoderModel(kenlm_model_path, unigrams, alpha, beta, unk_score_offset, lm_score_boundary)
    fusion.scorer.check(_as_decoded(sorted(unigrams or fusion.words or ()), alphabet), "the decoder's spelling")
    return BeamSearchDecoderCTC(alphabet, fusion)


def load_from_dir(folder: StrPath) -> BeamSearchDecoderCTC:
    """What a decoder's `save_to_dir` wrote. Once this module is imported, pyctcdecode's own loaders read that too."""
    return BeamSearchDecoderCTC.load_from_dir(os.fspath(folder))


def tune(
    decoder: BeamSearchDecoderCTC,
    logits: Sequence[Any],
    references: Sequence[str],
    *,
    metric: MetricName = "wer",
    trials: int = TRIALS,
    **options: Any,
) -> Tuning:
    """Set the alpha and beta under which `decoder` comes nearest to the references: weight, and weight × word_bonus.

    `logits` has an array for each recording. `options` go to `decode`. The decoder may be one with KenLM too.
    """
    if (model := decoder._language_model) is None:
        raise MorphlmError("the decoder has no language model to tune")
    plain = BeamSearchDecoderCTC(decoder._alphabet)

    def decoded(weight: float, word_bonus: float) -> list[str]:
        decoder.reset_params(alpha=float(weight), beta=float(weight * word_bonus))
        return [(decoder if weight else plain).decode(np.asarray(each), **options) for each in logits]

    alpha, beta = model.alpha, model.beta
    try:
        start = (alpha, beta / alpha) if alpha > 0 else (defaults.DEFAULT_ALPHA, 0.0)
        result = compass_search(decoded, len(logits), references, metric, start, trials, may_be_off=False)
        alpha, beta = result.weight, result.weight * result.word_bonus
    finally:
        decoder.reset_params(alpha=float(alpha), beta=float(beta))
        plain.cleanup()
    return result


def _known_words(scorer: WordScorer, unigrams: Collection[str] | None) -> set[str] | None:
    if unigrams is not None:
        tokens = {token for word in unigrams for token in scorer.tokens(word)} - {UNKNOWN}
        return tokens if scorer.backend.is_open else tokens - unknown_to(scorer.backend).unknown_among(tokens)
    try:
        return set(scorer.model.vocabulary()) - {UNKNOWN}
    except MorphlmError as error:
        log.warning(f"{error}. Decoding is much worse without them: give them as unigrams=.")
        return None


def _as_decoded(words: Sequence[str], alphabet: Alphabet) -> list[str]:
    """Some of the words as near as the labels can spell them: in the labels' case, and with their letters only."""
    letters = set("".join(label for label in alphabet.labels if not label.startswith(("<", "[")))) - {SPACE}

    def spelt(letter: str) -> str:
        return next((form for form in (letter, letter.lower(), letter.upper()) if form in letters), "")

    return ["".join(map(spelt, word)) for word in words[:: 1 + len(words) // _SAMPLE] if word != END]


class _DecoderModel(AbstractLanguageModel):  # type: ignore[misc]
    """Scores as pyctcdecode's own class does, which cannot be reused because it makes kenlm's states."""

    def __init__(
        self,
        model: Model | StrPath,
        unigrams: Collection[str] | None,
        alpha: float,
        beta: float,
        unk_score_offset: float | None,
        score_boundary: bool,
    ) -> None:
        self.scorer = WordScorer(model)
        self._unigrams = None if unigrams is None else sorted(unigrams)
        self._source = ModelSource(os.fsdecode(self.scorer.model.path))
        self.alpha, self.beta, self._offset, self.score_boundary = alpha, beta, unk_score_offset, score_boundary
        self.words = _known_words(self.scorer, unigrams)  # with None, every unfinished word counts as unknown
        self._sorted = sorted(self.words or ())
        self._prefixes: Beginnings | None = None
        if self.scorer.backend.is_open and unigrams is None and self.words:
            self._prefixes = Beginnings(self.scorer.backend.language_model)
        self._take_revision()

    def _take_revision(self) -> None:
        """Sets all that depends on the model's memory."""
        self._revision = self.scorer.backend.revision
        self._unlisted = sorted(map(decode, self.scorer.backend.unlisted_words()))
        self._advance = lru_cache(1 << 16)(self.scorer.advance)
        self._is_known = lru_cache(1 << 16)(self._look_up)
        self._is_prefix = lru_cache(1 << 16)(self._starts_a_word)
        self._ln_of_prefix = lru_cache(1 << 16)(self._sum_over_prefix)

    @property
    def unk_score_offset(self) -> float:
        return float(defaults.DEFAULT_UNK_LOGP_OFFSET if self._offset is None else self._offset)

    @unk_score_offset.setter
    def unk_score_offset(self, offset: float) -> None:
        self._offset = offset

    @property
    def _spells(self) -> bool:
        return self._prefixes is not None and self._offset is None

    @property
    def order(self) -> int:
        return self.scorer.model.order

    def reset_params(self, **params: Any) -> None:
        for name, value in params.items():
            if value is not None:
                setattr(self, name, value)

    def save_to_dir(self, filepath: str) -> None:
        if isinstance(self.scorer.backend, DerivedBackend):
            raise MorphlmError(
                "a decoder is saved without terms or a memory. Build one from the model's file for that."
            )
        settings = {
            "alpha": float(self.alpha),
            "beta": float(self.beta),
            "unk_score_offset": None if self._offset is None else float(self._offset),
            "score_boundary": bool(self.score_boundary),
            "unigrams": self._unigrams,
        }
        self._source.save(filepath, settings)

    def get_start_state(self) -> State:
        if self._revision != self.scorer.backend.revision:
            self._take_revision()
        return self.scorer.start(self.score_boundary)

    def score_partial_token(self, partial_token: str) -> float:
        """pyctcdecode gives no history here."""
        if self._spells:
            return self.alpha * self._ln_of_prefix(partial_token) + self.beta
        if self._is_prefix(partial_token):
            return 0.0
        return float(self.unk_score_offset * max(1, len(partial_token) / defaults.AVG_TOKEN_LEN))

    def score(self, prev_state: State, word: str, is_last_word: bool = False) -> tuple[float, State]:
        if self._spells and not word:  # pyctcdecode asks for this after a last space, and KenLM takes it for a word
            end = self._advance(prev_state, END)[0] if is_last_word and self.score_boundary else 0
            return self.alpha * end * math.log(10), prev_state
        log10, state = self._advance(prev_state, word)
        if not (self._spells or self._is_known(word)):
            log10 += self.unk_score_offset
        if is_last_word and self.score_boundary:
            log10 += self._advance(state, END)[0]
        return self.alpha * log10 * math.log(10) + self.beta, state

    def _sum_over_prefix(self, letters: str) -> float:
        assert self._prefixes is not None
        beginnings = map(encode, self.scorer.settings.beginnings(letters))
        return math.log(max(map(self._prefixes.probability, beginnings)) + 1e-300)

    def _look_up(self, word: str) -> bool:
        known = self.words or self.scorer.model
        return all(token in known or token in self._unlisted for token in self.scorer.tokens(word))

    def _starts_a_word(self, letters: str) -> bool:
        for prefix, words in product(self.scorer.settings.beginnings(letters), (self._sorted, self._unlisted)):
            at = bisect_left(words, prefix)
            if at < len(words) and words[at].startswith(prefix):
                return True
        return False


def _load_either(filepath: str, *arguments: Any, **options: Any) -> AbstractLanguageModel:
    if not Path(filepath, SETTINGS).exists():
        return _load_kenlm(filepath, *arguments, **options)
    model, settings = read_folder(filepath)
    return _DecoderModel(model, **settings)


# pyctcdecode has no other way to name a model's class, and Hugging Face's `from_pretrained` goes through this call.
_load_kenlm = LanguageModel.load_from_dir
LanguageModel.load_from_dir = staticmethod(_load_either)
