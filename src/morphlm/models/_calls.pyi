from typing import Any

from morphlm.engine._language_model import LanguageModel
from morphlm.models.backend import Backend
from morphlm.models.kenlm_api import FullScoreReturn, State
from morphlm.models.mismatch import UnitCheck

def arpa_table(binding: LanguageModel) -> tuple[bytes, bytes]:
    """A back-off model's words by id, a line each, and the block of src/core/backoff/ngram_table.h."""

class WordScorer:
    """Answers `Calls` for any backend. The subclasses have other states."""

    def __init__(self, backend: Backend) -> None: ...

class ArpaWordScorer(WordScorer): ...

class KenlmWordScorer(WordScorer):
    def __init__(self, backend: Backend, kenlm: Any, model: Any) -> None: ...

class Calls:
    def _connect(self, scorer: WordScorer, units: UnitCheck) -> None: ...
    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """The probability of a sentence, after `<s>` if `bos`, and with `</s>` if `eos`."""

    def BeginSentenceWrite(self, state: State) -> None:
        """Set `state` to the start of a sentence."""

    def NullContextWrite(self, state: State) -> None:
        """Set `state` to no context."""

    def BaseScore(self, in_state: State, word: str | bytes, out_state: State) -> float:
        """The probability of `word` in `in_state`. The state after it goes to `out_state`."""

    def BaseFullScore(self, in_state: State, word: str | bytes, out_state: State) -> FullScoreReturn:
        """`BaseScore`, with what `full_scores` adds."""

    def __contains__(self, word: str | bytes) -> bool: ...
