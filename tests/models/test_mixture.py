import json
import shutil

import numpy as np
import pytest
from models.conftest import take_arpa_for_binary

import morphlm
from morphlm.models.model import backend_of
from morphlm.text.mixture_file import write_mixture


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


def test_a_word_that_every_component_rules_out_is_impossible(tmp_path):
    unigrams = "\\data\\\nngram 1=4\n\\1-grams:\n-1 <unk>\n-1 </s>\n-inf a\n{} b\n\\end\\\n"
    (tmp_path / "one").write_text(unigrams.format("-inf"))
    (tmp_path / "other").write_text(unigrams.format(0))
    morphlm.mix([tmp_path / "one", tmp_path / "other"], tmp_path / "m.mix", weights=[0.9, 0.1])
    assert morphlm.load(tmp_path / "m.mix").score_ngrams([["a"], ["b"]]).tolist() == [-np.inf, -1]


def test_a_part_that_python_scores_mixes_like_one_of_the_core(mix, sentences, kenlm, monkeypatch):
    def answers(model):
        starts = ["", "na", "qq ke"]
        totals = model.score_batch([*sentences, "qq na xyz"]), model.score_ngrams([["na", "<unk>"], ["na", "qq"]])
        return [*totals, model.next_scores(starts)]

    expected = answers(morphlm.load(mix))
    take_arpa_for_binary(monkeypatch)
    model = morphlm.load(mix)
    assert not backend_of(model).is_in_core
    for found, wanted in zip(answers(model), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)
    assert len(set(model.sample(5, seed=0))) == 5


def test_a_folder_of_models_can_be_moved(mix, mlm, arpa, tmp_path):
    for path in (mix, mlm, arpa):
        shutil.copy(path, tmp_path)
    assert all(name.startswith(str(tmp_path)) for name in morphlm.load(tmp_path / mix.name).info()["weights"])


def test_models_of_different_text_settings_are_not_mixed(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "a.arpa", lowercase=True)
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "b.arpa", zero_digits=True)
    with pytest.raises(morphlm.MorphlmError, match="different text settings"):
        morphlm.mix([tmp_path / "a.arpa", tmp_path / "b.arpa"], tmp_path / "m.mix", valid=corpus / "test.txt")
    assert not (tmp_path / "m.mix").exists()


def test_links_to_one_mixture_each_have_their_own_parts(mlm, arpa, sentences, tmp_path):
    """So it is with two snapshots in Hugging Face's cache."""
    listing = {"format": "morphlm-mix", "version": 1, "components": [{"model": "part", "weight": 1}]}
    (tmp_path / "blob").write_text(json.dumps(listing))
    links = [tmp_path / "old/m.mix", tmp_path / "new/m.mix"]
    for link, part in zip(links, (mlm, arpa), strict=True):
        link.parent.mkdir()
        link.symlink_to(tmp_path / "blob")
        link.with_name("part").symlink_to(part)
    morphlm.mix(links, tmp_path / "linked.mix", weights=[1, 1])
    morphlm.mix([mlm, arpa], tmp_path / "plain.mix", weights=[1, 1])
    linked, plain = (morphlm.load(tmp_path / name).score(sentences[1]) for name in ("linked.mix", "plain.mix"))
    assert linked == plain
