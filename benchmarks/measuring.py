"""What the benchmarks share: where the data is, files made once, timing beside a peer, and tables."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from morphlm.text.files import StrPath
from morphlm.text.outputs import write_text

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
    with write_text(path, inputs=()) as stream:
        stream.writelines(line + "\n" for line in lines)
    return path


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


def cost_of(
    *arguments: object, output: StrPath = os.devnull, cwd: Path | None = None, python: StrPath = sys.executable
) -> tuple[float, float]:
    """The peak memory in bytes, and the CPU seconds, of `morphlm ARGUMENTS > output`."""
    command = [sys.executable, "-c", _PEAK_OF, output, python, "-m", "morphlm", *map(str, arguments)]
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
