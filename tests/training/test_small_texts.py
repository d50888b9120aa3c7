"""Texts that broke other toolkits. Both trainers must take them."""

import pytest

import morphlm

TEXTS = {
    "three lines": "red fox\nred hen\nold fox\n",
    "one word": "fox\n",
    "no singletons": "red fox\nold hen\n" * 40,
    "single characters": "a b c\nb c a\nc a b a\n" * 30,
    "reserved-looking tokens": "# not a comment\nthe <unk> ran\n#tag <unk> \\data\\\n" * 3,
    "odd spaces": "a\vb c\fd\x1ce\x1ff\n" * 3,
    "one long line": "red fox " * 3000 + "\n" + "hen\n" * 60,
}


@pytest.mark.parametrize("trainer", ["train", "train_kn"])
@pytest.mark.parametrize("name", TEXTS)
def test_it_trains(tmp_path, trainer, name):
    (tmp_path / "text").write_text(TEXTS[name], encoding="utf-8")
    getattr(morphlm, trainer)(tmp_path / "text", tmp_path / "model")
    model, lines = morphlm.load(tmp_path / "model"), TEXTS[name].split("\n")
    words = [word.decode() for word in TEXTS[name].encode().split()]

    assert set(model.vocabulary()) == {*words, "</s>", "<unk>"}
    result = model.evaluate(lines)
    assert (result.tokens, result.oov) == (len(words) + len(lines) - 1, 0)
    assert result.perplexity < len(model.vocabulary())
    assert sum(10**log10 for _, log10 in model.predict(words[0], 99)) == pytest.approx(1, abs=1e-4)


def test_classes_never_outnumber_words(tmp_path):
    (tmp_path / "text").write_text(TEXTS["three lines"])
    morphlm.train(tmp_path / "text", tmp_path / "m.mlm", classes=100)
    assert morphlm.load(tmp_path / "m.mlm").info()["classes"] == 6


@pytest.mark.parametrize("trainer", ["train", "train_kn"])
def test_text_settings_are_remembered(tmp_path, trainer):
    (tmp_path / "text").write_text("Kůň (č. 12) běží, <unk> ne.\n" * 3, encoding="utf-8")
    getattr(morphlm, trainer)(tmp_path / "text", tmp_path / "model", tokenize="cs", lowercase=True, zero_digits=True)
    model = morphlm.load(tmp_path / "model")
    assert set(model.vocabulary()) == {"kůň", "(", "č.", "00", ")", "běží", ",", "ne", ".", "<unk>", "</s>"}
    assert model.score("KŮŇ, 47.") == model.score("kůň , 00 .")
    assert "Kůň" not in model
