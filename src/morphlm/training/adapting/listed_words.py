"""Listed words as a model needs them: spelt like its own, or set into sentences if it has no whole words."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from morphlm.models.backend import Backend
from morphlm.models.sampling import sample
from morphlm.text.sentences import BEGIN, END, UNKNOWN, decode, split_words
from morphlm.text.settings import TextSettings
from morphlm.training.adapting.unigram import LISTED_OCCURRENCES

_EXCEPTIONS = 0.02  # of the words that have a case, such as the placeholder NUM in a lower-case text
_WORDS_APART = 4


def listed_tokens(words: Sequence[str], model: Backend, settings: TextSettings) -> list[str]:
    """The distinct tokens of the words. Text is often prepared before training, so the model's settings may not say how
    it is cased. Its vocabulary does."""
    known = set(map(decode, model.vocabulary)) - {END, UNKNOWN}
    in_case, form = _casing(known), _unicode_form(known)
    tokens = (token for word in words for token in split_words(settings.apply(word)))
    spelt = (token if token in known else unicodedata.normalize(form, in_case(token)) for token in tokens)
    return [token for token in dict.fromkeys(spelt) if token not in (BEGIN, END, UNKNOWN)]


def sentences_with(words: Sequence[str], model: Backend, seed: int) -> list[str]:
    """Sentences of the model's own, in which the words have taken the places of others."""
    rng = np.random.default_rng(seed)
    waiting = [words[number % len(words)] for number in rng.permutation(LISTED_OCCURRENCES * len(words))]
    sentences = []
    for drawn in sample(model, len(waiting), seed):
        sentence = split_words(drawn) or [""]
        for place in range(rng.integers(min(len(sentence), _WORDS_APART)), len(sentence), _WORDS_APART):
            if waiting:
                sentence[place] = waiting.pop()
        sentences.append(" ".join(sentence))
        if not waiting:
            break
    return sentences


def _casing(known: set[str]) -> Callable[[str], str]:
    cased = [word for word in known if word.lower() != word.upper()]
    lower, upper = sum(map(str.islower, cased)), sum(map(str.isupper, cased))
    if lower > (1 - _EXCEPTIONS) * len(cased):
        is_turkic = sum("ı" in word for word in cased) > _EXCEPTIONS * len(cased)
        return TextSettings(lowercase=True, dotless_i=is_turkic).respell
    return str.upper if upper > (1 - _EXCEPTIONS) * len(cased) else str


def _unicode_form(known: set[str]) -> Literal["NFC", "NFD"]:
    composed = sum(not unicodedata.is_normalized("NFD", word) for word in known)
    decomposed = sum(not unicodedata.is_normalized("NFC", word) for word in known)
    return "NFD" if decomposed > composed else "NFC"
