"""The speed of a training epoch on Czech, at order 4 and d = 100, beside BLAS and beside separate processes.

With MORPHLM_OXLM, the folder of OxLM's programs, it is also timed beside OxLM's epoch with the same sizes and classes.
"""

import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from corpora import text
from measuring import best_seconds, peer, print_table
from scipy.linalg.blas import sgemm
from threadpoolctl import threadpool_limits

from morphlm.progress import silent
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import END, UNKNOWN, read_corpus
from morphlm.text.settings import TextSettings
from morphlm.training.network import Network
from morphlm.training.preparation import choose_classes, choose_factors
from morphlm.training.recipe import choose_recipe
from morphlm.training.trainer import Trainer

NOMINAL_FLOP = 0.53e6  # a token, with classes of 271 words on average


def czech_network() -> Network:
    corpus = Corpus.read([text("cs", "train")], TextSettings())
    recipe = replace(choose_recipe("default", len(corpus.tokens)), order=4, dim=100)
    corpus, class_of = choose_classes(corpus, None, recipe, silent)
    return Network(corpus, class_of, choose_factors(corpus.words, None, recipe, 1, silent), recipe, 1)


def epoch_seconds(threads: int) -> float:
    trainer, start = Trainer(NETWORK, threads, 1), time.perf_counter()
    trainer.run_epoch(1, lambda done: None)
    return time.perf_counter() - start


def blas_rate() -> float:
    square = np.asfortranarray(np.random.default_rng(0).random((2000, 2000), np.float32))
    with threadpool_limits(1, "blas"):
        return 2 * 2000**3 / best_seconds({"": lambda: sgemm(1, square, square)})[""]


def oxlm_seconds(programs: Path) -> float:
    """By OxLM's own clock, which leaves out reading and setting up, as ours does."""
    words = zip(NETWORK.class_of, NETWORK.corpus.words, NETWORK.corpus.counts, strict=True)
    files = {
        "input": read_corpus(text("cs", "train")),
        "class-file": (f"{c} {word} {count}" for c, word, count in words if word not in (END, UNKNOWN)),
    }
    options = "--iterations=1 --order=4 --word-width=100 --diagonal-contexts=false --activation=0 --threads=1"
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in files.items():
            Path(folder, name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        command = [programs / "train_factored_sgd", *options.split(), *(f"--{name}={folder}/{name}" for name in files)]
        return float(re.search(r"Iteration: 0, Time: (\S+)", subprocess.check_output(command, text=True))[1])


if __name__ == "__main__":
    NETWORK = czech_network()
    tokens, rate, sizes = len(NETWORK.tokens), blas_rate(), np.diff(NETWORK.class_starts)
    own_flop = 6 * 100 * (300 + len(sizes) + sizes[NETWORK.class_of] @ NETWORK.corpus.counts / tokens)
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        apart = max(pool.map(epoch_seconds, [1, 1])) / 2
    one, two = epoch_seconds(1), epoch_seconds(2)
    products = "{:.2f} MFLOP a token at BLAS's " + f"{rate / 1e9:.0f} GFLOPS"
    rows = [
        (
            f"an epoch on one thread, {tokens / one:,.0f} tokens/s",
            products.format(NOMINAL_FLOP / 1e6),
            one * rate / NOMINAL_FLOP / tokens,
        ),
        ("the same", "its own, " + products.format(own_flop / 1e6), one * rate / own_flop / tokens),
        (f"an epoch on two threads, {tokens / two:,.0f} tokens/s", "two processes", two / apart),
    ]
    if programs := peer("MORPHLM_OXLM"):
        theirs = oxlm_seconds(programs)
        rows.insert(2, ("the same", f"OxLM, {tokens / theirs:,.0f} tokens/s", one / theirs))
    print_table(("work", "against", "ratio"), ((work, other, f"{ratio:.2f}") for work, other, ratio in rows))
