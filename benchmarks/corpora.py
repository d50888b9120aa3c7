"""The benchmarks' texts, and the models that are trained on them once."""

import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from measuring import data, made, peer, save

import morphlm
from morphlm.cli.demo_text import bible_sentences
from morphlm.text.sentences import read_corpus

SEEDS = (1, 2, 3)


def _spoken(part: str) -> Iterable[str]:
    """English novels in the form of LibriSpeech's transcripts, which validate and test."""
    if part != "train":
        return read_corpus(data(f"speech/{'dev' if part == 'valid' else part}.ref.xz"))
    joined = (re.sub(r" '(?=\w)", "'", line).upper() for line in read_corpus(data("novels/en.txt.xz")))
    return filter(None, (" ".join(re.findall(r"[A-Z]+(?:'[A-Z]+)*", line)) for line in joined))


def _letters(part: str) -> Iterable[str]:
    lines = islice(read_corpus(text("cs", part)), 1000 if part == "test" else None)
    return (" ".join("▁".join(line.split())) for line in lines)


def _small(part: str) -> Iterable[str]:
    """Czech, with only its first 5,000 tokens to train on."""
    lines = list(read_corpus(text("cs", part)))
    totals = accumulate(len(line.split()) + 1 for line in lines)
    return (line for line, total in zip(lines, totals, strict=True) if part != "train" or total <= 5000)


def _spread(lines: Sequence[str], part: str) -> Iterable[str]:
    """Of every 40 lines, one validates and one tests. Such lines have much in common with their neighbours."""
    return (line for number, line in enumerate(lines) if {0: "valid", 20: "test"}.get(number % 40, "train") == part)


def _python(part: str) -> Iterable[str]:
    """The running Python's standard library without its tests, cut into names, numbers and single signs."""
    root = Path(sysconfig.get_path("stdlib"))
    skipped = {"site-packages", "test", "tests", "idle_test"}
    files = sorted(path for path in root.rglob("*.py") if not skipped & {*path.relative_to(root).parts})
    lines = (line for path in files for line in path.read_text("utf-8", "replace").split("\n"))
    return _spread([" ".join(tokens) for line in lines if (tokens := re.findall(r"\w+|[^\w\s]", line))], part)


def _novels() -> Iterable[str]:
    """Sentences of the other collections of ELTeC, in the form of the shared ones. Each comes once."""
    if (folder := peer("MORPHLM_ELTEC")) is None:
        sys.exit(1)
    for path in sorted(folder.glob("*/level1/*.xml")):
        for paragraph in ElementTree.parse(path).iterfind(".//{*}body//{*}p"):
            tokens = " ".join(re.findall(r"\w+|[^\w\s]", "".join(paragraph.itertext()).lower()))
            yield from filter(None, re.split(r"(?<=[.!?]) (?=\w)", tokens))


def _large(part: str) -> Iterable[str]:
    """A hundred million tokens without a repeated line. Every 2,000th line validates."""
    shared = (read_corpus(data(f"{name}.txt.xz")) for name in ("lm/pl/train", "novels/en", "novels/es"))
    seen, tokens = set[int](), 0
    for line in chain(*shared, _novels()):
        if hash(line) not in seen:
            seen.add(hash(line))
            is_held = len(seen) % 2000 == 0
            tokens += 0 if is_held else line.count(" ") + 2
            if is_held == (part != "train"):
                yield line
            if tokens >= 100_000_000:
                return
    sys.exit(f"MORPHLM_ELTEC brings the text to only {tokens:,} tokens")


def _share(corpus: str, every: int, kept: int, part: str) -> Iterable[str]:
    """Of `every` so many runs of 100 lines, the first `kept`."""
    lines = enumerate(read_corpus(text(corpus, part)))
    return (line for number, line in lines if part != "train" or number // 100 % every < kept)


_DERIVED = {
    "large": _large,
    "large-tenth": partial(_share, "large", 10, 1),
    "pl-1M": partial(_share, "pl", 10, 1),
    "pl-3M": partial(_share, "pl", 10, 3),
    "spoken": _spoken,
    "cs-letters": _letters,
    "cs-small": _small,
    "bible": lambda part: _spread(list(bible_sentences()), part),
    "python": _python,
}
# These hold out their own text. Multi30k's dev set tunes the translation weights, and the others are harder so.
_WITHOUT_VALIDATION = ("multi30k", "cs-small", "bible", "python")


def text(corpus: str, part: str) -> Path:
    """`corpus` is a folder of lm/, multi30k or one of `_DERIVED`; `part` is train, valid or test."""
    if corpus in _DERIVED:
        return made(f"{corpus}.{part}.txt", lambda path: save(path, _DERIVED[corpus](part)))
    if corpus == "multi30k":
        return data(f"parallel/multi30k/{'dev' if part == 'valid' else part}.cs.xz")
    return data(f"lm/{corpus}/{part}.txt.xz")


def trained(corpus: str, name: str, **options: Any) -> Path:
    def train(path: Path) -> None:
        valid = None if corpus in _WITHOUT_VALIDATION else text(corpus, "valid")
        morphlm.train(text(corpus, "train"), path, valid=valid, threads=1, **options)  # one thread repeats exactly

    return made(name, train)


def default_model(corpus: str, seed: int = 1) -> Path:
    return trained(corpus, f"{corpus}.mlm" if seed == 1 else f"{corpus}-seed{seed}.mlm", seed=seed)


def linear_model(corpus: str) -> Path:
    """CLBL++: no hidden layer and no counts."""
    return trained(corpus, f"{corpus}-linear.mlm", network="linear", counts="no")


def plain_model(corpus: str) -> Path:
    """CLBL: the linear model without morphology."""
    return trained(corpus, f"{corpus}-clbl.mlm", network="linear", counts="no", morphology="none")


def kneser_ney(corpus: str) -> Path:
    order = 6 if corpus in ("cs-pieces", "cs-letters") else 4
    return made(f"{corpus}.arpa", lambda path: morphlm.train_kn(text(corpus, "train"), path, order=order))


def exported(corpus: str, ngrams: int | None = None) -> Path:
    return made(f"{corpus}-exported.arpa", lambda path: morphlm.export(default_model(corpus), path, ngrams=ngrams))


def mixture(language: str) -> Path:
    models = [kneser_ney(language), default_model(language)]
    return made(f"{language}.mix", lambda path: morphlm.mix(models, path, valid=text(language, "valid")))


def probing(programs: Path, arpa: Path) -> Path:
    """KenLM's binary form of an ARPA file. `programs` is the folder of its `build_binary`."""
    command = [programs / "build_binary", "probing", arpa]
    return made(f"{arpa.stem}.probing", lambda path: subprocess.run([*command, path], check=True, capture_output=True))
