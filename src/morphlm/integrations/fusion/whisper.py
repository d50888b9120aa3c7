"""Which of Whisper's searches a model can improve. The others are left alone."""

import logging
import re
import zlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from morphlm.errors import MorphlmError, quote
from morphlm.integrations.fusion.model_language import other_language
from morphlm.text.subword_tokenisers import Tokeniser

if TYPE_CHECKING:  # it needs transformers, and faster-whisper does not
    from morphlm.integrations.fusion.calling_search import Search

log = logging.getLogger(__name__)

_START = "<|startoftranscript|>"
_LANGUAGE_TAG = re.compile(r"<\|([a-z]{2,3})\|>")
_LOOPING = 2.4  # how well a text compresses, as in OpenAI's own program


def is_looping(text: str) -> bool:
    return len(text.encode()) > _LOOPING * len(zlib.compress(text.encode()))


def is_whispers(tokeniser: Tokeniser) -> bool:
    return _START in tokeniser.names


class WhisperCheck:
    """It warns once of each search that the user could mend. `stated` is the model's language, if the user gave it."""

    def __init__(self, tokeniser: Tokeniser, sample: Callable[[], Sequence[str]], stated: str | None) -> None:
        if stated is not None and f"<|{stated}|>" not in tokeniser.names:
            raise MorphlmError(f"language is {quote(stated)}, and must be one of Whisper's codes, such as 'cs'")
        self._names, self._sample, self._stated = tokeniser.names, sample, stated
        self._without_tag = "en" if "<|en|>" in self._names else None  # as the checkpoints for English alone are
        self._verdicts: dict[str | None, bool] = {None: True}
        self._is_first = True

    def rows_that_gain(self, prompts: Sequence[Sequence[int]], search: "Search") -> list[int]:
        """Greedy search cannot take back a piece that the model has talked it into, and gets worse in Russian.

        Whisper skips a window that may be silent if it is also unsure of its text, and the model would make it surer.
        """
        is_first, self._is_first = self._is_first, False
        if search.width == 1:
            if is_first:  # a later one may be Whisper's second try of a window, by sampling
                log.warning("the model is used only in Whisper's beam search. Give num_beams=5 to generate().")
            return []
        heard = (row for row in range(len(prompts)) if row // search.width not in search.silent)
        return [row for row in heard if self.suits(prompts[row])]

    def suits(self, prompt: Sequence[int]) -> bool:
        language = self._language_of(prompt)
        if language is not None and language not in self._verdicts:
            self._verdicts[language] = self._judged(language)
        return self._verdicts[language]

    def _language_of(self, prompt: Sequence[int]) -> str | None:
        names = [self._names[piece] for piece in prompt if piece < len(self._names)]
        if "<|translate|>" in names:
            return "en"
        return next((tag[1] for tag in map(_LANGUAGE_TAG.fullmatch, reversed(names)) if tag), self._without_tag)

    def _judged(self, language: str) -> bool:
        own = self._stated or other_language(self._sample(), language) or language
        if own != language:
            log.warning(
                f"Whisper writes the language {language!r}, and the model's language is {own!r}, so the model is not "
                f"used. If it does suit, give language={language!r} with the model, or --lm-language {language}."
            )
        return own == language
