"""Damaged vector files, word lists and maps are read to usable values, or refused."""

import io
import math
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from text.mutation import fuzz, mutate

from morphlm.embeddings import load_lexicon, load_vectors
from morphlm.embeddings.word_lists import read_dictionary, read_rated_pairs
from morphlm.text.sentences import split_words

ROWS = "kůň 1 -2.5\npes 0.125 0\n7 3 4\n"
VECTORS = {
    "word2vec": "3 2\n" + ROWS,
    "glove": ROWS + ". . . 1 2\n",
    "binary": b"2 2\nhen " + struct.pack("<2f", 1, -2.5) + b"\nfox " + struct.pack("<2f", 0.1, 3) + b"\n",
}


@pytest.mark.parametrize("layout", VECTORS)
def test_vector_files(layout, tmp_path):
    def check(path):
        vectors = load_vectors(path)
        assert split_words(" ".join(vectors.words)) == vectors.words
        assert len(set(vectors.words)) == len(vectors.words) == len(vectors.matrix)
        assert all(abs(cosine) < 1.001 for _, cosine in vectors.neighbours(vectors.words[0])[vectors.words[0]])

    fuzz(check, tmp_path / "vectors", VECTORS[layout])


@pytest.mark.parametrize("separator", "\t,; ")
def test_word_lists(separator, tmp_path):
    def check_dictionary(path):
        assert all(split_words(" ".join(pair)) == list(pair) for pair in read_dictionary(path))

    def check_ratings(path):
        pairs = read_rated_pairs(path)
        assert pairs and all(one and other and math.isfinite(rating) for one, other, rating in pairs)

    fuzz(check_dictionary, tmp_path / "list", 'dog perro\n"horse" kůň\n'.replace(" ", separator), 100)
    fuzz(check_ratings, tmp_path / "list", "a b sim\ncat dog 7.5\nsun moon 3\n".replace(" ", separator), 100)


def test_maps_whose_checksums_hold(tmp_path):
    """NumPy parses the header of a large array before its checksum is known, so the checksum is no shield."""

    def damage(sample, rng):
        with zipfile.ZipFile(io.BytesIO(sample)) as whole, zipfile.ZipFile(stream := io.BytesIO(), "w") as damaged:
            chosen = rng.choice(whole.namelist())
            for name in whole.namelist():
                damaged.writestr(name, mutate_array(whole.read(name), rng) if name == chosen else whole.read(name))
        return stream.getvalue()

    def mutate_array(content, rng):
        header, _, values = content[10:].partition(b"\n")
        if rng.random() < 0.3:
            return content[:10] + header + b"\n" + mutate(values, rng)
        header = mutate(header.rstrip(), rng) + b"\n"
        return content[:8] + struct.pack("<H", len(header)) + header + values

    def check(path):
        lexicon = load_lexicon(path)
        [ranking] = lexicon.translate(lexicon.source.words[:1]).values()
        assert np.isfinite([score for _, score in ranking]).all()

    fuzz(check, tmp_path / "map", (Path(__file__).parents[1] / "stored/lexicon-v1.map").read_bytes(), damage=damage)
