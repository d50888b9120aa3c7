"""`tokenize`: raw text as a model's tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from morphlm.errors import MorphlmError
from morphlm.text.files import BOM, StrPath
from morphlm.text.options import TextOptions
from morphlm.text.sentences import split_words, texts_in
from morphlm.text.settings import text_settings

if TYPE_CHECKING:
    from morphlm.models.mismatch import MismatchCheck
    from morphlm.models.model import Model


def tokenize(
    lines: Iterable[str],
    *,
    like: "Model | StrPath | None" = None,
    zero_digits: bool = False,
    keep_bytes: bool = False,
    **options: Any,
) -> Iterator[str]:
    """Each sentence of the lines, as tokens with a space between them. The options are those of `morphlm tokenize`.

    `options` are tokenize, lowercase, language, sentences, field and as_is. `lines` may be an open file. Without
    `sentences` and `field`, each line gives one string.
    """
    if isinstance(lines, str | bytes):
        raise TypeError("expected a list of lines, not one string")
    preparer = Preparer(like, TextOptions(**options), zero_digits, keep_bytes)
    numbered = enumerate((line.removeprefix(BOM) for line in lines), 1)
    return preparer.prepared(texts_in(numbered, "the text", preparer.layout))


class Preparer:
    """By the model's settings, if one is given, and the options that it lacks."""

    def __init__(
        self, like: "Model | StrPath | None", options: TextOptions, zero_digits: bool, keep_bytes: bool
    ) -> None:
        self._check: MismatchCheck | None = None
        if like is not None:
            self._follow(like, options, zero_digits, keep_bytes)
        elif options.tokenize or options.lowercase or zero_digits or options.sentences or options.field:
            self._settings = text_settings(
                options.tokenize, options.lowercase, zero_digits, language=options.language, keep_bytes=keep_bytes
            )
        else:
            raise MorphlmError("say how to prepare the text: --like MODEL, or --tokenize --lowercase --language CODE")
        self.layout = options.layout_for(self._settings)

    def _follow(self, like: "Model | StrPath", options: TextOptions, zero_digits: bool, keep_bytes: bool) -> None:
        # These take longer to import than most texts to cut.
        from morphlm.models.mismatch import MismatchCheck, unknown_to
        from morphlm.models.model import Model, backend_of

        backend = backend_of(like if isinstance(like, Model) else Model(like))
        own, chosen = backend.settings, options.settings_for(backend.settings)
        self._settings = replace(
            chosen, zero_digits=own.zero_digits or zero_digits, keep_bytes=own.keep_bytes or keep_bytes
        )
        if not (own.has_options or options.as_is):  # a model of prepared text does not know how that was prepared
            self._check = MismatchCheck({"the model": unknown_to(backend)}, self._settings)

    def prepared(self, texts: Iterable[list[str]]) -> Iterator[str]:
        for text in texts:
            if self._check:
                self._check.observe(text)
            yield from (" ".join(split_words(self._settings.apply(sentence))) for sentence in text)
