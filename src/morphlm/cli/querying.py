"""Commands that ask a model something."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

import morphlm
from morphlm.cli.console import JsonOption, ModelArgument, TextArgument, command_group, show
from morphlm.text.files import STDIN
from morphlm.text.sentences import batches, decode, read_corpus, read_sentences

app = command_group()


@app.command()
def score(
    model: ModelArgument,
    text: TextArgument = STDIN,
    words: Annotated[
        bool, typer.Option("--words", help="After the total, print a tab and `word log10` for each token; OOV marks.")
    ] = False,
    unnormalised: Annotated[
        bool, typer.Option("--unnormalised", help="Skip a self-normalised model's normalisers: quick, and not exact.")
    ] = False,
    line_buffered: Annotated[
        bool, typer.Option("--line-buffered", help="Answer each line before reading the next, as on a terminal.")
    ] = False,
) -> None:
    """Print the log10 probability of each line of TEXT."""
    from morphlm.models.loading import open_backend
    from morphlm.models.mismatch import MismatchCheck

    backend = open_backend(model, normalise=not unnormalised)
    interactive = line_buffered or (text == STDIN and sys.stdin.isatty())
    check = MismatchCheck.of(backend, model, text)
    for raw in batches(read_sentences(text), 1 if interactive else 2000):
        check.observe(raw)
        batch = backend.prepare_all(raw)
        scores = backend.score_sentences(batch)
        details = zip(scores.log10, scores.oov, strict=True)
        for sentence, total in zip(batch, scores.sum_by_item(scores.log10), strict=True):
            tokens = zip([*sentence.split(), b"</s>"], details, strict=False) if words else ()
            print(f"{total:.6f}", *(f"{decode(w)} {p:.6f}{' OOV' * int(oov)}" for w, (p, oov) in tokens), sep="\t")
        sys.stdout.flush()


@app.command()
def perplexity(model: ModelArgument, text: TextArgument = STDIN, json: JsonOption = False) -> None:
    """Measure how well MODEL predicts TEXT."""
    from morphlm.models.loading import open_backend
    from morphlm.models.perplexity import evaluate

    show(asdict(evaluate(open_backend(model), read_corpus(text), model, text)), as_json=json)


@app.command()
def predict(
    model: ModelArgument,
    context: Annotated[str, typer.Argument(metavar="CONTEXT", help="The start of a sentence.")],
    k: Annotated[int, typer.Option("-k", min=1, help="How many words to print.")] = 10,
    prefix: Annotated[str, typer.Option(metavar="LETTERS", help="Only words that start so.")] = "",
) -> None:
    """Print the likeliest next words, with their log10 probabilities."""
    from morphlm.models.mismatch import MismatchCheck
    from morphlm.models.model import backend_of

    loaded = morphlm.load(model)
    MismatchCheck.of(backend_of(loaded), model, "the context").observe([context])
    for word, log10 in loaded.predict(context, k, prefix):
        print(f"{word}\t{log10:.6f}")


@app.command()
def sample(
    model: ModelArgument,
    n: Annotated[int, typer.Option("-n", min=0, metavar="SENTENCES", help="How many to write.")] = 10,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed gives the same sentences.")] = None,
) -> None:
    """Write sentences that are drawn from MODEL, new words included."""
    from morphlm.models import sampling
    from morphlm.models.loading import open_backend

    for sentence in sampling.sample(open_backend(model), n, seed):
        print(sentence)


@app.command()
def info(
    model: ModelArgument,
    json: JsonOption = False,
    vocabulary: Annotated[bool, typer.Option("--vocabulary", help="Print the words, one a line.")] = False,
) -> None:
    """Describe MODEL."""
    loaded = morphlm.load(model)
    if vocabulary and not json:
        print(*loaded.vocabulary(), sep="\n")
    else:
        show(loaded.info() | ({"vocabulary": loaded.vocabulary()} if vocabulary else {}), as_json=json)
