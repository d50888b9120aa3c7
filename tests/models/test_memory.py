"""A model with a memory of the document."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import error_of, output_of

import morphlm
from morphlm.models.model import backend_of
from morphlm_server import Server

NAMED = "na xavera halůpitu ."  # with two unseen words


@pytest.fixture(scope="module", params=["mlm", "arpa", "mix"])
def model(request):
    return morphlm.load(request.getfixturevalue(request.param))


def having_read(model, *sentences):
    document = model.with_memory()
    for sentence in sentences:
        document.remember(sentence)
    return document


@settings(max_examples=15, derandomize=True, deadline=None)
@given(data=st.data())
def test_its_scores_are_probabilities(model, sentences, data):
    word = st.sampled_from([*" ".join(sentences[:4]).split(), "<unk>", "<s>", "</s>"]) | st.text("aůt<", max_size=7)
    text = data.draw(st.lists(st.lists(word, max_size=8).map(" ".join), max_size=6))
    said = ["<s>", *" ".join(text).split()]
    end = data.draw(st.integers(0, len(said)))
    document, history = having_read(model, *text), said[max(end - 3, 0) : end]
    log10 = document.score_ngrams([*history, word] for word in model.vocabulary())
    assert (10**log10).sum() == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(10 ** document.next_scores([history])[0], 10**log10, rtol=1e-3, atol=1e-7)


def test_the_unseen_words_get_all_that_it_sets_aside_for_them(mlm, sentences):
    """They are the remembered ones, and their stems with any ending."""
    model = morphlm.load(mlm)
    document = having_read(model, NAMED, sentences[0], NAMED)
    endings = {word[len(word) - n :] for word in model.vocabulary() for n in range(4)}
    stems = {word[: len(word) - n] for word in f"{NAMED} {sentences[0]}".split() for n in range(4)}
    unseen = [word for word in {stem + ending for stem, ending in product(stems, endings)} - {""} if word not in model]

    def added(words):
        after, before = (10 ** each.score_ngrams(["na", word] for word in words) for each in (document, model))
        return after - kept * before

    known = model.vocabulary()
    kept = 10 ** (document.next_scores([["na"]]) - model.next_scores([["na"]])).min()
    assert added(unseen).sum() == pytest.approx(added(["<unk>"])[0], rel=1e-3)
    assert added(known).sum() == pytest.approx(1 - kept, rel=1e-3)


def test_every_way_to_score_agrees(model, sentences):
    document = having_read(model, *sentences[:20], NAMED)
    for sentence in [NAMED, *sentences[18:22], " ".join(sentences[:30])]:
        words = ["<s>", *sentence.split(), "</s>"]
        total = document.score_ngrams(words[:n] for n in range(2, len(words) + 1)).sum()
        state, by_word = morphlm.State(), 0
        document.BeginSentenceWrite(state)
        for word in words[1:]:
            by_word += document.BaseScore(state, word, state)
        assert [document.score(sentence), by_word] == pytest.approx([total, total], abs=1e-3)


def test_only_remembering_changes_it(model, sentences):
    document, before = model.with_memory(), model.score_batch([NAMED, *sentences])
    np.testing.assert_allclose(document.score_batch([NAMED, *sentences]), before, atol=1e-4)
    document.remember(NAMED)
    assert document.score(NAMED) == document.score(NAMED) > before[0] + 3
    assert model.score(NAMED) == before[0] == pytest.approx(model.with_memory().score(NAMED), abs=1e-4)
    with pytest.raises(morphlm.MorphlmError, match="with_memory"):
        model.remember(NAMED)


def test_it_favours_other_forms_and_pairs(mlm):
    model = morphlm.load(mlm)
    document = having_read(model, "na xaverta halůpitu .")
    assert document.score("xavertu") > model.score("xavertu") + 3
    after_its_word, after_another = document.score_ngrams([["xaverta", "halůpitu"], ["xylofon", "halůpitu"]])
    assert after_its_word > after_another + 0.5


def test_a_name_is_predicted_and_drawn_once_it_was_typed(model):
    document = having_read(model, NAMED, NAMED)
    assert not model.predict("", prefix="xav")
    [(word, log10)] = document.predict("na", prefix="xav")
    assert word == "xavera" and log10 == pytest.approx(document.score_ngrams([["<s>", "na", word]])[0])
    assert "xavera" in dict(document.predict("na", k=3))
    drawn = backend_of(document).draw([[b"<s>", b"na"]] * 500, range(500))
    assert drawn.count(b"xavera") / 500 == pytest.approx(10**log10, abs=0.05)


def test_old_text_fades_and_its_size_is_bounded(mlm, sentences):
    model = morphlm.load(mlm)
    document, gains = having_read(model, NAMED), []
    for copies in (0, 1, 30):
        for sentence in sentences * copies:
            document.remember(sentence)
        gains.append(document.score("xavera") - model.score("xavera"))
    assert gains[0] > gains[1] + 1 > 2 and gains[2] < 0.1
    document.remember("x" * 10**6 + " slovo" * 10**5)
    assert len(pickle.dumps(document)) < 300_000 and np.isfinite(document.score("slovo slovo"))


def test_a_pickle_has_the_memory_and_then_goes_its_own_way(model, sentences):
    document = having_read(model, *sentences, NAMED)
    copy = pickle.loads(pickle.dumps(document))
    before = document.score_batch([NAMED, *sentences])
    np.testing.assert_allclose(copy.score_batch([NAMED, *sentences]), before, atol=1e-5)
    copy.remember(NAMED)
    assert copy.score(NAMED) > document.score(NAMED) == before[0]


def test_threads_may_score_while_one_remembers(mlm, sentences):
    document = morphlm.load(mlm).with_memory()
    with ThreadPoolExecutor(3) as pool:
        scores = pool.map(document.score_batch, [sentences] * 40)
        for sentence in sentences * 20:
            document.remember(sentence)
        assert all(np.isfinite(each).all() for each in scores)


def test_clients_of_a_server_have_their_own_and_outlive_it(mlm):
    expected = having_read(morphlm.load(mlm), NAMED).score(NAMED)
    with Server({"m": mlm}) as server:
        address = server.addresses["m"]
        mine, theirs = having_read(morphlm.load(address), NAMED), morphlm.load(address).with_memory()
        assert mine.score(NAMED) == pytest.approx(expected, abs=1e-4) and theirs.score(NAMED) < expected - 3
    with Server({"m": mlm}, listen=address.split("/")[2]):
        assert mine.score(NAMED) == pytest.approx(expected, abs=1e-4)


def test_the_commands_start_a_new_document_at_a_blank_line(mlm):
    model, lines = morphlm.load(mlm), [NAMED, NAMED, " ", NAMED]
    first, again = model.score(NAMED), having_read(model, NAMED).score(NAMED)
    text = "\ufeff" + "\r\n".join(lines)
    scores = list(map(float, output_of("score", mlm, "--memory", stdin=text).split()))
    assert [*scores[:2], scores[3]] == pytest.approx([first, again, first], abs=1e-4)
    found = json.loads(output_of("perplexity", mlm, "--memory", "--json", stdin=text))["perplexity_with_oov"]
    assert found == pytest.approx(10 ** -((2 * first + again) / 15), rel=1e-4)
    assert found == pytest.approx(model.evaluate(lines, memory=True).perplexity_with_oov)
    assert "no sentences" in error_of("perplexity", mlm, "--memory", stdin="\n\n")
