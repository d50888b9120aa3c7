"""P@1 and P@5 of each method, English to Spanish, with ready-made vectors.

python benchmarks/lexicon_accuracy.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import data, made, print_table

from morphlm.embeddings import evaluate_lexicon, export_vectors, fit_lexicon

TRAIN, TEST = data("dictionaries/en-es.train.txt"), data("dictionaries/en-es.test.txt")


def vectors(language: str) -> Path:
    return made(f"spacy-{language}.bin", lambda path: export_vectors(data(f"vectors/{language}.vec.xz"), path))


def row(folder: Path, method: str, lines: int | None, self_learning: bool = False) -> list[object]:
    """`lines` is how much of the training dictionary to give; None is all of it."""
    dictionary = folder / "dictionary"
    dictionary.write_bytes(b"\n".join(TRAIN.read_bytes().splitlines()[:lines]))
    options = {"dictionary": dictionary if lines != 0 else None, "method": method, "self_learning": self_learning}
    lexicon = fit_lexicon(vectors("en"), vectors("es"), folder / "map", **options)
    nearest, csls = (evaluate_lexicon(lexicon, TEST, retrieval=name) for name in ("nearest", "csls"))
    given = {None: "all", 0: "none"}.get(lines, f"first {lines} lines")
    if lines is not None:
        given += ", self-learning" if self_learning else ", no self-learning"
    return [given, method, f"{nearest.p_at_1:.2f}", f"{csls.p_at_1:.2f}", f"{csls.p_at_5:.2f}", csls.words]


if __name__ == "__main__":
    systems = [(method, None) for method in ("least-squares", "orthogonal", "whitened")]
    systems += [("orthogonal", 0, True), ("whitened", 0, True), ("orthogonal", 200), ("orthogonal", 200, True)]
    with TemporaryDirectory() as folder:
        header = ["dictionary", "method", "P@1, nearest", "P@1, CSLS", "P@5, CSLS", "words"]
        print_table(header, (row(Path(folder), *system) for system in systems))
