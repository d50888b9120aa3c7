"""How many of Multi30k's Czech test captions Moore-Lewis filtering finds among news, and how filtering scales."""

import time
from collections.abc import Iterator

import numpy as np
from corpora import default_model, kneser_ney, text
from measuring import cost_of, made, print_table

import morphlm
from morphlm.text.sentences import read_corpus

NEWS, CAPTIONS = list(read_corpus(text("cs", "test"))), list(read_corpus(text("multi30k", "test")))


def recovered() -> Iterator[tuple[str, str, str]]:
    """The share of the captions that are among as many best lines as there are captions."""
    hidden = made("hidden.txt", lambda path: path.write_text("\n".join(NEWS + CAPTIONS), encoding="utf-8"))
    for name, model in {"Kneser-Ney": kneser_ney, "morphlm": default_model}.items():
        measures = (
            morphlm.filter_text(model("multi30k"), hidden, None, against=other) for other in (None, model("cs"))
        )
        yield name, *(f"{(np.argsort(m)[: len(CAPTIONS)] >= len(NEWS)).mean():.1%}" for m in measures)


def scaling() -> Iterator[tuple[str, str, str]]:
    lines = "\n".join(read_corpus(text("cs", "train"))) + "\n"
    for copies in (1, 10):
        corpus = made(f"copies-{copies}.txt", lambda path, n=copies: path.write_text(lines * n, encoding="utf-8"))
        model, start = default_model("cs"), time.perf_counter()
        peak, _ = cost_of("filter", model, corpus, "--below", "200")
        yield f"{lines.count(chr(10)) * copies:,}", f"{time.perf_counter() - start:.1f}", f"{peak / 2**20:.0f}"


if __name__ == "__main__":
    print_table(("models", "by perplexity", "by Moore-Lewis"), recovered())
    print()
    print_table(("lines", "seconds", "peak MiB of a process"), scaling())
