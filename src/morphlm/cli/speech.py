"""Commands for speech: from recordings to text, and from text to word errors."""

import logging
from dataclasses import asdict
from typing import Annotated, Any

import typer

import morphlm
from morphlm.cli.console import JsonOption, TermsOption, arguments_of, command_group, progress_bar, show
from morphlm.errors import MorphlmError
from morphlm.text.subtitles import Format

app = command_group()

_REFERENCES = "What was said: a folder of .txt files, a table, lines of `name text`, or a line for each recording."
_SHOWN = 5

_log = logging.getLogger(__name__)


@app.command()
def transcribe(
    context: typer.Context,
    audio: Annotated[list[str], typer.Argument(metavar="AUDIO|FOLDER...", help="Recordings, of any usual format.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FOLDER", help="Where the transcripts go.")],
    recogniser: Annotated[
        str,
        typer.Option(
            "--recogniser",
            "--recognizer",
            metavar="NAME",
            help="Whisper or a CTC model: openai/whisper-base, or a folder.",
        ),
    ],
    lm: Annotated[str | None, typer.Option(metavar="MODEL", help="The language model.")] = None,
    terms: TermsOption = None,
    language: Annotated[
        str | None,
        typer.Option(metavar="L", help="The speech's, for Whisper.", show_default="told from each recording"),
    ] = None,
    format: Annotated[Format, typer.Option(help="Of the transcripts.")] = "txt",
    ref: Annotated[str | None, typer.Option(metavar="FILE", help=_REFERENCES)] = None,
    tune: Annotated[
        str | None, typer.Option(metavar="FILE", help="Find the weights that suit --ref, use them, and save them here.")
    ] = None,
    weights: Annotated[str | None, typer.Option(metavar="FILE", help="Weights that --tune saved.")] = None,
    lm_language: Annotated[
        str | None, typer.Option(metavar="L", help="The model's language, if that is misjudged.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Turn recordings into text or subtitles, as FOLDER/STEM.txt or the like.

    With --ref, it prints the word errors with the model and without it.
    """
    with progress_bar() as progress:
        result = morphlm.transcribe(**arguments_of(context), progress=progress)
    if json:
        show(asdict(result), as_json=True)
    elif result.errors:
        _print_errors(result.errors, result.errors_without_model)
    if result.tuning:
        _log.info(f"weight {result.tuning.weight} and word bonus {result.tuning.word_bonus} are saved in {tune}")
    done, failed = len(result.texts), list(result.failed.values())
    if failed:
        raise MorphlmError(f"{len(failed):,} of {done + len(failed):,} recordings got no transcript. {failed[0]}")
    _log.info(f"wrote {done:,} transcript{'s' * (done != 1)} to {output}")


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
    subset: Annotated[bool, typer.Option("--subset", help="Leave out recordings that have no transcript.")] = False,
    json: JsonOption = False,
) -> None:
    """Count the word errors of HYPOTHESES. Case and punctuation are ignored."""
    result = morphlm.wer(hypotheses, ref, terms=terms, lm=lm, ids=ids, whole=whole, subset=subset)
    if json:
        show(result, as_json=True)
    else:
        _print_errors(result)


def _print_errors(result: dict[str, Any], without: dict[str, Any] | None = None) -> None:
    print(f"WER = {_rate(result)}")
    if without:
        print(f"WER without the model = {_rate(without)}")
    print(f"CER = {result['cer']:.2f}")
    if "terms" in result:
        print(f"on terms = {_rate(result['terms'])}")
        if without:
            print(f"on terms without the model = {_rate(without['terms'])}")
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
