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
    "served_neural": served("neural"),
    "served_inner": served("inner"),
    "served_nested": served("nested"),
    "partly_served": weighted(served_inner=4, neural_min_count=1),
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


@pytest.mark.parametrize("kind", ["nested", "served_nested", "partly_served"])
def test_a_mixture_scores_the_same_however_it_is_put_together(zoo, kind):
    text = [*invented_text(30, seed=9), "qqqq <unk>"]
    expected = morphlm.load(zoo["flat"]).score_batch(text)
    np.testing.assert_allclose(morphlm.load(zoo[kind]).score_batch(text), expected, atol=1e-4)
