"""The command that prepares raw text."""

from typing import Annotated

import typer

from morphlm.cli.console import TextArgument, command_group
from morphlm.cli.text_options import (
    AsIs,
    Field,
    KeepBytes,
    Language,
    LineBuffered,
    Lowercase,
    Sentences,
    Tokenize,
    ZeroDigits,
    is_interactive,
)
from morphlm.text.files import STDIN
from morphlm.text.json_lines import LINES_SAMPLED
from morphlm.text.options import TextOptions
from morphlm.text.sentences import read_texts

app = command_group()


@app.command("tokenize")
def tokenize_(
    text: TextArgument = STDIN,
    like: Annotated[str | None, typer.Option(metavar="MODEL", help="Prepare the text as this model does.")] = None,
    tokenize: Tokenize = False,
    lowercase: Lowercase = False,
    language: Language = None,
    zero_digits: ZeroDigits = False,
    keep_bytes: KeepBytes = False,
    sentences: Sentences = False,
    field: Field = None,
    as_is: AsIs = False,
    line_buffered: LineBuffered = False,
) -> None:
    """Print TEXT as a model's tokens, a sentence on each line."""
    from morphlm.models.preparing import Preparer

    options = TextOptions(
        tokenize=tokenize, lowercase=lowercase, language=language, sentences=sentences, field=field, as_is=as_is
    )
    preparer = Preparer(like, options, zero_digits, keep_bytes)
    interactive = is_interactive(text, line_buffered)
    texts = read_texts(text, preparer.layout, 1 if interactive else LINES_SAMPLED)
    for sentence in preparer.prepared(texts):
        print(sentence, flush=interactive)
