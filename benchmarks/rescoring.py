"""N-best lists and lattices: the gain in BLEU, the tuners beside Moses's, Fisher's word error rate, and memory.

Usage: python benchmarks/rescoring.py [--model MODEL] [gain] [tuners] [lattices] [memory]

MORPHLM_MOSES names a Moses tree in which mert, kbmira and extractor are built.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from measuring import PEAK_OF, SHARED, data, default_model, made, peer, print_table, text

import morphlm
from morphlm import rescoring
from morphlm.rescoring.nbest import read_nbest
from morphlm.text.files import read_lines

SEEDS = (1, 2, 3)


def save(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(line + "\n" for line in lines)
    return path


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def gain(model: str, folder: Path) -> None:
    reports = [
        rescoring.rerank(
            model,
            dev=data("nbest/dev.kbest.xz"),
            dev_references=text("multi30k", "valid"),
            test=data("nbest/test.kbest.xz"),
            test_references=text("multi30k", "test"),
            output=folder / "output",
            seed=seed,
        )
        for seed in SEEDS
    ]
    rows = []
    for system in ("before", "control", "after", "oracle"):
        dev, test = ([report[part][system] for report in reports] for part in ("dev", "test"))
        by_seed = ", ".join(f"{score:.2f}" for score in test)
        change = mean(test) - reports[0]["test"]["before"]
        rows.append([system, f"{mean(dev):.2f}", f"{mean(test):.2f}", f"{change:+.2f}", by_seed])
    print_table(["BLEU", "dev", "test", "gain", "test by seed"], rows)
    print(f"largest p-value: {max(p for report in reports for p in report['p_value'].values()):.3f}")


def tuners(model: str, folder: Path) -> None:
    """Every tuner starts from the decoder's weights, and its result is scored by the same `best` and `bleu`."""
    added = save(folder / "added", rescoring.add_features(data("nbest/dev.kbest.xz"), model))
    references = save(folder / "references", (line for _, line in read_lines(text("multi30k", "valid"))))
    start = rescoring.read_weights(data("nbest/weights")) | {"MorphLM": 0.0}
    labelled = (
        f"{entry.sentence} ||| {entry.text} ||| "
        + " ".join(f"{name.replace('_', '')}= {entry.features.get(name, [0])[0]}" for name in start)
        + f" ||| {entry.total}"
        for entry in read_nbest(added)
    )
    nbest = save(folder / "nbest", labelled)  # Moses needs each feature on every line, in one order
    save(folder / "init.opt", [" ".join(map(str, start.values())), "-1 " * len(start), "1 " * len(start)])
    tree = peer("MORPHLM_MOSES")

    def moses(program: str, arguments: str) -> None:
        assert tree
        path = next(path for path in [tree / "bin" / program, *tree.glob(f"mert/bin/**/{program}")] if path.is_file())
        subprocess.run([path.absolute(), *arguments.split()], cwd=folder, check=True, capture_output=True)

    def tuned(tuner: str, seed: int) -> dict[str, float]:
        if tuner.startswith("morphlm"):
            return rescoring.tune(nbest, references, method="mert" if "MERT" in tuner else "mira", seed=seed).weights
        files = "--scfile scores --ffile features"
        moses("extractor", f"{files} -r references -n nbest")
        if tuner == "Moses mert":
            moses("mert", f"{files} -d {len(start)} -n 20 --ifile init.opt -r {seed}")
        else:
            moses("kbmira", f"{files} --dense-init init.opt -r {seed} -o weights.txt")
        return rescoring.read_weights(folder / "weights.txt")

    def rows() -> Iterator[list[str]]:
        for tuner in ["morphlm MERT", "morphlm MIRA"] + ["Moses mert", "Moses kbmira"] * bool(tree):
            began = cpu_seconds()
            found = [tuned(tuner, seed) for seed in SEEDS]
            seconds = (cpu_seconds() - began) / len(SEEDS)
            outputs = (save(folder / "output", rescoring.best(nbest, weights)) for weights in found)
            scores = [rescoring.bleu(output, references, tokenize="none")["bleu"] for output in outputs]
            yield [tuner, f"{mean(scores):.2f}", ", ".join(f"{score:.2f}" for score in scores), f"{seconds:.0f}"]

    print_table(["tuner", "dev BLEU", "by seed", "CPU seconds"], rows())


def lattices(_: str, folder: Path) -> None:
    """Tune on the first 500 lattices and measure on the rest, against the paths nearest the transcripts."""
    source = SHARED / "cases/public/lattice"
    halves = {}
    for kind in ("plf", "oracle", "1best"):
        lines = [line for _, line in read_lines(source / f"fisher.es.{kind}")]
        halves[kind] = save(folder / f"dev.{kind}", lines[:500]), save(folder / f"test.{kind}", lines[500:])
    corpus = source / "fisher.es.lmtext"
    models = {
        "Kneser-Ney": made("fisher.arpa", lambda path: morphlm.train_kn(corpus, path, order=4)),
        "CLBL++": made("fisher.mlm", lambda path: morphlm.train(corpus, path)),
    }

    def row(name: str, outputs: Iterable[Iterable[str]]) -> list[str]:
        pairs = zip(outputs, halves["oracle"], strict=True)
        return [name, *(f"{rescoring.bleu(save(folder / 'output', lines), ref)['wer']:.2f}" for lines, ref in pairs)]

    def rows() -> Iterator[list[str]]:
        yield row("the corpus's 1-best", ([line for _, line in read_lines(half)] for half in halves["1best"]))
        yield row("weight 0", (rescoring.rescore_lattices(half, models["CLBL++"], 0) for half in halves["plf"]))
        for name, model in models.items():
            nbest = save(folder / "nbest", rescoring.rescore_lattices(halves["plf"][0], model, 0.5, nbest=100))
            weights = rescoring.tune(nbest, halves["oracle"][0], metric="wer").weights
            yield row(name, (rescoring.rescore_lattices(half, model, weights) for half in halves["plf"]))

    print_table(["word error rate", "first 500 (tuning)", "last 500"], rows())


def memory(model: str, folder: Path) -> None:
    """Peak memory of the whole process, on the development list repeated under new ids."""
    entries = [line.split(" ", 1) for _, line in read_lines(data("nbest/dev.kbest.xz"))]
    sentences = int(entries[-1][0]) + 1
    rounds = (divmod(i, len(entries)) for i in range(1_000_000))
    big = save(folder / "big", (f"{int(entries[at][0]) + turn * sentences} {entries[at][1]}" for turn, at in rounds))
    commands = {
        "`score`, one line": ["score", model, save(folder / "line", ["muž"])],
        "`nbest add`": ["nbest", "add", big, "--lm", model],
        "`nbest best`": ["nbest", "best", big, "--weights", data("nbest/weights")],
    }

    def rows() -> Iterator[list[str]]:
        for name, arguments in commands.items():
            began = cpu_seconds()
            command = [sys.executable, "-c", PEAK_OF, sys.executable, "-m", "morphlm", *map(os.fspath, arguments)]
            run = subprocess.run(command, stdout=subprocess.PIPE, check=True)
            yield [name, f"{int(run.stdout) * 1024 / 1e6:.0f}", f"{cpu_seconds() - began:.0f}"]

    print_table(["a million lines", "peak MB", "CPU seconds"], rows())


def main() -> None:
    parts = {part.__name__: part for part in (gain, tuners, lattices, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a model of Multi30k's Czech, or its server; by default one is trained")
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    options = parser.parse_args()
    model = options.model or str(default_model("multi30k"))
    for name in options.parts or parts:
        with TemporaryDirectory() as folder:
            parts[name](model, Path(folder))
        print()


if __name__ == "__main__":
    main()
