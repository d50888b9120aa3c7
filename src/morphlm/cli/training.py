"""Commands that make a model."""

from typing import Annotated, Literal, TypeVar

import typer

import morphlm
from morphlm.cli.console import JsonOption, SeedOption, ThreadsOption, command_group, progress_bar, show
from morphlm.cli.text_options import AsIs, Field, KeepBytes, Language, Lowercase, Sentences, Tokenize, Units, ZeroDigits

app = command_group()

Number = TypeVar("Number", int, float)

Texts = Annotated[
    list[str],
    typer.Argument(metavar="TEXT...", help="UTF-8 text, one sentence a line; may be compressed. - is standard input."),
]
Output = Annotated[str, typer.Option("-o", "--output", metavar="FILE", help="The model to write.")]
_BY_PRESET = "set by the preset"


@app.command()
def train(
    texts: Texts,
    output: Output,
    valid: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Text to stop by.", show_default="some of the training text")
    ] = None,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="The best recipe, or that of Botha & Blunsom (2014).")
    ] = "default",
    network: Annotated[
        Literal["auto", "linear", "deep"], typer.Option(help="Whether a hidden layer joins the linear path.")
    ] = "auto",
    counts: Annotated[
        Literal["auto", "yes", "no"], typer.Option(help="Whether to keep n-gram counts inside the model.")
    ] = "auto",
    vocabulary: Annotated[
        Literal["auto", "open", "closed"], typer.Option(help="Whether unseen words are scored by their spelling.")
    ] = "auto",
    order: Annotated[int | None, typer.Option(help="The n of the n-grams, 2 to 16.", show_default=_BY_PRESET)] = None,
    dim: Annotated[int | None, typer.Option(help="The length of the vectors.", show_default=_BY_PRESET)] = None,
    morphology: Annotated[
        Literal["both", "context", "output", "none"], typer.Option(help="Which word vectors are sums of factors.")
    ] = "both",
    segmentation: Annotated[
        str | None, typer.Option(metavar="FILE", help="Morphs to use: Morfessor's, FlatCat's, or a word a line.")
    ] = None,
    segmentation_encoding: Annotated[str, typer.Option(metavar="NAME", help="That file's encoding.")] = "utf-8",
    classes: Annotated[
        str | None,
        typer.Option(
            metavar="N|FILE|none",
            help="How many word classes; a file of brown-cluster's or mkcls's; or none, to train by NCE.",
            show_default="the root of the vocabulary's size",
        ),
    ] = None,
    min_count: Annotated[int, typer.Option(min=1, help="Rarer words become <unk>.")] = 1,
    epochs: Annotated[int | None, typer.Option(help="The most passes over the text.", show_default=_BY_PRESET)] = None,
    threads: ThreadsOption = None,
    seed: SeedOption = 1,
    self_normalise: Annotated[
        bool, typer.Option("--self-normalise", help="Train so that queries may skip the normalisers.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint even if --epochs differs.")
    ] = False,
    ray: Annotated[
        str | None, typer.Option(metavar="local|ADDRESS", help="Train on a Ray cluster; --threads is then per worker.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="How many Ray workers.", show_default="one a node")] = None,
    tokenize: Tokenize = False,
    language: Language = None,
    lowercase: Lowercase = False,
    zero_digits: ZeroDigits = False,
    units: Units = "auto",
    keep_bytes: KeepBytes = False,
    sentences: Sentences = False,
    field: Field = None,
    as_is: AsIs = False,
    json: JsonOption = False,
) -> None:
    """Train a neural model (.mlm)."""
    with progress_bar() as progress:
        summary = morphlm.train(
            texts,
            output,
            valid=valid,
            preset=preset,
            network=network,
            counts=counts,
            vocabulary=vocabulary,
            order=order,
            dim=dim,
            morphology=morphology,
            segmentation=segmentation,
            segmentation_encoding=segmentation_encoding,
            classes=int(classes) if classes and classes.removeprefix("-").isdecimal() else classes,
            min_count=min_count,
            epochs=epochs,
            threads=threads,
            seed=seed,
            self_normalise=self_normalise,
            resume=resume,
            ray=ray,
            workers=workers,
            tokenize=tokenize,
            language=language,
            units=units,
            lowercase=lowercase,
            zero_digits=zero_digits,
            keep_bytes=keep_bytes,
            sentences=sentences,
            field=field,
            as_is=as_is,
            progress=progress,
        )
    show(summary, as_json=json)


@app.command("train-kn")
def train_kn(
    texts: Texts,
    output: Output,
    order: Annotated[int, typer.Option(help="The n of the n-grams, 2 to 16.")] = 4,
    prune: Annotated[
        str | None,
        typer.Option(
            metavar="N,N,...",
            help="For each length, drop the n-grams that occur N times or fewer, as lmplz does. The last N holds on.",
        ),
    ] = None,
    threads: ThreadsOption = None,
    tokenize: Tokenize = False,
    language: Language = None,
    lowercase: Lowercase = False,
    zero_digits: ZeroDigits = False,
    units: Units = "auto",
    keep_bytes: KeepBytes = False,
    sentences: Sentences = False,
    field: Field = None,
    as_is: AsIs = False,
) -> None:
    """Estimate an interpolated modified Kneser-Ney model (ARPA)."""
    thresholds = [] if prune is None else _numbers("--prune", prune, int, "0,0,1")
    with progress_bar() as progress:
        morphlm.train_kn(
            texts,
            output,
            order=order,
            prune=thresholds,
            threads=threads,
            tokenize=tokenize,
            language=language,
            units=units,
            lowercase=lowercase,
            zero_digits=zero_digits,
            keep_bytes=keep_bytes,
            sentences=sentences,
            field=field,
            as_is=as_is,
            progress=progress,
        )


@app.command()
def mix(
    models: Annotated[list[str], typer.Argument(metavar="MODEL MODEL...", help="The models to interpolate.")],
    output: Output,
    valid: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Held-out text, which none of them was trained on.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="W,W,...", help="A weight for each model, in place of fitted ones.")
    ] = None,
    tokenize: Tokenize = False,
    lowercase: Lowercase = False,
    language: Language = None,
    sentences: Sentences = False,
    field: Field = None,
    as_is: AsIs = False,
    json: JsonOption = False,
) -> None:
    """Interpolate models (.mix), with weights that are fitted on held-out text or given."""
    given = None if weights is None else _numbers("--weights", weights, float, "0.7,0.3")
    summary = morphlm.mix(
        models,
        output,
        valid=valid,
        weights=given,
        tokenize=tokenize,
        lowercase=lowercase,
        language=language,
        sentences=sentences,
        field=field,
        as_is=as_is,
    )
    show(summary, as_json=json)


def _numbers(option: str, value: str, kind: type[Number], example: str) -> list[Number]:
    try:
        return [kind(number) for number in value.split(",")]
    except ValueError:
        raise morphlm.MorphlmError(f"{option} is {value!r}: expected numbers and commas, as in {example}") from None
