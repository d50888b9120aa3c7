"""Peak memory of the lexicon commands on two large vocabularies, beside the size of the vectors themselves.

    python benchmarks/lexicon_memory.py [--words N] [--method METHOD]

The target vectors are the source's, rotated and with noise, so P@1 shows that the search still finds them.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import cost_of, print_table

DIM = 300


def write_inputs(folder: Path, words: int) -> None:
    rng = np.random.default_rng(1)
    source = rng.standard_normal((words, DIM), np.float32)
    target = source @ np.linalg.qr(source[:DIM])[0] + rng.standard_normal((words, DIM), np.float32)
    for name, matrix in {"s": source, "t": target}.items():
        with (folder / f"{name}.bin").open("wb") as stream:
            stream.write(f"{words} {DIM}\n".encode())
            stream.writelines(f"{name}{row} ".encode() + vector.tobytes() for row, vector in enumerate(matrix))
    for name, rows in {"train": range(5000), "test": range(words - 1000, words)}.items():
        (folder / name).write_text("".join(f"s{row} t{row}\n" for row in rows))


def measure(folder: Path, words: int, command: str) -> list[object]:
    peak, seconds = cost_of("lexicon", *command.split(), output=folder / "output", cwd=folder)
    p_at_1 = json.loads((folder / "output").read_bytes())["p_at_1"] if "--json" in command else ""
    return [command.split()[0], f"{peak / 1e9:.2f}", f"{peak / (2 * words * DIM * 4):.1f}", f"{seconds:.0f}", p_at_1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--method", default="whitened", help="the default is the one that needs the most memory")
    options = parser.parse_args()
    commands = [
        f"fit s.bin t.bin --dictionary train -o map --method {options.method} --self-learning",
        "evaluate map --dictionary test --json",
        "translate map s1",
    ]
    with TemporaryDirectory() as scratch:
        write_inputs(Path(scratch), options.words)
        header = ["command", "peak GB", "times the vectors' size", "CPU seconds", "P@1"]
        print_table(header, (measure(Path(scratch), options.words, command) for command in commands))
