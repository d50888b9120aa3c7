"""Commands on word lattices."""

from typing import Annotated, Any, Literal

import typer

from morphlm.cli.console import TermsOption, command_group, with_options
from morphlm.cli.nbest import KaldiFlags, OutputOption, named_models, with_terms, write_lines
from morphlm.errors import MorphlmError
from morphlm.text.files import STDIN

app = command_group("Rescore lattices in PLF, HTK SLF or Kaldi's text, or Moses's search graph.", name="lattice")


@app.command()
@with_options(KaldiFlags)
def rescore(
    lattices: Annotated[
        list[str],
        typer.Argument(metavar="LATTICES...", help="Files of lattices; may be compressed. - is standard input."),
    ],
    lm: Annotated[str, typer.Option(metavar="MODEL", help="The model, or NAME=MODEL to name its feature.")],
    weight: Annotated[
        float | None,
        typer.Option(metavar="X", help="Add X times the model's log10 to a path's score.", show_default="1"),
    ] = None,
    weights: Annotated[
        str | None,
        typer.Option("--weights", metavar="WEIGHTS", help="Weights that `nbest tune` found for --nbest's list."),
    ] = None,
    nbest: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="Print an n-best list of N distinct paths each.")
    ] = None,
    beam: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Keep the N best histories at a node.", show_default="all")
    ] = None,
    plf_scores: Annotated[
        Literal["log", "probability"] | None, typer.Option(help="What PLF's numbers are.", show_default="by their sign")
    ] = None,
    terms: TermsOption = None,
    output: OutputOption = STDIN,
    **kaldi: Any,
) -> None:
    """Print the best path of each lattice, with the model's score added."""
    from morphlm import rescoring

    if weights is not None and weight is not None:
        raise MorphlmError("give --weight or --weights, not both")
    model = named_models([lm])
    if weight is None:
        weight = 1.0
    chosen = weight if weights is None else weights
    lines = rescoring.rescore_lattices(
        lattices, with_terms(model, terms), chosen, nbest=nbest, beam=beam, plf_scores=plf_scores, **kaldi
    )
    write_lines(lines, output, *lattices, weights, kaldi["words"], *model.values(), terms)
