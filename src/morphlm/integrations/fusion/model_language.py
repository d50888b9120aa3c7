"""What a sample of a model's sentences tells of its language: which one it is, and how well a decoder knows it."""

from collections.abc import Sequence

import numpy as np
import regex

from morphlm.integrations.fusion.text_to_tokens import Reader
from morphlm.models.backend import UNKNOWN, Backend
from morphlm.models.sampling import draw_tokens
from morphlm.text.subword_tokenisers import Tokeniser

_SENTENCES = 60
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_HIGHEST_WEIGHT, _WEIGHT_IF_NO_WORD_IS_WHOLE = 0.3, 0.55
# Below the first, a model spoils as many words as it mends. With the second it only settles ties and ends loops.
LEAST_USEFUL_WEIGHT, _SLIGHT_WEIGHT = 0.08, 0.01
_NEARLY_AS_LIKELY = 1.04  # a ratio of log probabilities, which joins Bosnian to Croatian but not Slovak to Czech
_LEAST_SHARE = 0.2  # of a text in several languages


def sample_of(backend: Backend, reader: Reader) -> list[str]:
    """The same sentences every time."""
    drawn = draw_tokens(backend, [np.random.default_rng(seed) for seed in range(_SENTENCES)])
    texts = (reader.spelt([token for token in tokens if token != UNKNOWN]) for tokens in drawn)
    return [text.decode(errors="replace") for text in texts]


def default_weight(sentences: Sequence[str], tokeniser: Tokeniser) -> float:
    """A decoder that has one piece for most words of a language has seen far more of it than the model has.

    Whisper has one for 91% of English words in running text, 45% of Russian ones and 25% of Czech ones.
    """
    words = _WORD.findall(" ".join(sentences))
    if not words:
        return _HIGHEST_WEIGHT
    forms = (tokeniser.cut(list(map(form, words))) for form in (str.lower, str.capitalize))
    whole = sum(1 in map(len, cuts) for cuts in zip(*forms, strict=True))
    weight = _WEIGHT_IF_NO_WORD_IS_WHOLE * (1 - whole / (len(words) + 1))
    return round(min(weight, _HIGHEST_WEIGHT), 3) if weight >= LEAST_USEFUL_WEIGHT else _SLIGHT_WEIGHT


def other_language(sample: Sequence[str], language: str) -> str | None:
    """The likeliest language of the sample, if that rules `language` out. One that the identifier lacks never is."""
    sentences = [sentence for sentence in sample if _WORD.search(sentence)]
    if not sentences:
        return None
    of_all = _log_probabilities(" ".join(sentences))
    if language not in of_all or _is_likely(language, of_all):
        return None
    likely = sum(len(sentence) for sentence in sentences if _is_likely(language, _log_probabilities(sentence)))
    return max(of_all, key=of_all.__getitem__) if likely < _LEAST_SHARE * sum(map(len, sentences)) else None


def _log_probabilities(text: str) -> dict[str, float]:
    import py3langid

    return dict(py3langid.rank(text.lower()))


def _is_likely(language: str, log_probabilities: dict[str, float]) -> bool:
    return log_probabilities[language] >= _NEARLY_AS_LIKELY * max(log_probabilities.values())
