"""Units smaller than words: characters, and the pieces of a SentencePiece model."""

import base64
import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from morphlm.errors import InputError, MorphlmError, quote
from morphlm.text.files import StrPath, open_input
from morphlm.text.sentences import UNKNOWN, decode, encode, split_words

SPACE = "▁"  # SentencePiece's mark
MAX_PIECES_BYTES = 16 << 20
MAX_PACKED_BYTES = 3_900_000  # so that a server's description fits a message

CUT_TWICE = (
    "it seems to be cut into characters already, and --units characters takes each of its spaces for a gap between "
    "words: give the raw text"
)

_CHARACTER = re.compile(f"{UNKNOWN}|.")
_BYTES = re.compile("(?:<0x[0-9A-F]{2}>)+")  # what SentencePiece makes of a letter that it has no piece for


def into_characters(sentence: str) -> str:
    """Each code point is a token, and so is the space between two words."""
    joined = SPACE.join(split_words(sentence))
    return " ".join(_CHARACTER.findall(joined) if UNKNOWN in joined else joined)


def are_characters(words: Sequence[str]) -> bool:
    return len(words) >= 10 and sum(len(word) == 1 for word in words) >= 0.9 * len(words)


def into_pieces(sentence: str, pieces: bytes) -> str:
    cut = _processor(pieces).encode
    parts = (encode(" ".join(split_words(part))) for part in sentence.split(UNKNOWN))
    return f" {UNKNOWN} ".join(" ".join(map(decode, cut(part, out_type=str))) for part in parts)


def from_pieces(sentence: str, pieces: bytes) -> str:
    """The raw text of a sentence that is in pieces already. Any other stays as it is."""
    if SPACE not in sentence:
        return sentence
    tokens = split_words(sentence)
    if not tokens[0].startswith(SPACE):  # some models put no mark before the first word
        listed = sum(token in listed_pieces(pieces) for token in tokens)
        if listed <= 0.75 * len(tokens) or not any(token.startswith(SPACE) for token in tokens):
            return sentence
    return joined_units(tokens, "surrogateescape")


def joined_units(tokens: Sequence[str], errors: str = "ignore") -> str:
    """The text that these characters or pieces spell. `errors` is for byte pieces that make no letter."""

    def letters(run: re.Match[str]) -> str:
        return bytes.fromhex(re.sub("<0x|>", "", run[0])).decode("utf-8", errors)

    return _BYTES.sub(letters, "".join(tokens)).replace(SPACE, " ")


@lru_cache(8)
def listed_pieces(pieces: bytes) -> frozenset[str]:
    processor = _processor(pieces)
    return frozenset(processor.id_to_piece(list(range(len(processor)))))


def read_pieces(path: StrPath) -> bytes:
    """The contents of a SentencePiece model's file."""
    if not Path(path).exists():
        choices = "words, characters or the file of a SentencePiece model"
        raise MorphlmError(f"units is {quote(str(path), 200)}, which is no file, and must be {choices}")
    with open_input(path) as stream:
        pieces = stream.read(MAX_PIECES_BYTES + 1)
    if len(pieces) > MAX_PIECES_BYTES or len(pack(pieces)) > MAX_PACKED_BYTES:
        limit = f"{MAX_PACKED_BYTES * 0.75 / 1e6:.1f} MB"
        raise InputError(path, None, f"is too large to keep inside a model: the limit is {limit} when compressed")
    try:
        _processor(pieces)
    except ValueError:
        raise InputError(path, None, "is not a SentencePiece model. Give the .model file, not the .vocab.") from None
    return pieces


def pack(pieces: bytes) -> str:
    return base64.b64encode(zlib.compress(pieces)).decode()


def unpack(packed: str) -> bytes:
    """Raises ValueError unless this is a whole SentencePiece model."""
    stream = zlib.decompressobj()
    try:
        pieces = stream.decompress(base64.b64decode(packed), MAX_PIECES_BYTES)
    except zlib.error as error:
        raise ValueError(error) from None
    _processor(pieces if stream.eof else b"")
    return pieces


@lru_cache(8)
def _processor(pieces: bytes) -> Any:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor()
    try:
        processor.load_from_serialized_proto(pieces)
    except (RuntimeError, OSError) as error:
        raise ValueError(error) from None
    return processor
