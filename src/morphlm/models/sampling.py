"""Sentences drawn from a model."""

from collections.abc import Iterator

import numpy as np

from morphlm.models.backend import UNKNOWN, Backend
from morphlm.text.sentences import decode
from morphlm.text.units import SPACE

LONGEST = 1000  # tokens, after which a sentence is cut off
_SCORES_AT_ONCE = 2_000_000


def sample(model: Backend, count: int, seed: int | None) -> Iterator[str]:
    """Each sentence has a random stream of its own, so a larger `count` only adds to the sentences of a seed."""
    streams, step = np.random.SeedSequence(seed), max(_SCORES_AT_ONCE // len(model.vocabulary), 1)
    for done in range(0, count, step):
        rngs = list(map(np.random.default_rng, streams.spawn(min(step, count - done))))
        for tokens in draw_tokens(model, rngs):
            if model.settings.units == "words":
                yield decode(b" ".join(tokens))
            else:
                yield decode(b"".join(tokens)).replace(SPACE, " ").strip(" ")


def draw_tokens(model: Backend, rngs: list[np.random.Generator]) -> list[list[bytes]]:
    """A sentence for each generator."""
    sentences = [[b"<s>"] for _ in rngs]
    growing = list(zip(sentences, rngs, strict=True))
    while growing:
        words, log10 = model.distributions([tokens[-model.order :] for tokens, _ in growing])
        for (tokens, rng), row in zip(growing, log10, strict=True):
            running = np.exp(row * np.float32(np.log(10))).cumsum(dtype=np.float64)
            word = words[running[:-1].searchsorted(rng.random() * running[-1], "right")]
            if word == UNKNOWN:
                word = model.draw_unseen(tokens[-model.order :], int(rng.integers(1 << 63))) or UNKNOWN
            tokens.append(word)
        growing = [(tokens, rng) for tokens, rng in growing if tokens[-1] != b"</s>" and len(tokens) <= LONGEST]
    return [tokens[1 : -1 if tokens[-1] == b"</s>" else None] for tokens in sentences]
