"""Units smaller than words: characters, and the pieces of a SentencePiece model."""

import base64
import re
import zlib
from functools import lru_cache
from typing import Any

from morphlm.errors import InputError
from morphlm.text.files import StrPath, open_input
from morphlm.text.sentences import UNKNOWN, decode, encode, split_words

SPACE = "▁"  # SentencePiece's mark
MAX_PIECES_BYTES = 16 << 20
MAX_PACKED_BYTES = 3_900_000  # so that a server's description fits a message

_CHARACTER = re.compile(f"{UNKNOWN}|.")


def into_characters(sentence: str) -> str:
    """Each code point is a token, and so is the space between two words."""
    joined = SPACE.join(split_words(sentence))
    return " ".join(_CHARACTER.findall(joined) if UNKNOWN in joined else joined)


def into_pieces(sentence: str, pieces: bytes) -> str:
    cut = _processor(pieces).encode
    parts = (encode(" ".join(split_words(part))) for part in sentence.split(UNKNOWN))
    return f" {UNKNOWN} ".join(" ".join(map(decode, cut(part, out_type=str))) for part in parts)


def from_pieces(sentence: str) -> str:
    """The raw text of a sentence that is in pieces already. Any other stays as it is."""
    return "".join(split_words(sentence)).replace(SPACE, " ") if sentence.lstrip().startswith(SPACE) else sentence


@lru_cache(8)
def listed_pieces(pieces: bytes) -> frozenset[str]:
    processor = _processor(pieces)
    return frozenset(processor.id_to_piece(list(range(len(processor)))))


def read_pieces(path: StrPath) -> bytes:
    """The contents of a SentencePiece model's file."""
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
