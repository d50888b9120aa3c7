"""How raw text is turned into a model's tokens. A model remembers these, and applies them to every sentence."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from unicodedata import normalize

from morphlm.errors import MorphlmError
from morphlm.text.cleaning import clean
from morphlm.text.files import StrPath
from morphlm.text.languages import language_code, meant_language
from morphlm.text.sentences import BEGIN, END, UNKNOWN
from morphlm.text.units import from_pieces, into_characters, into_pieces, listed_pieces, pack, read_pieces, unpack

# A stored model keeps its way of cutting text, so a change to `apply` is a new revision, here and in
# src/core/engine/text_settings.h.
#   1: Moses's tokeniser as it is, and `str.lower`.
#   2: NFC first, words kept whole in every script, Turkic casing, and units.
#   3: cleaning, with or without options; apostrophes inside words; and tokens that do not depend on case.
REVISION = 3

_DIGIT = re.compile(r"\d")
_TURKIC = ("tr", "az")
_FIRST_FIELDS = ("tokenize", "lowercase", "zero_digits")


@dataclass(frozen=True)
class TextSettings:
    tokenize: str | None = None  # the language whose rules Moses's tokeniser follows
    lowercase: bool = False
    zero_digits: bool = False
    revision: int = 1
    dotless_i: bool = False  # I is the capital of a dotless i, as in Turkish and Azerbaijani
    units: str = "words"  # or "characters", or "pieces"
    pieces: bytes | None = field(default=None, repr=False)  # the SentencePiece model
    keep_bytes: bool = False  # no cleaning, and no NFC

    def __bool__(self) -> bool:
        """Whether `apply` may change a sentence."""
        return self.has_options or self.cleans

    @property
    def has_options(self) -> bool:
        """Whether it does more than clean."""
        return bool(self.tokenize or self.lowercase or self.zero_digits or self.units != "words")

    @property
    def cleans(self) -> bool:
        return self.revision > 2 and not self.keep_bytes

    @property
    def rank(self) -> tuple[bool, int, bool]:
        """Of models that are given the same tokens, the one of the highest rank cuts the text."""
        return self.has_options, self.revision, self.cleans

    def apply(self, sentence: str) -> str:
        if self.pieces:
            sentence = from_pieces(sentence, self.pieces)
        if self.tokenize:
            sentence = self._tokenised(sentence, self.tokenize)
        sentence = self.respell(sentence)
        if self.pieces:
            return into_pieces(sentence, self.pieces)
        return into_characters(sentence) if self.units == "characters" else sentence

    def beginnings(self, letters: str) -> set[str]:
        """How the model spells words that start with these letters. A last Greek sigma has a form of its own."""
        return {self.respell(letters), self.respell(f"{letters}a")[:-1]}

    def respell(self, text: str) -> str:
        """The part of `apply` that cuts no word: the Unicode form, the case and the digits."""
        text = self._cased(clean(text) if self.cleans else text)
        if self.zero_digits:
            text = _DIGIT.sub("0", text)
        return normalize("NFC", text) if self.revision > 1 and not self.keep_bytes else text

    def _cased(self, text: str) -> str:
        if self.dotless_i:
            text = text if self.keep_bytes else normalize("NFC", text)
            text = text.replace("İ", "i").replace("I", "\N{LATIN SMALL LETTER DOTLESS I}")
        return text.lower() if self.lowercase else text

    def _tokenised(self, sentence: str, language: str) -> str:
        from morphlm.text import tokenising  # which is slow to import

        if self.revision == 1:
            return tokenising.by_moses(sentence, language)
        if self.revision == 2:
            return tokenising.in_any_script(normalize("NFC", sentence), language)
        return tokenising.tokenise(self._cased(clean(sentence) if self.cleans else sentence), language, self.lowercase)

    def is_unit(self, token: str) -> bool:
        """Whether `apply` can give this token."""
        if self.units == "words" or len(token) == 1 or token in (BEGIN, END, UNKNOWN):
            return True
        return self.pieces is not None and token in listed_pieces(self.pieces)

    def can_replace(self, other: "TextSettings") -> bool:
        """On a server, whose clients go on cutting text by the `other` settings."""
        return self == other or not (self.has_options or other.has_options)

    def with_options(self, tokenize: bool | str, lowercase: bool, language: str | None = None) -> "TextSettings":
        """These settings, and whichever of the two options they lack: for raw text, and a model of prepared text."""
        named = named_language(tokenize, language)
        code = language_code(named)
        own = self.tokenize and (meant_language(self.tokenize) if named else self.tokenize)
        if tokenize and named and self.tokenize and own != code:
            raise MorphlmError(
                f"the model has --tokenize for the language {self.tokenize}. Leave out --language {named}."
            )
        if (self.tokenize or not tokenize) and (self.lowercase or not lowercase):
            return self
        return replace(
            self,
            tokenize=self.tokenize or (code if tokenize else None),
            lowercase=self.lowercase or lowercase,
            dotless_i=self.dotless_i if self.lowercase else lowercase and (own or code) in _TURKIC,
            revision=self.revision if self.tokenize else REVISION,
        )

    def summary(self) -> dict[str, Any]:
        """For `info`: the first revision's fields and any others that are set, with a hash for the pieces."""
        plain = asdict(TextSettings())
        shown = {name: value for name, value in asdict(self).items() if name in _FIRST_FIELDS or value != plain[name]}
        return shown | ({"pieces": f"sha256:{hashlib.sha256(self.pieces).hexdigest()}"} if self.pieces else {})

    def stored(self) -> dict[str, Any]:
        """All of the settings, fit for JSON."""
        return self.summary() | ({"pieces": pack(self.pieces)} if self.pieces else {})

    def as_json(self) -> bytes:
        return json.dumps(self.stored()).encode()

    def arpa_comment(self) -> str:
        """A first line for an ARPA file. KenLM and SRILM skip it."""
        return f"# morphlm text settings: {self.as_json().decode()}\n" if self else ""

    @classmethod
    def from_stored(cls, stored: bytes) -> "TextSettings":
        """From JSON that src/core/engine/text_settings.h has checked. Raises ValueError if the pieces are damaged."""
        fields = json.loads(stored)
        packed = fields.pop("pieces", None)
        return cls(**fields, pieces=unpack(packed) if packed else None)


def text_settings(
    tokenize: bool | str,
    lowercase: bool,
    zero_digits: bool,
    *,
    language: str | None = None,
    units: StrPath = "words",
    keep_bytes: bool = False,
) -> TextSettings:
    """From the options of the trainers. `tokenize` is a language, or True for `language`, which is English if None.

    `units` is "words", "characters" or the path of a SentencePiece model.
    """
    settings = TextSettings(zero_digits=zero_digits, revision=REVISION, keep_bytes=keep_bytes)
    settings = settings.with_options(tokenize, lowercase, language)
    if units in ("words", "characters"):
        return replace(settings, units=str(units)) or TextSettings()
    return replace(settings, units="pieces", pieces=read_pieces(units))


def named_language(tokenize: bool | str, language: str | None) -> str | None:
    """In Python, `tokenize` may be the language."""
    return tokenize if tokenize and isinstance(tokenize, str) else language or None
