"""The processor time and the peak memory of the whole `train` command, with default options on one thread.

usage: scale.py [TEXT...]    the texts are those of corpora.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import text
from measuring import cost_of, print_table

import morphlm


def row(corpus: str) -> list[object]:
    with TemporaryDirectory() as folder:
        model = Path(folder, "m.mlm")
        peak, seconds = cost_of(
            "train", text(corpus, "train"), "--valid", text(corpus, "valid"), "--threads", 1, "-o", model
        )
        facts = morphlm.load(model).info()["training"]
    return [corpus, f"{facts['tokens']:,}", facts["epochs"], f"{seconds / 60:.1f}", f"{peak / 1e9:.2f}"]


if __name__ == "__main__":
    print_table(
        ("text", "tokens", "best epoch", "CPU minutes", "peak GB"), map(row, sys.argv[1:] or ["cs", "pl", "spoken"])
    )
