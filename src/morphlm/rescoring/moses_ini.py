"""The sections of a moses.ini, other than [weight], that change what its weights are."""

from collections import Counter
from pathlib import Path

from morphlm.errors import InputError
from morphlm.rescoring.hypotheses import parse_number
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import split_words


class MosesIni:
    def __init__(self, path: StrPath) -> None:
        self.sparse_weights: dict[str, float] = {}
        self._path = path
        self._unnamed = Counter[str]()
        self._tuneable: dict[str, list[bool]] = {}

    def read(self, section: str, number: int, tokens: list[str]) -> None:
        if section == "[weight-file]":
            self._read_weight_file(number, Path(" ".join(tokens)))
        elif section == "[feature]":
            self._read_feature(tokens[0], dict(token.partition("=")[::2] for token in tokens[1:]))

    def printed(self, label: str, weights: list[float]) -> list[float]:
        """The weights of the components that Moses prints in an n-best list."""
        tuneable = self._tuneable.get(label, [True] * len(weights))
        if len(tuneable) != len(weights):
            raise InputError(self._path, None, f"{label} has {len(weights)} weights for {len(tuneable)} components")
        return [weight for weight, kept in zip(weights, tuneable, strict=True) if kept]

    def _read_feature(self, kind: str, options: dict[str, str]) -> None:
        name = options.get("name")
        if not name:
            name = f"{kind}{self._unnamed[kind]}"
            self._unnamed[kind] += 1
        if flags := options.get("tuneable-components"):
            self._tuneable[name] = [flag.lower() in ("1", "true", "yes", "y") for flag in flags.split(",")]

    def _read_weight_file(self, number: int, name: Path) -> None:
        """Moses looks from the working directory. A name there may hold any character but a space."""
        path = next((path for path in (name, Path(self._path).parent / name) if path.exists()), None)
        if path is None:
            raise InputError(self._path, number, f"its weight file {name} is not there")
        for at, line in read_lines(path):
            if (fields := split_words(line)) and not line.startswith("#"):
                try:
                    self.sparse_weights[fields[0]] = parse_number("".join(fields[1:2]))
                except ValueError as error:
                    raise InputError(path, at, f'{error}. A line of weights is "Name value".') from None
