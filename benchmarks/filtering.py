"""What `filter` keeps and drops.

python benchmarks/filtering.py [quality] [constants] [captions] [speed] [scaling]

`speed` needs MORPHLM_KENLM, the folder of KenLM's programs.
"""

import argparse
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from corpora import default_model, kneser_ney, probing, text
from damage import DAMAGE, ODD_STRINGS, RUBBISH, with_line, with_string
from measuring import WORK, best_seconds, chosen, cost_of, data, made, peer, print_table, save

import morphlm
from morphlm.evaluation.entropy_corrections import Corrections, Floats, Scored
from morphlm.evaluation.measure import Measure
from morphlm.text.files import read_lines
from morphlm.text.options import TextOptions
from morphlm.text.sentences import read_corpus
from morphlm.text.settings import text_settings

NEWS, CAPTIONS = list(read_corpus(text("cs", "test"))), list(read_corpus(text("multi30k", "test")))


def kept(clean: Floats, others: Floats) -> str:
    """At the threshold that keeps 90% of the clean texts."""
    return f"{np.mean(others < np.quantile(clean, 0.9)):.0%}"


def in_better_half(clean: Floats, others: Floats) -> str:
    return f"{np.mean(others < np.median(clean)):.0%}"


def area(clean: Floats, others: Floats) -> str:
    """Under the ROC curve."""
    ranks = sum(np.searchsorted(np.sort(clean), others, side) for side in ("left", "right"))
    return f"{np.mean(ranks) / 2 / len(clean):.3f}"


Case = tuple[str, Callable[[Floats, Floats], str], list[str]]
"""A name, how its texts are compared with the clean ones, and the texts."""


def line_cases(lines: Sequence[str], slovak: list[str]) -> Iterator[Case]:
    rng = random.Random(1)
    for name, make in ODD_STRINGS.items():
        yield f"lines with {name}", kept, [with_string(rng, line, make(rng, lines)) for line in lines[::3]]
    numbers = [sum(word[0].isdigit() for word in line.split()) for line in lines]
    words = [sum(map(str.isalpha, line.split())) for line in lines]
    yield "real lines with 3 numbers or more", kept, [line for line, n in zip(lines, numbers, strict=True) if n >= 3]
    yield "real lines of 3 to 5 words", kept, [line for line, n in zip(lines, words, strict=True) if 3 <= n <= 5]
    yield "real lines of fewer words", kept, [line for line, n in zip(lines, words, strict=True) if n < 3]
    for name, make in RUBBISH.items():
        yield name, in_better_half, [make(rng, lines) for _ in range(500)]
    for name, damage in DAMAGE.items():
        yield name, area, [damage(rng, line) for line in lines]
    if slovak:
        yield "Slovak", area, slovak


def document_cases(documents: Sequence[str], lines: Sequence[str]) -> Iterator[Case]:
    rng = random.Random(1)
    for name in ("a URL", "a ruler"):
        yield f"documents with {name}", kept, [with_line(rng, d, ODD_STRINGS[name](rng, lines)) for d in documents]
    repeating = [d + ("\n" + rng.choice(d.split("\n"))) * (d.count("\n") + 1) for d in documents]
    yield "documents that are half one line", in_better_half, repeating


def slovak_sayings() -> list[str]:
    """From Debian's fortunes-cs, without their authors. The even ones validate, and the odd ones test."""
    if (folder := peer("MORPHLM_FORTUNES")) is None:
        return []
    sayings = re.sub(r"(?m)^\s+--.*", "", (folder / "sk" / "klasik-sk").read_text("utf-8")).split("\n%")
    prepare = text_settings("cs", lowercase=True, zero_digits=False).apply
    return [prepare(" ".join(saying.split())) for saying in sayings if saying.strip()]


def plain(scored: Scored) -> Floats:
    return scored.entropy(scored.costs, scored.tokens)


def compared(
    measure: Measure, clean: Sequence[str], cases: list[Case], rules: Sequence[Callable[[Scored], Floats]]
) -> list[list[str]]:
    """A row for each case, and a column for each rule. The model scores each text once."""
    scored_clean = measure.score(clean)
    usual = [rule(scored_clean) for rule in rules]
    scores = ((compare, measure.score(texts)) for _, compare, texts in cases)
    return [[compare(own, rule(scored)) for own, rule in zip(usual, rules, strict=True)] for compare, scored in scores]


def quality() -> None:
    articles = "\n".join(line for _, line in read_lines(data("documents/cs.txt.xz"))).strip().split("\n\n")
    raw = TextOptions(tokenize=True, lowercase=True, language="cs")
    by_document, by_line = [*document_cases(articles, NEWS)], [*line_cases(NEWS, slovak_sayings()[1::2])]
    rules = plain, Corrections().entropy

    def cells(model: Path) -> list[list[str]]:
        documents = compared(Measure(model, options=raw), articles, by_document, rules)
        return documents + compared(Measure(model), NEWS, by_line, rules)

    rows = list(zip(by_document + by_line, cells(kneser_ney("cs")), cells(default_model("cs")), strict=True))
    for title, wanted in {"kept": kept, "in the better half": in_better_half, "area under the ROC curve": area}.items():
        header = title, "Kneser-Ney, `--plain`", "Kneser-Ney", "morphlm, `--plain`", "morphlm"
        print_table(header, ([name, *theirs, *ours] for (name, compare, _), theirs, ours in rows if compare is wanted))
        print()


def constants() -> None:
    """On validation text: the default corrections, and each constant lower and higher. Documents are 15 lines."""
    others: Mapping[str, tuple[float, float]] = {
        "ceiling": (12, 20),
        "spared_every": (5, 25),
        "rubbish": (4.5, 6),
        "free_filler": (0.15, 0.35),
        "all_filler": (0.5, 0.8),
        "fewest_words": (2, 4),
        "missing_word": (0.4, 0.6),
        "phrase": (3, 6),
    }
    tried = {f"{name} {x}": replace(Corrections(), **{name: x}) for name, values in others.items() for x in values}
    rules = [plain, Corrections().entropy, *(rule.entropy for rule in tried.values())]
    lines, measure = list(read_corpus(text("cs", "valid"))), Measure(default_model("cs"))
    documents = ["\n".join(lines[start : start + 15]) for start in range(0, len(lines), 15)]
    by_document, by_line = [*document_cases(documents, lines)], [*line_cases(lines, slovak_sayings()[::2])]
    cells = compared(measure, documents, by_document, rules) + compared(measure, lines, by_line, rules)
    print(f"the default is {asdict(Corrections())}\n")
    rows = ([name, *row] for (name, *_), row in zip(by_document + by_line, cells, strict=True))
    print_table(("", "plain", "default", *tried), rows)


def recovered() -> Iterator[tuple[str, str, str]]:
    """The share of the captions that are among as many best lines as there are captions."""
    hidden = made("hidden.txt", lambda path: path.write_text("\n".join(NEWS + CAPTIONS), encoding="utf-8"))
    for name, model in {"Kneser-Ney": kneser_ney, "morphlm": default_model}.items():
        measures = (
            morphlm.filter_text(model("multi30k"), hidden, None, against=other) for other in (None, model("cs"))
        )
        yield name, *(f"{(np.argsort(m)[: len(CAPTIONS)] >= len(NEWS)).mean():.1%}" for m in measures)


KENLM_LOOP = """import sys, kenlm
model = kenlm.Model(sys.argv[1])
sys.stdout.writelines(line for line in open(sys.argv[2], encoding="utf-8") if model.perplexity(line) < 2000)"""


def speed() -> Iterator[tuple[str, str, str]]:
    """Whole commands, on Czech lines that the models have not seen. What each takes for one line is left out."""
    if not (programs := peer("MORPHLM_KENLM")):
        return
    lines = [*NEWS, *read_corpus(text("cs", "valid")), *read_corpus(text("multi30k", "train"))]
    files = save(WORK / "new-lines.txt", lines), save(WORK / "one-line.txt", lines[:1])
    ours = [sys.executable, "-m", "morphlm", "filter", "--below", "2000"]
    commands = {
        "a loop over `kenlm.Model.perplexity`": [sys.executable, "-c", KENLM_LOOP, probing(programs, kneser_ney("cs"))],
        "`filter`": [*ours, default_model("cs")],
        "`filter --plain`": [*ours, "--plain", default_model("cs")],
        "`filter` with the Kneser-Ney model": [*ours, probing(programs, kneser_ney("cs"))],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    jobs = {f"{name} {file}": partial(run, [*command, file]) for name, command in commands.items() for file in files}
    times = np.reshape([*best_seconds(jobs).values()], (-1, 2)) @ [1, -1]
    for name, seconds in zip(commands, times, strict=True):
        yield name, f"{len(lines) / seconds:,.0f}", f"{seconds / times[0]:.1f}"


def scaling() -> Iterator[tuple[str, str, str]]:
    lines = "\n".join(read_corpus(text("cs", "train"))) + "\n"
    for copies in (1, 10):
        corpus = made(f"copies-{copies}.txt", lambda path, n=copies: path.write_text(lines * n, encoding="utf-8"))
        model, start = default_model("cs"), time.perf_counter()
        peak, _ = cost_of("filter", model, corpus, "--below", "200")
        yield f"{lines.count(chr(10)) * copies:,}", f"{time.perf_counter() - start:.1f}", f"{peak / 2**20:.0f}"


if __name__ == "__main__":
    parts = {
        "quality": quality,
        "constants": constants,
        "captions": lambda: print_table(("models", "by one model", "by Moore-Lewis"), recovered()),
        "speed": lambda: print_table(("program", "lines a second", "ratio of times"), speed()),
        "scaling": lambda: print_table(("lines", "seconds", "peak MiB of a process"), scaling()),
    }
    for part in chosen(parts, argparse.ArgumentParser(description=__doc__))[0]:
        part()
        print()
