"""Commands that fit a model to another program, or to a small device."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer
from typer.core import TyperCommand

import morphlm
from morphlm.cli.console import JsonOption, ThreadsOption, arguments_of, command_group, progress_bar, show
from morphlm.cli.text_options import AsIs, Field
from morphlm.cli.training import Output
from morphlm.text.outputs import is_printed

app = command_group()

Valid = Annotated[str | None, typer.Option(metavar="TEXT", help="Print the perplexity of this text before and after.")]


class _SeveralTexts(TyperCommand):
    """Lets `--text` take all the files that follow it, as a shell's `*` gives them."""

    def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
        spread: list[str] = []
        for argument in args:
            follows_text = spread[-2:-1] == ["--text"] or "".join(spread[-1:]).startswith("--text=")
            if follows_text and not argument.startswith("-"):
                spread.append("--text")
            spread.append(argument)
        return super().parse_args(ctx, spread)


@app.command(cls=_SeveralTexts)
def export(
    context: typer.Context,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .mlm, ARPA, KenLM binary or .mix file.")],
    output: Output,
    ngrams: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help="The most entries, as 2500000 or 2.5M.",
            show_default="10 a training token, up to 20M; all of an ARPA file's",
        ),
    ] = None,
    order: Annotated[
        int | None, typer.Option(metavar="N", help="The longest n-grams.", show_default="the model's, up to 6")
    ] = None,
    texts: Annotated[
        list[str] | None,
        typer.Option("--text", metavar="TEXT...", help="Text whose histories should get more of the entries."),
    ] = None,
    valid: Valid = None,
    field: Field = None,
    as_is: AsIs = False,
    threads: ThreadsOption = None,
    json: JsonOption = False,
) -> None:
    """Write any local model as one ARPA file: convert, merge or prune it."""
    with progress_bar() as progress:
        summary = morphlm.export(**arguments_of(context), progress=progress)
    with redirect_stdout(sys.stderr if is_printed(output) else sys.stdout):
        show(summary, as_json=json)


@app.command()
def shrink(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .mlm file. It is left as it is.")],
    output: Output,
    size: Annotated[str, typer.Option(metavar="BYTES", help="The most that the file may take, as 10MB or 512KiB.")],
    valid: Valid = None,
    field: Field = None,
    as_is: AsIs = False,
    json: JsonOption = False,
) -> None:
    """Fit a neural model into a file of a given size, with all its words."""
    with progress_bar() as progress:
        summary = morphlm.shrink(model, output, size=size, valid=valid, field=field, as_is=as_is, progress=progress)
    show(summary, as_json=json)
