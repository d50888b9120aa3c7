"""A morphlm model inside flashlight-text's decoders, which torchaudio's uses. Needs the extra `flashlight`."""

from flashlight.lib.text.decoder import LM, LMState
from flashlight.lib.text.dictionary import Dictionary

from morphlm.models.kenlm_api import State
from morphlm.models.model import Model
from morphlm.text.files import StrPath
from morphlm.text.sentences import END

__all__ = ["MorphLM"]


class MorphLM(LM):  # type: ignore[misc]
    """Takes the place of flashlight's `KenLM(path, word_dict)`. Keep a reference to it while its decoder is in use."""

    def __init__(self, model: StrPath, word_dict: Dictionary) -> None:
        LM.__init__(self)
        self._model = Model(model)
        self._words = [word_dict.get_entry(number) for number in range(word_dict.index_size())]
        self._nodes: dict[LMState, tuple[State, float]] = {}

    def start(self, start_with_nothing: bool) -> LMState:
        """Begins an utterance, and forgets the one before."""
        root, state = LMState(), State()
        (self._model.NullContextWrite if start_with_nothing else self._model.BeginSentenceWrite)(state)
        self._nodes = {root: (state, 0.0)}
        return root

    def score(self, state: LMState, usr_token_idx: int) -> tuple[LMState, float]:
        return self._advance(state, usr_token_idx, self._words[usr_token_idx])

    def finish(self, state: LMState) -> tuple[LMState, float]:
        return self._advance(state, -1, END)

    def _advance(self, node: LMState, number: int, word: str) -> tuple[LMState, float]:
        child = node.child(number)
        if child not in self._nodes:
            after = State()
            self._nodes[child] = after, self._model.BaseScore(self._nodes[node][0], word, after)
        return child, self._nodes[child][1]
