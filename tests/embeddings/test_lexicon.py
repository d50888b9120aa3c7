import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes, sqrtm
from support import error_of, output_of, shared

from morphlm import MorphlmError
from morphlm.embeddings import evaluate_lexicon, fit_lexicon, plot_lexicon
from morphlm.embeddings.bilingual import mapping


def unit(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def reference_scores(x, z, train, method="orthogonal", retrieval="csls", centre=True):
    """The score of every pair of words, by the textbook. Row i of x translates to row i of z."""
    if method == "least-squares":
        x = x @ np.linalg.lstsq(x[train], z[train])[0]
    else:
        x, z = (unit(unit(side) - centre * unit(side).mean(0)) for side in (x, z))
    if method == "orthogonal":
        x = x @ orthogonal_procrustes(x[train], z[train])[0]
    if method == "whitened":
        roots = [sqrtm(side[train].T @ side[train]) for side in (x, z)]
        x, z = x @ np.linalg.inv(roots[0]), z @ np.linalg.inv(roots[1])
        u, s, vt = np.linalg.svd(x[train].T @ z[train])
        x, z = (x @ u * s**0.5) @ (u.T @ roots[0] @ u), (z @ vt.T * s**0.5) @ (vt @ roots[1] @ vt.T)
    cosines = unit(x) @ unit(z).T
    if retrieval == "nearest":
        return cosines
    return 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None] - np.sort(cosines, 0)[-10:].mean(0)


def precision(scores, rows, k):
    return 100 * np.mean([row in np.argsort(-scores[row])[:k] for row in rows])


@pytest.mark.parametrize("retrieval", ["csls", "nearest"])
@pytest.mark.parametrize(
    ("method", "centre"), [("orthogonal", True), ("orthogonal", False), ("least-squares", True), ("whitened", True)]
)
def test_each_method_gives_the_textbooks_scores(languages, tmp_path, monkeypatch, method, centre, retrieval):
    monkeypatch.setattr(mapping, "_RIDGE", 0)
    options = {"dictionary": languages.train, "method": method, "centre": centre}
    lexicon = fit_lexicon(languages.source, languages.target, tmp_path / "map", **options)
    scores = reference_scores(languages.x, languages.z, range(150), method, retrieval, centre)
    ranking = lexicon.translate(["s300"], 400, retrieval=retrieval)["s300"]
    assert dict(ranking) == pytest.approx({f"t{row}": score for row, score in enumerate(scores[300])}, abs=1e-4)
    result = evaluate_lexicon(lexicon, languages.test, retrieval=retrieval)
    assert [result.p_at_1, result.p_at_5] == pytest.approx([precision(scores, range(150, 400), k) for k in (1, 5)])


def test_cross_validation_never_fits_on_the_words_that_it_tests(languages):
    folds = [range(fold, 150, 10) for fold in range(10)]
    scores = [reference_scores(languages.x, languages.z, sorted({*range(150)} - {*fold})) for fold in folds]
    expected = np.mean([precision(*both, 1) for both in zip(scores, folds, strict=True)])
    assert evaluate_lexicon(languages.lexicon, languages.train, folds=10).p_at_1 == pytest.approx(expected)
    with pytest.raises(MorphlmError, match="from 2 to the number of words, 150"):
        evaluate_lexicon(languages.lexicon, languages.train, folds=151)


def test_words_that_fitted_the_map_are_cross_validated_or_left_out(languages, tmp_path):
    lexicon, train, test = languages.lexicon, languages.train.read_text(), languages.test.read_text()
    crossed, fair = evaluate_lexicon(lexicon, languages.train, folds=10), evaluate_lexicon(lexicon, languages.test)
    assert evaluate_lexicon(lexicon, languages.train) == crossed
    (tmp_path / "fewer").write_text(train + test)
    assert evaluate_lexicon(lexicon, tmp_path / "fewer") == replace(fair, left_out=150)
    (tmp_path / "most").write_text(train + "s200 t200\n")
    most = evaluate_lexicon(lexicon, tmp_path / "most")
    assert most.words == 151 and most.p_at_1 == pytest.approx(crossed.p_at_1, abs=0.7)


def test_any_listed_translation_is_right_and_missing_words_count_apart(lexicon_of, tmp_path):
    lexicon = lexicon_of({"dog": "perro", "café": "cafetería", "cat": "gato", "sun": "sol"})
    lines = "Dog sol\nDOG Perro\ncafe\u0301 cafetería\ncat sol\nsun nothing\nnothing sol\n"
    (tmp_path / "test").write_text(lines, encoding="utf-8")
    result = evaluate_lexicon(lexicon, tmp_path / "test")
    assert (round(result.p_at_1), result.p_at_5, result.words, result.missing) == (67, 100, 3, 2)


@pytest.mark.parametrize("method", ["orthogonal", "least-squares", "whitened"])
@pytest.mark.parametrize("dims", [(20, 31), (31, 20)])
def test_unequal_dimensions(languages, tmp_path, write_vectors, method, dims):
    rng = np.random.default_rng(0)
    for name, dim in zip("st", dims, strict=True):
        matrix = languages.x @ np.linalg.qr(rng.standard_normal((dim, 20)))[0].T + rng.normal(0, 0.1, (400, dim))
        write_vectors(tmp_path / name, [f"{name}{row}" for row in range(400)], matrix)
    lexicon = fit_lexicon(tmp_path / "s", tmp_path / "t", tmp_path / "map", dictionary=languages.train, method=method)
    assert evaluate_lexicon(lexicon, languages.test).p_at_1 > 99


def test_self_learning_grows_a_small_dictionary_or_the_words_spelt_alike(languages, tmp_path, write_vectors):
    z = languages.x[:, ::-1] + np.random.default_rng(0).normal(0, 0.4, (400, 20))
    target = write_vectors(tmp_path / "t", [f"{'s' if row < 12 else 't'}{row}" for row in range(400)], z)
    (tmp_path / "small").write_text("".join(f"s{row} t{row}\n" for row in range(12, 24)))

    def p_at_1(**options):
        return evaluate_lexicon(
            fit_lexicon(languages.source, target, tmp_path / "map", **options), languages.test
        ).p_at_1

    assert p_at_1(dictionary=tmp_path / "small", self_learning=False) < 70
    assert p_at_1(dictionary=tmp_path / "small") > 95
    assert p_at_1() > 95
    assert p_at_1(method="least-squares") > 95


def test_placeholders_are_never_translations(lexicon_of):
    lexicon = lexicon_of({"a": "</s>", "b": "NUM", "c": "<unk>", "dog": "perro", "cat": "gato"})
    assert {word for word, _ in lexicon.translate(["a"], 9)["a"]} == {"perro", "gato"}


def test_a_fit_that_cannot_start_says_why_and_writes_nothing(languages, tmp_path):
    with pytest.raises(MorphlmError, match="no word is spelt alike"):
        fit_lexicon(languages.source, languages.target, tmp_path / "map")
    with pytest.raises(MorphlmError, match="read backwards"):
        fit_lexicon(languages.target, languages.source, tmp_path / "map", dictionary=languages.train)
    assert not list(tmp_path.iterdir())


def test_the_dictionarys_faults_show_before_the_vectors_are_read(tmp_path, caplog):
    (tmp_path / "dictionary").write_text("dog perro\nice cream helado\n")
    with pytest.raises(MorphlmError, match="absent"):
        fit_lexicon(tmp_path / "absent", tmp_path / "absent", tmp_path / "map", dictionary=tmp_path / "dictionary")
    assert "skipped 1 line" in caplog.text


def test_the_commands(languages, tmp_path):
    path, scores = tmp_path / "map", reference_scores(languages.x, languages.z, range(150))
    output_of("lexicon", "fit", languages.source, languages.target, "--dictionary", languages.train, "-o", path)
    result = json.loads(output_of("lexicon", "evaluate", path, "--dictionary", languages.test, "--json"))
    assert (result["p_at_1"], result["words"]) == (pytest.approx(precision(scores, range(150, 400), 1)), 250)
    best = [f"s9\tt{row}\t{scores[9, row]:.4f}" for row in np.argsort(-scores[9])[:2]]
    assert output_of("lexicon", "translate", path, "s9", "-k", 2).splitlines() == best
    exported = output_of("lexicon", "export", path, "-o", "-").splitlines()
    assert exported == [f"s{row}\tt{other}" for row, other in enumerate(scores.argmax(1))]
    assert "also an input" in error_of("lexicon", "export", path, "-o", path)


@pytest.mark.parametrize("method", ["orthogonal", "least-squares", "whitened"])
def test_fewer_pairs_than_dimensions(tmp_path, method):
    folder = shared("cases/public/vectors")
    source, target, dictionary = (folder / f"word2vec.{name}" for name in ("en.txt", "it.txt", "en-it.dict"))
    lexicon = fit_lexicon(source, target, tmp_path / "map", dictionary=dictionary, method=method)
    pairs = dict(map(str.split, dictionary.read_text().splitlines()))
    found = lexicon.translate(pairs, 1, retrieval="nearest")
    assert lexicon.recipe.self_learning and {word: best for word, [(best, _)] in found.items()} == pairs


def test_a_plot_keeps_words_as_text(lexicon_of, tmp_path):
    pairs = {"$x^$": "<b>&", "dog": "kůň", "_cat": "猫"}
    lexicon = lexicon_of(pairs)
    plot_lexicon(lexicon, tmp_path / "plot.svg")
    texts = {element.text for element in ElementTree.parse(tmp_path / "plot.svg").iterfind(".//{*}text")}
    assert texts >= {*pairs, *pairs.values()}
    with pytest.raises(MorphlmError, match="must end in"):
        plot_lexicon(lexicon, tmp_path / "plot.doc")
