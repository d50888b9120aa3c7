"""What the benchmarks share: where the data is, models trained once, timing beside a peer, and tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import morphlm

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("MORPHLM_SHARED", ROOT.parent / "shared"))
WORK = Path(os.environ.get("MORPHLM_BENCH_DIR", ROOT / "build" / "benchmarks"))

# A child's peak memory starts at its parent's size, so this small process stands between.
PEAK_OF = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def data(relative: str) -> Path:
    path = SHARED / "data" / relative
    if not path.exists():
        sys.exit(f"{path} is missing. Set MORPHLM_SHARED to the folder that holds data/.")
    return path


def peer(variable: str) -> Path | None:
    """A peer that was built by hand, or None, with a note, if its variable is not set."""
    if variable not in os.environ:
        print(f"skipping what needs {variable}", file=sys.stderr)
        return None
    return Path(os.environ[variable])


def made(name: str, make: Callable[[Path], object]) -> Path:
    """A file in the work folder, made on first use. Delete the folder to make all anew."""
    WORK.mkdir(parents=True, exist_ok=True)
    if not (WORK / name).exists():
        make(WORK / name)
    return WORK / name


_CORPORA = {"multi30k": "parallel/multi30k/{}.cs.xz"}


def text(corpus: str, part: str) -> Path:
    """`corpus` is a language of lm/, or multi30k; `part` is train, valid or test."""
    if corpus in _CORPORA:
        return data(_CORPORA[corpus].format("dev" if part == "valid" else part))
    return data(f"lm/{corpus}/{part}.txt.xz")


def _trained(corpus: str, name: str, **options: str) -> Path:
    # Multi30k's dev set tunes the translation weights, so there the model holds out its own text for stopping.
    valid = None if corpus in _CORPORA else text(corpus, "valid")
    return made(name, lambda path: morphlm.train(text(corpus, "train"), path, valid=valid, **options))


def default_model(corpus: str) -> Path:
    return _trained(corpus, f"{corpus}.mlm")


def plain_model(corpus: str) -> Path:
    """CLBL: the default recipe without morphology."""
    return _trained(corpus, f"{corpus}-clbl.mlm", morphology="none")


def kneser_ney(corpus: str) -> Path:
    return made(f"{corpus}.arpa", lambda path: morphlm.train_kn(text(corpus, "train"), path, order=4))


def mixture(language: str) -> Path:
    models = [kneser_ney(language), default_model(language)]
    return made(f"{language}.mix", lambda path: morphlm.mix(models, path, valid=text(language, "valid")))


def probing(programs: Path, arpa: Path) -> Path:
    """KenLM's binary form of an ARPA file. `programs` is the folder of its `build_binary`."""
    command = [programs / "build_binary", "probing", arpa]
    return made(f"{arpa.stem}.probing", lambda path: subprocess.run([*command, path], check=True, capture_output=True))


def best_seconds(jobs: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """The quickest run of each job. They take turns, so that a busy moment does not favour one."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, and row by row as they are measured."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
