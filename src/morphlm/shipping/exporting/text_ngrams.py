"""The n-grams of `--text`, in a model's words."""

import numpy as np
from numpy.typing import NDArray

from morphlm.shipping.trie import Trie
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import encode
from morphlm.training.ngrams.counting import Links, NgramCounter


class TextNgrams:
    def __init__(self, corpus: Corpus, words: list[bytes], order: int, most: int, threads: int) -> None:
        """Of each length, at most the `most` frequent. `<s>` is the last of the `words`."""
        number_of = {word: number for number, word in enumerate(words)}
        numbers = [number_of.get(encode(word), number_of[b"<unk>"]) for word in corpus.words]
        text = np.array([*numbers, len(words) - 1], np.int32)[corpus.with_beginnings(corpus.tokens)]
        counter, expected, least = NgramCounter(text, len(words), threads), [np.ones(1)], 0
        levels: list[Links] = []
        for _ in range(order):
            if levels:
                counter.lengthen()
                least = counter.least_count(max(least, 1), most)
            levels.append(counter.keep(lambda block, least=least: block.count >= least))  # type: ignore[misc]
            counts = np.concatenate([block.count for block in counter.blocks])
            once, twice = (np.count_nonzero(counts == n) + 1 for n in (1, 2))
            discount = once / (once + 2 * twice)  # an n-gram recurs less often than its count says
            expected.append(np.maximum(counts[counts >= least] - discount, 0) / len(corpus.tokens))
        self.trie, self._expected = Trie.of_levels(levels), np.concatenate(expected, dtype=np.float32)

    def expected_in(self, trie: Trie) -> NDArray[np.float32]:
        """`Backoff.expected`, for each node of a trie of the same words."""
        return np.append(self._expected, np.float32(0))[self.trie.locate(trie, np.arange(trie.words))]
