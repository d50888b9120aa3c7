"""What the model costs in real decoders' search, as a ratio to the same decoder with a KenLM binary alone.

MORPHLM_CDEC and MORPHLM_MOSES name the built trees, and MORPHLM_KENLM the folder of `build_binary`. The model takes
half of the language model's weight. CPU time includes the server's.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from corpora import default_model, kneser_ney, probing
from measuring import chosen, data, made, peer, print_table
from server_process import FRONTS, serving

import morphlm
from morphlm.integrations.plugins import Kind
from morphlm.models import _core

Command = list[str | Path]


@dataclass(frozen=True)
class Search:
    alone: Command
    added: Callable[[str], Command]  # given the model's name or address
    model: Path
    source: Path


def plugin(kind: Kind, tree: Path | None, name: str) -> Path:
    """Built again only when the installed sources or the tree are others."""
    sources = sorted(path for path in (Path(_core.__file__).parents[1] / "sources").rglob("*") if path.is_file())
    digest = hashlib.sha256(b"".join([bytes(tree or Path()), *(path.read_bytes() for path in sources)])).hexdigest()[:8]
    return made(f"{kind}-{digest}/{name}", lambda path: morphlm.build_plugin(kind, path.parent, tree=tree)).resolve()


def link_models(corpus: str, folder: Path) -> Path:
    """The tasks' settings name cs.arpa. KenLM knows its binary form by the contents."""
    programs = peer("MORPHLM_KENLM") or sys.exit(1)
    (folder / "cs.arpa").symlink_to(probing(programs, kneser_ney(corpus)).resolve())
    (folder / "cs.mlm").symlink_to(default_model(corpus).resolve())
    return folder / "cs.mlm"


@contextmanager
def reached(model: Path, front: str | None) -> Iterator[tuple[str, int | None]]:
    """The model's name in the decoder's folder, or else its address on a new server with that front, and its pid."""
    with serving(model, front=front) if front else nullcontext((None, "")) as (server, host):
        yield (f"grpc://{host}", server.pid) if server else (model.name, None)


def cdec(tree: Path, folder: Path) -> Search:
    task, model = data("decoders/cdec").resolve(), link_models("cs", folder)
    with tarfile.open(task / "grammars.tar.xz") as grammars:
        grammars.extractall(folder, filter="data")
    (folder / "shared").write_text((task / "weights").read_text() + "LanguageModel 0.1\nMorphLM 0.1\n")
    library = plugin("cdec", tree, "libmorphlm_cdec.so")
    decoder: Command = [next(tree.glob("**/decoder/cdec")), "-c", task / "cdec.ini", "-w"]

    def added(name: str) -> Command:
        return [*decoder, "shared", "-F", f"External {library} model={name}"]

    return Search([*decoder, task / "weights"], added, model, task / "input.sgm")


def moses(tree: Path, folder: Path, settings: str = "moses.ini", threads: int = 1) -> Search:
    task = data("decoders/moses").resolve()
    for path in task.iterdir():
        (folder / path.name).symlink_to(path)
    shared = (task / settings).read_text().replace("LM0= 0.5", "LM0= 0.25\nMorphLM0= 0.25")
    decoder: Command = [plugin("moses", tree, "moses"), "-v", "0", "-threads", str(threads), "-f"]

    def added(name: str) -> Command:
        (folder / "added.ini").write_text(f"{shared}[feature]\nMorphLM path={name}\n")
        return [*decoder, "added.ini"]

    return Search([*decoder, settings], added, link_models("multi30k", folder), task / "input.en")


PARTS = {  # a label, the decoder's variable, its search, and whether the model is served
    "cdec": ("cdec, local", "MORPHLM_CDEC", cdec, False),
    "cdec-served": ("cdec, served", "MORPHLM_CDEC", cdec, True),
    "moses": ("phrase-based Moses, local", "MORPHLM_MOSES", moses, False),
    "moses-served": ("phrase-based Moses, served, 2 threads", "MORPHLM_MOSES", partial(moses, threads=2), True),
    "moses-chart": ("chart Moses, local", "MORPHLM_MOSES", partial(moses, settings="chart.ini"), False),
}


def clocks(server: int | None) -> tuple[float, float]:
    """The time, and the CPU seconds so far of the server and of the commands that have ended."""
    times = os.times()
    ticks = Path(f"/proc/{server}/stat").read_text().split()[13:15] if server else []
    serving_seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return time.perf_counter(), times.children_user + times.children_system + serving_seconds


def measure(search: Search, folder: Path, front: str | None, rounds: int, sentences: int | None) -> list[object]:
    """Loading is what a command takes on no input. Each round has a new server, so that its cache starts cold."""
    lines = search.source.read_bytes().splitlines(keepends=True)[:sentences]
    costs = []
    for _ in range(rounds):
        with reached(search.model, front) as (name, server):
            for text, command in product((b"", b"".join(lines)), (search.alone, search.added(name))):
                before = clocks(server)
                subprocess.run(command, input=text, cwd=folder, capture_output=True, check=True)
                costs.append(np.subtract(clocks(server), before))
    loading, whole = np.reshape(costs, (rounds, 2, 2, 2)).min(axis=0)
    by_clock = zip(*(whole - loading), strict=True)
    return [len(lines), *(f"{value:.2f}" for alone, added in by_clock for value in (alone, added, added / alone))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the quickest counts")
    parser.add_argument("--sentences", type=int, help="translate only the first so many")
    parser.add_argument("--front", choices=FRONTS, default="native", help="of the server")
    parser.add_argument("--prepare", action="store_true", help="make the models and plug-ins, and time nothing")
    parts, options = chosen(PARTS, parser)

    def rows() -> Iterator[list[object]]:
        for label, variable, prepare, served in parts:
            if tree := peer(variable):
                with tempfile.TemporaryDirectory() as folder:
                    search, front = prepare(tree.resolve(), Path(folder)), options.front if served else None
                    if not options.prepare:
                        yield [label, *measure(search, Path(folder), front, options.rounds, options.sentences)]

    columns = ["seconds with KenLM alone", "with the model", "ratio"]
    print_table(["search, without loading", "sentences", *columns, f"CPU {columns[0]}", *columns[1:]], rows())


if __name__ == "__main__":
    main()
