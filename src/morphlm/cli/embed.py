"""Commands that train, export and query word vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Annotated, Any, Literal

import typer

from morphlm.cli.console import (
    JsonOption,
    SeedOption,
    ThreadsOption,
    arguments_of,
    command_group,
    progress_bar,
    show,
    with_options,
)
from morphlm.cli.text_options import KeepBytes, TextFlags
from morphlm.cli.training import Texts

app = command_group("Train, export and query word vectors.", name="embed")

Source = Annotated[
    str, typer.Argument(metavar="VECTORS|MODEL", help="A word2vec, fastText .vec or GloVe file, or a .mlm model.")
]
Output = Annotated[
    str, typer.Option("-o", "--output", metavar="FILE", help="word2vec text to write; binary if it is named .bin.")
]
Side = Annotated[
    Literal["both", "context", "output"], typer.Option(help="Which of a model's vectors; both are joined.")
]
Words = Annotated[list[str], typer.Argument(metavar="WORD...", help="The words to look up.")]
Count = Annotated[int, typer.Option("-k", min=1, help="How many to print for each word.")]
MaxWords = Annotated[int | None, typer.Option(min=1, help="Read only this many words of a file, from its start.")]


def print_rankings(rankings: Mapping[str, Sequence[tuple[str, float]]]) -> None:
    for word, ranking in rankings.items():
        for other, score in ranking:
            print(f"{word}\t{other}\t{score:.4f}")


@app.command()
@with_options(TextFlags)
def train(
    context: typer.Context,
    texts: Texts,
    output: Output,
    dim: Annotated[int, typer.Option(help="The length of the vectors.")] = 128,
    epochs: Annotated[int, typer.Option(help="Passes over the text.")] = 5,
    window: Annotated[int, typer.Option(help="How far a word's context reaches on each side.")] = 5,
    min_count: Annotated[int, typer.Option(min=1, help="Rarer words get no vector.")] = 5,
    normalise: Annotated[bool, typer.Option(help="Unit-length vectors, or plain skip-gram.")] = True,
    refine: Annotated[bool, typer.Option(help="After training, take noise out of unit-length vectors.")] = True,
    threads: ThreadsOption = None,
    seed: SeedOption = 1,
    keep_bytes: KeepBytes = False,
    **flags: Any,
) -> None:
    """Train skip-gram vectors of unit length."""
    from morphlm.embeddings import train_vectors

    with progress_bar() as progress:
        train_vectors(**arguments_of(context), progress=progress)


@app.command()
def export(
    model: Source,
    output: Output,
    side: Side = "both",
    add_words: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Also compose vectors for this text's unseen words.")
    ] = None,
) -> None:
    """Write a model's word vectors, or convert a vector file."""
    from morphlm.embeddings import export_vectors

    export_vectors(model, output, side=side, add_words=add_words)


@app.command()
def neighbours(vectors: Source, words: Words, k: Count = 10, side: Side = "both", max_words: MaxWords = None) -> None:
    """Print the nearest words: word, neighbour and cosine."""
    from morphlm.embeddings import load_vectors

    with progress_bar() as progress:
        loaded = load_vectors(vectors, side=side, max_words=max_words, progress=progress)
    print_rankings(loaded.neighbours(words, k))


@app.command()
def similarity(
    vectors: Source,
    pairs: Annotated[str, typer.Argument(metavar="PAIRS", help="Two words and a rating on each line.")],
    side: Side = "both",
    compose: Annotated[bool, typer.Option(help="Whether a model composes vectors for unseen words.")] = True,
    json: JsonOption = False,
) -> None:
    """Measure how well cosines agree with people's ratings."""
    from morphlm.embeddings import load_vectors, word_similarity

    with progress_bar() as progress:
        loaded = load_vectors(vectors, side=side, progress=progress)
    show(asdict(word_similarity(loaded, pairs, compose=compose)), as_json=json)
