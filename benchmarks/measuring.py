"""What the benchmarks share: where the data is, models trained once, timing beside a peer, and tables."""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import morphlm
from morphlm.text.files import StrPath, write_text
from morphlm.text.sentences import read_corpus

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("MORPHLM_SHARED", ROOT.parent / "shared"))
WORK = Path(os.environ.get("MORPHLM_BENCH_DIR", ROOT / "build" / "benchmarks"))

Part = TypeVar("Part")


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


def save(path: Path, lines: Iterable[str]) -> Path:
    with write_text(path) as stream:
        stream.writelines(line + "\n" for line in lines)
    return path


def _spoken(part: str) -> Iterable[str]:
    """English novels in the form of LibriSpeech's transcripts, which validate and test."""
    if part != "train":
        return read_corpus(data(f"speech/{'dev' if part == 'valid' else part}.ref.xz"))
    joined = (re.sub(r" '(?=\w)", "'", line).upper() for line in read_corpus(data("novels/en.txt.xz")))
    return filter(None, (" ".join(re.findall(r"[A-Z]+(?:'[A-Z]+)*", line)) for line in joined))


def _letters(part: str) -> Iterable[str]:
    lines = islice(read_corpus(text("cs", part)), 1000 if part == "test" else None)
    return (" ".join("▁".join(line.split())) for line in lines)


_DERIVED = {"spoken": _spoken, "cs-letters": _letters}


def text(corpus: str, part: str) -> Path:
    """`corpus` is a folder of lm/, multi30k, spoken or cs-letters; `part` is train, valid or test."""
    if corpus in _DERIVED:
        return made(f"{corpus}.{part}.txt", lambda path: save(path, _DERIVED[corpus](part)))
    if corpus == "multi30k":
        return data(f"parallel/multi30k/{'dev' if part == 'valid' else part}.cs.xz")
    return data(f"lm/{corpus}/{part}.txt.xz")


def trained(corpus: str, name: str, **options: Any) -> Path:
    def train(path: Path) -> None:
        # Multi30k's dev set tunes the translation weights, so there the model holds out its own text for stopping.
        valid = None if corpus == "multi30k" else text(corpus, "valid")
        morphlm.train(text(corpus, "train"), path, valid=valid, **options)

    return made(name, train)


def default_model(corpus: str, seed: int = 1) -> Path:
    return trained(corpus, f"{corpus}.mlm" if seed == 1 else f"{corpus}-seed{seed}.mlm", seed=seed)


def linear_model(corpus: str) -> Path:
    """CLBL++: no hidden layer and no counts."""
    return trained(corpus, f"{corpus}-linear.mlm", network="linear", counts="no")


def plain_model(corpus: str) -> Path:
    """CLBL: the linear model without morphology."""
    return trained(corpus, f"{corpus}-clbl.mlm", network="linear", counts="no", morphology="none")


def kneser_ney(corpus: str) -> Path:
    order = 6 if corpus in ("cs-pieces", "cs-letters") else 4
    return made(f"{corpus}.arpa", lambda path: morphlm.train_kn(text(corpus, "train"), path, order=order))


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


# A child's peak memory starts at its parent's size, so this small process stands between.
_PEAK_OF = """import resource, subprocess, sys
subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "wb"), check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), usage.ru_utime + usage.ru_stime)"""


def cost_of(*arguments: object, output: StrPath = os.devnull, cwd: Path | None = None) -> tuple[float, float]:
    """The peak memory in bytes, and the CPU seconds, of `morphlm ARGUMENTS > output`."""
    command = [sys.executable, "-c", _PEAK_OF, output, sys.executable, "-m", "morphlm", *map(str, arguments)]
    peak, seconds = map(float, subprocess.check_output(command, cwd=cwd).split())
    return peak, seconds


def chosen(parts: Mapping[str, Part], parser: argparse.ArgumentParser) -> tuple[list[Part], argparse.Namespace]:
    """The parts that the command line names, or else all, and the values of `parser`'s own options."""
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; by default all")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part called {min(unknown)}; the parts are {', '.join(parts)}")
    return [parts[name] for name in options.parts or parts], options


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, and row by row as they are measured."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
