"""Tells text in a script without spaces that nobody has cut, so that each of its "words" is a phrase or a line."""

import re
from collections.abc import Mapping

HOW_TO_CUT = (
    "it seems to be Chinese, Japanese, Thai or the like with no spaces, so whole phrases count as words: "
    "cut it into words first, or train a language model with --units characters or --units PIECES.model"
)

# Scripts, each with a mean length that its words stay well below: Han and kana; Thai, Lao, Burmese and Khmer.
UNSPACED_SCRIPTS = {
    re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"): 4,
    re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"): 10,
}


def is_unspaced(counts: Mapping[str, int]) -> bool:
    """From the tokens of a sample, with how often each occurs."""
    characters = sum(len(token) * count for token, count in counts.items())
    for script, longest_mean in UNSPACED_SCRIPTS.items():
        lengths = {token: length for token in counts if (length := len(script.findall(token)))}
        letters = sum(length * counts[token] for token, length in lengths.items())
        if letters > max(characters / 3, longest_mean * sum(counts[token] for token in lengths)):
            return True
    return False
