"""With no option, on any unit and any amount of text, the default model must not lose to Kneser-Ney."""

import random

import pytest
from sentencepiece import SentencePieceProcessor
from support import invented_text

import morphlm
from morphlm.text.corpus import Corpus
from morphlm.text.settings import TextSettings
from morphlm.training.data.line_index import LineIndex
from morphlm.training.data.token_unit import unit_of
from morphlm.training.recipe import choose_recipe


@pytest.fixture
def cut(pieces):
    processor = SentencePieceProcessor(str(pieces))
    return {
        "words": lambda line: line,
        "letters": lambda line: " ".join(line.replace(" ", "_")),
        "pieces": lambda line: " ".join(processor.encode(line, out_type=str)),
        "subword-nmt": lambda line: " ".join(f"{w[:4]}@@ {w[4:]}" if len(w) > 4 else w for w in line.split()),
        "unmarked": lambda line: " ".join(w[at : at + 2] for w in line.split() for at in range(0, len(w), 2)),
    }


def saved(path, lines):
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.mark.parametrize("way", ["words", "letters", "pieces", "subword-nmt", "unmarked"])
def test_text_that_comes_cut_is_noticed(cut, way, tmp_path):
    text = saved(tmp_path / "text", map(cut[way], invented_text(1500, 0)))
    assert unit_of(LineIndex(Corpus.read([text], TextSettings()))) == (way if way in ("words", "letters") else "pieces")


def share_of_kneser_ney(folder, train, test, order):
    morphlm.train(saved(folder / "train", train), folder / "m.mlm", threads=1)
    morphlm.train_kn(folder / "train", folder / "m.arpa", order=order)
    return morphlm.compare([folder / "m.arpa", folder / "m.mlm"], saved(folder / "test", test))["models"][1]["ratio"]


@pytest.mark.parametrize(("way", "order"), [("words", 4), ("pieces", 6), ("letters", 6)])
def test_it_beats_kneser_ney_on_a_few_hundred_sentences(cut, way, order, tmp_path):
    train, test = (map(cut[way], invented_text(600, seed)) for seed in (0, 1))
    assert share_of_kneser_ney(tmp_path, train, test, order) < 1
    info = morphlm.load(tmp_path / "m.mlm").info()
    assert info["training"]["unit"] == way
    assert (info["recipe"]["order"], info["recipe"]["dim"]) == (info["order"], info["dim"])


def test_it_beats_kneser_ney_on_text_that_repeats_itself(tmp_path):
    rng, formulas = random.Random(0), invented_text(1500, 0)
    train, test = (rng.choices(formulas, k=count) for count in (2500, 500))
    assert share_of_kneser_ney(tmp_path, train, test, 4) < 1
    assert morphlm.load(tmp_path / "m.mlm").info()["ngrams"] > 0


@pytest.mark.parametrize("mistake", ["the text twice", "the text as validation"])
def test_validation_text_from_training_does_not_spoil_the_model(mistake, tmp_path):
    text, test = saved(tmp_path / "train", invented_text(600, 0)), saved(tmp_path / "test", invented_text(600, 1))
    texts, valid = ([text, text], None) if mistake == "the text twice" else ([text], text)
    morphlm.train(texts, tmp_path / "m.mlm", valid=valid, threads=1)
    morphlm.train_kn(texts, tmp_path / "m.arpa")
    assert morphlm.compare([tmp_path / "m.arpa", tmp_path / "m.mlm"], test)["models"][1]["ratio"] < 1


def test_it_beats_kneser_ney_on_thirty_sentences(tmp_path):
    assert share_of_kneser_ney(tmp_path, invented_text(30, 0), invented_text(600, 1), 4) < 1


def test_raw_text_without_spaces_needs_only_units(tmp_path, caplog):
    def unspaced(line):
        return "".join(chr(0x4E00 + ord(letter)) for letter in line.replace(" ", ""))

    train, test = (saved(tmp_path / f"{seed}", map(unspaced, invented_text(600, seed))) for seed in (0, 1))
    morphlm.train(train, tmp_path / "m.mlm", units="characters", threads=1)
    morphlm.train_kn(saved(tmp_path / "cut", map(" ".join, train.read_text("utf-8").split())), tmp_path / "m.arpa")
    ours = morphlm.compare([tmp_path / "m.arpa", tmp_path / "m.mlm"], test)["models"][1]
    assert ours["ratio"] < 1 and ours["oov"] == 0 and "seems" not in caplog.text


def test_a_model_of_cut_text_says_when_it_is_given_words(cut, tmp_path, caplog):
    text = saved(tmp_path / "text", map(cut["letters"], invented_text(100, 0)))
    morphlm.train(text, tmp_path / "m.mlm", epochs=1, threads=1)
    model = morphlm.load(tmp_path / "m.mlm")
    assert "a" in model and "☃" not in model and "was given" not in caplog.text
    assert "před" not in model and "is a model of letters, and was given the word 'před'" in caplog.text


def test_no_default_order_is_past_the_first_plug_ins_limit():
    sizes, units = (10**power for power in range(10)), ("words", "pieces", "letters")
    assert max(choose_recipe("default", size, unit, "deep").order for size in sizes for unit in units) <= 10
