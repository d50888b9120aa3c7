"""Every kind of model, on any history, is a distribution over its vocabulary, however it is asked."""

import json
import random
from contextlib import ExitStack

import numpy as np
import pytest
from support import invented_text

import morphlm
from morphlm_server import Server


def neural(text="a", **options):
    options = {"order": 3, "dim": 8, "epochs": 1, "threads": 1} | options
    return lambda zoo, path: morphlm.train(zoo.folder / text, path, valid=zoo.folder / "valid", **options)


def counted(text="a", **options):
    return lambda zoo, path: morphlm.train_kn(zoo.folder / text, path, **options)


def fitted(*kinds):
    return lambda zoo, path: morphlm.mix([zoo[kind] for kind in kinds], path, valid=zoo.folder / "valid")


def weighted(**weights):
    def write(zoo, path):
        components = [{"model": zoo[kind], "weight": weight} for kind, weight in weights.items()]
        path.write_text(json.dumps({"format": "morphlm-mix", "version": 1, "components": components}))

    return write


def served(kind):
    return lambda zoo, path: zoo.servers.enter_context(Server({"m": zoo[kind]})).addresses["m"]


# A new kind of model gets a row. Texts a, b and c have different vocabularies.
KINDS = {
    "neural": neural(),
    "closed": neural(vocabulary="closed"),
    "linear": neural(network="linear", counts="no"),
    "linear_counts": neural(network="linear", counts="yes"),
    "deep": neural(network="deep", counts="no"),
    "deep_counts": neural(network="deep", counts="yes"),
    "deep_counts_min_count": neural(network="deep", counts="yes", min_count=2),
    "no_morphology": neural(morphology="none"),
    "context_morphology": neural(morphology="context"),
    "output_morphology": neural(morphology="output"),
    "no_classes": neural(classes="none"),
    "self_normalised": neural(self_normalise=True),
    "neural_min_count": neural("b", min_count=3, order=2),
    "kn2": counted(order=2),
    "kn4": counted(order=4),
    "kn6": counted(order=6),
    "kn16": counted(order=16),
    "kn_small": counted("c", order=3),
    "one_vocabulary": fitted("neural", "kn4"),
    "two_vocabularies": fitted("neural", "kn_small"),
    "inner": weighted(kn4=3, kn_small=1),
    "nested": weighted(inner=4, neural_min_count=1),
    "flat": weighted(kn4=3, kn_small=1, neural_min_count=1),
    "two_open": weighted(neural=2, neural_min_count=1),
    "open_inside": weighted(two_vocabularies=1, two_open=1),
    "served_neural": served("neural"),
    "served_inner": served("inner"),
    "served_nested": served("nested"),
    "partly_served": weighted(served_inner=4, neural_min_count=1),
    "open_part_served": weighted(served_neural=1, kn_small=1),
    "open_part_local": weighted(neural=1, kn_small=1),
    "served_two_vocabularies": served("two_vocabularies"),
    "open_mixture_served": weighted(served_two_vocabularies=1, neural_min_count=1),
}


class Zoo(dict):
    """The path or address of each kind, made when it is first asked for."""

    def __init__(self, folder, servers):
        self.folder, self.servers = folder, servers

    def __missing__(self, kind):
        made = KINDS[kind](self, path := self.folder / f"{kind}.model")
        self[kind] = str(path) if path.exists() else made
        return self[kind]


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    for seed, (name, sentences) in enumerate({"a": 150, "b": 80, "c": 40, "valid": 30}.items()):
        (folder / name).write_text("\n".join(invented_text(sentences, seed)) + "\n", encoding="utf-8")
    with ExitStack() as servers:
        yield Zoo(folder, servers)


def histories():
    rng, text = random.Random(0), [line.split() for seed in range(4) for line in invented_text(2, seed)]
    odd = ["<unk>", "<s>", "</s>", "qqqq", "nevídanými", *text[0]]
    seen = [words[: rng.randint(1, len(words))] for words in text]
    return [[], *([word] for word in odd[:5]), *seen, *(rng.choices(odd, k=rng.randint(2, 7)) for _ in range(5))]


@pytest.mark.parametrize("kind", KINDS)
def test_the_scores_of_the_vocabulary_sum_to_one_and_are_those_of_predict(zoo, kind):
    model = morphlm.load(zoo[kind])
    words = model.vocabulary()
    assert len(set(words)) == len(words)
    for history in histories():
        context = " ".join(history)
        log10 = model.score_ngrams([["<s>", *history, word] for word in words])
        assert (10**log10).sum() == pytest.approx(1, abs=2e-4), history
        predicted = dict(model.predict(context, len(words) + 1))
        assert predicted.keys() == set(words)
        np.testing.assert_allclose([predicted[word] for word in words], log10, atol=1e-4)

        state = morphlm.State()
        model.BeginSentenceWrite(state)
        before = sum(model.BaseScore(state, word, state) for word in history)
        if model.info().get("open_vocabulary"):
            literal = model.BaseScore(state, "<unk>", morphlm.State())
            assert literal < predicted["<unk>"]
            predicted["<unk>"] = literal
        for word in ["<unk>", "</s>", *words[:: len(words) // 4]]:
            expected = pytest.approx(predicted[word], abs=2e-4)
            assert model.BaseScore(state, word, morphlm.State()) == expected
            assert model.score(f"{context} {word}", eos=False) - before == expected


@pytest.mark.parametrize("kind", KINDS)
def test_with_no_start_of_sentence_they_sum_to_one_too(zoo, kind):
    model = morphlm.load(zoo[kind])
    words = model.vocabulary()
    for history in histories()[:8]:
        assert (10 ** model.score_ngrams([[*history, word] for word in words])).sum() == pytest.approx(1, abs=2e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_next_scores_and_completions_are_those_of_score_ngrams(zoo, kind):
    model = morphlm.load(zoo[kind])
    words, some = model.vocabulary(), [["<s>", *history] for history in histories()[5:8]] + [[], ["na"]]
    rows = model.next_scores([*some, "na"] * 4)
    assert rows.shape == (24, len(words)) and model.next_scores([]).shape == (0, len(words))
    for history, row in zip([*some, ["<s>", "na"]], rows[-6:], strict=True):
        np.testing.assert_allclose(row, model.score_ngrams([[*history, word] for word in words]), atol=1e-4)
    for prefix, k in [("b", 3), ("ř", 1), ("ma", 1000), ("na", 2), ("<", 3), ("q", 3)]:
        found = model.predict("na", k, prefix=prefix)
        starting = {w: score for w, score in zip(words, rows[-1], strict=True) if w.startswith(prefix) and w[0] != "<"}
        assert [score for _, score in found] == pytest.approx(sorted(starting.values())[::-1][:k], abs=1e-4)
        assert [score for _, score in found] == pytest.approx([starting[word] for word, _ in found], abs=1e-4)


@pytest.mark.parametrize("kind", ["deep_counts_min_count", "two_vocabularies", "served_nested", "open_mixture_served"])
def test_the_headline_perplexity_is_of_known_words_given_that_they_are_known(zoo, kind):
    model, text = morphlm.load(zoo[kind]), invented_text(20, seed=9)
    sentences = [["<s>", *line.split(), "</s>"] for line in text]
    ngrams = [words[:stop] for words in sentences for stop in range(2, len(words) + 1)]
    log10, known = model.score_ngrams(ngrams), np.array([ngram[-1] in model for ngram in ngrams])
    novelty = 10 ** model.score_ngrams([[*ngram[:-1], "<unk>"] for ngram in ngrams])
    evaluation = model.evaluate(text)
    assert evaluation.oov == (~known).sum() > 0
    assert evaluation.perplexity == pytest.approx(10 ** -(log10 - np.log10(1 - novelty))[known].mean(), 1e-4)
    assert evaluation.perplexity_with_oov == pytest.approx(10 ** -log10.mean(), 1e-4)


@pytest.mark.parametrize(
    ("kind", "same"),
    [("nested", "flat"), ("served_nested", "flat"), ("partly_served", "flat"), ("open_part_served", "open_part_local")],
)
def test_a_mixture_scores_the_same_however_it_is_put_together(zoo, kind, same):
    text = [*invented_text(30, seed=9), "qqqq <unk>"]
    one, other = morphlm.load(zoo[kind]), morphlm.load(zoo[same])
    for marks in (True, False):
        np.testing.assert_allclose(
            one.score_batch(text, marks, marks), other.score_batch(text, marks, marks), atol=1e-4
        )
    assert one.sample(3, seed=1) == other.sample(3, seed=1) or kind == "partly_served"
