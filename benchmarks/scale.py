"""Training on the English novels, less their last hundredth, beside training on a tenth of them.

Options go to `morphlm train`. With MORPHLM_KENLM, the folder of KenLM's programs, the file sizes are compared too.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from corpora import probing
from measuring import WORK, data, made, peer, print_table

import morphlm
from morphlm.text.sentences import read_corpus


def write(name: str, sentences: list[str]) -> Path:
    return made(name, lambda path: path.write_text("".join(f"{line}\n" for line in sentences), encoding="utf-8"))


def measure(command: str, text: Path, model: Path, *options: str) -> tuple[float, float]:
    """Processor seconds and peak gigabytes of a command, kept beside the model that it makes."""

    def run(record: Path) -> None:
        process = subprocess.Popen([sys.executable, "-m", "morphlm", command, text, "-o", model, *options], stdout=2)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(1)
        record.write_text(json.dumps([usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9]))

    return tuple(json.loads(made(f"{model.name}.json", run).read_text()))


def row(name: str, sentences: list[str], test: Path) -> list[str]:
    text, neural, arpa = write(f"{name}.txt", sentences), WORK / f"{name}.mlm", WORK / f"{name}.arpa"
    seconds, gigabytes = measure("train", text, neural, *sys.argv[1:])
    measure("train-kn", text, arpa)
    info, (base, ours) = morphlm.load(neural).info(), morphlm.compare([arpa, neural], test)["models"]
    tokens, size = info["training"]["tokens"], f"{info['bytes'] / 1e6:.0f} MB"
    if programs := peer("MORPHLM_KENLM"):
        size += f" ({info['bytes'] / probing(programs, arpa).stat().st_size:.2f} of KenLM's)"
    cost = [f"{tokens:,}", info["dim"], info["training"]["epochs"], f"{1e6 * seconds / tokens:.0f}", f"{gigabytes:.2f}"]
    return [*cost, size, f"{base['perplexity']:.1f}", f"{ours['perplexity']:.1f} ({ours['ratio']:.3f})"]


if __name__ == "__main__":
    lines = list(read_corpus(data("novels/en.txt.xz")))
    cut = len(lines) * 99 // 100
    held_out = write("novels-test.txt", lines[cut:])
    header = ("tokens", "d", "epochs", "CPU µs a token", "peak GB", "file", "Kneser-Ney", "morphlm")
    parts = {"novels-tenth": lines[: cut // 10], "novels": lines[:cut]}
    print_table(header, (row(name, part, held_out) for name, part in parts.items()))
