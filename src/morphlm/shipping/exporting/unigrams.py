"""The lowest order of an exported neural model."""

import numpy as np

from morphlm.models.clbl import ClblBackend
from morphlm.shipping.exporting.backoff import Backoff
from morphlm.shipping.trie import Doubles, Indices
from morphlm.text.sentences import batches
from morphlm.training.stored.tables import expected_unigram

_CONTEXTS = 3000
_HELD = 30  # contexts' worth of weight on the value that a word had
_SCORES_AT_ONCE = 4_000_000


def rarest_words(model: ClblBackend) -> Indices:
    """They stand in for unseen words."""
    rare = model.counts <= np.quantile(model.counts, 0.1)
    rare[model.vocabulary.index(b"</s>")] = False
    return np.flatnonzero(rare) if rare.any() else np.array([model.vocabulary.index(b"<unk>")])


def plain_unigrams(model: ClblBackend) -> tuple[Doubles, float]:
    """How likely each known word is, with `<unk>` as a word seen once; and the share of tokens that are unknown."""
    unigram, unknown, counts = expected_unigram(model), model.vocabulary.index(b"<unk>"), model.counts
    novelty = max((np.count_nonzero(counts == 1) + 0.5) / (counts.sum(dtype=np.float64) + 1), unigram[unknown])
    rare = rarest_words(model)
    unigram[unknown] = np.median(unigram[rare] / np.maximum(counts[rare], 1))
    return unigram / unigram.sum(), float(novelty)


def refit_unigrams(model: ClblBackend, exported: Backoff) -> Backoff:
    """A unigram is used only where no bigram lists its word. So it gets its mean probability in just those places."""
    trie, words, unknown = exported.trie, len(model.vocabulary), exported.words.index(b"<unk>")
    children, old = trie.children(), exported.probability[1 : words + 1]
    backing = (exported.expected * (1 - trie.sum_by_history(exported.probability)))[trie.spans[0]].clip(0)
    backing[exported.words.index(b"</s>")] = 0
    contexts = backing.cumsum()[:-1].searchsorted((np.arange(_CONTEXTS) + 0.5) / _CONTEXTS * backing.sum())
    read_as = np.where(contexts == unknown, np.random.default_rng(0).choice(rarest_words(model), _CONTEXTS), contexts)
    uses, chances = _HELD * old, np.full(words, float(_HELD))
    for batch in batches(zip(contexts, read_as, strict=True), max(_SCORES_AT_ONCE // words, 1)):
        rows = np.exp(np.float32(np.log(10)) * model.distributions([[exported.words[word]] for _, word in batch])[1])
        rows[:, unknown] = 0
        for (context, _), row in zip(batch, rows, strict=True):
            listed = trie.last[children[context + 1] : children[context + 2]]
            row[listed] = 0
            total, room = row.sum(), 1 - old[listed].sum()
            if total > 0 and room > 1e-6:
                uses += row / total
                chances += 1 / room
                chances[listed] -= 1 / room
    probability, new = exported.probability.copy(), uses / chances
    new[unknown] = old[unknown] * np.median((new / old)[rarest_words(model)])
    probability[1 : words + 1] = new
    return Backoff.normalised(exported.words, trie, probability, exported.expected)
