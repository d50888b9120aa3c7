"""How raw text is turned into a model's tokens. A model remembers these, and applies them to every sentence."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from morphlm.text.sentences import UNKNOWN

_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class TextSettings:
    tokenize: str | None = None  # the language whose rules Moses's tokeniser follows
    lowercase: bool = False
    zero_digits: bool = False

    def __bool__(self) -> bool:
        return bool(self.tokenize or self.lowercase or self.zero_digits)

    def apply(self, sentence: str) -> str:
        if self.tokenize:
            split = _tokenizer(self.tokenize).tokenize
            parts = (split(part, escape=False, return_str=True) for part in sentence.split(UNKNOWN))
            sentence = f" {UNKNOWN} ".join(parts)
        if self.lowercase:
            sentence = sentence.lower()
        if self.zero_digits:
            sentence = _DIGIT.sub("0", sentence)
        return sentence


@cache
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)


def text_settings(tokenize: bool | str, lowercase: bool, zero_digits: bool) -> TextSettings:
    """From the options of the trainers, where `tokenize` is a language, or True for English's rules."""
    return TextSettings("en" if tokenize is True else tokenize or None, lowercase, zero_digits)
