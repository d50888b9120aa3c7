"""One step of the C++ trainer against finite differences of a loss written in NumPy."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from reference import log_probabilities, narrowed, predicted, random_tree, tree_log_probabilities
from scipy.special import logsumexp
from support import invented_text

from morphlm.models import _core
from morphlm.models.clbl_file import GROUP
from morphlm.text.corpus import Corpus
from morphlm.text.factors import affix_factors
from morphlm.text.settings import TextSettings
from morphlm.training._trainer import INT16_STEP, LOSS_STEPS_A_NAT
from morphlm.training.network.network import Network
from morphlm.training.network.output_layer import ClassSoftmax, SoftmaxTree
from morphlm.training.recipe import choose_recipe
from morphlm.training.sgd.threads import Threads

HUGE = 1e5  # as the rate, over accumulators of its square, it makes AdaGrad's step the plain gradient


def small_network(tmp_path, network="linear", **changes):
    (tmp_path / "text").write_text("\n".join(invented_text(12, 0)), encoding="utf-8")
    corpus = Corpus.read([tmp_path / "text"], TextSettings())
    class_of = np.sort(np.append(np.arange(len(corpus.words) - 1) % 4, 4)).astype(np.int32)
    plain = {"context_dropout": 0, "prediction_dropout": 0, "word_dropout": 0, "order": 3, "dim": 19}
    if network == "deep":
        plain |= {"hidden": 32, "hidden_dropout": 0, "pair_dropout": 0, "pairs_from": 1}
    recipe = replace(choose_recipe("default", 100, "words", network), batch=len(corpus.tokens), **(plain | changes))
    layer = ClassSoftmax.untrained(class_of, recipe.dim)
    if recipe.has_tree:
        layer = SoftmaxTree.untrained(random_tree(np.random.default_rng(0), len(corpus.words), 4), recipe.dim)
    network = Network(corpus, layer, affix_factors(corpus.words, [2], [1, 2]), recipe, seed=0)
    rng = np.random.default_rng(0)
    for weight in network.weights.values():
        weight.values[:] = rng.normal(0, 0.2, weight.values.shape)
        weight.squares[:], weight.rate = HUGE**2, HUGE
        if weight.momentum is not None:  # Adam's first step is a tenth of the gradient, over squares that lost 1%
            weight.rate *= 10 * 0.99**0.5
    return network


def gradients_of_one_step(network, seed=0):
    before = {name: values.copy() for name, values in network.values.items()}
    threads = Threads(network, 1)
    threads.learn(np.arange(len(network.tokens), dtype=np.uint32), [seed], rate_scale=1)
    threads.synchronise(decay=0)
    gradients = {name: before[name] - values for name, values in network.values.items()}
    for name, values in before.items():
        network.values[name][:] = values
    return gradients


def predictions(network, v):
    q, begin = narrowed(network.context @ v["factors"], network.wide_words), [len(network.corpus.words)] * 2
    history, pairs = begin, [] if network.pairs is None else network.pairs.tolist()
    for word in network.tokens:
        pair = pairs.index(history) if history in pairs else None
        yield predicted(np.concatenate(q[history]) @ v["transforms"], v, pair), word
        history = begin if word == network.end else [history[1], word]


def softmax_loss(network, v):
    r, starts, total = network.output @ v["factors"], network.output_layer.starts, 0
    for p, word in predictions(network, v):
        ln = log_probabilities(p, starts, v["class_vectors"], v["class_biases"], r, v["output_biases"])[word]
        members = slice(*starts[network.output_layer.parents[word] :][:2])
        ln_z = (
            logsumexp(v["class_vectors"] @ p + v["class_biases"]),
            logsumexp(r[members] @ p + v["output_biases"][members]),
        )
        total += network.token_weights[word] * (network.recipe.self_normalisation * np.square(ln_z).sum() - ln)
    return total


def tree_loss(network, v):
    r, root = network.output @ v["factors"], network.output_layer.tree.branches()[0]
    vectors, counts = v["node_vectors"].copy(), np.maximum(network.corpus.counts, 1)
    for branch in root.by_level():
        if branch.kind == GROUP:
            words = list(branch.all_words())
            vectors[branch.number] += np.average(r[words], 0, counts[words])
    return -sum(
        network.token_weights[word]
        * tree_log_probabilities(p, root, vectors, v["node_biases"], r, v["output_biases"])[word]
        for p, word in predictions(network, v)
    )


def expected_noise_contrast_loss(network, v):
    r, total = network.output @ v["factors"], 0
    samples = network.recipe.noise_samples * network.corpus.counts / len(network.tokens)
    for p, word in predictions(network, v):
        margins = r @ p + v["output_biases"] - network.ln_noise
        total += np.logaddexp(0, -margins[word]) + samples @ np.logaddexp(0, margins)
    return total


def assert_agree(network, gradients, loss, names, tolerance):
    """Along a direction that is half the claimed gradient and half random, in each table."""
    values, rng = {name: array.astype(float) for name, array in network.values.items()}, np.random.default_rng(1)
    for name in names:
        direction = gradients[name] + rng.normal(0, gradients[name].std(), gradients[name].shape)
        higher, lower = (loss(network, values | {name: values[name] + step * direction}) for step in (1e-6, -1e-6))
        assert (gradients[name] * direction).sum() == pytest.approx((higher - lower) / 2e-6, rel=tolerance), name


@pytest.mark.parametrize(
    "changes",
    [{}, {"self_normalisation": 0.1}, {"morphology": "context"}, {"accumulation": 100}, {"dim": 72}, {"dim": 3}],
)
def test_the_softmax_gradients(tmp_path, changes):
    network = small_network(tmp_path, **changes)
    assert_agree(network, gradients_of_one_step(network), softmax_loss, network.values, 1e-3)


@pytest.mark.parametrize("changes", [{}, {"pairs_from": 2, "dim": 72, "hidden": 96}, {"self_normalisation": 0.1}])
def test_the_deep_networks_gradients(tmp_path, changes):
    network = small_network(tmp_path, "deep", **changes)
    assert len(network.pairs) > 1
    assert_agree(network, gradients_of_one_step(network), softmax_loss, network.values, 1e-3)


def test_numbers_that_a_position_does_not_read_get_no_gradient(tmp_path):
    network = small_network(tmp_path, "deep", narrowing=(1, 0.5))
    unread = slice(10, 19)  # of the older position
    network.values["transforms"][unread] = 0
    gradients = gradients_of_one_step(network)
    assert (
        np.abs(gradients["transforms"][unread]).max() < 1e-9 < np.abs(gradients["transforms"][unread.start - 1]).max()
    )
    assert_agree(network, gradients, softmax_loss, gradients.keys() - {"transforms"}, 1e-3)


@pytest.mark.parametrize(
    ("kind", "changes"), [("linear", {"accumulation": 100}), ("deep", {"dim": 72, "wide_words": 10})]
)
def test_the_gradients_of_a_tree(tmp_path, kind, changes):
    """Groups within groups pass their gradients on to their words, and a narrow word's other numbers get none."""
    network = small_network(tmp_path, kind, has_tree=True, **changes)
    assert len(network.output_layer.tree.levels) > 2
    assert_agree(network, gradients_of_one_step(network), tree_loss, network.values, 1e-3)


def test_the_recorded_losses_are_those_of_the_tokens(tmp_path):
    network = small_network(tmp_path, has_tree=True, discount=0, cool_down=1)
    gradients_of_one_step(network)
    assert network.token_losses.sum() / LOSS_STEPS_A_NAT == pytest.approx(tree_loss(network, network.values), rel=0.01)


@pytest.mark.parametrize("size", [0.2, 300])
def test_steps_in_16_bits_are_right_on_average(tmp_path, size):
    """Even those of a fraction of the smallest difference."""
    full, half = (small_network(tmp_path, "deep", sixteen_bits=halves, dim=40) for halves in (False, True))
    for name in ("factors", "pair_vectors"):
        half.values[name][:] = np.rint(full.values[name] / INT16_STEP)
        full.values[name][:] = half.values[name] * INT16_STEP
    truth = gradients_of_one_step(full)
    for name in ("factors", "pair_vectors"):
        half.weights[name].rate *= size * INT16_STEP
    found = gradients_of_one_step(half)
    for name in ("factors", "pair_vectors"):
        assert np.abs(found[name] - size * truth[name]).max() < 4  # a factor takes a step for each class
        assert (found[name] * truth[name]).sum() == pytest.approx(size * (truth[name] ** 2).sum(), rel=0.15)


def test_hidden_units_are_dropped_by_one_mask_forwards_and_backwards(tmp_path):
    """Scaling A and a up is the same as scaling U up, so under any one mask their gradients say the same of it."""
    network = small_network(tmp_path, "deep", hidden_dropout=0.4)
    inner = {name: gradient * network.values[name] for name, gradient in gradients_of_one_step(network).items()}
    into_units = inner["transforms"][:, network.recipe.dim :].sum() + inner["hidden_biases"].sum()
    assert into_units == pytest.approx(inner["hidden_outputs"].sum(), rel=1e-3)


def test_the_noise_contrast_gradients(tmp_path):
    network = small_network(tmp_path, noise_samples=5000)
    names = ["factors", "transforms", "output_biases"]
    assert_agree(network, gradients_of_one_step(network), expected_noise_contrast_loss, names, 0.03)


def test_dropout_uses_one_mask_forwards_and_backwards(tmp_path):
    """The loss depends on C and on the context factors only through their product, so under any one mask their
    gradients have the same inner product with their own values."""
    network = small_network(tmp_path, context_dropout=0.4, prediction_dropout=0.3, tying=0)
    gradients = gradients_of_one_step(network)
    inner = {name: gradients[name] * values for name, values in network.values.items()}
    context, output = np.unique(network.context.indices), np.unique(network.output.indices)
    assert inner["factors"][context].sum() == pytest.approx(inner["transforms"].sum(), rel=1e-3)
    assert inner["factors"][output].sum() + inner["class_vectors"].sum() == pytest.approx(
        inner["transforms"].sum(), rel=1e-3
    )
    assert not np.allclose(gradients["transforms"], gradients_of_one_step(network, seed=1)["transforms"], atol=0.01)


@pytest.mark.parametrize("isa", sorted({"portable", "avx2", "avx512"} - {_core.isa()}))
def test_every_other_instruction_set_passes_the_tests_above(isa):
    environment = os.environ | {"MORPHLM_ISA": isa}
    probe = [sys.executable, "-c", "from morphlm.models import _core; _core.isa()"]
    if subprocess.run(probe, env=environment, capture_output=True).returncode:
        pytest.skip(f"this processor lacks {isa}")
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not instruction_set"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
