"""What the model costs in real decoders' search, as a ratio to the same decoder with a KenLM binary alone.

MORPHLM_CDEC and MORPHLM_MOSES name the built trees, and MORPHLM_KENLM the folder of `build_binary`. The model takes
half of the language model's weight.
"""

import argparse
import hashlib
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpora import default_model, kneser_ney, probing
from measuring import best_seconds, chosen, data, made, peer, print_table
from server_process import serving

import morphlm
from morphlm.integrations.plugins import Kind
from morphlm.models import _core

Command = list[str | Path]


@dataclass(frozen=True)
class Search:
    label: str
    alone: Command
    added: Command
    source: Path
    repeatable: bool = True  # a server's caches would be warm in a second round


def plugin(kind: Kind, tree: Path, name: str) -> Path:
    """Built again only when the installed sources or the tree are others."""
    sources = sorted(path for path in (Path(_core.__file__).parents[1] / "sources").rglob("*") if path.is_file())
    digest = hashlib.sha256(b"".join([bytes(tree), *(path.read_bytes() for path in sources)])).hexdigest()[:8]
    return made(f"{kind}-{digest}/{name}", lambda path: morphlm.build_plugin(kind, path.parent, tree=tree)).resolve()


def link_models(corpus: str, folder: Path) -> Path:
    """The tasks' settings name cs.arpa. KenLM knows its binary form by the contents."""
    programs = peer("MORPHLM_KENLM") or sys.exit(1)
    (folder / "cs.arpa").symlink_to(probing(programs, kneser_ney(corpus)).resolve())
    (folder / "cs.mlm").symlink_to(default_model(corpus).resolve())
    return folder / "cs.mlm"


@contextmanager
def cdec(tree: Path, folder: Path, served: bool = False) -> Iterator[Search]:
    task, model = data("decoders/cdec").resolve(), link_models("cs", folder)
    with tarfile.open(task / "grammars.tar.xz") as grammars:
        grammars.extractall(folder, filter="data")
    (folder / "shared").write_text((task / "weights").read_text() + "LanguageModel 0.1\nMorphLM 0.1\n")
    library = plugin("cdec", tree, "libmorphlm_cdec.so")
    decoder: Command = [next(tree.glob("**/decoder/cdec")), "-c", task / "cdec.ini", "-w"]
    with serving(model) if served else nullcontext((None, "")) as (_, host):
        feature = f"External {library} model={f'grpc://{host}' if served else model.name}"
        commands = [*decoder, task / "weights"], [*decoder, "shared", "-F", feature]
        yield Search(f"cdec, {'served' if served else 'local'}", *commands, task / "input.sgm", repeatable=not served)


def moses(tree: Path, folder: Path, label: str, settings: str) -> AbstractContextManager[Search]:
    task = data("decoders/moses").resolve()
    for path in task.iterdir():
        (folder / path.name).symlink_to(path)
    link_models("multi30k", folder)
    shared = (task / settings).read_text().replace("LM0= 0.5", "LM0= 0.25\nMorphLM0= 0.25")
    (folder / "added.ini").write_text(shared + "[feature]\nMorphLM path=cs.mlm\n")
    decoder: Command = [plugin("moses", tree, "moses"), "-v", "0", "-f"]
    return nullcontext(Search(label, [*decoder, settings], [*decoder, "added.ini"], task / "input.en"))


PARTS = {
    "cdec": ("MORPHLM_CDEC", cdec),
    "cdec-served": ("MORPHLM_CDEC", partial(cdec, served=True)),
    "moses": ("MORPHLM_MOSES", partial(moses, label="phrase-based Moses", settings="moses.ini")),
    "moses-chart": ("MORPHLM_MOSES", partial(moses, label="chart Moses", settings="chart.ini")),
}


def measure(search: Search, folder: Path, rounds: int, sentences: int | None) -> list[object]:
    """Loading is what a command takes on no input."""

    def seconds(lines: list[bytes], rounds: int) -> list[float]:
        run = partial(subprocess.run, input=b"".join(lines), cwd=folder, capture_output=True, check=True)
        jobs = {"alone": partial(run, search.alone), "added": partial(run, search.added)}
        return list(best_seconds(jobs, rounds).values())

    lines = search.source.read_bytes().splitlines(keepends=True)[:sentences]
    loading, whole = seconds([], 2), seconds(lines, rounds if search.repeatable else 1)
    alone, added = (total - start for total, start in zip(whole, loading, strict=True))
    return [search.label, len(lines), *(f"{value:.2f}" for value in (alone, added, added / alone))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the quickest counts")
    parser.add_argument("--sentences", type=int, help="translate only the first so many")
    parser.add_argument("--prepare", action="store_true", help="make the models and plug-ins, and time nothing")
    parts, options = chosen(PARTS, parser)

    def rows() -> Iterator[list[object]]:
        for variable, prepared in parts:
            if tree := peer(variable):
                with tempfile.TemporaryDirectory() as folder, prepared(tree.resolve(), Path(folder)) as search:
                    if not options.prepare:
                        yield measure(search, Path(folder), options.rounds, options.sentences)

    print_table(["search, without loading", "sentences", "seconds with KenLM alone", "with the model", "ratio"], rows())


if __name__ == "__main__":
    main()
