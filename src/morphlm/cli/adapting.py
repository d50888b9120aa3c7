"""The command that goes on training a model."""

from typing import Annotated

import typer

import morphlm
from morphlm.cli.console import JsonOption, SeedOption, ThreadsOption, command_group, progress_bar, show
from morphlm.cli.text_options import AsIs, Field, Language, Lowercase, Sentences, Tokenize
from morphlm.cli.training import Output

app = command_group()


@app.command()
def adapt(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .mlm file. It is left as it is.")],
    output: Output,
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT...", help="The new text, one sentence a line. With --words there need be none."),
    ] = None,
    valid: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Text to stop by.", show_default="some of the new text")
    ] = None,
    words: Annotated[str | None, typer.Option(metavar="FILE", help="Words to add, one on each line.")] = None,
    tokenize: Tokenize = False,
    lowercase: Lowercase = False,
    language: Language = None,
    sentences: Sentences = False,
    field: Field = None,
    as_is: AsIs = False,
    epochs: Annotated[int | None, typer.Option(help="The most passes over the text.", show_default="6")] = None,
    threads: ThreadsOption = None,
    seed: SeedOption = 1,
    json: JsonOption = False,
) -> None:
    """Teach a neural model new text or words, without its old text."""
    with progress_bar() as progress:
        summary = morphlm.adapt(
            model,
            texts,
            output,
            valid=valid,
            words=words,
            tokenize=tokenize,
            lowercase=lowercase,
            language=language,
            sentences=sentences,
            field=field,
            as_is=as_is,
            epochs=epochs,
            threads=threads,
            seed=seed,
            progress=progress,
        )
    show(summary, as_json=json)
