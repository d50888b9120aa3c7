"""An entry of an n-best list, whatever its format was, and its features."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from morphlm.errors import quote
from morphlm.rescoring.ids import check_name, is_number
from morphlm.text.sentences import split_words

NAMED = "named"
"""As a line's last field, this says that its id is a name, though it is all digits."""

_LARGEST = 1e39  # past any 32-bit float, and far from overflowing when squared


class Dialect(Enum):
    """How a feature is written."""

    CDEC = "{name}={value}"
    MOSES = "{name}= {value}"
    OLD_MOSES = "{name}: {value}"
    UNLABELLED = "{value}"


class Hypothesis(NamedTuple):
    """One hypothesis. Its features map each label to its values; values without a label are under ""."""

    id: str  # of the sentence, as written
    text: str
    features: dict[str, list[float]]
    total: float | None
    dialect: Dialect
    number: int = 0  # of the line
    line: str = ""
    features_end: int = 0
    named: bool = False  # whether the id is a name, as even one of digits may be
    is_converted: bool = False  # from a format whose features never count words

    def with_features(self, added: Mapping[str, float]) -> str:
        """The line as it was read, with `added` after its features."""
        written = (self.dialect.value.format(name=name, value=f"{value:.7g}") for name, value in added.items())
        return " ".join([self.line[: self.features_end], *written]) + self.line[self.features_end :]


def converted(
    sentence: str, text: str, features: Mapping[str, float], total: float, number: int, named: bool = True
) -> Hypothesis:
    """An entry of another format, with a line of cdec's that reads back as the same. Raises ValueError."""
    if "|||" in text:
        raise ValueError(f"a hypothesis of {quote(sentence)} has ||| in it, which an n-best list cannot hold")
    text = " ".join(split_words(text))
    named = named or not is_number(sentence)
    start = f"{check_name(sentence)} ||| {text} |||" + "".join(f" {name}={value}" for name, value in features.items())
    line = f"{start} ||| {total}{name_mark(sentence) if named else ''}"
    values = {name: [value] for name, value in features.items()}
    return Hypothesis(sentence, text, values, total, Dialect.CDEC, number, line, len(start), named, is_converted=True)


def name_mark(name: str) -> str:
    """What must end a line for its id to be read as a name."""
    return f" ||| {NAMED}" if is_number(name) else ""


def parse_number(token: str) -> float:
    """Raises ValueError, in words for the user, unless `token` is a number that a decoder could hold as finite."""
    try:
        value = float(token)
        if -_LARGEST < value < _LARGEST:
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
        features.setdefault(label, []).append(parse_number(token))
    if not all(features.values()):
        raise ValueError(f"{quote(min(features, key=lambda label: len(features[label])))} has no value")
    return features


def feature_names(label: str, count: int) -> list[str]:
    """The names that weights go by, as Moses's tuners number them."""
    if not label:
        return [f"F{i}" for i in range(count)]
    return [label] if count == 1 else [f"{label}_{i}" for i in range(count)]
