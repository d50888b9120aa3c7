"""The mean log10 of three commands, each written 20 times among 4,000 lines of English news, by where they stand."""

import logging
import statistics
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

from corpora import text
from measuring import print_table, save

import morphlm
from morphlm.text.sentences import read_corpus

COMMANDS = ["turn on the kitchen light", "open the garage door", "what is the weather today"]
RECIPES: dict[str, dict[str, Any]] = {
    "none": {},
    "`--network linear --counts no`": {"network": "linear", "counts": "no"},
    "`--preset paper --morphology none`": {"preset": "paper", "morphology": "none"},
}
RUNS = {"first": (0, 1), "in the middle": (2000, 1), "last": (4000, 1), "last, with another seed": (4000, 2)}


def mean_score(place: int, seed: int, options: dict[str, Any]) -> str:
    lines = list(islice(read_corpus(text("en", "train")), 4000))
    lines[place:place] = COMMANDS * 20
    with tempfile.TemporaryDirectory() as folder:
        morphlm.train(save(Path(folder, "text"), lines), Path(folder, "m.mlm"), threads=1, seed=seed, **options)
        return f"{statistics.mean(map(morphlm.load(Path(folder, 'm.mlm')).score, COMMANDS)):.2f}"


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    rows = ([name, *(mean_score(*run, options) for run in RUNS.values())] for name, options in RECIPES.items())
    print_table(("options", *RUNS), rows)
