"""The counts inside a model, cut down to the n-grams that pay for their bits."""

import numpy as np

from morphlm.models.clbl_file import Sections
from morphlm.progress import Progress
from morphlm.shipping.shrinking._packing import COUNT_STEP, pack_trie
from morphlm.shipping.shrinking.words import Order
from morphlm.shipping.trie import Trie
from morphlm.training.stored.ngrams import Ngrams
from morphlm.training.stored.tables import Stored

_BITS = 20  # of an n-gram
_AT_ONCE = 100_000


class Counts:
    def __init__(self, stored: Stored, ngrams: Ngrams, ranks: Order, progress: Progress) -> None:
        trie, self._alpha, gamma = Trie.of_table(ngrams.renumbered(ranks))
        by_rank = np.argsort(ranks)
        words = np.array([*stored.backend.vocabulary, b"<s>"], object)[by_rank]
        shares, gains = np.zeros((2, len(trie)))  # of all tokens, those that each n-gram comes before
        shares[trie.spans[0]] = np.append(stored.unigram, stored.unigram[stored.tables.words.index("</s>")])[by_rank]
        for length, span in enumerate(trie.spans[1:], 2):
            for start in range(span.start, span.stop, _AT_ONCE):
                progress("weighing counts", start / len(trie), "")
                nodes = np.arange(start, min(start + _AT_ONCE, span.stop))
                ngram_words = words[trie.spell(nodes, length)].tolist()
                p = 10.0 ** stored.backend.score_ngrams(ngram_words).log10.astype(np.float64)
                p /= 1 - 10.0 ** stored.backend.novelty([ngram[:-1] for ngram in ngram_words]).clip(max=-0.01)
                history, alpha = trie.history[nodes], self._alpha[nodes]
                without = np.maximum(p - alpha, 1e-4 * p + 1e-30) / np.maximum(1 - alpha, gamma[history])
                shares[nodes] = shares[history] * p
                gains[nodes] = shares[history] * (p * np.log(p / without + 1e-30) - p + without)
        self._trie, self._gains = trie, gains.astype(np.float32)

    def packed(self, price: float) -> tuple[Sections, int]:
        """With the number of n-grams. What the dropped ones had after their history goes to the order below."""
        kept = self._trie.paying(self._gains, _BITS * price)
        trie, alpha = self._trie.select(kept), self._alpha[kept]
        if trie.order == 1:
            return {}, 0
        gamma = np.maximum(1 - trie.sum_by_history(alpha), 1e-6)
        steps = np.rint(np.log(np.maximum(alpha, 1e-12) / gamma[trie.history]) / COUNT_STEP).astype(np.int32)
        return {"packed.ngrams": pack_trie(trie, steps.tolist())}, len(trie) - 1 - trie.words
