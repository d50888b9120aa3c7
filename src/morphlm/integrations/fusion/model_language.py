"""Which language a sample of a model's sentences is in."""

from collections.abc import Sequence

import regex

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_NEARLY_AS_LIKELY = 1.04  # a ratio of log probabilities, which joins Bosnian to Croatian but not Slovak to Czech
_LEAST_SHARE = 0.2  # of a text in several languages


def likeliest_language(sample: Sequence[str]) -> str | None:
    """None if the sample has no words."""
    words = _WORD.findall(" ".join(sample).replace("<unk>", ""))
    return next(iter(_log_probabilities(" ".join(words)))) if words else None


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
