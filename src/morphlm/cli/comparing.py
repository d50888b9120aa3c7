"""The command that sets models side by side."""

from typing import Annotated, Any

import typer

import morphlm
from morphlm.cli.console import JsonOption, command_group, show

app = command_group()


@app.command()
def compare(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="The first is the baseline.")],
    text: Annotated[str, typer.Option("--text", metavar="TEXT", help="Held-out text.")],
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="REPORT.html", help="Also write a page with plots.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Compare models on the tokens of a text that all of them know."""
    summary = morphlm.compare(models, text, output)
    if json:
        show(summary, as_json=True)
    else:
        print_comparison(summary)


def print_comparison(summary: dict[str, Any]) -> None:
    from morphlm.evaluation.side_by_side import figure

    print(f"{'perplexity':>12} {'ratio':>6} {'oov':>8}  model")
    for row in summary["models"]:
        print(f"{figure(row['perplexity'], 2):>12} {figure(row['ratio'], 3):>6} {row['oov']:8}  {row['model']}")
    print(f"  over the {summary['known_to_all']:,} of {summary['tokens']:,} tokens that all the models know")
