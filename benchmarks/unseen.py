"""Czech words that the model never saw: perplexity over every token, and real words against damaged ones.

usage: unseen.py [SEED...]
"""

import random
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from corpora import SEEDS, default_model, text
from measuring import print_table

import morphlm
from morphlm.text.sentences import read_corpus

Damage = Callable[[str, random.Random], str]


def swapped(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word) - 1)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def consonants(word: str, rng: random.Random) -> str:
    return "".join(rng.choices("bcdfghjklmnpqrstvwxz", k=len(word)))


def unaccented(word: str, _: random.Random) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))


def accented(word: str, rng: random.Random) -> str:
    marked = dict(zip("aeiouycdnrstz", "áéíóůýčďňřšťž", strict=True))
    at = rng.choice([at for at, letter in enumerate(word) if letter in marked] or [0])
    return word[:at] + marked.get(word[at], word[at]) + word[at + 1 :]


def other_ending(words: list[str]) -> Damage:
    """Swaps the last one to three letters for others, where 20 stems of the vocabulary are seen with both."""
    endings = defaultdict(set)
    for word in words:
        for length in range(1, min(3, len(word) - 4) + 1):
            endings[word[:-length]].add(word[-length:])
    stems = defaultdict(lambda: defaultdict(int))
    for found in endings.values():
        for one, other in ((a, b) for a in found for b in found if a[0] != b[0]):
            stems[one][other] += 1

    def damage(word: str, rng: random.Random) -> str:
        pairs = ((word[:-n] + other, count) for n in (1, 2, 3) for other, count in sorted(stems[word[-n:]].items()))
        forms = {form: count for form, count in pairs if count >= 20}
        return rng.choices([*forms], [*forms.values()])[0] if forms else word

    return damage


def share_of_wins(model: morphlm.Model, sentences: list[list[str]], damage: Damage) -> tuple[float, int]:
    """Over the unseen words of four letters or more, where the damaged word is another and is unseen too."""
    rng, real, damaged = random.Random(0), [], []
    for words in sentences:
        for at, word in enumerate(words):
            if len(word) < 4 or not word.isalpha() or word in model:
                continue
            if (other := damage(word, rng)) != word and other not in model:
                real.append(" ".join(words))
                damaged.append(" ".join([*words[:at], other, *words[at + 1 :]]))
    return float(np.mean(model.score_batch(real) > model.score_batch(damaged))), len(real)


def figures(path: Path, part: str = "test") -> Iterator[tuple[str, float, int]]:
    model, lines = morphlm.load(path), list(read_corpus(text("cs", part)))
    evaluation = model.evaluate(lines)
    yield "perplexity over every token", evaluation.perplexity_with_oov, evaluation.tokens
    damages = {
        "two neighbouring letters swapped": swapped,
        "random consonants": consonants,
        "the word without its accents": unaccented,
        "the word with an accent added": accented,
        "the stem with another ending": other_ending(model.vocabulary()),
    }
    for name, damage in damages.items():
        share, cases = share_of_wins(model, [line.split() for line in lines], damage)
        yield f"% of wins against {name}", 100 * share, cases


if __name__ == "__main__":
    runs = [list(figures(default_model("cs", int(seed)))) for seed in sys.argv[1:] or SEEDS]
    rows = (
        (row[0][0], f"{np.mean([value for _, value, _ in row]):.2f}", f"{row[0][2]:,}")
        for row in zip(*runs, strict=True)
    )
    print_table(("", "mean of the seeds", "cases"), rows)
