"""What the model costs inside real decoders, as a ratio to the same decoder with KenLM alone.

MORPHLM_CDEC and MORPHLM_MOSES name the built trees. The model takes half of the language model's weight.
"""

import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from measuring import best_seconds, data, default_model, kneser_ney, peer, print_table
from server_process import serving

import morphlm

Command = list[str | Path]
Row = tuple[str, str, str, str]


def compare(commands: Mapping[str, Command], source: Path, folder: Path, rounds: int) -> Iterator[Row]:
    """Each command beside the first, as a whole, and without the time that it takes on no input."""

    def seconds(text: bytes, rounds: int) -> dict[str, float]:
        run = partial(subprocess.run, input=text, cwd=folder, capture_output=True, check=True)
        return best_seconds({name: partial(run, command) for name, command in commands.items()}, rounds)

    loading, whole = seconds(b"", 2), seconds(source.read_bytes(), rounds)
    alone = next(iter(commands))
    for name in commands:
        searching = (whole[name] - loading[name]) / (whole[alone] - loading[alone])
        yield name, f"{whole[name]:.2f}", f"{whole[name] / whole[alone]:.2f}", f"{searching:.2f}"


def cdec(tree: Path, folder: Path) -> Iterator[Row]:
    task, model = data("decoders/cdec"), default_model("cs")
    with tarfile.open(task / "grammars.tar.xz") as grammars:
        grammars.extractall(folder, filter="data")
    (folder / "cs.arpa").symlink_to(kneser_ney("cs").resolve())
    (folder / "cs.mlm").symlink_to(model.resolve())
    (folder / "shared").write_text((task / "weights").read_text() + "LanguageModel 0.1\nMorphLM 0.1\n")
    library = morphlm.build_plugin("cdec", folder, tree=tree)
    decoder: Command = [next(tree.resolve().glob("**/decoder/cdec")), "-c", task.resolve() / "cdec.ini", "-w"]
    with serving(model) as (_, host):
        for where, name, rounds in (("local", "cs.mlm", 5), ("served", f"grpc://{host}/{model.stem}", 1)):
            commands = {
                "cdec, KenLM alone": [*decoder, task.resolve() / "weights"],
                f"cdec, {where}": [*decoder, "shared", "-F", f"External {library} model={name}"],
            }
            yield from compare(commands, task / "input.sgm", folder, rounds)


def moses(tree: Path, folder: Path) -> Iterator[Row]:
    task = data("decoders/moses")
    shutil.copytree(task, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    folder.chmod(0o700)
    (folder / "cs.arpa").symlink_to(kneser_ney("multi30k").resolve())
    (folder / "cs.mlm").symlink_to(default_model("multi30k").resolve())
    program = morphlm.build_plugin("moses", folder, tree=tree)
    for search, name in (("phrase-based", "moses.ini"), ("chart", "chart.ini")):
        shared = (task / name).read_text().replace("LM0= 0.5", "LM0= 0.25\nMorphLM0= 0.25")
        (folder / "added.ini").write_text(shared + "[feature]\nMorphLM path=cs.mlm\n")
        commands: dict[str, Command] = {
            f"{search} Moses, {label}": [program, "-v", "0", "-f", config]
            for label, config in (("KenLM alone", name), ("local", "added.ini"))
        }
        yield from compare(commands, task / "input.en", folder, rounds=3)


def rows() -> Iterator[Row]:
    for variable, measure in (("MORPHLM_CDEC", cdec), ("MORPHLM_MOSES", moses)):
        if tree := peer(variable):
            with tempfile.TemporaryDirectory() as folder:
                yield from measure(tree, Path(folder))


if __name__ == "__main__":
    print_table(["decoder", "seconds", "ratio", "ratio without loading"], rows())
