"""Texts for measuring filters: good ones with something odd in them, rubbish, and damaged ones."""

import random
import string
import unicodedata
from collections.abc import Callable, Sequence

Maker = Callable[[random.Random, Sequence[str]], str]
"""Makes a text, given clean lines to draw on."""


def _word(rng: random.Random, lines: Sequence[str]) -> str:
    while not (word := rng.choice(rng.choice(lines).split())).isalpha():
        pass
    return word


def _ascii(rng: random.Random, lines: Sequence[str]) -> str:
    return without_accents(rng, _word(rng, lines))


def _code(rng: random.Random, length: int) -> str:
    return "".join(rng.choices("0123456789abcdef", k=length))


def _date(rng: random.Random) -> str:
    return f"{rng.randint(1, 28)}. {rng.randint(1, 12)}. {rng.randint(1990, 2012)}"


def _several(rng: random.Random, between: str, make: Callable[[], object]) -> str:
    return between.join(str(make()) for _ in range(rng.randint(4, 20)))


def _phrase(rng: random.Random, lines: Sequence[str], length: int) -> str:
    while len(words := rng.choice(lines).split()) < length:
        pass
    start = rng.randint(0, len(words) - length)
    return " ".join(words[start : start + length])


ODD_STRINGS: dict[str, Maker] = {
    "a URL": lambda r, s: f"https://www.{_ascii(r, s)}.cz/{_ascii(r, s)}/{_ascii(r, s)}-{_code(r, 6)}.html?id=7",
    "a ruler": lambda r, _: r.choice("=-_*#~─") * r.randint(20, 80),
    "an e-mail address": lambda r, s: f"{_ascii(r, s)}.{_ascii(r, s)}@{_ascii(r, s)}.cz",
    "a hash": lambda r, _: _code(r, 40),
    "a path": lambda r, s: "".join(f"/{_ascii(r, s)}" for _ in range(5)) + ".txt",
    "a date and a price": lambda r, _: f"{_date(r)} za {r.randint(10, 999)} kč",
}

RUBBISH: dict[str, Maker] = {
    "lists of numbers": lambda r, _: _several(r, r.choice([" , ", " "]), lambda: r.randint(1, 99)),
    "lists of dates": lambda r, _: _several(r, " , ", lambda: _date(r)),
    "lists of prices": lambda r, _: _several(r, " , ", lambda: f"{r.randint(1, 99) * 10} {r.choice(['korun', 'eur'])}"),
    "rows of a table": lambda r, s: _several(r, " ", lambda: f"{_word(r, s)} {r.randint(1, 99)} {r.randint(1, 99)}"),
    "rows of marks": lambda r, _: " ".join(r.choices(r.sample('!?.,-*":', r.randint(1, 2)), k=r.randint(3, 30))),
    "a word repeated": lambda r, s: " ".join([_word(r, s)] * r.randint(3, 30)),
    "a phrase repeated": lambda r, s: " ".join([_phrase(r, s, r.randint(2, 6))] * r.randint(3, 20)),
    "a sentence repeated": lambda r, s: " ".join([r.choice(s)] * r.randint(2, 5)),
    "two-word fragments": lambda r, s: _phrase(r, s, 2),
    "the first two words, and a stop": lambda r, s: " ".join([*r.choice(s).split()[:2], "."]),
}


def with_string(rng: random.Random, line: str, odd: str) -> str:
    words = line.split()
    words.insert(rng.randint(0, len(words)), odd)
    return " ".join(words)


def with_line(rng: random.Random, document: str, line: str) -> str:
    lines = document.split("\n")
    lines.insert(rng.randint(0, len(lines)), line)
    return "\n".join(lines)


def shuffled(rng: random.Random, line: str) -> str:
    words = line.split()
    return " ".join(rng.sample(words, len(words)))


def without_accents(rng: random.Random, line: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", line) if not unicodedata.combining(letter))


def with_typos(rng: random.Random, line: str) -> str:
    """One edit in 15% of the words of four letters or more."""

    def edited(word: str) -> str:
        place, letter = rng.randrange(len(word) - 1), rng.choice(string.ascii_lowercase)
        first, second = word[place : place + 2]
        change = rng.choice([second, letter + second, letter + first + second, second + first])
        return word[:place] + change + word[place + 2 :]

    return " ".join(edited(w) if len(w) > 3 and w.isalpha() and rng.random() < 0.15 else w for w in line.split())


def as_mojibake(rng: random.Random, line: str) -> str:
    """UTF-8 that was read as Windows-1252."""
    return line.encode().decode("cp1252", "replace")


DAMAGE = {"shuffled": shuffled, "no accents": without_accents, "typos": with_typos, "mojibake": as_mojibake}
