"""What terms do in cdec, on the first test captions of Multi30k from English to Czech.

The list stands for a glossary: it has the lemmas of the references' words that are rare in the training text. The
decoder and its weights are those of decoder_translation.py, with no tuning. It also needs the package `simplemma`.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import sacrebleu
import simplemma
from corpora import default_model, kneser_ney
from decoder_translation import TUNING_POP_LIMIT, configure, grammars, lines, run, side, write_first_weights
from measuring import WORK, made, print_table, save

MOST_TIMES, FEWEST_LETTERS = 20, 4  # of a listed lemma: in the training text, and in its spelling


@cache
def lemma_of(word: str) -> str:
    return simplemma.lemmatize(word, lang="cs").lower()


def rare_lemmas(references: list[str]) -> list[str]:
    """No rule can write one that the training text lacks."""
    counts = Counter(lemma_of(word) for line in lines(side("train", "cs")) for word in line.split())
    lemmas = {lemma_of(word) for line in references for word in line.split() if word.isalpha()}
    return sorted(lemma for lemma in lemmas if 0 < counts[lemma] <= MOST_TIMES and len(lemma) >= FEWEST_LETTERS)


def translate(count: int, terms: Path | None) -> list[str]:
    source = grammars(f"test{count}", save(WORK / f"paper.test{count}.en", lines(side("test", "en"))[:count]))
    weights = made("paper.untuned.weights", lambda path: write_first_weights(path, neural=True))
    config = configure("terms", kneser_ney("multi30k"), default_model("multi30k"), TUNING_POP_LIMIT, terms)
    run("cdec", "-c", config, "-w", weights, source=source, output=WORK / "paper.terms.best")
    return lines(WORK / "paper.terms.best")


def listed_words(sentences: list[str], lemmas: list[str], as_lemmas: bool) -> Counter[tuple[int, str]]:
    """With the number of each one's sentence."""
    words = ((number, word) for number, line in enumerate(sentences) for word in line.split())
    return Counter((n, lemma_of(word) if as_lemmas else word) for n, word in words if lemma_of(word) in lemmas)


def rows(count: int) -> Iterator[list[str]]:
    references = lines(side("test", "cs"))[:count]
    lemmas = rare_lemmas(references)
    forms, stems = (listed_words(references, lemmas, as_lemmas) for as_lemmas in (False, True))
    for strength in (0, 1, 10):
        terms = save(WORK / "paper.terms", (f"{lemma}:{strength}" for lemma in lemmas)) if strength else None
        best = translate(count, terms)
        own_forms, own_stems = (listed_words(best, lemmas, as_lemmas) for as_lemmas in (False, True))
        yield [
            f"{len(lemmas)} of strength {strength}" if strength else "none",
            f"{sacrebleu.corpus_bleu(best, [references], tokenize='none', force=True).score:.2f}",
            f"{(forms & own_forms).total() / forms.total():.1%} of {forms.total()}",
            f"{(stems & own_stems).total() / stems.total():.1%}",
            str((own_stems - stems).total()),
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=400)
    header = ["terms", "BLEU", "right form", "right lemma", "written where the reference lacks it"]
    print_table(header, rows(parser.parse_args().sentences))
