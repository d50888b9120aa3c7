"""Several back-off models as one."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from morphlm.progress import Progress
from morphlm.shipping.exporting.backoff import Backoff
from morphlm.shipping.trie import Trie


def merge(parts: Sequence[Backoff], shares: Sequence[float], progress: Progress) -> Backoff:
    """It has the n-grams of all, each with the mixture's probability. Other words back off by one weight."""
    if len(parts) == 1:
        return parts[0]
    words = [*dict.fromkeys(chain.from_iterable(part.words[:-1] for part in parts)), b"<s>"]
    number_of = {word: number for number, word in enumerate(words)}
    numbers = [np.array([number_of[word] for word in part.words], np.int32) for part in parts]
    trie = Trie.of_words(len(words))
    for done, (part, its_numbers) in enumerate(zip(parts, numbers, strict=True)):
        progress("merging", done / len(parts) / 2, "")
        trie = trie.joining(part.trie, its_numbers)

    probability, expected = np.zeros(len(trie)), np.zeros(len(trie), np.float32)
    unknown = np.flatnonzero(trie.last == number_of[b"<unk>"])
    for done, (part, its_numbers, share) in enumerate(zip(parts, numbers, shares, strict=True)):
        progress("merging", (1 + done / len(parts)) / 2, "")
        spread = part.spread(trie, trie.locate(part.trie, its_numbers))
        spread.probability[unknown] *= (len(part.words) / len(words)) ** 2  # as src/core/engine/mixture.h explains
        probability += share * spread.probability
        expected += np.float32(share) * spread.expected
    return Backoff.normalised(words, trie, probability, expected)
