"""What the pieces of a decoder add up to, however it cuts and cases its words."""

from itertools import product

import numpy as np
import pytest

import morphlm
from morphlm.models.model import backend_of
from morphlm.models.prefixes._word_scores import WordScores
from morphlm.models.prefixes.word_tables import word_tables
from morphlm.text.subword_tokenisers import Tokeniser


@pytest.fixture(params=["byte_level", "metaspace"])
def tokenizer(request):
    return request.getfixturevalue(request.param)


def scores_of(model, tokenizer, unseen_log10=0):
    model = model if isinstance(model, morphlm.Model) else morphlm.load(model)
    return WordScores(word_tables(backend_of(model), Tokeniser(tokenizer)), unseen_log10)


def summed(scores, ids):
    """The log10, the words and the terms' bonus that these pieces add up to."""
    return scores.totals([ids], finished=False)[0, :3]


def ids_of(tokenizer, text, end=None):
    end = tokenizer.convert_tokens_to_ids(end or tokenizer.eos_token or "</s>")
    return [tokenizer.pad_token_id, *tokenizer(text_target=text, add_special_tokens=False)["input_ids"], end]


def added(model, tokenizer, text, unseen_log10=0, end=None):
    return summed(scores_of(model, tokenizer, unseen_log10), ids_of(tokenizer, text, end))[0]


def of_words(model, *texts):
    """The model's own score of some sentences, without their full stops and ends."""
    model = model if isinstance(model, morphlm.Model) else morphlm.load(model)
    return sum(model.score(text.rstrip("."), eos=False) for text in texts)


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_the_pieces_add_up_to_the_sentence(request, kind, tokenizer, sentences):
    model = morphlm.load(request.getfixturevalue(kind))
    texts = [text for text in sentences if kind != "arpa" or all(word in model for word in text.split())][:3]
    assert [added(model, tokenizer, text) for text in texts] == pytest.approx(
        [of_words(model, text) for text in texts], abs=1e-3
    )
    words = summed(scores_of(model, tokenizer), ids_of(tokenizer, texts[0]))[1]
    assert words == len(texts[0].split()) - 1  # the full stop is no word


def test_a_full_stop_begins_a_new_sentence(mlm, tokenizer, sentences):
    written = " ".join(sentence.replace(" .", ".") for sentence in sentences[:3])
    assert added(mlm, tokenizer, written) == pytest.approx(of_words(mlm, *sentences[:3]), abs=1e-3)


@pytest.mark.parametrize("name", ["wordpiece", "word_ends", "subword_nmt", "marian"])
def test_other_marks_add_up_too(request, name, mlm, sentences):
    model, tokenizer = morphlm.load(mlm), request.getfixturevalue(name)
    totals = [added(model, tokenizer, text) for text in sentences[:3]]
    assert totals == pytest.approx([of_words(model, text) for text in sentences[:3]], abs=1e-3)


def test_any_special_token_ends_the_sentence(mlm, byte_level):
    assert added(mlm, byte_level, "na hal", end="<|cs|>") == pytest.approx(of_words(mlm, "na hal"), abs=1e-3)


def test_an_unseen_word_pays_the_penalty_once(mlm, tokenizer):
    expected = of_words(mlm, "na halůpitou") - 2
    assert added(mlm, tokenizer, "na halůpitou.", unseen_log10=-2) == pytest.approx(expected, abs=1e-3)


def test_case_and_punctuation_that_the_model_lacks_are_free(mlm, tokenizer, sentences):
    words = sentences[0].split()
    written = f"„{words[0].title()}, {' '.join(words[1:-1])}.!“"
    assert added(mlm, tokenizer, written) == pytest.approx(of_words(mlm, sentences[0]), abs=1e-3)


def test_words_with_punctuation_in_them_stay_whole(byte_level, tmp_path):
    (tmp_path / "t.txt").write_text("IT'S AN E-MAIL\nIT IS WELL KNOWN\n" * 3)
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa", order=2)
    expected = of_words(tmp_path / "m.arpa", "IT'S WELL KNOWN E-MAIL")
    assert added(tmp_path / "m.arpa", byte_level, "It's well-known: e-mail.") == pytest.approx(expected, abs=1e-3)


def test_bytes_that_split_a_letter_and_special_tokens(mlm, byte_level):
    text = "před Žůnými €nami ."
    names = [name for piece in byte_level.tokenize(text) for name in piece]  # one for each byte
    assert len(names) == len(text.encode())
    prompt = [*byte_level.tokenize(" na"), "<|startoftranscript|>", "<|cs|>", "<|0.00|>"]
    ids = byte_level.convert_tokens_to_ids([*prompt, *names, "<|0.00|>", byte_level.eos_token])
    total = summed(scores_of(mlm, byte_level), ids)[0]
    assert total == pytest.approx(of_words(mlm, "na", "před žůnými nami"), abs=1e-3)


def test_an_unfinished_word_has_about_the_probability_of_its_pieces(mlm, byte_level):
    scores, ids = scores_of(mlm, byte_level), byte_level.encode(" na")
    exact = morphlm.PieceModel(mlm, byte_level).next_scores([ids])[0, :-1]
    likeliest = np.argsort(-exact)[:5].tolist()
    changes = [summed(scores, [*ids, piece])[0] - summed(scores, ids)[0] for piece in likeliest]
    assert changes == pytest.approx(exact[likeliest], abs=0.2)


def test_a_model_of_the_tokenisers_own_pieces(tokenizer, corpus, sentences, tmp_path):
    def cut(text):
        return " ".join(tokenizer.tokenize(f" {text}"))

    lines = (corpus / "valid.txt").read_text(encoding="utf-8").splitlines()
    (tmp_path / "t.txt").write_text("\n".join(map(cut, lines)), encoding="utf-8")
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa", order=5)
    expected = of_words(tmp_path / "m.arpa", cut(sentences[0].removesuffix(" .")))
    for text in (sentences[0].removesuffix(" ."), sentences[0].removesuffix(" .").title() + "!"):
        assert added(tmp_path / "m.arpa", tokenizer, f" {text}") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("units", ["characters", "pieces"])
def test_a_model_of_other_units(units, byte_level, corpus, pieces, sentences, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units=pieces if units == "pieces" else units)
    expected = of_words(tmp_path / "m.arpa", sentences[0].removesuffix(" ."))
    assert added(tmp_path / "m.arpa", byte_level, f" {sentences[0].removesuffix(' .').title()}") == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize(("cutter", "lowercase"), [("metaspace", False), ("byte_level", True)])
def test_a_model_of_other_pieces_is_refused(request, cutter, lowercase, byte_level, sentences, tmp_path):
    cut = request.getfixturevalue(cutter).tokenize
    (tmp_path / "t.txt").write_text("\n".join(" ".join(cut(line)) for line in sentences), "utf-8")
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa", lowercase=lowercase)
    with pytest.raises(morphlm.MorphlmError, match="neither words nor"):
        scores_of(tmp_path / "m.arpa", byte_level)


def test_the_pieces_follow_a_memory_as_it_grows(mlm, tokenizer):
    document, text = morphlm.load(mlm).with_memory(), "na halůpitou"
    scores, ids = scores_of(document, tokenizer, -2), ids_of(tokenizer, text)
    before, unfinished = summed(scores, ids)[0], summed(scores, ids[:-2])[0]
    document.remember(text)
    assert summed(scores, ids)[0] == pytest.approx(of_words(document, text), abs=1e-3)
    assert summed(scores, ids)[0] > before + 3 and summed(scores, ids[:-2])[0] > unfinished + 2


@pytest.mark.parametrize("dots_are_usual", [False, True])
def test_a_model_that_seldom_writes_yo_leaves_its_dots_to_the_decoder(tmp_path, dots_are_usual):
    usual, rare = ("ещё идёт", "еще идет") if dots_are_usual else ("еще идет", "ещё идёт")
    (tmp_path / "text").write_text(
        "".join(f"{n} {word}\n" for n in range(99) for word in usual.split()) + rare, "utf-8"
    )
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa")
    model, letters = morphlm.load(tmp_path / "m.arpa"), " онещёидтСмв"

    def gain_of_dots(model, text):
        scores = WordScores(word_tables(backend_of(model), [letter.encode() for letter in letters]))
        dotted, plain = (summed(scores, [*map(letters.index, each)]) for each in (text, text.replace("ё", "е")))
        return dotted[0] - plain[0]

    for text in ("он ещё ", "он ещё", "он идё"):
        assert gain_of_dots(model, text) > 0.5 if dots_are_usual else gain_of_dots(model, text) == 0
    assert gain_of_dots(model.with_terms(["Семёнов"]), "он Семёнов ") > 0


def closed_model_of(words, path):
    path.with_suffix(".txt").write_text("".join(f"{word}\n" for word in words), "utf-8")
    morphlm.train_kn(path.with_suffix(".txt"), path, order=2)
    return morphlm.load(path)


def test_a_closed_model_spells_an_unseen_word_as_its_own_words_are_spelt(byte_level, tmp_path):
    """In any script."""
    stems, endings = ["kot", "dom", "mak", "tok"], ["", "a", "om", "ka", "ama"]
    words, scores = [stem + ending for stem in stems for ending in endings], []
    for letters in ("adkmot", "адкмот"):
        script = str.maketrans("adkmot", letters)
        model = closed_model_of([word.translate(script) for word in words if word != "domama"], tmp_path / "m.arpa")
        scores.append([added(model, byte_level, word.translate(script)) for word in ("doma", "domama", "dmaoam")])
    known, plausible, rubbish = scores[0]
    assert known > plausible > rubbish + 3 and scores[1] == pytest.approx(scores[0], abs=1e-4)


def test_the_unseen_words_of_a_closed_model_have_more_than_one_rare_word_and_under_a_tenth(byte_level, tmp_path):
    def strings(lengths):
        return ["".join(letters) for length in lengths for letters in product("ab", repeat=length)]

    known = strings(range(1, 7))[::5]
    scores = scores_of(closed_model_of(known, tmp_path / "m.arpa"), byte_level)
    unseen = [ids_of(byte_level, word) for word in strings(range(1, 12)) if word not in known]
    unknown = 10 ** morphlm.load(tmp_path / "m.arpa").score("c", eos=False)
    assert 2 * unknown < (10 ** scores.totals(unseen)[:, 0]).sum() < 0.1
