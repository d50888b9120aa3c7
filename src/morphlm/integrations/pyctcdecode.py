"""A morphlm model inside pyctcdecode's beam search. Needs the extra `pyctcdecode`."""

import logging
import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode import constants as defaults
from pyctcdecode.language_model import AbstractLanguageModel

from morphlm.errors import MorphlmError
from morphlm.integrations.decoding import WordScorer
from morphlm.models.kenlm_api import State
from morphlm.text.files import StrPath
from morphlm.text.sentences import END, UNKNOWN
from morphlm.text.units import SPACE

__all__ = ["build_ctcdecoder"]

log = logging.getLogger(__name__)

_SAMPLE = 3000  # words


def build_ctcdecoder(
    labels: Sequence[str],
    kenlm_model_path: StrPath | None = None,
    unigrams: Collection[str] | None = None,
    alpha: float = defaults.DEFAULT_ALPHA,
    beta: float = defaults.DEFAULT_BETA,
    unk_score_offset: float | None = None,
    lm_score_boundary: bool = defaults.DEFAULT_SCORE_LM_BOUNDARY,
) -> BeamSearchDecoderCTC:
    """pyctcdecode's function of this name, for any model. `unigrams` default to the model's vocabulary.

    An open model has paid for an unseen word's spelling already, so it adds `unk_score_offset` only if that is given,
    or to a word that given `unigrams` lack. For a closed model, the default is pyctcdecode's.
    """
    alphabet = Alphabet.build_alphabet(list(labels))
    if kenlm_model_path is None:
        return BeamSearchDecoderCTC(alphabet)
    scorer = WordScorer(kenlm_model_path)
    words = _known_words(scorer, unigrams)
    scorer.check(_as_decoded(sorted(unigrams or words or ()), alphabet), "the decoder's spelling")
    fusion = _Fusion(scorer, words, spells=scorer.is_open and unigrams is None)
    fusion.reset_params(alpha=alpha, beta=beta, unk_score_offset=unk_score_offset, score_boundary=lm_score_boundary)
    return BeamSearchDecoderCTC(alphabet, fusion)


def _known_words(scorer: WordScorer, unigrams: Collection[str] | None) -> set[str] | None:
    if unigrams is not None:
        tokens = {token for word in unigrams for token in scorer.tokens(word)}
        return tokens - {UNKNOWN} - (set() if scorer.is_open else scorer.unknown(tokens))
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


class _Fusion(AbstractLanguageModel):  # type: ignore[misc]
    """Scores as pyctcdecode's own class does, which cannot be reused because it makes kenlm's states."""

    alpha: float
    beta: float
    unk_score_offset: float = defaults.DEFAULT_UNK_LOGP_OFFSET
    score_boundary: bool

    def __init__(self, scorer: WordScorer, words: Collection[str] | None, spells: bool) -> None:
        """`words` are the known ones, as the model spells them. With None, every unfinished word counts as unknown."""
        self._scorer, self._words, self._sorted = scorer, words, sorted(words or ())
        self._spells = spells  # and so needs the offset only to prune unfinished words
        self._advance = lru_cache(1 << 16)(scorer.advance)
        self._is_known = lru_cache(1 << 16)(self._look_up)
        self._is_prefix = lru_cache(1 << 16)(self._search)

    @property
    def order(self) -> int:
        return self._scorer.model.order

    def reset_params(self, **params: Any) -> None:
        for name, value in params.items():
            if value is not None:
                setattr(self, name, value)
                self._spells &= name != "unk_score_offset"

    def get_start_state(self) -> State:
        return self._scorer.start(self.score_boundary)

    def score_partial_token(self, partial_token: str) -> float:
        if self._is_prefix(partial_token):
            return 0.0
        return float(self.unk_score_offset * max(1, len(partial_token) / defaults.AVG_TOKEN_LEN))

    def score(self, prev_state: State, word: str, is_last_word: bool = False) -> tuple[float, State]:
        log10, state = self._advance(prev_state, word)
        if not (self._spells or self._is_known(word)):
            log10 += self.unk_score_offset
        if is_last_word and self.score_boundary:
            log10 += self._advance(state, END)[0]
        return self.alpha * log10 * math.log(10) + self.beta, state

    def _look_up(self, word: str) -> bool:
        known = self._words or self._scorer.model
        return all(token in known for token in self._scorer.tokens(word))

    def _search(self, letters: str) -> bool:
        for prefix in self._scorer.settings.beginnings(letters):
            at = bisect_left(self._sorted, prefix)
            if at < len(self._sorted) and self._sorted[at].startswith(prefix):
                return True
        return False
