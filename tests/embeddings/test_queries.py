import json
import tracemalloc

import numpy as np
import pytest
from support import error_of, output_of

import morphlm
from morphlm.embeddings import Vectors, export_vectors, load_vectors, nearest_neighbours, word_similarity


def test_neighbours_are_gensims(keyed_vectors, languages):
    theirs = keyed_vectors.load_word2vec_format(str(languages.source))
    rows = [line.split("\t") for line in output_of("embed", "neighbours", languages.source, "s1", "S2").splitlines()]
    expected = [(word, *pair) for word in ("s1", "S2") for pair in theirs.most_similar(word.lower())]
    assert [row[:2] for row in rows] == [list(row[:2]) for row in expected]
    assert [float(row[2]) for row in rows] == pytest.approx([row[2] for row in expected], abs=1e-4)


def test_words_with_no_vector_are_named(languages, caplog):
    vectors = load_vectors(languages.source)
    assert list(vectors.neighbours(["s1", "nothing"])) == ["s1"] and "'nothing'" in caplog.text
    assert len(vectors.neighbours(["s1"], k=10**9)["s1"]) == 399
    with pytest.raises(morphlm.MorphlmError, match="no vector for 'nothing'"):
        vectors.neighbours(["nothing"])


def test_a_search_in_blocks_finds_what_a_whole_one_does(monkeypatch):
    monkeypatch.setattr(nearest_neighbours, "_ROWS_AT_ONCE", 7)
    monkeypatch.setattr(nearest_neighbours, "_QUERIES_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    queries, table, penalties = (rng.standard_normal(shape, np.float32) for shape in ((10, 5), (30, 5), 30))
    scores = queries @ table.T / np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(table, axis=1)) - penalties
    for k in (1, 4, 9, 99):
        assert (nearest_neighbours.nearest(queries, table, k, penalties)[0] == np.argsort(-scores)[:, :k]).all()


def test_two_million_words_are_searched_in_bounded_memory():
    table = np.random.default_rng(0).standard_normal((2_000_000, 8), np.float32)
    tracemalloc.start()
    rows, _ = nearest_neighbours.nearest(table[-40:], table, 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert rows[:, 0].tolist() == list(range(len(table) - 40, len(table)))
    assert peak < 40e6  # all the cosines would take 320 MB


def test_similarity_is_gensims(keyed_vectors, languages, tmp_path):
    rng = np.random.default_rng(0)
    lines = [f"S{n}\ts{n + 50}\t{rng.integers(10)}\n" for n in range(40)] + ["s1\tnothing\t5\n"]
    (tmp_path / "pairs").write_text("".join(lines))
    theirs = keyed_vectors.load_word2vec_format(str(languages.source)).evaluate_word_pairs(str(tmp_path / "pairs"))
    ours = json.loads(output_of("embed", "similarity", languages.source, tmp_path / "pairs", "--json"))
    assert ours == {"spearman": pytest.approx(theirs[1].statistic), "pairs": 41, "covered": 40, "composed": 0}


def test_too_few_covered_pairs_are_an_error(languages, tmp_path):
    (tmp_path / "pairs").write_text("s1 s2 3\ns1 nothing 5\n")
    with pytest.raises(morphlm.MorphlmError, match="1 of its 2 pairs"):
        word_similarity(load_vectors(languages.source), tmp_path / "pairs")


def test_a_model_exports_its_vocabulary_with_frequent_words_first(keyed_vectors, mlm, tmp_path):
    output_of("embed", "export", mlm, "-o", tmp_path / "v.vec")
    exported = keyed_vectors.load_word2vec_format(str(tmp_path / "v.vec"))
    assert sorted(exported.index_to_key) == sorted(morphlm.load(mlm).vocabulary())
    assert set(exported.index_to_key[:2]) == {".", "</s>"}
    sides = [load_vectors(mlm, side=side).matrix for side in ("context", "output")]
    np.testing.assert_allclose(exported.vectors, np.hstack(sides), rtol=1e-6)


def test_a_model_composes_unseen_words(mlm, tmp_path):
    vectors = load_vectors(mlm)
    found = vectors.neighbours(["Xyzzynému", "xyzzytami"], 5)
    assert all(other.endswith(word[-3:]) for word, ranking in found.items() for other, _ in ranking), found
    assert vectors.vector("§§§") is None

    (tmp_path / "pairs").write_text("na ke 3\nbez . 1\nxyzzytami na 2\n", encoding="utf-8")
    results = [word_similarity(vectors, tmp_path / "pairs", compose=compose) for compose in (True, False)]
    assert [(result.covered, result.composed) for result in results] == [(3, 1), (2, 0)]

    (tmp_path / "text").write_text("na xyzzytami §§§\n", encoding="utf-8")
    export_vectors(mlm, tmp_path / "v.bin", add_words=tmp_path / "text")
    exported = load_vectors(tmp_path / "v.bin")
    assert exported.words == [*vectors.words, "xyzzytami"]
    assert (exported.matrix[-1] == vectors.vector("xyzzytami")).all()


@pytest.mark.parametrize(("morphology", "composed"), [("none", []), ("context", ["context"]), ("output", ["output"])])
def test_only_a_side_with_factors_composes(corpus, tmp_path, morphology, composed):
    options = {"valid": corpus / "test.txt", "morphology": morphology, "dim": 8, "epochs": 1, "threads": 1}
    morphlm.train(corpus / "valid.txt", tmp_path / "m.mlm", **options)
    vectors = {side: load_vectors(tmp_path / "m.mlm", side=side).vector("xyzzytami") for side in ("context", "output")}
    assert [side for side, vector in vectors.items() if vector is not None] == composed


def test_a_count_based_model_is_refused(arpa):
    assert "has no word vectors" in error_of("embed", "neighbours", arpa, "na")


def test_a_word_is_found_as_it_reads():
    vectors = Vectors(["don't", "l’eau", "ku\u030an\u030c", "it's", "it’s", "regierung"], np.eye(6, dtype=np.float32))
    asked = ["Don’t", "l'eau", "kůň", "it's", "it’s", "Regie\xadrung", "isn’t"]
    assert list(map(vectors.row, asked)) == [0, 1, 2, 3, 4, 5, None]
