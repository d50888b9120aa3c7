"""The counts inside a model: their statistics against dictionaries, their fit against finite differences, and the core
against their equation."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_tables
from support import invented_text

import morphlm
from morphlm.models import _core
from morphlm.models.clbl_file import NGRAM, sections_of, write_sections
from morphlm.models.loading import open_clbl
from morphlm.text.corpus import Corpus
from morphlm.training.counts import statistics, weighting
from morphlm.training.counts.table import CountsTable
from morphlm.training.network.pairs import frequent_pairs, pairs_before
from morphlm.training.ngrams import counting
from morphlm.training.recipe import choose_recipe

BEGIN = 5  # the last of six words


def as_text(sentences):
    return np.array([word for sentence in sentences for word in (BEGIN, *sentence, 0)], np.int32)


def spelt(found, number):
    return () if number == counting.NONE else (found.oldest[number], *spelt(found, found.suffix[number]))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 4), max_size=9), min_size=1, max_size=12), st.integers(2, 7), st.booleans())
def test_the_statistics_are_what_a_dictionary_counts(sentences, order, crowded):
    text, padded = as_text(sentences), [(BEGIN, *sentence, 0) for sentence in sentences]
    counts = Counter(s[at : at + n] for s in padded for n in range(2, order + 1) for at in range(len(s) - n + 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(statistics, "_MOST_NGRAMS", 20 if crowded else 10**6)
        patch.setattr(counting, "_BLOCK", 6)
        patch.setattr(counting, "CHUNK", 17)
        patch.setattr(statistics, "_ONE_PASSAGE", 9)
        found = statistics.gather(text, text.astype(np.float32), BEGIN + 1, order, threads=2)
    numbers = {spelt(found, number): number for number in range(found.words, len(found.count))}
    assert len(numbers) <= 20 if crowded else numbers.keys() == counts.keys()
    for ngram, number in numbers.items():
        history = found.history[number]
        assert (found.count[number], found.loss[number]) == (counts[ngram], ngram[-1])
        starts = [at for at in range(len(text)) if tuple(text[at : at + len(ngram)]) == ngram]
        assert found.passages[number] == 1 + (np.diff(starts) > 9).sum()
        assert spelt(found, history) == ngram[:-1]
        assert found.followers[history] == sum(other[:-1] == ngram[:-1] for other in counts)
    for length, (_, ngrams) in enumerate(found.find(text), 2):
        expected = [numbers.get(tuple(text[at : at + length]), -1) for at in range(len(text) - length + 1)]
        assert ngrams.tolist() == ([-1] * (length - 1) + expected)[: len(text)]


def test_the_fit_follows_the_gradient_of_the_held_out_loss():
    rng = np.random.default_rng(0)
    text, held = (as_text(rng.integers(1, 5, (size, 6)).tolist()) for size in (40, 15))
    found = statistics.gather(text, rng.random(len(text), np.float32), BEGIN + 1, 4)
    held_out = weighting.HeldOut.of(
        found, np.ones(len(found.count), bool), held, rng.random(len(held)) * (held != BEGIN)
    )
    fitted = weighting.Weighting(found)
    features, at = fitted.features(held_out.ngrams), rng.normal(0, 0.2, fitted.parameters.shape)
    g, units = weighting._forward(at, features)
    gradient = weighting._backward(at, features, units, held_out.loss_and_gradient(g)[1])
    direction = gradient / np.linalg.norm(gradient) + rng.normal(0, 0.05, at.shape)
    higher, lower = (held_out.loss(weighting._forward(at + step * direction, features)[0]) for step in (1e-3, -1e-3))
    assert gradient @ direction == pytest.approx((higher - lower) / 2e-3, rel=2e-3)


def formulaic_text(count, seed):
    """The invented language, with half of the lines drawn from a stock of fixed ones."""
    stock, rng = invented_text(300, 99), random.Random(seed)
    return [rng.choice(stock) if rng.random() < 0.5 else line for line in invented_text(count, seed)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    for seed, (name, count) in enumerate({"train": 1500, "valid": 200}.items()):
        (folder / name).write_text("\n".join(formulaic_text(count, seed)), encoding="utf-8")
    options = {"valid": folder / "valid", "dim": 16, "epochs": 3, "threads": 1, "min_count": 2}
    for counts in ("auto", "no"):
        morphlm.train(folder / "train", folder / counts, counts=counts, vocabulary="closed", **options)
    morphlm.train_kn(folder / "train", folder / "arpa")
    return folder


def test_counts_beat_both_the_network_and_kneser_ney_on_formulaic_text(trained):
    (trained / "test").write_text("\n".join(formulaic_text(200, 7)), encoding="utf-8")
    rows = morphlm.compare([trained / name for name in ("auto", "no", "arpa")], trained / "test")["models"]
    assert min(rows[1]["ratio"], rows[2]["ratio"]) > 1.1
    assert morphlm.load(trained / "auto").info()["ngrams"] > 0 == morphlm.load(trained / "no").info()["ngrams"]


def test_the_core_puts_the_counts_over_the_network_as_the_equation_says(trained):
    both, network = open_clbl(trained / "auto"), open_clbl(trained / "no")
    words = [*both.vocabulary, b"<s>"]
    slots = _core.count_slots(both.core.section("ngram_weights"), len(words)).view(NGRAM)

    def spelling(node):
        return (words[node],) if node < len(words) else (words[slots[node]["oldest"]], *spelling(slots[node]["suffix"]))

    table = {spelling(n): slot for n, slot in enumerate(slots) if n < len(words) or slot["suffix"] < len(slots)}
    for sentence in formulaic_text(30, 8):
        tokens = [b"<s>", *(word if word in words else b"<unk>" for word in sentence.encode().split()), b"</s>"]
        [lower, found] = (model.score_sentences([sentence.encode()]) for model in (network, both))
        for at in np.flatnonzero(~found.oov) + 1:
            p = 10.0 ** lower.log10[at - 1]
            for history in (tuple(tokens[at - k : at]) for k in range(1, min(at + 1, both.order))):
                if history in table:
                    p = table.get((*history, tokens[at]), {"alpha": 0})["alpha"] + table[history]["gamma"] * p
            assert found.log10[at - 1] == pytest.approx(np.log10(p), abs=1e-4)


def random_weights(words, order, rng):
    """g of each n-gram of a random text, by length. `<s>` is the last of the words."""
    lines = [(words - 1, *rng.integers(0, words - 1, 12).tolist()) for _ in range(300)]
    ngrams = (line[at : at + n] for n in range(2, order + 1) for line in lines for at in range(len(line) - n + 1))
    return {ngram: float(np.exp(rng.normal(0, 3))) for ngram in ngrams}


def table_of(weights, words):
    places = {ngram: at for at, ngram in enumerate([*((word,) for word in range(words)), *weights])}
    history, last = np.array([(places[ngram[:-1]], ngram[-1]) for ngram in weights]).T
    return CountsTable.of(history, last, np.array([*weights.values()], np.float32), words)


def opened(sections, path):
    with path.open("wb") as stream:
        write_sections(stream, sections)
    return open_clbl(path)


def test_a_table_gives_each_ngram_its_weight_and_sums_to_one(tmp_path):
    rng, tables = np.random.default_rng(0), random_tables(0, order=4, words=30)
    weights, words = random_weights(31, 4, rng), [*map(str.encode, tables.words), b"<s>"]
    network = opened(sections_of(tables), tmp_path / "network")
    both = opened(table_of(weights, 31).added_to(sections_of(tables)), tmp_path / "both")
    assert np.frombuffer(both.core.contents(), np.uint32)[2] == 4  # the format's version
    histories = [ngram for ngram in weights if len(ngram) == 3][:100]
    histories += map(tuple, rng.integers(0, 30, (100, 3)))
    spelt = [[words[word] for word in history] for history in histories]
    for history, p, found in zip(histories, *(10.0 ** m.distributions(spelt)[1] for m in (network, both)), strict=True):
        for end in (history[2:], history[1:], history):
            g = np.array([weights.get((*end, word), 0) for word in range(30)])
            p = (g + p) / (1 + g.sum())
        assert found == pytest.approx(p, rel=2e-3)
        assert found.sum() == pytest.approx(1, abs=1e-5)


def test_a_wrongly_written_table_is_refused_or_safe_to_use(tmp_path):
    rng, tables = np.random.default_rng(0), random_tables(0, order=4, words=30)
    sections, refused = table_of(random_weights(31, 3, rng), 31).added_to(sections_of(tables)), 0
    for _ in range(100):
        table = sections["ngram_weights"].copy()
        table[rng.integers(len(table), size=2)] = rng.integers(256, size=2)
        try:
            model = opened(sections | {"ngram_weights": table}, tmp_path / "m")
        except morphlm.MorphlmError as error:
            refused += "is not a table of counts" in str(error)
            continue
        assert np.isfinite(model.distributions([[word] for word in model.vocabulary])[1]).all()
        assert len(_core.count_slots(table, 31))
    assert 0 < refused < 100


def test_counts_that_do_not_pay_are_left_out_unless_asked_for(tmp_path):
    rng = random.Random(0)
    for name in ("train", "valid"):  # no word says anything of the next; and lines are long, as none is empty
        lines = (
            " ".join(f"word{rng.randrange(30)}" for _ in range(int(rng.expovariate(0.02)) + 1)) for _ in range(300)
        )
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    options = {"valid": tmp_path / "valid", "dim": 8, "epochs": 2, "network": "linear", "threads": 1}
    assert morphlm.train(tmp_path / "train", tmp_path / "m.mlm", **options)["ngrams"] == 0
    assert morphlm.train(tmp_path / "train", tmp_path / "m.mlm", counts="yes", **options)["ngrams"] > 0


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 4), max_size=9), min_size=1, max_size=12), st.integers(1, 3))
def test_each_token_gets_the_frequent_pair_before_it(sentences, least):
    text = as_text(sentences)
    before = [pair for sentence in sentences for pair in (None, *pairwise([BEGIN, *sentence]))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("morphlm.training.network.pairs.CHUNK", 7)
        corpus = Corpus(["</s>", "<unk>", *"abc"], text[text != BEGIN])
        pairs = frequent_pairs(corpus, replace(choose_recipe("default", 100), pairs_from=least))
        found = [None if row < 0 else tuple(pairs[row]) for row in pairs_before(corpus, pairs)]
    assert found == [pair if before.count(pair) >= least else None for pair in before]
