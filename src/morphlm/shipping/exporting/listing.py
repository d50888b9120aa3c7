"""The n-grams that a back-off file has."""

import numpy as np

from morphlm.models.backend import Backend
from morphlm.models.backoff import ArpaBackend
from morphlm.models.clbl_file import NGRAM
from morphlm.progress import Progress
from morphlm.shipping.exporting.backoff import Backoff
from morphlm.shipping.trie import Trie
from morphlm.training.stored.ngrams import Ngrams

_AT_ONCE = 100_000


def read_table(model: ArpaBackend) -> Backoff:
    """Without the n-grams that no sentence can have, such as the `<s> <s>` of IRSTLM, which Kaldi complains of."""
    words, slots = model.table()
    begin, end, size = words.index(b"<s>"), words.index(b"</s>"), len(words)
    numbers = np.insert(np.arange(size - 1), begin, size - 1)
    unigrams = np.frombuffer(slots, NGRAM, size)["alpha"].copy()
    ngrams = Ngrams.of(slots, size)
    del slots
    trie, log10, _ = Trie.of_table(ngrams.renumbered(numbers))
    del ngrams
    log10[numbers + 1] = unigrams
    kept = np.ones(len(trie), np.bool_)
    for span in trie.spans[1:]:
        history = trie.history[span]
        kept[span] = kept[history] & (trie.last[span] != size - 1) & (trie.last[history] != numbers[end])
    words.append(words.pop(begin))
    probability = 10 ** np.maximum(log10[kept], -99)
    return Backoff.normalised(words, trie.select(kept), probability, np.zeros(len(probability), np.float32))


def ask(model: Backend, words: list[bytes], trie: Trie, progress: Progress) -> Backoff:
    """For a model that cannot list its n-grams: these ones, with its scores."""
    spellings, probability = np.array(words, object), np.zeros(len(trie))
    for length, span in enumerate(trie.spans, 1):
        for start in range(span.start, span.stop, _AT_ONCE):
            progress("scoring n-grams", start / len(trie), "")
            nodes = np.arange(start, min(start + _AT_ONCE, span.stop))
            probability[nodes] = 10.0 ** model.score_ngrams(spellings[trie.spell(nodes, length)].tolist()).log10
    return Backoff.normalised(words, trie, np.maximum(probability, 1e-99), np.zeros(len(trie), np.float32))
