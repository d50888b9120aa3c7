"""The columns of a CTC model's output: what each spells, and which is the blank."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError, quote
from morphlm.text.sentences import decode, encode
from morphlm.text.subword_tokenisers import speller_of
from morphlm.text.units import SPACE

_BLANK = re.compile(r"|[<\[](pad|blank|blk|ctc|ctc_blank|eps)[>\]]", re.IGNORECASE)
_SPACE = re.compile(rf"\s+|{SPACE}|[<\[](space|sp|spc)[>\]]", re.IGNORECASE)
_SPECIAL = re.compile(r"(?!<0x..>)(<\S*\w\S*>|\[\S*\w\S*\])")
_PIECE = re.compile(rf"[{SPACE}Ġ].+|##.+|.+</w>|.+@@")
_STOP = re.compile("[.。।]")
_BLANK_ADVICE = 'Give blank="first" or "last" if it is a column that the labels leave out, or else its label or number.'


@dataclass(frozen=True)
class Labels:
    """By column. A blank or a special label spells nothing, and a space stands between words."""

    names: tuple[str, ...]
    spellings: tuple[bytes, ...]
    blank: int

    @cached_property
    def has_stops(self) -> bool:
        return any(_STOP.search(decode(spelling)) for spelling in self.spellings)

    @cached_property
    def have_one_case(self) -> bool:
        letters = decode(b"".join(self.spellings))
        return letters in (letters.lower(), letters.upper())

    @property
    def are_plain_letters(self) -> bool:
        """As those of wav2vec2 and its kin are: no pieces, and no full stop."""
        return not self.has_stops and not any(map(_PIECE.fullmatch, self.names))

    def frames_of(self, matrix: Any) -> NDArray[Any]:
        """The matrix, which may lack the columns of special labels at the end, as tokenisers add those."""
        if hasattr(matrix, "detach"):  # PyTorch's, whose bfloat16 NumPy lacks
            matrix = matrix.detach().cpu().float()
        try:
            frames = np.asarray(matrix)
        except ValueError:
            raise MorphlmError("expected a matrix of frames by labels, and its rows differ in length") from None
        if frames.ndim == 3 and len(frames) == 1:
            frames = frames[0]
        if frames.ndim != 2 or frames.dtype.kind not in "fiu":
            advice = " For several, use decode_batch." if frames.ndim == 3 else ""
            found = f"{frames.dtype.name} of shape {frames.shape}"
            raise MorphlmError(f"expected a matrix of numbers, frames by labels, and found {found}.{advice}")
        rows, width = frames.shape
        fits = self.blank < width <= len(self.names) and not any(self.spellings[width:])
        if rows == len(self.names) and (not fits or (_is_normalised(frames.T) and not _is_normalised(frames))):
            raise MorphlmError(f"the matrix has a row for each of the {rows} labels, not a column. Transpose it.")
        if not fits:
            advice = _BLANK_ADVICE if abs(width - len(self.names)) == 1 else "Are they of the same model?"
            found = f"the matrix has {width} columns, and there are {len(self.names)} labels with the blank"
            raise MorphlmError(f"{found}. {advice}")
        return frames


def read_labels(labels: Any, blank: int | str | None) -> Labels:
    """From a list, a mapping to column numbers, one of Hugging Face's tokenisers or processors, or SentencePiece's."""
    labels = getattr(labels, "tokenizer", labels)
    names = _names_of(labels)
    special = set(getattr(labels, "all_special_tokens", ()))
    if blank is None and getattr(labels, "pad_token", None) in names:
        blank = labels.pad_token
    column, is_listed = _place_of_blank(names, blank)
    if not is_listed:
        names.insert(column, "")

    written = [name for number, name in enumerate(names) if number != column]
    spell = speller_of(written) if any(map(_PIECE.fullmatch, written)) else encode
    has_spaces = spell is not encode or any(map(_SPACE.fullmatch, written))
    delimiter = getattr(labels, "word_delimiter_token", None) or (None if has_spaces else "|")

    def spelling_of(name: str) -> bytes:
        if name == delimiter or _SPACE.fullmatch(name):
            return b" "
        return b"" if not name or name in special or _SPECIAL.fullmatch(name) else spell(name)

    spellings = tuple(b"" if number == column else spelling_of(name) for number, name in enumerate(names))
    if not any(spelling.strip() for spelling in spellings):
        raise MorphlmError("no label spells a letter")
    return Labels(tuple(names), spellings, column)


def _names_of(labels: Any) -> list[str]:
    if hasattr(labels, "id_to_piece"):
        labels = labels.id_to_piece(list(range(len(labels))))
    elif hasattr(labels, "get_vocab"):
        labels = labels.get_vocab()
    if isinstance(labels, Mapping):
        pairs = [pair if isinstance(pair[0], str) else pair[::-1] for pair in labels.items()]
        if not all(isinstance(number, Integral) and 0 <= int(number) < 1 << 20 for _, number in pairs):
            raise MorphlmError("a vocabulary must give each label the number of its column")
        named = {number: name for name, number in pairs}
        labels = [named.get(number, "<unused>") for number in range(max(named, default=-1) + 1)]
    if isinstance(labels, str) or not isinstance(labels, Sequence | np.ndarray):
        raise MorphlmError(f"labels must be a list, a vocabulary or a tokeniser, not {type(labels).__name__}")
    if not len(labels) or not all(isinstance(name, str) for name in labels):
        raise MorphlmError("labels must be strings, one for each column")
    return list(map(str, labels))


def _place_of_blank(names: list[str], blank: int | str | None) -> tuple[int, bool]:
    """Its column, and whether the names include it."""
    if blank is None:
        if (found := next(filter(_BLANK.fullmatch, names), None)) is None:
            raise MorphlmError(f"no label has a usual name of the blank, such as <pad> or <blank>. {_BLANK_ADVICE}")
        return names.index(found), True
    if blank == "first":
        return 0, bool(_BLANK.fullmatch(names[0]))
    if blank == "last":
        return (len(names) - 1, True) if _BLANK.fullmatch(names[-1]) else (len(names), False)
    if isinstance(blank, str):
        if blank not in names:
            raise MorphlmError(f"the blank {quote(blank)} is not among the labels. {_BLANK_ADVICE}")
        return names.index(blank), True
    if not -len(names) <= blank <= len(names):
        raise MorphlmError(f"blank is {blank}, and there are {len(names)} labels")
    return (blank, False) if blank == len(names) else (blank % len(names), True)


def _is_normalised(rows: NDArray[Any]) -> bool:
    """As probabilities or their logarithms."""
    with np.errstate(all="ignore"):
        return any(np.allclose(each.sum(1), 1, atol=0.02) for each in (rows, np.exp(rows)))
