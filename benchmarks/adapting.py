"""The Czech model adapted to image captions, beside a mixture; and to five sentences, and to a list of words."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import default_model, text
from measuring import cost_of, made, print_table, save

import morphlm
from morphlm.text.sentences import read_corpus

CAPTIONS = 2000
SENTENCES = [
    "včera přijel do prahy profesor žblunkava .",
    "podle profesora žblunkavy je situace vážná .",
    "žblunkava však odmítl odpovědět .",
    "novináři se ptali na žblunkavu celý den .",
    "vláda návrh , který podal žblunkava , zamítla .",
]
# Forms that the sentences lack, each in a place that calls for it, and rubbish of the same length.
FORMS = [
    ("ministr poděkoval panu {} .", "žblunkavovi", "xqzwrtkpfgh"),
    ("setkali jsme se s profesorem {} .", "žblunkavou", "xqzwrtkpfg"),
    ("je to {} návrh .", "žblunkavův", "xqzwrtkpfg"),
]


def rows(base: Path, folder: Path) -> Iterator[list[object]]:
    captions = made("captions.txt", lambda path: save(path, islice(read_corpus(text("multi30k", "train")), CAPTIONS)))
    valid = text("multi30k", "valid")
    small = made("captions.mlm", lambda path: morphlm.train(captions, path, valid=valid, threads=1))
    mixture = made("captions.mix", lambda path: morphlm.mix([base, small], path, valid=valid))

    def measure(path: Path) -> list[float]:
        model = morphlm.load(path)
        return [model.evaluate(read_corpus(text(name, "test"))).perplexity_with_oov for name in ("multi30k", "cs")]

    mixed, before = measure(mixture)[0], measure(base)[1]

    def row(name: str, path: Path, cost: str = "") -> list[object]:
        new, old = measure(path)
        return [name, f"{new:,.1f} ({new / mixed:.3f})", f"{old:,.0f} ({old / before:.3f})", cost]

    yield row("the Czech model", base)
    yield row("a model of the captions", small)
    yield row("their mixture", mixture)
    words = sorted({word for line in read_corpus(captions) for word in line.split()})
    for name, output, arguments in (
        ("adapted, with `--valid`", "valid.mlm", [captions, "--valid", valid]),
        ("adapted, without", "alone.mlm", [captions]),
        (f"given only the captions' {len(words):,} words", "words.mlm", ["--words", save(folder / "words.txt", words)]),
        ("adapted to five sentences", "five.mlm", [save(folder / "five.txt", SENTENCES)]),
    ):
        _, seconds = cost_of("adapt", base, *arguments, "--threads", 1, "-o", folder / output)
        yield row(name, folder / output, f"{seconds:.0f}")


def margins(base: Path, adapted: Path) -> Iterator[list[object]]:
    models = [morphlm.load(path) for path in (base, adapted)]
    for frame, form, rubbish in FORMS:
        gaps = (model.score(frame.format(form)) - model.score(frame.format(rubbish)) for model in models)
        yield [frame.format(f"*{form}*"), *(f"{gap:+.1f}" for gap in gaps)]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        czech = default_model("cs")
        print_table(("model", "captions", "news", "CPU seconds"), rows(czech, Path(scratch)))
        print()
        print_table(("sentence", "before", "after"), margins(czech, Path(scratch, "five.mlm")))
