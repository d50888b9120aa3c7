"""A model cleans its text in training and scoring alike, unless it was told to keep the bytes."""

import gzip
import unicodedata

import pytest

import morphlm
from morphlm.text.settings import TextSettings


def dirtied(line):
    return unicodedata.normalize("NFD", line).replace(" ", "\xa0", 1).replace("t", "\xadt")


def saved(path, lines):
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture(params=["mlm", "arpa", "mix", "table"])
def model(request, tmp_path):
    if request.param != "table":
        return morphlm.load(request.getfixturevalue(request.param))
    # The core scores a compressed file, even where there is the kenlm package.
    (tmp_path / "m.arpa.gz").write_bytes(gzip.compress(request.getfixturevalue("arpa").read_bytes(), 1))
    return morphlm.load(tmp_path / "m.arpa.gz")


def test_every_call_gives_the_clean_lines_score(model, sentences):
    lines = sentences[:20]
    dirty = list(map(dirtied, lines))
    assert model.score_batch(dirty).tolist() == model.score_batch(lines).tolist()
    assert [model.score(line.encode()) for line in dirty] == list(map(model.score, lines))
    assert list(model.full_scores(dirty[0])) == list(model.full_scores(lines[0]))
    assert model.evaluate([*dirty, "\xa0"]) == model.evaluate(lines)
    word, state = dirtied("před"), morphlm.State()
    assert word in model
    assert model.BaseScore(state, word, morphlm.State()) == model.BaseScore(state, "před", morphlm.State())
    assert model.score_ngrams([["<s>", word]]) == model.score_ngrams([["<s>", "před"]])
    assert (model.next_scores([[word]]) == model.next_scores([["před"]])).all()


def test_clean_text_is_not_prepared_in_python(model, sentences, monkeypatch):
    monkeypatch.setattr(TextSettings, "apply", lambda *_: pytest.fail("the slow path"))
    assert model.score_batch(sentences) == pytest.approx(list(map(model.score, sentences)), abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"lowercase": True}, {"tokenize": "cs"}, {"units": "characters"}])
def test_training_cleans_unless_it_keeps_the_bytes(options, sentences, tmp_path):
    def trained(lines, **more):
        morphlm.train_kn(saved(tmp_path / "text", lines), tmp_path / "m.arpa", order=2, threads=1, **options, **more)
        return (tmp_path / "m.arpa").read_text(encoding="utf-8")

    dirty = ["\xa0", *map(dirtied, sentences)]
    assert trained(dirty) == trained(sentences)
    kept = trained(dirty, keep_bytes=True)
    assert "\xad" in kept and "\u030c" in kept and "ř" not in kept
    model = morphlm.load(tmp_path / "m.arpa")
    assert model.evaluate(dirty).oov == 0 and model.score("před") < model.score(dirtied("před"))


def test_another_tools_model_keeps_its_scores_and_still_mixes(sentences, tmp_path):
    text = saved(tmp_path / "text", [line.replace("t", "’t") for line in sentences])
    morphlm.train_kn(text, new := tmp_path / "new.arpa", order=2)
    morphlm.train_kn(text, other := tmp_path / "other.arpa", order=2, keep_bytes=True)
    assert other.read_text(encoding="utf-8").startswith("\\data\\")
    rows = morphlm.compare([other, new], text)["models"]
    assert [row["oov"] for row in rows] == [0, 0] and rows[1]["ratio"] == pytest.approx(1)
    morphlm.mix([other, new], tmp_path / "m.mix", valid=text)
    assert morphlm.load(tmp_path / "m.mix").evaluate(text.read_text(encoding="utf-8").splitlines()).oov == 0


@pytest.mark.parametrize("partner", ["arpa", "mlm"])
def test_a_part_that_does_not_clean_keeps_its_scores_in_a_mixture(partner, sentences, request, tmp_path):
    lines = [unicodedata.normalize("NFD", line).replace("t", "’t") for line in sentences]
    morphlm.train_kn(saved(tmp_path / "text", [*lines, "před"]), other := tmp_path / "o.arpa", keep_bytes=True)
    morphlm.mix([other, request.getfixturevalue(partner)], tmp_path / "m.mix", weights=[1, 1e-9])
    mixed, own = morphlm.load(tmp_path / "m.mix"), morphlm.load(other).score_batch(lines[:20])
    assert mixed.score_batch(lines[:20]) == pytest.approx(own, abs=1e-3)
    assert (10.0 ** mixed.next_scores([lines[0]])).sum() == pytest.approx(1, abs=1e-4)
    assert "’" not in "".join(word for word, _ in mixed.predict("", 3))
    if partner == "arpa":
        morphlm.export(tmp_path / "m.mix", tmp_path / "merged.arpa", threads=1)
        assert morphlm.load(tmp_path / "merged.arpa").score_batch(lines[:20]) == pytest.approx(own, abs=1e-2)


def test_raw_text_in_another_unicode_form_is_refused_too(sentences, tmp_path):
    morphlm.train_kn(saved(tmp_path / "text", sentences), tmp_path / "m.arpa", order=2, keep_bytes=True)
    raw = [line.capitalize().replace(" .", ".") for line in sentences]
    raw[::5] = [unicodedata.normalize("NFD", line) for line in raw[::5]]
    with pytest.raises(morphlm.MorphlmError, match="--tokenize --lowercase"):
        morphlm.load(tmp_path / "m.arpa").evaluate(raw)


def test_mix_refuses_options_that_would_do_nothing(arpa, mlm, tmp_path):
    with pytest.raises(morphlm.MorphlmError, match="only the text of --valid"):
        morphlm.mix([arpa, mlm], tmp_path / "m.mix", weights=[1, 1], lowercase=True)


def test_tokenize_names_the_options_that_a_model_of_prepared_text_lacks(arpa, sentences, caplog):
    raw = [line.capitalize().replace(" .", ".") for line in sentences[:50]]
    assert list(morphlm.tokenize(raw, like=arpa, tokenize=True, lowercase=True)) == sentences[:50]
    assert not caplog.text
    assert list(morphlm.tokenize(raw, like=arpa)) == raw
    assert "--tokenize --lowercase" in caplog.text
