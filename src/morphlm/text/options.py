"""What a user says of a text that is given to a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from morphlm.errors import InputError
from morphlm.text.files import StrPath
from morphlm.text.languages import language_code, meant_language
from morphlm.text.line_layout import Layout
from morphlm.text.sentences import encode, read_corpus

if TYPE_CHECKING:  # the module compiles patterns, which would slow every `--help`
    from morphlm.text.settings import TextSettings


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    """The options of these names, which every command that measures a text has."""

    tokenize: bool | str = False
    lowercase: bool = False
    language: str | None = None
    sentences: bool = False
    field: str | None = None
    as_is: bool = False

    def settings_for(self, own: "TextSettings") -> "TextSettings":
        """A model's `own` settings, and the options that they lack."""
        return own.with_options(self.tokenize, self.lowercase, self.language)

    def layout_for(self, own: "TextSettings") -> Layout:
        """If no language is given, sentences are split by that of the model's tokeniser."""
        from morphlm.text.settings import named_language

        language = named_language(self.tokenize, self.language)
        if language is None and self.sentences and own.tokenize:
            language = meant_language(own.tokenize)
        return Layout(self.field, language_code(language) if self.sentences else None, self.as_is)

    def read(self, path: StrPath, settings: "TextSettings") -> tuple[list[str], list[bytes]]:
        """The sentences of a file that have tokens, as they were given and as the settings prepare them."""
        given = read_corpus(path, layout=self.layout_for(settings))
        pairs = [(raw, tokens) for raw in given if (tokens := encode(settings.apply(raw))).strip()]
        if not pairs:
            raise InputError(path, None, "is empty")
        return [raw for raw, _ in pairs], [tokens for _, tokens in pairs]
