"""The command that filters a corpus."""

from typing import TYPE_CHECKING, Annotated

import typer

import morphlm
from morphlm.cli.console import ModelArgument, TextArgument, ThreadsOption, command_group
from morphlm.errors import InputError
from morphlm.text.files import STDIN

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

app = command_group()

_BINS, _BAR = 20, 40


@app.command("filter")
def filter_(
    model: ModelArgument,
    text: TextArgument = STDIN,
    below: Annotated[float | None, typer.Option(metavar="X", help="Keep the lines that measure less than X.")] = None,
    share: Annotated[float | None, typer.Option(metavar="S", help="Keep the best share, such as 0.25.")] = None,
    rank: Annotated[bool, typer.Option("--rank", help="Write the best first, not in the input's order.")] = False,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A general model: measure the Moore-Lewis difference from it.")
    ] = None,
    field: Annotated[str | None, typer.Option(metavar="NAME", help="Lines are JSON; measure this field.")] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Start each line with its measure and a tab.")] = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Skip and count lines that are not UTF-8, too long, or lack the field.")
    ] = False,
    histogram: Annotated[bool, typer.Option("--histogram", help="Print the measures' histogram, not lines.")] = False,
    output: Annotated[str, typer.Option("-o", "--output", metavar="FILE", help="Where the lines go.")] = STDIN,
    threads: ThreadsOption = None,
) -> None:
    """Keep or rank lines by their perplexity. With nothing to choose them by, print every line after its measure."""
    measures = morphlm.filter_text(
        model,
        text,
        None if histogram and output == STDIN else output,
        against=against,
        field=field,
        below=below,
        share=share,
        rank=rank,
        scores=scores or (below is None and share is None and not rank),
        skip_bad=skip_bad,
        threads=threads,
    )
    if histogram:
        _print_histogram(measures, text, logarithmic=against is None)


def _print_histogram(measures: "NDArray[np.float64]", text: str, logarithmic: bool) -> None:
    import numpy as np

    values = np.sort(measures[~np.isnan(measures)])
    if not len(values):
        raise InputError(text, None, "is empty")
    low, high = np.quantile(values, [0.005, 0.995])
    edges = np.unique([float(f"{x:.3g}") for x in (np.geomspace if logarithmic else np.linspace)(low, high, _BINS)])
    kept = np.append(np.searchsorted(values, edges), len(values))
    counts = np.diff(kept, prepend=0)
    print(f"{'--below':>10} {'keeps':>7} {'lines':>10}")
    for edge, total, count in zip([*edges, np.inf], kept, counts, strict=True):
        print(f"{edge:10g} {total / len(values):7.1%} {count:10}  {'#' * round(_BAR * count / counts.max())}")
