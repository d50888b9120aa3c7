"""The options that say how a text is read and prepared. Every command that has one takes it from here."""

import sys
from dataclasses import dataclass
from typing import Annotated

import typer

from morphlm.text.files import STDIN

Tokenize = Annotated[bool, typer.Option("--tokenize", help="Split punctuation off raw text, by Moses's rules.")]
Lowercase = Annotated[bool, typer.Option("--lowercase", help="Lower-case the text.")]
Language = Annotated[
    str | None,
    typer.Option(
        metavar="CODE",
        help="The language whose rules --tokenize, --lowercase and --sentences follow.",
        show_default="en",
    ),
]
ZeroDigits = Annotated[bool, typer.Option("--zero-digits", help="Turn every digit into 0.")]
KeepBytes = Annotated[
    bool, typer.Option("--keep-bytes", help="Do not clean the text: keep its Unicode form, spaces and apostrophes.")
]
Units = Annotated[
    str,
    typer.Option(
        metavar="auto|words|characters|PIECES.model",
        help="What to cut raw text into. auto takes characters for a script with no spaces, and otherwise words.",
    ),
]
Sentences = Annotated[bool, typer.Option("--sentences", help="Split each line into its sentences.")]
Field = Annotated[str | None, typer.Option(metavar="NAME", help="Lines are JSON, with their text in this field.")]
AsIs = Annotated[
    bool, typer.Option("--as-is", help="Take the text even if it seems to be JSON, counts, or raw unlike the model's.")
]
LineBuffered = Annotated[
    bool, typer.Option("--line-buffered", help="Answer each line before reading the next, as on a terminal.")
]


@dataclass
class TextFlags:
    """For `with_options`. They are the fields of `TextOptions`."""

    tokenize: Tokenize = False
    lowercase: Lowercase = False
    language: Language = None
    sentences: Sentences = False
    field: Field = None
    as_is: AsIs = False


def is_interactive(text: str, line_buffered: bool) -> bool:
    return line_buffered or (text == STDIN and sys.stdin.isatty())
