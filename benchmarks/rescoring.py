"""N-best lists and lattices: the gain in BLEU, the tuners beside Moses's, word error rates, and memory.

MORPHLM_MOSES names a Moses tree in which mert, kbmira and extractor are built.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from corpora import SEEDS, default_model, kneser_ney, text
from measuring import SHARED, chosen, cost_of, data, made, peer, print_table, save

import morphlm
from morphlm import rescoring
from morphlm.evaluation.metrics import make_metric
from morphlm.progress import silent
from morphlm.rescoring.nbest.reading import read_nbest
from morphlm.rescoring.nbest.totals import weighted_scores
from morphlm.rescoring.tuning.objective import build_objective, read_table
from morphlm.rescoring.weights import by_name
from morphlm.text.files import read_lines

FOLDS = 3

Models = Sequence[str | Path]  # those of the command line; with none, a part trains its own


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def spread(scores: Sequence[float], sign: str = "") -> str:
    return f"{min(scores):{sign}.2f} to {max(scores):{sign}.2f}"


def gain(models: Models, folder: Path) -> None:
    """One run for each model: by default, one for each training seed. Each run has a tuning seed of its own."""
    models = models or [default_model("multi30k", seed) for seed in SEEDS]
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
        for seed, model in enumerate(models, 1)
    ]
    rows = []
    for system in ("before", "control", "after", "oracle"):
        dev, test = ([report[part][system] for report in reports] for part in ("dev", "test"))
        gains = [score - reports[0]["test"]["before"] for score in test]
        rows.append([system, f"{mean(dev):.2f}", f"{mean(test):.2f}", f"{mean(gains):+.2f}", spread(gains, "+")])
    print_table(["BLEU", "dev", "test", "gain", "range of the gain"], rows)
    print(f"largest p-value: {max(p for report in reports for p in report['p_value'].values()):.3f}")


def for_moses(lines: Iterable[str], names: Iterable[str], path: Path) -> Path:
    """Moses's tuners need each feature on every line, in one order, and no `_` in a name."""
    labels = {name: name.replace("_", "") for name in names}
    labelled = (
        f"{int(entry.id)} ||| {entry.text} ||| "
        + " ".join(f"{label}= {entry.features.get(name, [0])[0]}" for name, label in labels.items())
        + f" ||| {entry.total}"
        for entry in read_nbest(save(path.with_suffix(".added"), lines))
    )
    return save(path, labelled)


def moses_programs() -> dict[str, Path]:
    """Moses's tuning programs, if all are built."""
    if not (tree := peer("MORPHLM_MOSES")):
        return {}
    names = ("extractor", "mert", "kbmira")
    paths = (path for name in names for path in [tree / "bin" / name, *tree.glob(f"mert/bin/**/{name}")])
    found = {path.name: path.absolute() for path in paths if path.is_file()}
    if len(found) < len(names):
        print(f"skipping Moses's tuners: {', '.join(names)} are not all built in {tree}", file=sys.stderr)
        return {}
    return found


def tuners(models: Models, folder: Path) -> None:
    """Every tuner starts from the decoder's weights and sees only dev. The same code scores all their results."""
    model, programs = models[0] if models else default_model("multi30k"), moses_programs()
    start = rescoring.read_weights(data("nbest/weights")) | {"MorphLM": 0.0}
    save(folder / "init.opt", [" ".join(map(str, start.values())), "-1 " * len(start), "1 " * len(start)])
    judged = {}
    for part, corpus_part in (("dev", "valid"), ("test", "test")):
        nbest = for_moses(rescoring.add_features(data(f"nbest/{part}.kbest.xz"), model), start, folder / part)
        references = save(folder / f"{part}.ref", (line for _, line in read_lines(text("multi30k", corpus_part))))
        judged[part] = build_objective(
            read_table(nbest, None), nbest, references, make_metric("bleu", "none", False), silent
        )

    def moses(program: str, arguments: str) -> None:
        command = [programs[program], "--scfile", "scores", "--ffile", "features", *arguments.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def tuned(tuner: str, seed: int) -> dict[str, float]:
        if tuner.startswith("morphlm"):
            method = "mert" if "MERT" in tuner else "mira"
            return rescoring.tune(folder / "dev", folder / "dev.ref", method=method, seed=seed).weights
        moses("extractor", "-r dev.ref -n dev")
        if tuner == "Moses mert":
            moses("mert", f"-d {len(start)} -n 20 --ifile init.opt -r {seed}")
        else:
            moses("kbmira", f"--dense-init init.opt -r {seed} -o weights.txt")
        return rescoring.read_weights(folder / "weights.txt")

    def bleu(part: str, weights: dict[str, float]) -> float:
        table = judged[part].table
        return judged[part].score(table.winners(weighted_scores(table, by_name(weights, table.dense))))

    def rows() -> Iterator[list[str]]:
        for tuner in ["morphlm MERT", "morphlm MIRA"] + ["Moses mert", "Moses kbmira"] * bool(programs):
            began = cpu_seconds()
            found = [tuned(tuner, seed) for seed in SEEDS]
            seconds = (cpu_seconds() - began) / len(SEEDS)
            dev, test = ([bleu(part, weights) for weights in found] for part in judged)
            yield [tuner, f"{mean(test):.2f}", spread(test), f"{mean(dev):.2f}", f"{seconds:.0f}"]

    print_table(["tuner", "test BLEU", "range", "dev BLEU", "CPU seconds"], rows())


def speech_models(models: Models) -> dict[str, str | Path]:
    named = {str(model): model for model in models} or {"the default model": default_model("spoken")}
    return {"Kneser-Ney": kneser_ney("spoken")} | named


def print_errors(label: str, rates: dict[str, float]) -> None:
    removed = {name: rates["the recogniser"] - rate for name, rate in rates.items()}
    rows = ([name, f"{rate:.2f}", f"{removed[name] / removed['Kneser-Ney']:.2f}"] for name, rate in rates.items())
    print_table(["", label, "errors removed, as a ratio to Kneser-Ney's"], rows)


def speech(models: Models, folder: Path) -> None:
    """A recogniser's 10-best lists for LibriSpeech, with weights tuned on dev."""
    reports = {
        name: rescoring.rerank(
            model,
            dev=data("speech/dev.nbest.xz"),
            dev_references=data("speech/dev.ref.xz"),
            test=data("speech/test.nbest.xz"),
            test_references=data("speech/test.ref.xz"),
            output=folder / "output",
            metric="wer",
        )["test"]
        for name, model in speech_models(models).items()
    }
    rates, bounds = {name: report["after"] for name, report in reports.items()}, reports["Kneser-Ney"]
    print_errors("test word error rate", {"the recogniser": bounds["before"], **rates, "the oracle": bounds["oracle"]})


def speech_dev(models: Models, folder: Path) -> None:
    """For choosing a recipe without the test set. Each stretch of dev gets weights that were tuned on the rest."""
    nbest, transcripts = data("speech/dev.nbest.xz"), data("speech/dev.ref.xz")
    references = [line for _, line in read_lines(transcripts)]

    def rate(outputs: Iterable[str]) -> float:
        return rescoring.bleu(save(folder / "output", outputs), transcripts, tokenize="none")["wer"]

    def listed(entries: list[list[str]], sentences: list[int]) -> Path:
        ids = {str(sentence): new for new, sentence in enumerate(sentences)}
        return save(folder / "nbest", (f"{ids[old]} {rest}" for old, rest in entries if old in ids))

    def held_out(model: str | Path) -> Iterator[str]:
        entries = [line.split(" ", 1) for line in rescoring.add_features(nbest, model, word_count=True)]
        folds = [sentence * FOLDS // len(references) for sentence in range(len(references))]
        for fold in range(FOLDS):
            seen, unseen = ([s for s, its in enumerate(folds) if (its == fold) == held] for held in (False, True))
            wanted = save(folder / "references", (references[sentence] for sentence in seen))
            weights = rescoring.tune(listed(entries, seen), wanted, metric="wer").weights
            yield from rescoring.best(listed(entries, unseen), weights)

    rates = {name: rate(held_out(model)) for name, model in speech_models(models).items()}
    print_errors("dev word error rate, cross-validated", {"the recogniser": rate(rescoring.best(nbest)), **rates})


def lattices(_: Models, folder: Path) -> None:
    """Tune on the first 500 lattices and measure on the rest, against the paths nearest the transcripts."""
    source = SHARED / "cases/public/lattice"
    halves = {}
    for kind in ("plf", "oracle", "1best"):
        lines = [line for _, line in read_lines(source / f"fisher.es.{kind}")]
        halves[kind] = save(folder / f"dev.{kind}", lines[:500]), save(folder / f"test.{kind}", lines[500:])
    corpus = source / "fisher.es.lmtext"
    models = {
        "Kneser-Ney": made("fisher.arpa", lambda path: morphlm.train_kn(corpus, path, order=4)),
        "CLBL++": made("fisher.mlm", lambda path: morphlm.train(corpus, path, network="linear", counts="no")),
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


def memory(models: Models, folder: Path) -> None:
    """Peak memory of the whole process, on the development list repeated under new ids."""
    model = models[0] if models else default_model("multi30k")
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
            peak, seconds = cost_of(*arguments)
            yield [name, f"{peak / 1e6:.0f}", f"{seconds:.0f}"]

    print_table(["a million lines", "peak MB", "CPU seconds"], rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help="in place of the default: a model of Multi30k's Czech or, for speech, of spoken English. May be repeated.",
    )
    every = (gain, tuners, speech, speech_dev, lattices, memory)
    parts, options = chosen({part.__name__.replace("_", "-"): part for part in every}, parser)
    for part in parts:
        with TemporaryDirectory() as folder:
            part(options.model, Path(folder))
        print()


if __name__ == "__main__":
    main()
