"""Sentences drawn from a model."""

from collections.abc import Iterator

import numpy as np

from morphlm.models.backend import Backend
from morphlm.text.sentences import decode, split_words
from morphlm.text.units import joined_units

LONGEST = 1000  # tokens, after which a sentence is cut off
_SENTENCES_AT_ONCE = 200


def sample(model: Backend, count: int, seed: int | None) -> Iterator[str]:
    """Each sentence has a random stream of its own, so a larger `count` only adds to the sentences of a seed."""
    streams = np.random.SeedSequence(seed)
    for done in range(0, count, _SENTENCES_AT_ONCE):
        rngs = list(map(np.random.default_rng, streams.spawn(min(_SENTENCES_AT_ONCE, count - done))))
        for sentence in draw_tokens(model, rngs):
            tokens = list(map(decode, sentence))
            yield " ".join(tokens if model.settings.units == "words" else split_words(joined_units(tokens)))


def draw_tokens(model: Backend, rngs: list[np.random.Generator]) -> list[list[bytes]]:
    """A sentence for each generator."""
    sentences = [[b"<s>"] for _ in rngs]
    growing = list(zip(sentences, rngs, strict=True))
    while growing:
        seeds = [int(rng.bit_generator.random_raw()) for _, rng in growing]
        words = model.draw([tokens[-model.order :] for tokens, _ in growing], seeds)
        for (tokens, _), word in zip(growing, words, strict=True):
            tokens.append(word)
        growing = [(tokens, rng) for tokens, rng in growing if tokens[-1] != b"</s>" and len(tokens) <= LONGEST]
    return [tokens[1 : -1 if tokens[-1] == b"</s>" else None] for tokens in sentences]
