"""Commands that fit and use a bilingual lexicon."""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

from morphlm.cli.console import JsonOption, arguments_of, command_group, progress_bar, show
from morphlm.cli.embed import Count, MaxWords, Words, print_rankings

app = command_group("Translate words by mapping two languages' vectors into one space.", name="lexicon")

Map = Annotated[str, typer.Argument(metavar="MAP", help="A file from `lexicon fit`.")]
Output = Annotated[str, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")]
Retrieval = Annotated[Literal["csls", "nearest"], typer.Option(help="Rank by CSLS, or by cosine alone.")]
_DICTIONARY = "A source word and a translation on each line."


@app.command()
def fit(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="SRC.vec", help="Vectors of the language to translate from.")],
    target: Annotated[str, typer.Argument(metavar="TGT.vec", help="Vectors of the language to translate into.")],
    output: Output,
    dictionary: Annotated[
        str | None, typer.Option(metavar="FILE", help=_DICTIONARY, show_default="self-learn from words spelt alike")
    ] = None,
    method: Annotated[
        Literal["orthogonal", "least-squares", "whitened"], typer.Option(help="The kind of map.")
    ] = "orthogonal",
    self_learning: Annotated[
        bool | None, typer.Option(help="Grow the dictionary first.", show_default="if it is small")
    ] = None,
    centre: Annotated[bool, typer.Option(help="Subtract each language's mean; least-squares never does.")] = True,
    max_words: MaxWords = None,
) -> None:
    """Fit a MAP between two sets of vectors."""
    from morphlm.embeddings import fit_lexicon

    with progress_bar() as progress:
        fit_lexicon(**arguments_of(context), progress=progress)


@app.command()
def evaluate(
    path: Map,
    dictionary: Annotated[str, typer.Option(metavar="FILE", help=_DICTIONARY)],
    folds: Annotated[
        int | None, typer.Option(metavar="N", help="Cross-validate MAP's method on the dictionary; 10 is usual.")
    ] = None,
    retrieval: Retrieval = "csls",
    json: JsonOption = False,
) -> None:
    """Measure P@1 and P@5 against a dictionary, on words that the map was not fitted on."""
    from morphlm.embeddings import evaluate_lexicon, load_lexicon

    with progress_bar() as progress:
        result = evaluate_lexicon(load_lexicon(path), dictionary, retrieval=retrieval, folds=folds, progress=progress)
    show(asdict(result), as_json=json)


@app.command()
def translate(path: Map, words: Words, k: Count = 5, retrieval: Retrieval = "csls") -> None:
    """Print the best translations: word, translation and score."""
    from morphlm.embeddings import load_lexicon

    print_rankings(load_lexicon(path).translate(words, k, retrieval=retrieval))


@app.command()
def export(
    context: typer.Context,
    path: Map,
    output: Output,
    format: Annotated[
        Literal["dictionary", "moses", "cdec"], typer.Option(help="Word pairs, a phrase table or a grammar.")
    ] = "dictionary",
    text: Annotated[
        str | None, typer.Option(metavar="FILE", help="Only this text's words.", show_default="all source words")
    ] = None,
    known: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Leave out what this text, phrase table or grammar covers. Repeatable."),
    ] = None,
    k: Annotated[
        int | None, typer.Option("-k", min=1, help="Translations a word.", show_default="1 in a dictionary, else 5")
    ] = None,
    min_score: Annotated[float | None, typer.Option(help="Leave out translations that score lower.")] = None,
    retrieval: Retrieval = "csls",
) -> None:
    """Write a dictionary, a Moses phrase table or a cdec grammar."""
    from morphlm.embeddings import export_lexicon, load_lexicon

    arguments = arguments_of(context)
    arguments["known"] = known or ()
    with progress_bar() as progress:
        export_lexicon(load_lexicon(arguments.pop("path")), **arguments, progress=progress)


@app.command()
def plot(
    path: Map,
    output: Output,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="Source words.", show_default="some frequent ones")
    ] = None,
) -> None:
    """Draw words and their translations in one space (.png, .svg or .pdf)."""
    from morphlm.embeddings import load_lexicon, plot_lexicon

    plot_lexicon(load_lexicon(path), output, words or ())
