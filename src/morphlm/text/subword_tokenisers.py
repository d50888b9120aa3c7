"""Other people's subword tokenisers: what each piece spells."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from morphlm.errors import MorphlmError
from morphlm.text.sentences import encode
from morphlm.text.units import SPACE

# GPT-2 writes each byte as a visible character: its own if it has one, or else the next from U+0100 on.
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _VISIBLE} | {
    chr(256 + place): byte for place, byte in enumerate(sorted(set(range(256)) - set(_VISIBLE)))
}
_ONE_BYTE = re.compile("<0x([0-9A-F]{2})>")
_TAG = re.compile(r"<\|.*\|>")  # such as Whisper's timestamps, which are not listed as special


class Tokeniser:
    """One of Hugging Face's, bare or not, or a `SentencePieceProcessor`. Of a translator's two sides, the written one.

    `names` are its pieces as it writes them, and `spellings` their bytes in a text, which are none for a special one.
    A space stands before a piece that begins a word or, if it `marks_ends`, after one that ends a word.
    """

    def __init__(self, tokenizer: Any) -> None:
        tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # a processor has one
        self._tokenizer = tokenizer
        self._is_sentencepiece = hasattr(tokenizer, "id_to_piece")
        self._has_sides = hasattr(tokenizer, "get_tgt_vocab")  # Marian and FSMT, whose other calls are for the source
        self._is_bare = hasattr(tokenizer, "get_added_tokens_decoder")  # a `tokenizers.Tokenizer`
        if self._is_sentencepiece:
            named = dict(enumerate(tokenizer.id_to_piece(list(range(len(tokenizer))))))
            unknown, special = tokenizer.unk_id(), set(filter(tokenizer.is_control, named))
        elif self._is_bare:
            named = {piece: name for name, piece in tokenizer.get_vocab().items()}
            unknown = tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", None) or "")
            special = {piece for piece, token in tokenizer.get_added_tokens_decoder().items() if token.special}
        else:
            named = tokenizer.decoder if self._has_sides else {n: name for name, n in tokenizer.get_vocab().items()}
            added = (piece for piece, token in tokenizer.added_tokens_decoder.items() if token.special)
            unknown, special = tokenizer.unk_token_id, {*tokenizer.all_special_ids, *added}
        end = getattr(tokenizer, "eos_token_id", None)  # Whisper's is also its unknown token
        self.boundaries: set[int] = special - ({unknown} - {end})  # of sentences
        self.names: list[str] = [named.get(piece, "") for piece in range(max(named) + 1)]
        self._numbers = {name: piece for piece, name in enumerate(self.names)}
        spell = speller_of(self.names)
        self.marks_ends = spell in (_of_word_ends, _of_subword_nmt)
        self._space = " " if spell is _of_bytes else ""  # the others mark the start of a text as that of a word
        self.spellings = [
            b"" if piece in special or piece == unknown or not name or _TAG.fullmatch(name) else spell(name)
            for piece, name in enumerate(self.names)
        ]

    def cut(self, words: Sequence[str]) -> list[list[int]]:
        """The pieces of each word, inside a sentence."""
        tokenizer = self._tokenizer
        texts = [self._space + encode(word).decode(errors="replace") for word in words]
        if self._is_sentencepiece:
            return list(tokenizer.encode(texts))
        if self._is_bare:
            return [each.ids for each in tokenizer.encode_batch(texts, add_special_tokens=False)]
        if not self._has_sides:
            return list(tokenizer(texts, add_special_tokens=False)["input_ids"])
        split = tokenizer.spm_target.encode_as_pieces if hasattr(tokenizer, "spm_target") else tokenizer.tokenize
        return [[self._numbers.get(name, tokenizer.unk_token_id) for name in split(text)] for text in texts]

    def spells(self, cut: Sequence[int], word: str) -> bool:
        return b"".join(self.spellings[piece] for piece in cut) == encode(f"{word} " if self.marks_ends else f" {word}")


def speller_of(names: Sequence[str]) -> Callable[[str], bytes]:
    """By the mark that most pieces have."""
    marked: dict[Callable[[str], bytes], int] = {
        _of_sentencepiece: sum(name.startswith(SPACE) for name in names),
        _of_bytes: sum(name.startswith("Ġ") for name in names),
        _of_wordpiece: sum(name.startswith("##") for name in names),
        _of_word_ends: sum(name.endswith("</w>") for name in names),
        _of_subword_nmt: sum(name.endswith("@@") for name in names),
    }
    if not any(marked.values()):
        raise MorphlmError(f"the tokeniser does not mark its words: no piece has {SPACE}, Ġ, ##, </w> or @@")
    return max(marked, key=marked.__getitem__)


def _of_sentencepiece(name: str) -> bytes:
    return bytes.fromhex(found[1]) if (found := _ONE_BYTE.fullmatch(name)) else encode(name.replace(SPACE, " "))


def _of_bytes(name: str) -> bytes:
    """A token that was added later is plain text."""
    return bytes(map(_BYTE_OF.__getitem__, name)) if _BYTE_OF.keys() >= set(name) else encode(name)


def _of_wordpiece(name: str) -> bytes:
    return encode(name[2:] if name.startswith("##") else f" {name}")


def _of_word_ends(name: str) -> bytes:
    return encode(name.replace("</w>", " "))


def _of_subword_nmt(name: str) -> bytes:
    return encode(name[:-2] if name.endswith("@@") else f"{name} ")
