"""The lines of n-best lists, as Moses, cdec, Marian and Joshua write them."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import WHITE_SPACE, split_words

MAX_SENTENCES = 10_000_000
_LARGEST = 1e39  # past any 32-bit float, and far from overflowing when squared

# What Marian puts between the text and the features: a hard or soft alignment, and the score of each word.
_BEFORE_FEATURES = re.compile(r"\s*WordScores=.*|[-\d.,e\s]*")


class Dialect(Enum):
    """How a feature is written."""

    CDEC = "{name}={value}"
    MOSES = "{name}= {value}"
    OLD_MOSES = "{name}: {value}"
    UNLABELLED = "{value}"


_BY_LAST_CHARACTER = {"=": Dialect.MOSES, ":": Dialect.OLD_MOSES}


class Hypothesis(NamedTuple):
    """One hypothesis. Its features map each label to its values; values without a label are under ""."""

    sentence: int
    text: str
    features: dict[str, list[float]]
    total: float | None
    dialect: Dialect
    number: int = 0  # of the line
    line: str = ""
    features_end: int = 0

    def with_features(self, added: Mapping[str, float]) -> str:
        """The line as it was read, with `added` after its features."""
        written = (self.dialect.value.format(name=name, value=f"{value:.7g}") for name, value in added.items())
        return " ".join([self.line[: self.features_end], *written]) + self.line[self.features_end :]


def read_nbest(path: StrPath) -> Iterator[Hypothesis]:
    """Every entry of a list, streamed. Blank lines are skipped."""
    last = None
    for number, line in read_lines(path):
        if not line.strip():
            continue
        try:
            entry = _parse(line, number, last.dialect if last else Dialect.CDEC)
        except ValueError as error:
            raise InputError(path, number, str(error)) from None
        if last and (entry.total is None) != (last.total is None):
            raise InputError(path, last.number if last.total is None else number, "has no total, unlike other lines")
        yield (last := entry)
    if last is None:
        raise InputError(path, None, "is empty")


def parse_number(token: str) -> float:
    """Raises ValueError, in words for the user, unless `token` is a number that a decoder could hold as finite."""
    try:
        if -_LARGEST < (value := float(token)) < _LARGEST:
            return value
    except ValueError:
        pass
    raise ValueError(f"expected a finite number, found {quote(token.strip())}")


def parse_features(tokens: list[str]) -> dict[str, list[float]]:
    features: dict[str, list[float]] = {}
    label = ""
    for token in tokens:
        if token[-1] in "=:":
            label = token[:-1]
            features.setdefault(label, [])
            continue
        if "=" in token:
            label, _, token = token.rpartition("=")
        if label in features:
            features[label].append(parse_number(token))
        else:
            features[label] = [parse_number(token)]
    if not all(features.values()):
        raise ValueError(f"{quote(min(features, key=lambda label: len(features[label])))} has no value")
    return features


def feature_names(label: str, count: int) -> list[str]:
    """The names that weights go by, as Moses's tuners number them."""
    if not label:
        return [f"F{i}" for i in range(count)]
    return [label] if count == 1 else [f"{label}_{i}" for i in range(count)]


def _parse(line: str, number: int, dialect: Dialect) -> Hypothesis:
    fields = line.split("|||")
    if len(fields) < 3:
        found = "1 field. Is this a 1-best file?" if len(fields) == 1 else "2 fields"
        raise ValueError(f'expected "id ||| text ||| features", found {found}')
    sentence = fields[0].strip()
    if not (sentence.isdecimal() and len(sentence) < 20 and int(sentence) < MAX_SENTENCES):
        raise ValueError(f"expected a sentence id from 0 to {MAX_SENTENCES - 1:,}, found {quote(sentence)}")
    at = 2
    while at + 1 < len(fields) and "=" in fields[at + 1] and _BEFORE_FEATURES.fullmatch(fields[at]):
        at += 1
    if tokens := fields[at].split() if fields[at].isascii() else split_words(fields[at]):
        first = tokens[0]
        dialect = _BY_LAST_CHARACTER.get(first[-1]) or (Dialect.CDEC if "=" in first else Dialect.UNLABELLED)
    features = parse_features(tokens)
    total = parse_number(fields[at + 1]) if at + 1 < len(fields) and fields[at + 1].strip() else None
    end = len("|||".join(fields[: at + 1]).rstrip(WHITE_SPACE))
    return Hypothesis(int(sentence), fields[1].strip(WHITE_SPACE), features, total, dialect, number, line, end)
