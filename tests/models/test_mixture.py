import json
import shutil

import numpy as np
import pytest
from text.mutation import fuzz

import morphlm
from morphlm.models._mixing import interpolate
from morphlm.text.mixture_file import read_mixture, write_mixture


def test_a_mixture_interpolates_its_components(mix, mlm, arpa, sentences):
    weights = list(morphlm.load(mix).info()["weights"].values())
    neural, kneser_ney, mixed = (
        10 ** np.array([log10 for log10, _, _ in morphlm.load(path).full_scores(sentences[1])])
        for path in (mlm, arpa, mix)
    )
    np.testing.assert_allclose(mixed, weights[0] * neural + weights[1] * kneser_ney, rtol=1e-4)


def test_the_fitted_weights_are_the_best(corpus, tmp_path):
    """Two models of different halves of the text are each worth something."""
    lines = (corpus / "train.txt").read_text(encoding="utf-8").splitlines(keepends=True)
    for name, half in {"a": lines[::2] + lines[1:400:2], "b": lines[401::2]}.items():
        (tmp_path / name).write_text("".join(half), encoding="utf-8")
        morphlm.train_kn(tmp_path / name, tmp_path / f"{name}.arpa")
    models, valid = [tmp_path / "a.arpa", tmp_path / "b.arpa"], corpus / "valid.txt"
    fitted = morphlm.mix(models, tmp_path / "m.mix", valid=valid)
    for shift in (-0.02, 0.02):
        stored = json.loads((tmp_path / "m.mix").read_text())
        stored["components"][0]["weight"] += shift
        stored["components"][1]["weight"] -= shift
        (tmp_path / f"{shift}.mix").write_text(json.dumps(stored))
    text = valid.read_text(encoding="utf-8").splitlines()
    best, *rivals = (morphlm.load(tmp_path / f"{name}.mix").evaluate(text) for name in ("m", -0.02, 0.02))
    assert best.perplexity == pytest.approx(fitted["validation_perplexity"])
    assert all(rival.perplexity > best.perplexity for rival in rivals)
    assert best.oov < min(morphlm.load(model).evaluate(text).oov for model in models)


def test_a_small_component_does_not_make_rubbish_likelier_than_words(corpus, arpa, tmp_path):
    (tmp_path / "text").write_text("a b .\nc a .\n")
    morphlm.train_kn(tmp_path / "text", tmp_path / "small.arpa", order=2)
    with (tmp_path / "m.mix").open("w") as stream:
        write_mixture(stream, tmp_path / "m.mix", [str(arpa), str(tmp_path / "small.arpa")], [1, 1])
    model = morphlm.load(tmp_path / "m.mix")
    words = [word for word in model.vocabulary() if word != "<unk>"]
    assert model.score_ngrams([["qqqq"]])[0] < model.score_ngrams([[word] for word in words]).min()
    assert model.score_ngrams([["na"]]) == pytest.approx(morphlm.load(arpa).score_ngrams([["na"]]) + np.log10(0.5))


def test_a_word_that_every_component_rules_out_is_impossible():
    log10 = np.array([[-np.inf, -np.inf], [-np.inf, 0]], np.float32)
    assert interpolate(log10, np.array([0.9, 0.1])).tolist() == [-np.inf, -1]


def test_a_folder_of_models_can_be_moved(mix, mlm, arpa, tmp_path):
    for path in (mix, mlm, arpa):
        shutil.copy(path, tmp_path)
    assert all(name.startswith(str(tmp_path)) for name in morphlm.load(tmp_path / mix.name).info()["weights"])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('"version": 1, "components": [{"model": "m.mix", "weight": 1}]}', "component of itself"),
        ('"version": 1, "components": [{"model": "gone.mlm", "weight": 1}]}', "gone.mlm: No such file"),
        ('"version": 1, "components": [{"model": "a", "weight": -1}]}', "weight above 0"),
        ('"version": 1, "components": [{"model": 3}]}', "a model and a weight"),
        ('"version": 1, "components": [{"model": ["://"], "weight": 1}]}', "a model and a weight"),
        ('"version": 1, "components": [{"model": "a", "weight": 1e308}, {"model": "b", "weight": 1e308}]}', "above 0"),
        pytest.param('"version": 1, "components": [{"model": "a", "weight": ' + "9" * 400 + "}]}", "weight", id="huge"),
        pytest.param('"version": ' + "[" * 5000, "expected a version|not valid JSON", id="nested"),
        ('"version": 2}', "later morphlm"),
        ('\n"version": ', "line 2"),
    ],
)
def test_a_bad_mixture_is_refused(tmp_path, body, reason):
    (tmp_path / "m.mix").write_text('{"format": "morphlm-mix", ' + body)
    with pytest.raises(morphlm.MorphlmError, match=reason):
        morphlm.load(tmp_path / "m.mix")


def test_a_damaged_mixture_gives_weights_or_is_refused(tmp_path):
    def check(path):
        models, weights = read_mixture(path)
        assert len(models) == len(weights) and all(isinstance(model, str) for model in models)
        assert sum(weight / sum(weights) for weight in weights) == pytest.approx(1)

    components = [{"model": "a", "weight": 0.8}, {"model": "b", "weight": 0.2}]
    fuzz(check, tmp_path / "m.mix", json.dumps({"format": "morphlm-mix", "version": 1, "components": components}))


def test_models_of_different_text_settings_are_not_mixed(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "a.arpa", lowercase=True)
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "b.arpa", zero_digits=True)
    with pytest.raises(morphlm.MorphlmError, match="different text settings"):
        morphlm.mix([tmp_path / "a.arpa", tmp_path / "b.arpa"], tmp_path / "m.mix", valid=corpus / "test.txt")
    assert not (tmp_path / "m.mix").exists()
