from types import SimpleNamespace

import numpy as np
import pytest

from morphlm.embeddings import fit_lexicon


@pytest.fixture(scope="session")
def write_vectors():
    def write(path, words, matrix):
        rows = (" ".join([word, *map(str, row)]) for word, row in zip(words, matrix, strict=True))
        path.write_text("\n".join([f"{len(words)} {len(matrix[0])}", *rows, ""]), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def languages(tmp_path_factory, write_vectors):
    """Two languages of 400 words: t7 is s7, rotated and with noise. The first 150 pairs train, and the others test."""
    folder, rng = tmp_path_factory.mktemp("languages"), np.random.default_rng(3)
    x = rng.standard_normal((400, 20)) * np.linspace(0.5, 2, 20) + 0.3
    z = (x + 0.9 * rng.standard_normal(x.shape)) @ np.linalg.qr(rng.standard_normal((20, 20)))[0]
    for name, rows in {"train": range(150), "test": range(150, 400)}.items():
        (folder / name).write_text("".join(f"s{row} t{row}\n" for row in rows))
    source = write_vectors(folder / "s.vec", [f"s{row}" for row in range(400)], x)
    target = write_vectors(folder / "t.vec", [f"t{row}" for row in range(400)], z)
    paths = {"source": source, "target": target, "train": folder / "train", "test": folder / "test"}
    lexicon = fit_lexicon(source, target, folder / "map", dictionary=folder / "train")
    return SimpleNamespace(x=x, z=z, map=folder / "map", lexicon=lexicon, **paths)


@pytest.fixture
def lexicon_of(tmp_path, write_vectors):
    """Makes a lexicon that translates each key by its value."""

    def make(pairs):
        source = write_vectors(tmp_path / "s.vec", list(pairs), np.eye(len(pairs)))
        target = write_vectors(tmp_path / "t.vec", list(pairs.values()), np.eye(len(pairs))[:, ::-1])
        (tmp_path / "pairs").write_text("".join(f"{a}\t{b}\n" for a, b in pairs.items()), encoding="utf-8")
        return fit_lexicon(source, target, tmp_path / "map", dictionary=tmp_path / "pairs")

    return make


@pytest.fixture
def keyed_vectors():
    return pytest.importorskip("gensim.models").KeyedVectors
