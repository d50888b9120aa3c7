"""The tree of softmaxes: how it is built, and how it grows."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from reference import random_tables, tree_log_probabilities

import morphlm
from morphlm.models.clbl_file import GROUP
from morphlm.models.loading import open_clbl
from morphlm.text.corpus import Corpus
from morphlm.training import recipe
from morphlm.training.adapting.vocabulary import _parents_of
from morphlm.training.network.row_statistics import NewWords
from morphlm.training.network.tree_building import build_tree
from morphlm.training.stored.tables import read_stored
from morphlm.training.validation import MOST_WITHOUT_CLASSES


def probabilities(layer, p, r, b):
    return np.exp(tree_log_probabilities(p, layer.tree.branches()[0], layer.vectors, layer.biases, r, b))


@pytest.mark.parametrize(("words", "classes"), [(2, 1), (33, 1), (33, 33), (5000, 2), (5000, 70), (5000, 1500)])
def test_every_word_is_one_leaf_and_no_node_has_over_32_children(words, classes):
    rng = np.random.default_rng(0)
    names = [*(f"w{n}" for n in range(words - 2)), "</s>", "<unk>"]
    corpus = Corpus(names, (rng.zipf(1.3, 20_000) % words).astype(np.int32))
    class_of = rng.permutation(np.arange(words) % classes).astype(np.int32)
    tree, order = build_tree(corpus, class_of)
    assert sorted(order) == list(range(words)) and (tree.nodes["words"] + tree.nodes["nodes"]).max() <= 32
    for branch in tree.branches():
        below = order[list(branch.all_words())]
        if any(child.kind == GROUP for child in branch.branches):
            own, others = np.split(corpus.counts[below], [len(branch.words)])
            assert len(set(class_of[below])) == 1 and own.min() >= others.max()


def test_words_are_drawn_by_their_probability():
    tables, rng = random_tables(0, words=60, children=4), np.random.default_rng(0)
    layer, r, b, p = tables.output_layer, tables.output_vectors, tables.output_biases, tables.context_vectors[0]
    drawn = layer.draw(np.tile(p, (20_000, 1)), r, b, rng)
    assert np.abs(np.bincount(drawn, minlength=60) / len(drawn) - probabilities(layer, p, r, b)).max() < 0.01


def with_new_words(tables, words, parents=None):
    r, b = (np.concatenate([old, old[-len(words) :]]) for old in (tables.output_vectors, tables.output_biases))
    counts, everyone = np.pad(tables.counts, (0, len(words))), [*tables.words, *words]
    unigram = np.maximum(counts, 1e-9) / counts.sum()
    b[len(tables.words) :] -= 20
    parents = _parents_of(tables, words) if parents is None else parents
    layer, order = tables.output_layer.with_words(NewWords(parents, everyone, counts, unigram, r, b))
    grown = {"output_vectors": r[order], "output_biases": b[order], "counts": counts[order], "output_layer": layer}
    return replace(tables, words=[everyone[w] for w in order], **grown), order


def test_unlikely_new_words_leave_the_others_their_probability():
    tables, p = random_tables(0, words=300, children=32), np.zeros(20)
    grown, order = with_new_words(tables, [f"n{n}" for n in range(200)], np.arange(200, dtype=np.int32) % 2)
    before, after = (probabilities(t.output_layer, p, t.output_vectors, t.output_biases) for t in (tables, grown))
    assert len(grown.output_layer.tree) > len(tables.output_layer.tree)
    np.testing.assert_allclose(after[np.argsort(order)[:300]], before, rtol=1e-4)


def test_a_tree_that_keeps_growing_at_one_place_stays_shallow():
    tables = random_tables(0, children=32)
    for turn in range(30):
        tables, _ = with_new_words(tables, [f"x{turn:02}{n:02}aa" for n in range(70)])
    nodes = tables.output_layer.tree.nodes
    assert 4 < len(tables.output_layer.tree.levels) < 12 and (nodes["words"] + nodes["nodes"]).max() <= 32


def test_only_the_papers_models_and_the_self_normalised_have_no_tree(corpus, tmp_path):
    def has_tree(**options):
        morphlm.train(corpus / "valid.txt", tmp_path / "m.mlm", dim=8, epochs=1, morphology="none", **options)
        return open_clbl(tmp_path / "m.mlm").has_tree

    assert has_tree() and has_tree(network="linear", counts="no") and has_tree(classes=1)
    assert not has_tree(preset="paper") and not has_tree(self_normalise=True)


def test_a_rare_word_of_a_history_has_32_numbers(corpus, tmp_path, monkeypatch):
    choose = recipe.choose_recipe
    monkeypatch.setattr(recipe, "choose_recipe", lambda *facts: replace(choose(*facts), wide_words=20))
    morphlm.train(corpus / "valid.txt", tmp_path / "m.mlm", dim=48, epochs=1)
    tables = read_stored(open_clbl(tmp_path / "m.mlm")).tables
    is_wide = tables.context_vectors[:-1, 32:].any(1)
    assert is_wide.sum() == 19 and tables.counts[is_wide].min() >= tables.counts[~is_wide].max()


def test_a_class_for_every_word_takes_no_table_of_all_pairs_of_classes():
    words = 4000
    names = [*(f"w{n}" for n in range(words - 2)), "</s>", "<unk>"]
    corpus = Corpus(names, np.random.default_rng(0).integers(words, size=20_000, dtype=np.int32))
    tracemalloc.start()
    try:
        build_tree(corpus, np.arange(words, dtype=np.int32))
        assert tracemalloc.get_traced_memory()[1] < words**2
    finally:
        tracemalloc.stop()


def test_a_tree_of_one_node_is_validated_on_every_line(tmp_path):
    text, valid = tmp_path / "train.txt", tmp_path / "valid.txt"
    text.write_text("a b c\n" * 50 + "d\n")
    lines = ["a b"] * MOST_WITHOUT_CLASSES + ["d c b a d"] * MOST_WITHOUT_CLASSES
    valid.write_text("\n".join(lines))
    summary = morphlm.train(text, tmp_path / "m.mlm", valid=valid, classes=1, dim=8, epochs=1, as_is=True)
    measured = morphlm.load(tmp_path / "m.mlm").evaluate(lines).perplexity
    assert summary["validation_perplexity"] == pytest.approx(measured, rel=1e-3)
