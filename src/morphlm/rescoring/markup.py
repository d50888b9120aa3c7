"""What decoders write into a hypothesis beside its words: spans, factors, subword marks and task symbols."""

import re
from collections.abc import Iterable
from typing import Literal

from morphlm.errors import check_choice
from morphlm.rescoring.hypotheses import Dialect, Hypothesis
from morphlm.text.sentences import split_words, without_markers

Pieces = Literal["bpe", "sentencepiece"]

_SPAN = re.compile(r"(?<!\S)\|\d+-\d+(,[^|]*)?\|(?!\S)")
_BPE_JOINT = re.compile(r"@@( |$)")
_TASK = re.compile(r"<\w+> ?<(asr|st_\w+)>")
_SYMBOL = re.compile(r"<[^<>\s]+>")


def plain_text(entry: Hypothesis, join: Pieces | None = None) -> str:
    """The words alone, with single spaces between them. Escapes stay, as they do in Moses's own output."""
    if "|" in entry.text and entry.dialect is not Dialect.CDEC:
        words = surface_forms(split_words(_SPAN.sub("", entry.text)))
    else:
        words = split_words(entry.text)
    return join_pieces(" ".join(without_markers(words)), join)


def surface_forms(words: list[str]) -> list[str]:
    """The first factor of each word, if all have factors. Elsewhere a bar is a character like any other."""
    return [word.partition("|")[0] for word in words] if all("|" in word[1:] for word in words) else words


def join_pieces(text: str, join: Pieces | None) -> str:
    if join is None:
        return text
    if join == "bpe":
        return _BPE_JOINT.sub("", text)
    check_choice("join", join, ("bpe", "sentencepiece"))
    return " ".join(split_words(text.replace(" ", "").replace("▁", " ")))


def pieces_in(texts: Iterable[str]) -> Pieces | None:
    """The kind of pieces that some of the texts are in."""
    for text in texts:
        if text.startswith("▁") or " ▁" in text:
            return "sentencepiece"
        if "@@ " in text:
            return "bpe"
    return None


def without_task_symbols(text: str) -> str:
    """ESPnet's OWSM models start a text with its language and task, as in `<ces><asr>`, and put times inside it."""
    return " ".join(split_words(_SYMBOL.sub(" ", text))) if _TASK.match(text) else text
