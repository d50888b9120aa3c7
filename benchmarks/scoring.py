"""Scoring speed, file size and start-up time of the default Czech model, each beside a peer.

`size` needs MORPHLM_KENLM, the folder of KenLM's programs. `released` needs MORPHLM_RELEASED, the Python of an
installation of another version.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from backoff import calls, word_by_word
from corpora import default_model, kneser_ney, linear_model, probing, text, trained
from measuring import ROOT, best_seconds, chosen, made, peer, print_table

import morphlm
from morphlm.models import _core
from morphlm.text.sentences import read_corpus

TEST = list(read_corpus(text("cs", "test")))
TOKENS = sum(len(sentence.split()) + 1 for sentence in TEST)
ROUNDS = 5

Rows = Iterator[tuple[str, str, str]]

# For a process of its own, since the version and the kernels are fixed at import.
TIME_BATCH = """import sys, time, morphlm
model, sentences = morphlm.load(sys.argv[1]), sys.stdin.buffer.read().decode().split("\\n")
start = time.perf_counter()
model.score_batch(sentences)
print(time.perf_counter() - start)"""


def cold(work: Callable[[morphlm.Model], object], path: Path, **options: bool) -> Callable[[], object]:
    """A job that does `work` with a newly opened model, so with empty caches, each time it is run."""
    models = [morphlm.load(path, **options) for _ in range(ROUNDS)]
    turns = iter(range(ROUNDS))  # the models stay open, so that unmapping is not timed
    return lambda: work(models[next(turns)])


def rate(seconds: float, tokens: int = TOKENS) -> str:
    return f"{tokens / seconds:,.0f} tokens/s"


def against_kenlm(label: str, model: Callable[[str], Path], corpus: str = "cs", **options: bool) -> Rows:
    import kenlm

    path, peer_model = model(corpus), kenlm.Model(str(kneser_ney(corpus)))
    test = list(read_corpus(text(corpus, "test")))
    words = [[*sentence.split(), "</s>"] for sentence in test]
    speed = partial(rate, tokens=sum(map(len, words)))
    jobs = {
        "kenlm": lambda: [peer_model.score(sentence) for sentence in test],
        "`score_batch`": cold(lambda ours: ours.score_batch(test), path, **options),
        "`score` in a loop": cold(lambda ours: [ours.score(sentence) for sentence in test], path, **options),
    }
    seconds = best_seconds(jobs, ROUNDS)
    base = seconds.pop("kenlm")
    for name, taken in seconds.items():
        yield f"{name}, {label}, {speed(taken)}", f"`kenlm.Model.score` in a loop, {speed(base)}", f"{taken / base:.2f}"
    jobs = {
        "kenlm": lambda: word_by_word(kenlm, peer_model, words),
        "ours": cold(lambda ours: word_by_word(morphlm, ours, words), path, **options),
    }
    base, taken = best_seconds(jobs, ROUNDS).values()
    yield f"`BaseScore` word by word, {label}, {speed(taken)}", f"KenLM's, {speed(base)}", f"{taken / base:.2f}"


def on_arpa() -> Rows:
    import kenlm

    path = kneser_ney("cs")
    theirs, ours = calls(kenlm, kenlm.Model(str(path)), TEST), calls(morphlm, morphlm.load(path), TEST)
    for call in ("`BaseScore`", "`in`"):
        base, taken = best_seconds({"kenlm": theirs[call], "ours": ours[call]}, 4 * ROUNDS).values()
        yield f"{call} on an ARPA file", "KenLM's", f"{taken / base:.2f}"


def self_normalised_model(corpus: str) -> Path:
    return trained(corpus, f"{corpus}-self-normalised.mlm", self_normalise=True)


def batch_seconds(*runs: tuple[str | Path, Path, dict[str, str]]) -> list[float]:
    """The quickest `score_batch` for each Python, model and added environment. They take turns."""

    def once(python: str | Path, model: Path, added: dict[str, str]) -> float:
        command = [python, "-c", TIME_BATCH, model]
        return float(subprocess.check_output(command, input="\n".join(TEST).encode(), env=os.environ | added))

    rounds = [[once(*run) for run in runs] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def portable() -> Rows:
    model = default_model("cs")
    slow, quick = batch_seconds((sys.executable, model, {"MORPHLM_ISA": "portable"}), (sys.executable, model, {}))
    isa = morphlm.load(model).info()["isa"]
    yield f"`score_batch` with the portable kernels, {rate(slow)}", f"{isa}, {rate(quick)}", f"{slow / quick:.2f}"


def against_released() -> Rows:
    if python := peer("MORPHLM_RELEASED"):
        train = [python, "-m", "morphlm", "train", text("cs", "train"), "--valid", text("cs", "valid"), "-o"]
        model = made("cs-released.mlm", lambda path: subprocess.run([*train, path], check=True, stdout=sys.stderr))
        ours, theirs = batch_seconds((sys.executable, default_model("cs"), {}), (python, model, {}))
        against = f"the other version and its default model, {rate(theirs)}"
        yield f"`score_batch`, {rate(ours)}", against, f"{ours / theirs:.2f}"


def against_scalar_build() -> Rows:
    """The same C++ twice: as shipped, and the portable kernels with the compiler's vectoriser off."""
    with tempfile.TemporaryDirectory() as folder:
        sentences = Path(folder) / "test.txt"
        sentences.write_text("\n".join(TEST), encoding="utf-8")
        headers = f"-DCMAKE_INCLUDE_PATH={Path(_core.__file__).parents[1] / 'sources' / 'include'}"
        subprocess.run(
            ["cmake", "-S", ROOT / "benchmarks" / "scalar", "-B", folder, headers], check=True, capture_output=True
        )
        subprocess.run(["cmake", "--build", folder], check=True, capture_output=True)
        simd, scalar = (
            float(subprocess.check_output([f"{folder}/{name}", default_model("cs"), sentences], env=os.environ | isa))
            for name, isa in {"simd": {}, "scalar": {"MORPHLM_ISA": "portable"}}.items()
        )
    yield f"the core, {morphlm.load(default_model('cs')).info()['isa']}", "a scalar build", f"{simd / scalar:.2f}"


def timed_alone(sentences: list[str]) -> float:
    model, start = morphlm.load(default_model("cs")), time.perf_counter()
    model.score_batch(sentences)
    return time.perf_counter() - start


def two_threads() -> Rows:
    lines = list(read_corpus(text("cs", "train")))
    halves, threaded, apart = [lines[: len(lines) // 2], lines[len(lines) // 2 :]], [], []
    with get_context("fork").Pool(2) as processes, ThreadPoolExecutor(2) as threads:
        for _ in range(3):
            apart.append(max(processes.map(timed_alone, halves, 1)))
            model, start = morphlm.load(default_model("cs")), time.perf_counter()
            list(threads.map(model.score_batch, halves))
            threaded.append(time.perf_counter() - start)
    yield "scoring on two threads", "two processes", f"{min(threaded) / min(apart):.2f}"


def start_up() -> Rows:
    command = [Path(sys.executable).with_name("morphlm"), "score", default_model("cs")]
    jobs = {
        "ours": lambda: subprocess.run(command, input=TEST[0].encode(), check=True, capture_output=True),
        "numpy": lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True),
    }
    ours, numpy = best_seconds(jobs, 10).values()
    yield f"`morphlm score` on one line, {ours:.2f} s", '`python -c "import numpy"`', f"{ours / numpy:.2f}"


def file_size() -> Rows:
    if programs := peer("MORPHLM_KENLM"):
        files = default_model("cs"), probing(programs, kneser_ney("cs"))
        ours, theirs = (path.stat().st_size / 1e6 for path in files)
        yield f"the model file, {ours:.0f} MB", f"KenLM's probing file, {theirs:.0f} MB", f"{ours / theirs:.2f}"


PARTS = {
    "default": partial(against_kenlm, "the default model", default_model),
    "linear": partial(against_kenlm, "the linear model without counts", linear_model),
    "polish": partial(against_kenlm, "the default Polish model", default_model, "pl"),
    "self-normalised": partial(against_kenlm, "self-normalised", self_normalised_model, normalise=False),
    "arpa": on_arpa,
    "portable": portable,
    "released": against_released,
    "scalar": against_scalar_build,
    "threads": two_threads,
    "start-up": start_up,
    "size": file_size,
}

if __name__ == "__main__":
    parts, _ = chosen(PARTS, argparse.ArgumentParser(description=__doc__))
    print_table(("work", "against", "ratio"), (row for part in parts for row in part()))
