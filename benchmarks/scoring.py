"""Scoring speed, file size and start-up time of the default Czech model, each beside a peer.

With MORPHLM_KENLM, the folder of KenLM's programs, the sizes are compared too.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import kenlm
from measuring import ROOT, best_seconds, default_model, kneser_ney, made, peer, print_table, probing, text

import morphlm
from morphlm.text.sentences import read_corpus

TEST = list(read_corpus(text("cs", "test")))
TOKENS = sum(len(sentence.split()) + 1 for sentence in TEST)
ROUNDS = 7


def cold(path: Path, **options: bool):
    """A job that scores the test text with a newly opened model, so with empty caches, each time it is run."""
    models = [morphlm.load(path, **options) for _ in range(ROUNDS)]
    used = []  # so that unmapping is not timed
    return lambda: (used.append(models.pop()), used[-1].score_batch(TEST))


def against_kenlm() -> Iterator[tuple[str, str, str]]:
    peer_model = kenlm.Model(str(kneser_ney("cs")))
    quick = made(
        "cs-self-normalised.mlm",
        lambda path: morphlm.train(text("cs", "train"), path, valid=text("cs", "valid"), self_normalise=True),
    )
    jobs = {
        "kenlm": lambda: [peer_model.score(sentence) for sentence in TEST],
        "exact `score_batch`, cold cache": cold(default_model("cs")),
        "the same, self-normalised": cold(quick, normalise=False),
    }
    seconds = best_seconds(jobs, ROUNDS)
    base = seconds.pop("kenlm")
    for name, taken in seconds.items():
        peer_name = f"`kenlm.Model.score` in a loop, {TOKENS / base:,.0f} tokens/s"
        yield f"{name}, {TOKENS / taken:,.0f} tokens/s", peer_name, f"{taken / base:.2f}"


def against_scalar_build() -> Iterator[tuple[str, str, str]]:
    """The same C++ twice: as shipped, and the portable kernels with the compiler's vectoriser off."""
    with tempfile.TemporaryDirectory() as folder:
        sentences = Path(folder) / "test.txt"
        sentences.write_text("\n".join(TEST), encoding="utf-8")
        subprocess.run(["cmake", "-S", ROOT / "benchmarks" / "scalar", "-B", folder], check=True, capture_output=True)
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


def two_threads() -> Iterator[tuple[str, str, str]]:
    lines = list(read_corpus(text("cs", "train")))
    halves, threaded, apart = [lines[: len(lines) // 2], lines[len(lines) // 2 :]], [], []
    with get_context("fork").Pool(2) as processes, ThreadPoolExecutor(2) as threads:
        for _ in range(3):
            apart.append(max(processes.map(timed_alone, halves, 1)))
            model, start = morphlm.load(default_model("cs")), time.perf_counter()
            list(threads.map(model.score_batch, halves))
            threaded.append(time.perf_counter() - start)
    yield "scoring on two threads", "two processes", f"{min(threaded) / min(apart):.2f}"


def start_up() -> Iterator[tuple[str, str, str]]:
    command = [Path(sys.executable).with_name("morphlm"), "score", default_model("cs")]
    jobs = {
        "ours": lambda: subprocess.run(command, input=TEST[0].encode(), check=True, capture_output=True),
        "numpy": lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True),
    }
    ours, numpy = best_seconds(jobs, 10).values()
    yield f"`morphlm score` on one line, {ours:.2f} s", '`python -c "import numpy"`', f"{ours / numpy:.2f}"


def file_size() -> Iterator[tuple[str, str, str]]:
    if programs := peer("MORPHLM_KENLM"):
        files = default_model("cs"), probing(programs, kneser_ney("cs"))
        ours, theirs = (path.stat().st_size / 1e6 for path in files)
        yield f"the model file, {ours:.0f} MB", f"KenLM's probing file, {theirs:.0f} MB", f"{ours / theirs:.2f}"


if __name__ == "__main__":
    parts = (against_kenlm, against_scalar_build, two_threads, start_up, file_size)
    print_table(("work", "against", "ratio"), (row for part in parts for row in part()))
