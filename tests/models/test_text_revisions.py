"""Models stored under each revision of the text settings, beside new ones; and models of other units."""

import json
from pathlib import Path

import pytest
from support import error_of, output_of, run

import morphlm
from morphlm import rescoring

STORED = Path(__file__).parents[1] / "stored" / "text-settings"
SCORES = json.loads((STORED / "scores.json").read_text(encoding="utf-8"))
LATER = STORED.with_name("text-revisions")
LATER_SCORES = json.loads((LATER / "scores.json").read_text(encoding="utf-8"))


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_text("\n".join(SCORES["tokenized-v1.mlm"]), encoding="utf-8")
    return tmp_path / "text"


@pytest.mark.parametrize("name", SCORES)
def test_an_old_model_cuts_text_as_it_did(name):
    assert morphlm.load(STORED / name).score_batch(SCORES[name]) == pytest.approx(list(SCORES[name].values()), abs=2e-3)


@pytest.mark.parametrize("name", SCORES)
def test_an_old_model_mixes_and_compares_with_a_new_one(name, text, tmp_path):
    new, old = tmp_path / "new.arpa", STORED / name
    morphlm.train_kn(text, new, order=2, tokenize="tokenized" in name, language="tr", lowercase=True)
    for models in ([old, new], [new, old]):
        assert morphlm.compare(models, text)["models"][models.index(new)]["oov"] == 0
        morphlm.mix(models, tmp_path / "m.mix", valid=text)
        assert morphlm.load(tmp_path / "m.mix").evaluate(["İki IŞIK แม่"]).oov == 0


@pytest.mark.parametrize("name", LATER_SCORES)
def test_each_later_revision_cuts_text_as_it_did(name):
    scores = LATER_SCORES[name]
    assert morphlm.load(LATER / name).score_batch(scores) == pytest.approx(list(scores.values()), abs=1e-4)


@pytest.mark.parametrize("language", ["cs", "cz", "czech", "cs-CZ"])
def test_a_model_stored_with_any_name_of_its_language_opens_and_mixes(language, tmp_path):
    stored = (LATER / "tokenized-2.arpa").read_text(encoding="utf-8")
    (old := tmp_path / "old.arpa").write_text(stored.replace('"cs"', f'"{language}"'), encoding="utf-8")
    assert list(morphlm.tokenize(["Je to. Muž spí."], like=old, sentences=True)) == ["je to .", "muž spí ."]
    morphlm.mix([old, LATER / "tokenized-3.arpa", LATER / "cleaned-3.arpa"], tmp_path / "m.mix", weights=[1, 1, 1])
    assert morphlm.load(tmp_path / "m.mix").evaluate(["v\xa0pondělí muž. spí"]).oov == 0


def test_language_sets_the_casing_without_tokenize(text, tmp_path):
    output_of("train-kn", text, "-o", tmp_path / "m.arpa", "--lowercase", "--language", "tr")
    assert {"iki", "ışık", "yandı,"} <= set(morphlm.load(tmp_path / "m.arpa").vocabulary())


@pytest.fixture(params=["characters", "pieces"])
def cut(request, corpus, tmp_path):
    """A model that cuts raw text, one trained on text that was cut beforehand, and how that was done."""
    from sentencepiece import SentencePieceProcessor

    def by_hand(line):
        if request.param == "characters":
            return " ".join(line.replace(" ", "▁"))
        return " ".join(processor.encode(line, out_type=str))

    units = request.param
    if units == "pieces":
        (units := tmp_path / "p.model").write_bytes(request.getfixturevalue("pieces").read_bytes())
        processor = SentencePieceProcessor(model_file=str(units))
    lines = (corpus / "valid.txt").read_text(encoding="utf-8").splitlines()
    (tmp_path / "cut").write_text("\n".join(map(by_hand, lines)), encoding="utf-8")
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "units.arpa", units=units)
    morphlm.train_kn(tmp_path / "cut", tmp_path / "plain.arpa")
    (tmp_path / "p.model").unlink(missing_ok=True)
    return tmp_path / "units.arpa", tmp_path / "plain.arpa", by_hand


def test_a_model_of_units_stands_alone(cut, sentences):
    units, plain, by_hand = cut
    expected = morphlm.load(plain).score_batch(map(by_hand, sentences))
    assert morphlm.load(units).score_batch(sentences) == pytest.approx(expected)
    assert len(output_of("info", units)) < 1000


def test_kenlm_loads_a_model_of_units(cut, sentences):
    units, _, by_hand = cut
    theirs = pytest.importorskip("kenlm").Model(str(units)).score(by_hand(sentences[0]))
    assert theirs == pytest.approx(morphlm.load(units).score(sentences[0]), abs=1e-3)


def test_only_models_of_one_unit_are_mixed(cut, arpa, corpus, tmp_path):
    units, plain, _ = cut
    assert morphlm.compare([plain, units], corpus / "test.txt")["models"][1]["ratio"] == pytest.approx(1)
    with pytest.raises(morphlm.MorphlmError, match="different units"):
        morphlm.compare([arpa, units, plain], corpus / "test.txt")
    assert "different units" in error_of("mix", units, arpa, "--valid", corpus / "test.txt", "-o", tmp_path / "m.mix")


def test_word_level_calls_take_units_and_warn_once_of_words(cut, caplog):
    units, _, by_hand = cut
    model, tokens = morphlm.load(units), ["<s>", *by_hand("před ke").split(), "</s>"]
    caplog.clear()
    total = model.score_ngrams([tokens[: n + 1] for n in range(1, len(tokens))]).sum()
    assert total == pytest.approx(model.score("před ke"), abs=1e-4) and not caplog.records
    assert "nevídaný" not in model
    model.score_ngrams([["neslýchaný"]])
    assert len(caplog.records) == 1 and "was given the word 'nevídaný'" in caplog.text


def test_a_lattice_of_units_is_still_lower_cased(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units="characters", lowercase=True)
    (tmp_path / "plf").write_text("((('B',0,1),),(('☃',0,1),('E',-0.1,1),),(('Z',0,1),),)\n", encoding="utf-8")
    assert list(rescoring.rescore_lattices(tmp_path / "plf", tmp_path / "m.arpa", 1)) == ["B E Z"]


def test_characters_that_are_cut_twice_draw_a_warning(corpus, tmp_path, caplog):
    lines = (corpus / "valid.txt").read_text(encoding="utf-8").splitlines()
    (tmp_path / "cut").write_text("\n".join(map(" ".join, lines)), encoding="utf-8")
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units="characters")
    assert "characters already" not in caplog.text
    assert "characters already" in run("perplexity", tmp_path / "m.arpa", tmp_path / "cut").stderr
    assert (
        "characters already" in run("train-kn", tmp_path / "cut", "-o", tmp_path / "2", "--units", "characters").stderr
    )


def test_after_a_space_a_model_of_characters_predicts_the_next_word(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units="characters")
    model = morphlm.load(tmp_path / "m.arpa")
    assert model.predict("před", 1)[0][0] == "▁" != model.predict("před ", 1)[0][0]


@pytest.mark.parametrize("options", [{"add_dummy_prefix": False}, {"byte_fallback": True, "vocab_size": 376}])
def test_pieces_are_not_cut_twice(corpus, tmp_path, options):
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    options = {"vocab_size": 120, "model_type": "bpe", "num_threads": 1, "minloglevel": 2} | options
    SentencePieceTrainer.train(input=str(corpus / "valid.txt"), model_prefix=str(tmp_path / "p"), **options)
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units=tmp_path / "p.model")
    model, raw = morphlm.load(tmp_path / "m.arpa"), "kolo před ☃ bez lesa"
    pieces = SentencePieceProcessor(str(tmp_path / "p.model")).encode(raw, out_type=str)
    assert list(model.full_scores(" ".join(pieces))) == list(model.full_scores(raw))


def test_order_16(corpus, tmp_path):
    result = run("train-kn", corpus / "valid.txt", "-o", tmp_path / "m.arpa", "--order", 16, "--units", "characters")
    assert "stops at 6" in result.stderr
    model = morphlm.load(tmp_path / "m.arpa")
    context = (corpus / "valid.txt").read_text(encoding="utf-8")[:18]
    assert model.order == 16 and sum(10**log10 for _, log10 in model.predict(context, 999)) == pytest.approx(
        1, abs=1e-4
    )


def test_units_that_are_none(text, tmp_path):
    for units, message in (("letters", "must be words, characters or"), (text, "not a SentencePiece model")):
        with pytest.raises(morphlm.MorphlmError, match=message):
            morphlm.train_kn(text, tmp_path / "m.arpa", units=units)


def test_a_neural_model_remembers_its_units(cut, corpus, tmp_path, request):
    units, _, by_hand = cut
    option = request.getfixturevalue("pieces") if "pieces" in request.node.name else "characters"
    options = ["--dim", 4, "--epochs", 1, "--threads", 1, "--network", "linear", "--counts", "no", "--units", option]
    output_of("train", corpus / "valid.txt", "-o", tmp_path / "m.mlm", *options)
    assert morphlm.load(tmp_path / "m.mlm").evaluate(["před ke"]).tokens == len(by_hand("před ke").split()) + 1
    assert morphlm.compare([units, tmp_path / "m.mlm"], corpus / "valid.txt")["models"][1]["oov"] == 0
