"""Commands for speech: from recordings to text, and from text to word errors."""

from typing import Annotated, Any

import typer

import morphlm
from morphlm.cli.console import JsonOption, command_group, show

app = command_group()

_REFERENCES = "What was said: a folder of .txt files, a table, lines of `name text`, or a line for each recording."
_SHOWN = 5


@app.command()
def wer(
    hypotheses: Annotated[
        str,
        typer.Argument(metavar="HYPOTHESES", help="A file, a folder that `transcribe` wrote, or -."),
    ],
    ref: Annotated[str, typer.Option(metavar="FILE", help=_REFERENCES)],
    terms: Annotated[str | None, typer.Option(metavar="FILE", help="Count the errors on these terms apart.")] = None,
    lm: Annotated[str | None, typer.Option(metavar="MODEL", help="A model, to guess the terms' other forms.")] = None,
    ids: Annotated[
        bool | None, typer.Option("--ids/--no-ids", help="Whether the lines have ids.", show_default="by their look")
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Take each of two files as one text.")] = False,
    json: JsonOption = False,
) -> None:
    """Count the word errors of HYPOTHESES. Case and punctuation are ignored."""
    result = morphlm.wer(hypotheses, ref, terms=terms, lm=lm, ids=ids, whole=whole)
    if json:
        show(result, as_json=True)
    else:
        _print_errors(result)


def _print_errors(result: dict[str, Any]) -> None:
    print(f"WER = {_rate(result)}")
    print(f"CER = {result['cer']:.2f}")
    if "terms" in result:
        print(f"on terms = {_rate(result['terms'])}")
        print(f"on other words = {_rate(result['other'])}")
        _print_worst("worst terms", result["terms"]["worst"])
    if result["texts"] > 1:
        _print_worst(f"worst of {result['texts']:,}", result["worst"])


def _rate(errors: dict[str, Any]) -> str:
    kinds = "substitutions {substitutions:,}, deletions {deletions:,}, insertions {insertions:,}"
    return ("{wer:.2f}  (errors {errors:,}, words {words:,}; " + kinds + ")").format(**errors)


def _print_worst(title: str, worst: list[dict[str, Any]]) -> None:
    if worst:
        print(f"{title}:")
    for each in worst[:_SHOWN]:
        print("  {errors:>4,} in {words:<5,} {name}".format(**each))
