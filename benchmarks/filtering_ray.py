"""How a Ray Data job on a local cluster of two workers scales with its input, in files of 59,105 lines."""

import resource
import tempfile
import time
from pathlib import Path

import ray
from corpora import default_model, text
from measuring import print_table

from morphlm.integrations.ray import local_cluster, measure_dataset
from morphlm.text.sentences import read_corpus


def summary(table):
    """Ray fuses this with the scoring step, so it runs in the same worker."""
    return {"lines": [len(table)], "peak": [resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]}


def row(files: list[str], model: Path) -> list[str]:
    start = time.perf_counter()
    parts = measure_dataset(ray.data.read_text(files), model).map_batches(summary, batch_format="pyarrow").take_all()
    lines, peak = sum(part["lines"] for part in parts), max(part["peak"] for part in parts)
    return [f"{lines:,}", f"{time.perf_counter() - start:.1f}", f"{peak / 1024:.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        files, lines = [f"{folder}/{number}.txt" for number in range(20)], "\n".join(read_corpus(text("cs", "train")))
        for file in files:
            Path(file).write_text(lines, encoding="utf-8")
        model = default_model("cs").resolve()
        with local_cluster(num_cpus=2, object_store_memory=300 << 20):
            row(files[:2], model)  # starts the workers
            print_table(("lines", "seconds", "peak MiB of a worker"), [row(files[:2], model), row(files, model)])
