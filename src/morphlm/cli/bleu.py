"""Commands that score a system's output."""

from typing import Annotated

import typer

from morphlm.cli.console import JsonOption, command_group, show
from morphlm.text.files import STDIN

app = command_group()

ReferencesOption = Annotated[
    list[str],
    typer.Option("--ref", metavar="REF", help="References, one a line, perhaps with ids. Repeat it for more."),
]
TokenizeOption = Annotated[
    str, typer.Option(metavar="NAME", help="sacrebleu's tokeniser for BLEU: none, 13a, intl, char, zh, ...")
]
LowercaseOption = Annotated[bool, typer.Option("--lowercase", help="Ignore case when comparing with the references.")]


@app.command()
def bleu(
    hyp: Annotated[str, typer.Argument(metavar="HYP", help="The output, one sentence a line. - is standard input.")],
    ref: ReferencesOption,
    tokenize: TokenizeOption = "13a",
    lowercase: LowercaseOption = False,
    baseline: Annotated[
        str | None, typer.Option(metavar="HYP", help="Another output, to compare with by a paired bootstrap.")
    ] = None,
    ids: Annotated[
        bool | None, typer.Option("--ids/--no-ids", help="Whether the lines have ids.", show_default="by their look")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Score HYP by BLEU, chrF and word error rate.

    For the arguments and output of multi-bleu.perl, see `morphlm multi-bleu`.
    """
    from morphlm import rescoring

    result = rescoring.bleu(hyp, ref, tokenize=tokenize, lowercase=lowercase, baseline=baseline, ids=ids)
    if json:
        show(result, as_json=True)
        return
    precisions = "/".join(f"{precision:.1f}" for precision in result["precisions"])
    lengths = "BP={brevity_penalty:.3f}, ratio={ratio:.3f}, hyp_len={hyp_len}, ref_len={ref_len}".format(**result)
    notes = {"BLEU": f"{precisions} ({lengths})  {result['signature']}", "chrF": result["chrf_signature"], "WER": ""}
    for name, note in notes.items():
        key = name.lower()
        if baseline is not None:
            other = result["baseline"][key]
            note = f"baseline {other:.2f} ({result[key] - other:+.2f}, p = {result['p_value'][key]:.3f})  {note}"
        print(f"{name:4} = {result[key]:.2f}  {note}".rstrip())


@app.command()
def multi_bleu(
    stem: Annotated[
        list[str], typer.Argument(metavar="STEM [REF]...", help="References are STEM0, STEM1, ..., STEM and each REF.")
    ],
    lowercase: Annotated[bool, typer.Option("-lc", help="Ignore the case of A to Z.")] = False,
) -> None:
    """Score standard input as Moses's multi-bleu.perl does."""
    from morphlm import rescoring

    print(rescoring.multi_bleu(STDIN, stem, lowercase=lowercase))
