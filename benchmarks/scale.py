"""What training costs as the text grows.

usage: scale.py [PART...]

`polish` needs MORPHLM_RELEASED, `pruning` MORPHLM_KENLM, and `large` MORPHLM_ELTEC.
"""

import argparse
import logging
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpora import default_model, kneser_ney, text
from measuring import WORK, chosen, cost_of, peer, print_table

import morphlm
from morphlm.text.files import read_lines
from morphlm.text.sentences import read_corpus


def perplexity(model: Path, corpus: str = "pl") -> float:
    return morphlm.load(model).evaluate(read_corpus(text(corpus, "test"))).perplexity


def training(corpus: str, model: Path) -> list[object]:
    return ["train", text(corpus, "train"), "--valid", text(corpus, "valid"), "-o", model]


def polish(folder: Path) -> None:
    """The two versions run at the same time, on a thread each. The default model is kept for the other parts."""

    def rows() -> Iterator[list[object]]:
        for name, options in {"one epoch": ["--epochs", 1], "default": []}.items():
            models = [folder / "one.mlm" if options else WORK / "pl.mlm", folder / "other.mlm"]
            with ThreadPoolExecutor(2) as pool:
                jobs = [
                    pool.submit(cost_of, *training("pl", model), "--threads", 1, *options, python=python)
                    for model, python in zip(models, (sys.executable, released), strict=True)
                ]
            (peak, seconds), (their_peak, theirs) = (job.result() for job in jobs)
            yield [
                name,
                f"{seconds:.0f} / {theirs:.0f} = {seconds / theirs:.2f}",
                f"{peak / 1e9:.2f} / {their_peak / 1e9:.2f}",
                " / ".join(f"{perplexity(model):.1f}" for model in models),
                " / ".join(f"{model.stat().st_size / 1e6:.0f}" for model in models),
            ]

    if released := peer("MORPHLM_RELEASED"):
        print_table(("run", "CPU seconds", "peak GB", "test perplexity", "file, MB"), rows())


def large(folder: Path) -> None:
    def row(corpus: str) -> list[object]:
        model, arpa = folder / "m.mlm", folder / "m.arpa"
        peak, seconds = cost_of(*training(corpus, model), "--epochs", 1, "--threads", 1)
        facts = morphlm.load(model).info()
        kn_peak, kn_seconds = cost_of("train-kn", text(corpus, "train"), "--prune", "0,0,1", "--threads", 1, "-o", arpa)
        header = " ".join(line for _, (_, line) in zip(range(8), read_lines(arpa), strict=False))
        tokens, valid = facts["training"]["tokens"], list(read_corpus(text(corpus, "valid")))
        return [
            f"{tokens:,}",
            f"{facts['vocabulary_size']:,}",
            f"{1e6 * seconds / tokens:.1f} µs a token, {peak / 1e9:.2f} GB",
            f"{facts['ngrams']:,} n-grams, {model.stat().st_size / 1e6:.0f} MB",
            f"{1e6 * kn_seconds / tokens:.1f} µs a token, {kn_peak / 1e9:.2f} GB",
            " + ".join(f"{int(count):,}" for count in re.findall(r"ngram \d+=(\d+)", header)),
            " / ".join(f"{morphlm.load(path).evaluate(valid).perplexity:.1f}" for path in (model, arpa)),
        ]

    header = ("tokens", "words", "train", "its model", "train-kn", "its n-grams", "validation perplexities")
    print_table(header, map(row, ("large", "large-tenth")))


def vocabulary(folder: Path) -> None:
    """A million distinct words, each once, at 16 dimensions."""
    letters = np.random.default_rng(0).integers(97, 123, (100_000, 10, 9), np.uint8)
    letters[:, :, -1], letters[:, -1, -1] = ord(" "), ord("\n")
    (folder / "text").write_bytes(letters.tobytes())
    options = folder / "text", "-o", folder / "m.mlm", "--dim", 16, "--epochs", 1, "--threads", 1
    versions = {"this": sys.executable, "other": peer("MORPHLM_RELEASED")}
    costs = ((name, *cost_of("train", *options, python=python)) for name, python in versions.items() if python)
    print_table(("version", "peak GB", "CPU seconds"), ((name, f"{b / 1e9:.2f}", f"{s:.0f}") for name, b, s in costs))


def pruning(folder: Path) -> None:
    def row(programs: Path, thresholds: str) -> list[object]:
        ours, theirs, lines = folder / "ours.arpa", folder / "theirs.arpa", "\n".join(read_corpus(text("cs", "train")))
        command = [programs / "lmplz", "-o", "4", "-S", "1G", "--arpa", theirs, "--prune", *thresholds.split(",")]
        subprocess.run(command, input=f"{lines}\n".encode(), check=True, capture_output=True)
        cost_of("train-kn", text("cs", "train"), "--prune", thresholds, "-o", ours)
        return [thresholds, *(f"{perplexity(model, 'cs'):.3f}" for model in (ours, theirs))]

    if programs := peer("MORPHLM_KENLM"):
        print_table(("--prune", "train-kn", "lmplz"), (row(programs, each) for each in ("0,0,1", "0,1", "0,1,2,3")))


def curve(folder: Path) -> None:
    """A smaller text has fewer words, which lowers its perplexity. So all are judged on the words that all know."""
    corpora = ("pl-1M", "pl-3M", "pl")
    models = [model(corpus) for corpus in corpora for model in (kneser_ney, default_model)]
    found = [f"{model['perplexity']:.1f}" for model in morphlm.compare(models, text("pl", "test"))["models"]]
    sizes = (f"{morphlm.load(model).info()['training']['tokens']:,}" for model in models[1::2])
    print_table(("tokens", "Kneser-Ney", "morphlm"), zip(sizes, found[::2], found[1::2], strict=True))


def cluster(folder: Path) -> None:
    """The single epoch of `polish` on four local workers. In the second run, one is killed halfway."""

    def row(to_kill: int) -> list[object]:
        def progress(stage: str, share: float, status: str) -> None:
            nonlocal to_kill
            if to_kill and stage == "epoch 1" and share > 0.5:
                import psutil  # Ray brings it

                children = psutil.Process().children(recursive=True)
                os.kill(next(c.pid for c in children if "ray::Replica" in " ".join(c.cmdline())), signal.SIGKILL)
                to_kill -= 1

        killed, model = to_kill, folder / "m.mlm"
        options = {"valid": text("pl", "valid"), "ray": "local", "workers": 4, "progress": progress}
        sent = morphlm.train(text("pl", "train"), model, epochs=1, **options)["bytes_sent"]
        return [killed, f"{perplexity(model):.1f}", f"{sent / 1e9:.1f}"]

    print_table(("killed", "test perplexity", "GB sent"), map(row, [0, 1]))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    parts = {part.__name__: part for part in (polish, large, vocabulary, pruning, curve, cluster)}
    for part in chosen(parts, argparse.ArgumentParser(description=__doc__))[0]:
        with TemporaryDirectory() as scratch:
            part(Path(scratch))
