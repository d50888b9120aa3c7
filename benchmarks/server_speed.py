"""Batches through a server on loopback beside the same in process."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any

from corpora import default_model, kneser_ney, text
from measuring import best_seconds, print_table
from server_process import FRONTS, serving

import morphlm
from morphlm.text.sentences import batches, read_corpus

ROUNDS, SENTENCES = 5, 3000


def ngrams_of(sentences: Sequence[str]) -> list[list[str]]:
    lines = (["<s>", *sentence.split(), "</s>"] for sentence in sentences)
    return [words[max(stop - 4, 0) : stop] for words in lines for stop in range(2, len(words) + 1)]


def score_next(score: Callable[[Any], object], rounds: Iterator[list[Any]], size: int) -> None:
    for batch in batches(next(rounds), size):
        score(batch)


def batch_rows(host: str) -> Iterator[list[object]]:
    """Both sides have a cache of the same size, and meet the same texts in the same order."""
    files = {"default": default_model("cs"), "Kneser-Ney": kneser_ney("cs")}
    pairs = {
        kind: {"local": morphlm.load(path, cache_mb=64), "served": morphlm.load(f"grpc://{host}/{name}")}
        for name, (kind, path) in zip(("neural", "kn"), files.items(), strict=True)
    }
    texts = batches(read_corpus(text("cs", "train")), SENTENCES)
    repeated = [list(read_corpus(text("cs", "test")))]
    for kind, work, method, rounds, size in [
        ("default", "sentences, new text", "score_batch", list(islice(texts, ROUNDS)), SENTENCES),
        ("default", "sentences, new text", "score_batch", list(islice(texts, ROUNDS)), 100),
        ("default", "sentences, all cached", "score_batch", repeated, len(repeated[0])),
        ("default", "n-grams, new text", "score_ngrams", list(map(ngrams_of, islice(texts, ROUNDS))), 10**6),
        ("Kneser-Ney", "sentences", "score_batch", repeated, len(repeated[0])),
    ]:
        jobs = {side: partial(score_next, getattr(m, method), cycle(rounds), size) for side, m in pairs[kind].items()}
        local, served = best_seconds(jobs, ROUNDS).values()
        yield [
            kind,
            work,
            min(size, len(rounds[0])),
            f"{local * 1e3:.1f}",
            f"{served * 1e3:.1f}",
            f"{served / local:.2f}",
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--front", choices=FRONTS, default="native")
    models = f"neural={default_model('cs')}", f"kn={kneser_ney('cs')}"
    with serving(*models, front=parser.parse_args().front) as (_, host):
        print_table(["model", "work", "batch", "in process, ms", "served, ms", "ratio"], batch_rows(host))
