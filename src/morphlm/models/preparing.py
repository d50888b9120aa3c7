"""`tokenize`: raw text as a model's tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from morphlm.errors import MorphlmError
from morphlm.text.files import BOM, StrPath
from morphlm.text.options import TextOptions
from morphlm.text.sentences import split_words, texts_in
from morphlm.text.settings import TextSettings, text_settings

if TYPE_CHECKING:
    from morphlm.models.model import Model


def tokenize(
    lines: Iterable[str],
    *,
    like: "Model | StrPath | None" = None,
    tokenize: bool | str = False,
    lowercase: bool = False,
    language: str | None = None,
    zero_digits: bool = False,
    keep_bytes: bool = False,
    sentences: bool = False,
    field: str | None = None,
    as_is: bool = False,
) -> Iterator[str]:
    """Each sentence of the lines, as tokens with a space between them. The options are those of `morphlm tokenize`.

    `lines` may be an open file. Without `sentences` and `field`, each line gives one string.
    """
    if isinstance(lines, str | bytes):
        raise TypeError("expected a list of lines, not one string")
    options = TextOptions(
        tokenize=tokenize, lowercase=lowercase, language=language, sentences=sentences, field=field, as_is=as_is
    )
    settings = settings_for(like, options, zero_digits, keep_bytes)
    numbered = enumerate((line.removeprefix(BOM) for line in lines), 1)
    return prepared(texts_in(numbered, "the text", options.layout_for(settings)), settings)


def settings_for(
    like: "Model | StrPath | None", options: TextOptions, zero_digits: bool, keep_bytes: bool
) -> TextSettings:
    """The model's settings, if one is given, and the options that it lacks."""
    if like is None:
        if not (options.tokenize or options.lowercase or zero_digits or options.sentences or options.field):
            raise MorphlmError("say how to prepare the text: --like MODEL, or --tokenize --lowercase --language CODE")
        return text_settings(
            options.tokenize, options.lowercase, zero_digits, language=options.language, keep_bytes=keep_bytes
        )
    from morphlm.models.model import Model, backend_of  # which takes longer to import than most texts to cut

    own = backend_of(like if isinstance(like, Model) else Model(like)).settings
    chosen = options.settings_for(own)
    return replace(chosen, zero_digits=own.zero_digits or zero_digits, keep_bytes=own.keep_bytes or keep_bytes)


def prepared(texts: Iterable[list[str]], settings: TextSettings) -> Iterator[str]:
    return (" ".join(split_words(settings.apply(sentence))) for text in texts for sentence in text)
