"""A back-off model while it is being made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from morphlm.models.perplexity import perplexity_of
from morphlm.progress import Progress
from morphlm.shipping.trie import Doubles, Trie
from morphlm.text.sentences import decode
from morphlm.training.ngrams.arpa import write_arpa
from morphlm.training.ngrams.counting import NONE

_LEAST_REST = 1e-6  # ARPA's seven digits cannot tell a smaller remainder from none


@dataclass(frozen=True)
class Backoff:
    """Each array has an entry for each node."""

    words: list[bytes]  # with `</s>` and `<unk>`, and `<s>` last
    trie: Trie
    probability: Doubles  # of the last word, after the others
    backoff: Doubles
    # The share of tokens that each n-gram is expected to come before, by other evidence than this model's own: a text,
    # or the neural model that it came from. 0 where there is none.
    expected: NDArray[np.float32]

    @classmethod
    def normalised(
        cls, words: list[bytes], trie: Trie, probability: Doubles, expected: NDArray[np.float32]
    ) -> "Backoff":
        """With the weights that make each history sum to 1. It takes over `probability`, and scales it after a history
        where no weight could: one that leaves nothing over, or no word to give it to."""
        probability[[0, len(words)]] = 0
        probability[trie.spans[0]] /= probability[trie.spans[0]].sum()
        backoff = np.ones(len(trie))
        for shorter, span in zip(trie.spans, trie.spans[1:], strict=False):
            rows, size = trie.history[span] - shorter.start, shorter.stop - shorter.start
            listed = np.bincount(rows, probability[span], size)
            room = 1 - np.bincount(rows, probability[trie.suffix[span]], size)
            rest = np.where(room < _LEAST_REST, room.clip(0), np.maximum(1 - listed, _LEAST_REST))
            probability[span] *= ((1 - rest) / np.maximum(listed, 1e-300))[rows]
            np.divide(rest, room, out=backoff[shorter], where=room >= _LEAST_REST)
        return cls(words, trie, probability, backoff, expected)

    @property
    def ngrams(self) -> int:
        return len(self.trie) - 1

    def select(self, kept: NDArray[np.bool_]) -> "Backoff":
        """What is dropped goes to the back-off weights."""
        return self.normalised(self.words, self.trie.select(kept), self.probability[kept], self.expected[kept])

    def spread(self, trie: Trie, nodes: NDArray[np.int32]) -> "Backoff":
        """The same distributions on a larger trie, in which `nodes` are ours. A word that we lack has none."""
        probability, backoff = np.full(len(trie), np.nan), np.ones(len(trie))
        probability[: trie.words + 1], expected = 0, np.zeros(len(trie), np.float32)
        probability[nodes], backoff[nodes], expected[nodes] = self.probability, self.backoff, self.expected
        for span in trie.spans[1:]:
            new = span.start + np.flatnonzero(np.isnan(probability[span]))
            probability[new] = backoff[trie.history[new]] * probability[trie.suffix[new]]
        return replace(self, trie=trie, probability=probability, backoff=backoff, expected=expected)

    def with_a_bigram(self) -> "Backoff":
        """KenLM takes no model without one."""
        if self.trie.order > 1:
            return self
        return self.spread(*self.trie.adding(np.array([len(self.words)]), np.array([self.words.index(b"</s>")])))

    def perplexity(self, sentences: Sequence[bytes]) -> float:
        """Without the unknown words, and without `<unk>` itself."""
        number_of = {word: number for number, word in enumerate(self.words)}
        text = np.array([number_of.get(word, NONE) for line in sentences for word in (b"<s>", *line.split(), b"</s>")])
        last = np.where(text == NONE, number_of[b"<unk>"], text)
        nodes, p = last + 1, self.probability[last + 1]
        for _ in self.trie.spans[1:]:
            histories = np.roll(nodes, 1)
            nodes = self.trie.find(histories, last)
            p = np.where(
                nodes == NONE, p * np.where(histories == NONE, 1, self.backoff[histories]), self.probability[nodes]
            )
        known = (last != number_of[b"<unk>"]) & (text != len(self.words) - 1)
        return perplexity_of(float(np.log10(p[known]).sum()), int(known.sum()))

    def write(self, stream: TextIO, progress: Progress) -> None:
        *lower, highest = self.trie.spans
        estimates = [(self.probability[span], self.backoff[span]) for span in lower]
        words = list(map(decode, self.words))
        write_arpa(stream, words, self.trie.levels(), [*estimates, (self.probability[highest], None)], progress)
