"""The command that filters a corpus."""

from typing import Annotated, Any

import typer

import morphlm
from morphlm.cli.console import ModelArgument, TextArgument, ThreadsOption, arguments_of, command_group, with_options
from morphlm.cli.text_options import TextFlags
from morphlm.text.files import STDIN

app = command_group()


@app.command("filter")
@with_options(TextFlags)
def filter_(
    context: typer.Context,
    model: ModelArgument,
    text: TextArgument = STDIN,
    below: Annotated[float | None, typer.Option(metavar="X", help="Keep the lines that measure less than X.")] = None,
    share: Annotated[float | None, typer.Option(metavar="S", help="Keep the best share, such as 0.25.")] = None,
    rank: Annotated[bool, typer.Option("--rank", help="Write the best first, not in the input's order.")] = False,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A general model: measure the Moore-Lewis difference from it.")
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Measure plain perplexity, with no corrections for odd strings or filler.")
    ] = False,
    scores: Annotated[bool, typer.Option("--scores", help="Start each line with its measure and a tab.")] = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Skip and count lines that are not UTF-8, too long, or lack the field.")
    ] = False,
    histogram: Annotated[bool, typer.Option("--histogram", help="Print the measures' histogram, not lines.")] = False,
    output: Annotated[str, typer.Option("-o", "--output", metavar="FILE", help="Where the lines go.")] = STDIN,
    threads: ThreadsOption = None,
    **flags: Any,
) -> None:
    """Keep or rank lines by how much they are like a model's text. With nothing to choose by, print each measure."""
    arguments = arguments_of(context)
    del arguments["histogram"]
    if histogram and output == STDIN:
        arguments["output"] = None
    if below is None and share is None and not rank:
        arguments["scores"] = True
    measures = morphlm.filter_text(**arguments)
    if histogram:
        from morphlm.filtering.histogram import histogram_lines

        print(*histogram_lines(measures, text, logarithmic=against is None), sep="\n")
