from morphlm.models._engines import Engine
from morphlm.models.kenlm_api import FullScoreReturn, State
from morphlm.models.mismatch import UnitCheck

class Calls:
    def _connect(self, engine: Engine, units: UnitCheck) -> None: ...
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
