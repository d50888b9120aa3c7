"""Replays the queries of a real cdec search through the C interface, beside KenLM's C++ interface.

Needs no decoder. MORPHLM_KENLM is the folder of KenLM's programs, build/bin in its source tree.
"""

import lzma
import os
import subprocess
import tempfile
from pathlib import Path

from corpora import kneser_ney, trained
from measuring import data, peer, print_table

import morphlm


def build(folder: Path) -> Path:
    library = morphlm.build_plugin("library", folder)
    options: list[str | Path] = ["-O3", "-std=c++17", "-I", folder, library, f"-Wl,-rpath,{folder}"]
    if programs := peer("MORPHLM_KENLM"):
        built = programs.resolve().parent
        options += ["-DKENLM_MAX_ORDER=6", "-DNDEBUG", "-I", built.parent, "-L", built / "lib"]
        options += ["-lkenlm", "-lkenlm_util", "-lz", "-lbz2", "-llzma", "-pthread"]
    source = Path(__file__).with_suffix(".cc")
    subprocess.run([os.environ.get("CXX", "c++"), source, *options, "-o", folder / "replay"], check=True)
    return folder / "replay"


def main() -> None:
    queries = lzma.decompress(data("decoders/cdec/queries.txt.xz").read_bytes())
    model = trained("cs", "cs-order-4.mlm", order=4)  # a higher order would only estimate these 4-grams
    with tempfile.TemporaryDirectory() as folder:
        command = [build(Path(folder)), model, kneser_ney("cs")]
        output = subprocess.run(command, input=queries, stdout=subprocess.PIPE, check=True).stdout
    costs = {name: float(cost) for name, cost in map(str.split, output.decode().splitlines())}
    rows = [
        (name, f"{cost:.1f}", f"{cost / costs['KenLM']:.2f}" if "KenLM" in costs else "")
        for name, cost in costs.items()
    ]
    print_table(["model", "ns a query", "ratio"], rows)


if __name__ == "__main__":
    main()
