"""The speed of a training epoch on Czech.

CLBL++ at order 4 and d = 100 is timed beside BLAS, beside separate processes and, with MORPHLM_OXLM, the folder of
OxLM's programs, beside OxLM with the same sizes and classes. With MORPHLM_RELEASED, the Python of an installation of
another version, the default recipe is timed beside that version's.
"""

import re
import subprocess
import sys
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
from morphlm.training.network.composition import choose_factors
from morphlm.training.network.network import Network
from morphlm.training.network.output_layer import choose_output_layer
from morphlm.training.recipe import choose_recipe
from morphlm.training.sgd.threads import Threads
from morphlm.training.sgd.trainer import Trainer


def czech_network() -> Network:
    corpus = Corpus.read([text("cs", "train")], TextSettings())
    recipe = replace(choose_recipe("default", len(corpus.tokens)), order=4, dim=100)
    corpus, layer = choose_output_layer(corpus, None, recipe, silent)
    return Network(corpus, layer, choose_factors(corpus.words, None, recipe), recipe, 1)


def epoch_seconds(threads: int) -> float:
    trainer, start = Trainer(NETWORK, Threads(NETWORK, threads), 1), time.perf_counter()
    trainer.run_epoch(1, lambda done: None)
    return time.perf_counter() - start


def flop_a_token() -> float:
    """Of the matrix products: six for each multiplication of the forward pass, with the real classes."""
    recipe, sizes, tokens = NETWORK.recipe, np.diff(NETWORK.output_layer.starts), NETWORK.tokens
    batch = np.random.default_rng(0).choice(tokens, recipe.batch)
    distinct = len(np.unique(batch)) / len(batch)  # a word is projected once a batch and position
    in_class = np.where(sizes > 1, sizes, 0)[NETWORK.output_layer.parents[tokens]].mean()
    return 6 * recipe.dim * (distinct * (recipe.order - 1) * recipe.dim + len(sizes) + in_class)


def default_speed(python: str | Path) -> float:
    """Tokens a second in the quicker of two epochs, as `train` reports them."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--valid", text("cs", "valid"), "-o", f"{folder}/m.mlm", "--epochs", "2", "--threads", "1"]
        command = [python, "-m", "morphlm", "train", text("cs", "train"), *options]
        said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return max(float(speed.replace(",", "")) for speed in re.findall(r"([\d,]+) tokens/s", said))


def blas_rate() -> float:
    square = np.asfortranarray(np.random.default_rng(0).random((2000, 2000), np.float32))
    with threadpool_limits(1, "blas"):
        return 2 * 2000**3 / best_seconds({"": lambda: sgemm(1, square, square)})[""]


def oxlm_seconds(programs: Path) -> float:
    """By OxLM's own clock, which leaves out reading and setting up, as ours does."""
    words = zip(NETWORK.output_layer.parents, NETWORK.corpus.words, NETWORK.corpus.counts, strict=True)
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
    tokens, rate, flop = len(NETWORK.tokens), blas_rate(), flop_a_token()
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        apart = max(pool.map(epoch_seconds, [1, 1])) / 2
    one, two = epoch_seconds(1), epoch_seconds(2)
    products = f"{flop / 1e6:.2f} MFLOP a token at BLAS's {rate / 1e9:.0f} GFLOPS"
    rows = [
        (f"CLBL++ on one thread, {tokens / one:,.0f} tokens/s", products, one * rate / flop / tokens),
        (f"CLBL++ on two threads, {tokens / two:,.0f} tokens/s", "two processes", two / apart),
    ]
    if programs := peer("MORPHLM_OXLM"):
        theirs = oxlm_seconds(programs)
        rows.insert(1, ("the same", f"OxLM, {tokens / theirs:,.0f} tokens/s", one / theirs))
    if python := peer("MORPHLM_RELEASED"):
        ours, theirs = default_speed(sys.executable), default_speed(python)
        rows.append(
            (f"the default, {ours:,.0f} tokens/s", f"the other version's, {theirs:,.0f} tokens/s", theirs / ours)
        )
    print_table(("work", "against", "ratio"), ((work, other, f"{ratio:.2f}") for work, other, ratio in rows))
