"""`adapt`, from the outside."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import error_of, invented_text, output_of

import morphlm
from morphlm.models.loading import open_clbl

STORED = Path(__file__).parents[1] / "stored"
NAMED = ["zgwyxa dodovala na zgwyxu .", "zgwyxa dodovala bez zgwyxy .", "zgwyxi dodovali .", "zgwyxa dodovala ."]


def saved(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def dialect(sentences, seed):
    """The invented language with other prepositions and other verbs."""
    lines = invented_text(sentences, seed)
    return [line.replace(" na ", " skrz ").replace("ala ", "alaž ").replace(" .", " !") for line in lines]


def total(model, history):
    """Of the whole distribution, in which `<unk>` stands for all unseen words."""
    return float((10.0 ** model.next_scores([history])).sum())


@pytest.fixture(scope="module")
def adapted(mlm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapted")
    morphlm.adapt(mlm, saved(folder / "new.txt", dialect(400, 7)), folder / "new.mlm", threads=1)
    return folder / "new.mlm"


def test_it_beats_both_the_old_model_and_one_of_the_new_text_alone(mlm, adapted, sentences, tmp_path):
    morphlm.train(adapted.with_suffix(".txt"), tmp_path / "alone.mlm", dim=24, epochs=6, threads=1)
    old, new, alone = (morphlm.load(path) for path in (mlm, adapted, tmp_path / "alone.mlm"))
    for text, rivals in ((dialect(200, 8), [old, alone]), (sentences, [alone])):
        best = min(rival.evaluate(text).perplexity_with_oov for rival in rivals)
        assert new.evaluate(text).perplexity_with_oov < 0.8 * best
    assert set(new.vocabulary()) == set(old.vocabulary()) | set(alone.vocabulary())
    assert new.info()["open_vocabulary"]
    assert total(new, "skrz") == pytest.approx(1, abs=1e-3)


def test_a_few_sentences_teach_a_name_and_harm_nothing(mlm, sentences, tmp_path):
    morphlm.adapt(mlm, saved(tmp_path / "name.txt", NAMED), tmp_path / "new.mlm", threads=1)
    old, new = morphlm.load(mlm), morphlm.load(tmp_path / "new.mlm")
    assert new.evaluate(sentences).perplexity_with_oov < 1.03 * old.evaluate(sentences).perplexity_with_oov
    assert all(new.score(line) > old.score(line) + 3 for line in NAMED)
    for frame in ("zgwyxa dodovala ke {}ovi .", "zgwyxa dodovala před {}ami ."):
        assert new.score(frame.format("zgwyx")) > new.score(frame.format("xywgz")) + 2


def test_a_handful_of_lines_become_as_likely_as_lines_of_the_old_text(mlm, sentences, tmp_path):
    commands = ["zapni kotel v garáži", "otevři vrata", "na na ke"]
    morphlm.adapt(mlm, saved(tmp_path / "few.txt", commands), tmp_path / "new.mlm", threads=1)
    old, new = morphlm.load(mlm), morphlm.load(tmp_path / "new.mlm")
    assert old.score_batch(commands).max() < -9 and new.score_batch(commands).min() > -6.5
    assert new.evaluate(sentences).perplexity_with_oov < 1.03 * old.evaluate(sentences).perplexity_with_oov
    assert total(new, "zapni kotel") == pytest.approx(1, abs=1e-3)


def test_what_was_held_out_is_learnt_however_little_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr("morphlm.training.adapting.adapt._ENOUGH_HELD_OUT", 0)
    lines = [*dialect(1000, 1), *["zapni kotel"] * 10]
    morphlm.adapt(STORED / "deep-v2.mlm", saved(tmp_path / "t", lines), tmp_path / "new.mlm", threads=1, epochs=2)
    old, new = (open_clbl(path) for path in (STORED / "deep-v2.mlm", tmp_path / "new.mlm"))
    assert new.counts.sum() - old.counts.sum() == sum(len(line.split()) + 1 for line in lines)
    assert morphlm.load(tmp_path / "new.mlm").score("zapni kotel") > -4


@pytest.mark.parametrize(("distinct", "copies"), [(3, 300), (400, 1), (400, 2)])
def test_every_command_of_a_list_is_learnt(distinct, copies, tmp_path):
    commands = [f"zapni {'abcdefghijklmnopqrst'[n % 20]}ov v pokoji{n // 20}" for n in range(distinct)]
    path, valid = saved(tmp_path / "t", commands * copies), saved(tmp_path / "valid", commands[:2])
    summary = morphlm.adapt(STORED / "deep-v2.mlm", path, tmp_path / "new.mlm", valid=valid, threads=1, epochs=2)
    assert morphlm.load(tmp_path / "new.mlm").score_batch(commands).min() > -np.log10(distinct) - 2.5
    assert summary["validation_perplexity"] is None and summary["validation_perplexity_with_repeats"] < 10


def test_raw_text_is_prepared_for_a_model_of_prepared_text_or_refused(mlm, tmp_path):
    raw = [line.capitalize().replace(" .", ".") for line in invented_text(30, 9)]
    with pytest.raises(morphlm.MorphlmError, match="--tokenize"):
        morphlm.adapt(mlm, saved(tmp_path / "raw", raw), tmp_path / "new.mlm")
    records = saved(tmp_path / "json", [json.dumps({"text": " ".join(raw)})])
    options = {"tokenize": True, "lowercase": True, "sentences": True, "field": "text", "epochs": 1, "threads": 1}
    summary = morphlm.adapt(mlm, records, tmp_path / "new.mlm", **options)
    assert summary["tokens"] == sum(len(line.split()) + 1 for line in invented_text(30, 9))
    assert morphlm.load(tmp_path / "new.mlm").info()["text"] == morphlm.load(mlm).info()["text"]


def test_a_list_of_hot_words_adds_them_bare_and_in_the_models_case(tmp_path):
    words = saved(tmp_path / "words", ["Kotel:10", "x" * 40_000])
    morphlm.adapt(STORED / "open-v2.mlm", [], tmp_path / "new.mlm", words=words)
    old, new = (set(morphlm.load(path).vocabulary()) for path in (STORED / "open-v2.mlm", tmp_path / "new.mlm"))
    assert new - old == {"kotel", "x" * 40_000}


def test_a_list_teaches_a_model_of_characters_its_words(corpus, tmp_path):
    morphlm.train(corpus / "valid.txt", tmp_path / "old.mlm", units="characters", dim=8, epochs=2, threads=1)
    morphlm.adapt(tmp_path / "old.mlm", [], tmp_path / "new.mlm", words=saved(tmp_path / "w", ["tlomka"]), threads=1)
    old, new = (morphlm.load(tmp_path / name) for name in ("old.mlm", "new.mlm"))
    listed, other = new.score_batch(["na tlomka .", "na mkatlo ."]) - old.score_batch(["na tlomka .", "na mkatlo ."])
    assert listed > max(other, 0) + 2


def test_a_list_makes_its_words_likelier_and_leaves_the_rest(mlm, sentences, tmp_path):
    old = morphlm.load(mlm)
    unseen = sorted({word for line in sentences for word in line.split() if word not in old})[:8]
    words = [*unseen, "zgwyxa", old.vocabulary()[-1]]
    morphlm.adapt(mlm, [], tmp_path / "new.mlm", words=saved(tmp_path / "words.txt", words))
    new = morphlm.load(tmp_path / "new.mlm")
    assert all(word in new and new.score(word, eos=False) > old.score(word, eos=False) for word in words)
    others = [line for line in sentences if all(word in old and word not in words for word in line.split())]
    assert max(abs(new.score(line) - old.score(line)) for line in others) < 0.1


@pytest.mark.parametrize("name", ["affixes-v1", "morphs-v1", "deep-v2", "text-settings/tokenized-v1"])
def test_stored_models_adapt_twice_and_keep_their_settings(name, tmp_path):
    path, old = STORED / f"{name}.mlm", morphlm.load(STORED / f"{name}.mlm")
    for output, lines in (("once.mlm", ["Zgwyxa, zgwyxu."] * 2), ("twice.mlm", dialect(250, 1))):
        morphlm.adapt(path, saved(tmp_path / "new.txt", lines), tmp_path / output, threads=1, epochs=2)
        before, new = morphlm.load(path), morphlm.load(path := tmp_path / output)
        assert new.evaluate(lines).oov == 0 and new.score(lines[0]) > before.score(lines[0])
        assert total(new, "") == pytest.approx(1, abs=1e-3)
    assert all(new.info()[fact] == old.info()[fact] for fact in ("text", "kind", "network", "open_vocabulary"))
    assert new.info()["training"]["adapted"]["times"] == 2


@pytest.mark.parametrize(
    "options",
    [
        {"network": "linear", "counts": "no", "morphology": "context"},
        {"morphology": "output", "order": 2, "counts": "yes", "min_count": 2},
        {"morphology": "none", "vocabulary": "closed"},
        {"classes": "none"},
        {"self_normalise": True},
        {"units": "characters"},
    ],
    ids=str,
)
def test_every_kind_of_model_learns(options, corpus, tmp_path):
    morphlm.train(corpus / "valid.txt", tmp_path / "old.mlm", dim=8, epochs=2, threads=1, **options)
    text, valid = saved(tmp_path / "new.txt", dialect(100, 1)), saved(tmp_path / "valid.txt", dialect(30, 2))
    morphlm.adapt(tmp_path / "old.mlm", text, tmp_path / "new.mlm", valid=valid, epochs=2, threads=1)
    old, new = morphlm.load(tmp_path / "old.mlm"), morphlm.load(tmp_path / "new.mlm")
    ends = [line[:-2] for line in dialect(30, 3)]
    gains = [model.score(f"{line} !") - model.score(f"{line} .") for model in (old, new) for line in ends]
    assert np.mean(gains[30:]) > np.mean(gains[:30]) + 1
    assert total(new, "") == pytest.approx(1, abs=1e-3)
    assert all(new.info()[fact] == old.info()[fact] for fact in ("kind", "self_normalised", "open_vocabulary"))
    assert bool(new.info()["ngrams"]) == bool(old.info()["ngrams"])


def test_the_command_gives_what_the_function_does(tmp_path):
    model, text = STORED / "deep-v2.mlm", saved(tmp_path / "name.txt", NAMED)
    summary = morphlm.adapt(model, text, tmp_path / "a.mlm", threads=1, seed=3)
    shown = output_of("adapt", model, text, "-o", tmp_path / "b.mlm", "--threads", 1, "--seed", 3, "--json")
    assert json.loads(shown) == summary and summary["tokens"] == 20
    assert (tmp_path / "a.mlm").read_bytes() == (tmp_path / "b.mlm").read_bytes()
    assert "morphlm mix" in error_of("adapt", STORED / "small.arpa", text, "-o", tmp_path / "c.mlm")


@pytest.mark.parametrize(
    ("model", "texts", "output", "message"),
    [
        ("m.mlm", "text", "m.mlm", "is also an input"),
        ("m.mlm", [], "new.mlm", "nothing to adapt to"),
        ("m.mlm", "empty", "new.mlm", "is empty"),
        (STORED / "mixture-v1.mix", "text", "new.mlm", "Adapt its .mlm component"),
        ("grpc://localhost:1/m", "text", "new.mlm", "morphlm pull"),
    ],
)
def test_what_is_refused_changes_no_file(model, texts, output, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "affixes-v1.mlm", "m.mlm")
    saved(tmp_path / "text", NAMED), saved(tmp_path / "empty", [])
    with pytest.raises(morphlm.MorphlmError, match=message):
        morphlm.adapt(model, texts, output)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "m.mlm", "text"]
    assert Path("m.mlm").read_bytes() == (STORED / "affixes-v1.mlm").read_bytes()
