"""A model's file scores as the network that was trained, in every variant."""

from dataclasses import replace

import numpy as np
import pytest
from reference import log_probabilities, predicted, save
from support import invented_text

import morphlm
from morphlm.progress import silent
from morphlm.text.corpus import Corpus
from morphlm.text.settings import TextSettings
from morphlm.training.network.composition import choose_factors
from morphlm.training.network.network import Network
from morphlm.training.network.output_layer import choose_output_layer
from morphlm.training.recipe import choose_recipe
from morphlm.training.sgd.threads import Threads
from morphlm.training.sgd.trainer import Trainer


def in_8_bits(rows):
    step = np.abs(rows).max(1, keepdims=True) / 127
    return np.rint(rows / step) * step


@pytest.mark.parametrize("kind", ["linear", "deep"])
@pytest.mark.parametrize("morphology", ["both", "context", "output", "none"])
def test_the_file_scores_as_the_trainer_does(tmp_path, kind, morphology):
    """Also after an unseen word: it has the factors of a word that the trainer can take as unseen, and no others."""
    lines = [*invented_text(150, 0), *["<unk> xxxxxxxxqzzzz <unk> na xxxxxxxxjzzzz ."] * 20]
    (tmp_path / "text").write_text("\n".join(lines), encoding="utf-8")
    corpus = Corpus.read([tmp_path / "text"], TextSettings())
    recipe = replace(choose_recipe("default", len(corpus.tokens), "words", kind), morphology=morphology, dim=20)
    corpus, layer = choose_output_layer(corpus, 6, recipe, silent)
    network = Network(corpus, layer, choose_factors(corpus.words, None, recipe), recipe, 1)
    trainer = Trainer(network, Threads(network, 1), 1)
    for epoch in (1, 2, 3):
        v = trainer.run_epoch(epoch, lambda done: None)
    model = morphlm.load(save(network.tables(v, {"kind": recipe.kind, "text": {}, "training": {}}), tmp_path / "m.mlm"))

    numbers = {word: number for number, word in enumerate([*corpus.words, "<s>"])}
    numbers["xxxxxxxxwzzzz"] = len(numbers) + numbers["xxxxxxxxqzzzz"]
    q, r, s = network.context @ v["factors"], in_8_bits(network.output @ v["factors"]), in_8_bits(v["class_vectors"])
    pairs = [] if network.pairs is None else network.pairs.tolist()
    for context in ["", "xxxxxxxxwzzzz", "na xxxxxxxxwzzzz", "<unk> xxxxxxxxqzzzz", *lines[:5]]:
        history = [numbers[word] for word in ["<s>"] * recipe.order + context.split()][1 - recipe.order :]
        pair = pairs.index(history[-2:]) if history[-2:] in pairs else None
        by_position = np.einsum("jd,jdz->jz", q[history], v["transforms"].reshape(len(history), recipe.dim, -1))
        p = predicted(in_8_bits(by_position).sum(0), v, pair)
        ln = log_probabilities(p, layer.starts, s, v["class_biases"], r, v["output_biases"])
        found = dict(model.predict(context, len(corpus.words)))
        errors = np.abs([found[word] for word in corpus.words] - ln / np.log(10))
        allowed = 0.025 if "wzzzz" in context else 0.006  # an unseen word's factors and W are rounded too
        assert errors.mean() < allowed and errors.max() < 4 * allowed
