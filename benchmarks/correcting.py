"""How well `correct` restores accents and mends typos, beside Kneser-Ney in the same search and SymSpell.

It needs `symspellpy`.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial

import damage
from corpora import default_model, kneser_ney, text
from measuring import chosen, data, print_table
from rapidfuzz.distance import Levenshtein
from symspellpy import SymSpell, Verbosity

import morphlm
from morphlm.correcting.accents import bare_letters
from morphlm.text.files import read_lines
from morphlm.text.sentences import read_corpus

System = Callable[..., list[str]]  # takes a language, lines, and perhaps `only`

NAMES = {"cs": "Czech", "pl": "Polish"}
WORD = re.compile(r"[^\W\d_]+")
BARE = {code: bare or None for code, bare in enumerate(bare_letters()) if bare != code}
ROUNDS = 3

loaded = cache(morphlm.load)


def with_any_typos(lines: list[str]) -> list[str]:
    """In 15% of the words of four letters or more, a letter is dropped, replaced, added or swapped with the next."""
    rng = random.Random(0)
    counts = Counter(filter(str.isalpha, "".join(lines)))
    alphabet = sorted(letter for letter, count in counts.items() if count > counts.total() / 10_000)

    def edited(word: str) -> str:
        place, gap, letter = rng.randrange(len(word)), rng.randint(0, len(word)), rng.choice(alphabet)
        head, own, tail = word[:place], word[place], word[place + 1 :]
        typos = [head + tail, head + letter + tail, word[:gap] + letter + word[gap:], head + tail[:1] + own + tail[1:]]
        return typo if (typo := rng.choice(typos)) != word else edited(word)

    def damaged(word: str) -> str:
        return edited(word) if len(word) > 3 and word.isalpha() and rng.random() < 0.15 else word

    return [" ".join(map(damaged, line.split())) for line in lines]


def errors(lines: list[str], right: list[str]) -> int:
    return sum(Levenshtein.distance(*map(WORD.findall, pair)) for pair in zip(lines, right, strict=True))


def share_wrong(lines: list[str], right: list[str]) -> float:
    return errors(lines, right) / sum(len(WORD.findall(line)) for line in right)


@cache
def dictionaries(language: str) -> tuple[SymSpell, dict[str, str]]:
    """SymSpell's, and the commonest word for each spelling without accents. One edit leaves fewer errors than two."""
    counts = Counter(word for line in read_corpus(text(language, "train")) for word in line.split() if word.isalpha())
    speller = SymSpell(max_dictionary_edit_distance=1)
    for word, count in counts.items():
        speller.create_dictionary_entry(word, count)
    return speller, {word.translate(BARE): word for word, _ in reversed(counts.most_common())}


def symspell(language: str, lines: list[str], only: str | None = None) -> list[str]:
    """It leaves capitals and words under four letters alone. Accents are many edits, so it looks those up."""
    speller, accented = dictionaries(language)

    def mended(found: re.Match[str]) -> str:
        word = found[0]
        if only == "accents":
            return accented.get(word, word)
        if len(word) < 4 or not word.islower():
            return word
        return str(speller.lookup(word, Verbosity.TOP, include_unknown=True)[0].term)

    return [WORD.sub(mended, line) for line in lines]


def ours(language: str, lines: list[str], **options: object) -> list[str]:
    return morphlm.correct(loaded(default_model(language)), lines, **options)


def with_kneser_ney(language: str, lines: list[str], **options: object) -> list[str]:
    return morphlm.correct(loaded(kneser_ney(language)), lines, **options)


def results(systems: list[System]) -> Iterator[list[str]]:
    for language, name in NAMES.items():
        right = list(read_corpus(text(language, "test")))
        bare = [line.translate(BARE) for line in right]
        shares = (1 - share_wrong(system(language, bare, only="accents"), right) for system in systems)
        yield [f"Words right after accents are restored, {name}", *(f"{share:.2%}" for share in shares)]

    right, rng = list(read_corpus(text("cs", "test"))), random.Random(0)
    typos = {"any typos": with_any_typos(right), "typos in a to z": [damage.with_typos(rng, line) for line in right]}
    for name, wrong in typos.items():
        shares = (errors(system("cs", wrong), right) / errors(wrong, right) for system in systems)
        yield [f"Errors left of {name}, Czech", *(f"{share:.1%}" for share in shares)]

    wrong, right = map(list, zip(*(line.split("\t") for _, line in read_lines(data("errors/pl.tsv"))), strict=True))
    shares = (sum(map(str.__eq__, system("pl", wrong), right)) / len(right) for system in systems)
    yield ["Misspelt Polish sentences that come out right", *(f"{share:.1%}" for share in shares)]
    pairs = list(zip(wrong, right, strict=True))
    shares = (sum(system("pl", [typed]) == [meant] for typed, meant in pairs) / len(pairs) for system in systems)
    yield ["The same, each in a call of its own", *(f"{share:.1%}" for share in shares)]

    for language, name in NAMES.items():
        clean = [line for _, line in read_lines(data(f"documents/{language}.txt.xz"))]
        shares = (share_wrong(system(language, clean), clean) for system in systems)
        yield [f"Words changed in clean {name} articles", *(f"{share:.3%}" for share in shares)]


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def times(language: str) -> list[str]:
    """Each job gets a model that was just loaded, so that no score is in its cache."""
    right = list(read_corpus(text(language, "test")))
    bare, typos = [line.translate(BARE) for line in right], with_any_typos(right)
    jobs: dict[str, Callable[[morphlm.Model], object]] = {
        "score": lambda model: model.score_batch(right),
        "accents": lambda model: morphlm.correct(model, bare, only="accents"),
        "clean": lambda model: morphlm.correct(model, right),
        "typos": lambda model: morphlm.correct(model, typos),
        "bare": lambda model: morphlm.correct(model, bare),
    }
    best = dict.fromkeys([*jobs, "start"], float("inf"))
    for name, job in [*jobs.items()] * ROUNDS:
        model = morphlm.load(default_model(language))
        best["start"] = min(best["start"], cpu_seconds(partial(morphlm.correct, model, "")))
        best[name] = min(best[name], cpu_seconds(partial(job, model)))
    scoring, start = best.pop("score"), best.pop("start")
    tokens = sum(len(line.split()) + 1 for line in right)
    ratios = (f"{seconds / scoring:.1f}" for seconds in best.values())
    return [NAMES[language], f"{1e6 * scoring / tokens:.2f} µs", *ratios, f"{start:.2f} s"]


def quality() -> None:
    print_table(["", "morphlm"], results([ours]))


def peers() -> None:
    print_table(["", "Kneser-Ney", "SymSpell"], results([with_kneser_ney, symspell]))


def speed() -> None:
    header = ["model", "scoring a token", "`--only accents`", "clean text", "typos", "no accents", "start-up"]
    print_table(header, map(times, NAMES))


if __name__ == "__main__":
    parts = {"quality": quality, "peers": peers, "speed": speed}
    for part in chosen(parts, argparse.ArgumentParser(description=__doc__))[0]:
        part()
