"""A morphlm model inside pyctcdecode's beam search. Needs the extra `pyctcdecode`."""

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode import constants as defaults
from pyctcdecode.language_model import AbstractLanguageModel

from morphlm.models.kenlm_api import State
from morphlm.models.model import Model
from morphlm.text.files import StrPath
from morphlm.text.sentences import END, UNKNOWN

__all__ = ["build_ctcdecoder"]


def build_ctcdecoder(
    labels: Sequence[str],
    kenlm_model_path: StrPath,
    unigrams: Collection[str] | None = None,
    alpha: float = defaults.DEFAULT_ALPHA,
    beta: float = defaults.DEFAULT_BETA,
    unk_score_offset: float = defaults.DEFAULT_UNK_LOGP_OFFSET,
    lm_score_boundary: bool = defaults.DEFAULT_SCORE_LM_BOUNDARY,
) -> BeamSearchDecoderCTC:
    """pyctcdecode's function of this name, for any model. `unigrams` default to the model's vocabulary."""
    fusion = _Fusion(Model(kenlm_model_path), unigrams)
    fusion.reset_params(alpha=alpha, beta=beta, unk_score_offset=unk_score_offset, score_boundary=lm_score_boundary)
    return BeamSearchDecoderCTC(Alphabet.build_alphabet(list(labels)), fusion)


class _Fusion(AbstractLanguageModel):  # type: ignore[misc]
    """Scores as pyctcdecode's own class does, which cannot be reused because it makes kenlm's states."""

    alpha: float
    beta: float
    unk_score_offset: float
    score_boundary: bool

    def __init__(self, model: Model, unigrams: Collection[str] | None) -> None:
        self._model = model
        known = set(model.vocabulary()) - {UNKNOWN}
        self._words = known if unigrams is None else known.intersection(unigrams)
        self._sorted = sorted(self._words)
        self._advance = lru_cache(1 << 16)(self._score_word)

    @property
    def order(self) -> int:
        return self._model.order

    def reset_params(self, **params: Any) -> None:
        for name, value in params.items():
            setattr(self, name, value)

    def get_start_state(self) -> State:
        state = State()
        (self._model.BeginSentenceWrite if self.score_boundary else self._model.NullContextWrite)(state)
        return state

    def score_partial_token(self, partial_token: str) -> float:
        at = bisect_left(self._sorted, partial_token)
        if at < len(self._sorted) and self._sorted[at].startswith(partial_token):
            return 0.0
        return float(self.unk_score_offset * max(1, len(partial_token) / defaults.AVG_TOKEN_LEN))

    def score(self, prev_state: State, word: str, is_last_word: bool = False) -> tuple[float, State]:
        log10, state = self._advance(prev_state, word)
        if word not in self._words:
            log10 += self.unk_score_offset
        if is_last_word and self.score_boundary:
            log10 += self._advance(state, END)[0]
        return self.alpha * log10 * math.log(10) + self.beta, state

    def _score_word(self, state: State, word: str) -> tuple[float, State]:
        after = State()
        return self._model.BaseScore(state, word, after), after
