"""What a memory of the document gains, and what it costs."""

import argparse
import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from corpora import default_model, kneser_ney, text
from measuring import best_seconds, chosen, data, print_table

import morphlm
from morphlm.text.files import read_lines
from morphlm.text.sentences import read_corpus

TEST = list(read_corpus(text("cs", "test")))
ROUNDS = 5


def shuffled(lines: list[str]) -> list[str]:
    return random.Random(0).sample(lines, len(lines))


def gains() -> Iterator[list[str]]:
    def row(label: str, model: morphlm.Model, lines: list[str]) -> list[str]:
        before, after = (model.evaluate(lines, memory=memory) for memory in (False, True))
        every = f"{before.perplexity_with_oov:.4g}", f"{after.perplexity_with_oov:.4g}"
        ratios = after.perplexity_with_oov / before.perplexity_with_oov, after.perplexity / before.perplexity
        return [label, *every, *(f"{ratio:.3f}" for ratio in ratios)]

    czech = morphlm.load(default_model("cs"))
    yield row("Czech news, as running text", czech, TEST)
    for language, name in {"cs": "Czech", "pl": "Polish"}.items():
        model = morphlm.load(default_model(language), tokenize=True, lowercase=True, language=language)
        yield row(f"{name} articles", model, [line for _, line in read_lines(data(f"documents/{language}.txt.xz"))])
    yield row("The Czech news in random order", czech, shuffled(TEST))
    captions = shuffled(list(read_corpus(text("multi30k", "test"))))
    yield row("Captions in random order, by a model of captions", morphlm.load(default_model("multi30k")), captions)
    yield row("Sentences drawn from the Czech model", czech, czech.sample(3000, seed=2))
    pieces = list(read_corpus(text("cs-pieces", "test")))
    yield row("Czech news, by the model of pieces", morphlm.load(default_model("cs-pieces")), pieces)


def completion() -> Iterator[list[str]]:
    """A word is offered if it is among the best three after so many of its letters."""
    model, lines = morphlm.load(default_model("cs")), TEST[:500]
    for letters in (2, 3):
        document, offered = model.with_memory(), []
        for line in lines:
            words = line.split()
            for at, word in enumerate(words):
                if len(word) > letters:
                    asked = " ".join(words[:at]), 3, word[:letters]
                    offered.append([word in dict(each.predict(*asked)) for each in (model, document)])
            document.remember(line)
        shares = (f"{sum(column) / len(column):.1%}" for column in zip(*offered, strict=True))
        yield [str(letters), f"{len(offered):,}", *shares]


def cost_with(path: Path) -> list[str]:
    """Each run has a newly opened model, so an empty cache."""
    models = [morphlm.load(path) for _ in range(3 * ROUNDS)]
    documents = [model.with_memory() for model in models[ROUNDS:]]
    for document, line in product(documents[:ROUNDS], read_corpus(text("cs", "valid"))):
        document.remember(line)
    plain, full, growing = iter(models), iter(documents), iter(documents[ROUNDS:])

    def read(document: morphlm.Model) -> None:
        for line in TEST:
            document.score(line)
            document.remember(line)

    jobs = {
        "without": lambda: list(map(next(plain).score, TEST)),
        "scoring": lambda: list(map(next(full).score, TEST)),
        "reading": lambda: read(next(growing)),
    }
    without, *others = best_seconds(jobs, ROUNDS).values()
    return [f"{seconds / without:.2f}" for seconds in others]


def costs() -> Iterator[list[str]]:
    yield ["default", *cost_with(default_model("cs"))]
    yield ["Kneser-Ney", *cost_with(kneser_ney("cs"))]


PARTS = {
    "gain": lambda: print_table(("text", "without", "with", "ratio", "ratio on known words"), gains()),
    "completion": lambda: print_table(("letters typed", "words", "without", "with"), completion()),
    "cost": lambda: print_table(("model", "`score`", "`score` and `remember`"), costs()),
}

if __name__ == "__main__":
    for part in chosen(PARTS, argparse.ArgumentParser(description=__doc__))[0]:
        part()
        print()
