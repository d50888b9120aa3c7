from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from morphlm.progress import silent
from morphlm.text.corpus import Corpus
from morphlm.text.settings import TextSettings
from morphlm.training.network.clustering import exchange_classes
from morphlm.training.recipe import choose_recipe


def browns_objective(tokens, class_of, classes):
    pairs = np.zeros((classes, classes))
    np.add.at(pairs, (class_of[tokens[:-1]], class_of[tokens[1:]]), 1)
    return xlogy(pairs, pairs).sum() - 2 * xlogy(pairs.sum(1), pairs.sum(1)).sum()


def test_no_single_move_improves_the_classes():
    rng = np.random.default_rng(0)
    tokens = (np.cumsum(rng.choice([0, 1, 4, 9], 3000)) % 30).astype(np.int32)  # words follow themselves, too
    corpus = Corpus([f"w{n}" for n in range(30)], tokens)
    class_of = exchange_classes(corpus, 5, choose_recipe("paper", 3000), silent)
    best = browns_objective(tokens, class_of, 5)
    for word, other in np.ndindex(30, 5):
        assert browns_objective(tokens, np.where(np.arange(30) == word, other, class_of), 5) <= best + 1e-6


def test_rare_words_follow_their_endings(corpus):
    text = Corpus.read([corpus / "train.txt"], TextSettings())
    class_of = exchange_classes(text, 20, replace(choose_recipe("default", 10**6), class_size_penalty=0), silent)
    classes = {
        ending: {
            c for word, c, n in zip(text.words, class_of, text.counts, strict=True) if word.endswith(ending) and n == 1
        }
        for ending in ("tami", "tovi", "vala")
    }
    assert all(len(found) == 1 for found in classes.values()) and not classes["tami"] & classes["vala"]


def test_the_size_penalty_makes_scoring_cheaper(corpus):
    text, costs = Corpus.read([corpus / "train.txt"], TextSettings()), []
    for penalty in (0, 1):
        class_of = exchange_classes(text, 20, replace(choose_recipe("paper", 1), class_size_penalty=penalty), silent)
        costs.append(np.bincount(class_of)[class_of] @ text.counts)
    assert costs[1] < 0.9 * costs[0]
