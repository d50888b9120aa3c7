"""HTK's Standard Lattice Format."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from morphlm.errors import InputError, quote
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.hypotheses import parse_number
from morphlm.rescoring.lattices.graph import Arc, Lattice
from morphlm.text.files import StrPath
from morphlm.text.sentences import split_words

Fields = dict[str, str]

# A single quote may also just start a word, as in W='em, so with a space in it a quoted value may hold no other field.
_SINGLE_QUOTED = r"(?:[^'\\\s]|\\.)*+(?=')|(?:[^'\\=]|\\.)*+"
_FIELD = re.compile(rf"""\s*(\w+)=(?:"((?:[^"\\]|\\.)*)"|'({_SINGLE_QUOTED})'|((?:[^\s\\]|\\.)*))(?:\s+|$)""", re.ASCII)
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")
_SHORT_NAMES = {name: name[0] for name in ("NODES", "LINKS", "WORD", "START", "END", "acoustic", "language", "ngram")}
_NULL_WORDS = {"!NULL", "!ENTER", "!EXIT", "!SENT_START", "!SENT_END", "<s>", "</s>", "<sil>", "<eps>"}
_LM_SCORES = ("l", "n")
# Each score's scale in the header, and its value if the header has none, as in SRILM.
_SCALES = {
    **{name: (f"{scale}scale", "1") for name, scale in {"a": "ac", "r": "pr", "l": "lm", "n": "ng"}.items()},
    **{f"x{n}": (f"x{n}scale", "0") for n in range(1, 10)},
    "ds": ("duscale", "0"),
}
_OPENING_FIELDS = {"VERSION", "V", "UTTERANCE", "U", "N", "base", "wdpenalty", "start", "dir"} | {
    scale for scale, _ in _SCALES.values()
}


class _Label(NamedTuple):
    """What a link or a node says. Its scores are scaled natural logs."""

    words: tuple[str, ...]
    scores: dict[str, float]


_BLANK = _Label((), {})


@dataclass
class _Draft:
    line: int
    header: Fields = field(default_factory=dict)
    nodes: dict[int, _Label] = field(default_factory=dict)
    links: list[tuple[int, int, _Label]] = field(default_factory=list)

    def add(self, fields: Fields) -> None:
        if "SUBLAT" in fields or ("I" in fields and "L" in fields):
            raise ValueError("has a sub-lattice. Expand it first.")
        if "J" in fields:
            if "x1" in fields and "a" not in fields and self._has_header_of_moses():
                raise ValueError(
                    "is SLF from Moses, whose scores are cumulative along each path. "
                    "Use the search graph that Moses writes with -output-search-graph."
                )
            self.links.append((_integer(fields, "S"), _integer(fields, "E"), self._label(fields)))
        elif "I" in fields:
            self.nodes[_integer(fields, "I")] = self._label(fields)
        else:
            self.header |= fields

    def has_body(self) -> bool:
        return bool(self.nodes or self.links) or self.header.get("N") == "0"

    def finish(self) -> Lattice:
        sources, targets = {link[0] for link in self.links}, {link[1] for link in self.links}
        self._check_sizes(sources | targets)
        if not (nodes := self.nodes.keys() | sources | targets):
            return Lattice(self.line, [], 0, [0])
        starts = [_integer(self.header, "start")] if "start" in self.header else sorted(sources - targets or nodes)
        finals = [_integer(self.header, "end")] if "end" in self.header else sorted(targets - sources or nodes)
        if len(starts) > 1:
            raise ValueError("the lattice has no one node that it starts from. Name it with start=.")
        if (direction := self.header.get("dir", "f"))[:1] not in ("f", "b"):
            raise ValueError(f"expected dir=f or dir=b, found {quote(direction)}")
        backward = direction[0] == "b"
        penalty = self._word_penalty()

        def arc(source: int, target: int, own: _Label, shared: _Label = _BLANK) -> Arc:
            words, scores = own.words or shared.words, shared.scores | own.scores
            lm = sum(scores.pop(name, 0.0) for name in _LM_SCORES)
            return Arc(source, target, words, sum(scores.values()) + penalty * len(words), lm)

        # What a link leaves out is on its end node, or in a backward lattice on its start node.
        arcs = [arc(s, e, label, self.nodes.get(s if backward else e, _BLANK)) for s, e, label in self.links]
        # So no link takes the word of the first node, or of the last, which gets an arc of its own.
        outer = {node: _Label(self.nodes.get(node, _BLANK).words, {}) for node in (*starts, *finals)}
        if backward:
            return Lattice(self.line, arcs + [arc(node, -1, outer[node]) for node in finals], starts[0], [-1])
        return Lattice(self.line, [arc(-1, starts[0], outer[starts[0]]), *arcs], -1, finals)

    def _has_header_of_moses(self) -> bool:
        return not self.nodes and self.header.get("UTTERANCE", "").startswith("Sentence_")

    def _check_sizes(self, linked: set[int]) -> None:
        """Lines for the nodes are optional, but if some are there, all must be."""
        nodes = len(self.nodes) or max(len(linked), _integer(self.header, "N"))
        for name, what, found in (("N", "nodes", nodes), ("L", "links", len(self.links))):
            if (declared := _integer(self.header, name)) != found:
                raise ValueError(f"the lattice declares {declared} {what}, but has {found}")
        if self.nodes and (unknown := linked - self.nodes.keys()):
            raise ValueError(f"a link of the lattice has the node {min(unknown)}, which is not defined")

    def _label(self, fields: Fields) -> _Label:
        return _Label(_words(fields), {name: self._score(name, fields[name]) for name in fields if name in _SCALES})

    def _score(self, name: str, text: str) -> float:
        scale = parse_number(self.header.get(*_SCALES[name]))
        log_base = self._log_base()
        if not scale:
            return 0.0
        value = -math.inf if text.lower() in ("-inf", "-infinity", "-1.#inf") else parse_number(text)
        if log_base is None and value < 0:
            raise ValueError(f"base=0 makes scores probabilities, and {name}={value:g} is not one")
        if value == (0 if log_base is None else -math.inf):
            return -math.inf
        return scale * (math.log(value) if log_base is None else value * log_base)

    def _word_penalty(self) -> float:
        penalty = parse_number(self.header.get("wdpenalty", "0"))
        log_base = self._log_base()
        return math.log(penalty) if log_base is None and penalty > 0 else penalty * (log_base or 1.0)

    def _log_base(self) -> float | None:
        """What turns a score into a natural log. None if scores are not logs. To HTK, base 1 means natural logs."""
        base = parse_number(self.header.get("base", "1"))
        if base < 0:
            raise ValueError(f"base={base:g} is not the base of a logarithm")
        return (math.log(base) or 1.0) if base else None


def read_slf(path: StrPath, lines: NumberedLines) -> Iterator[Lattice]:
    """A header that follows nodes or links starts another lattice."""
    draft, blamed = None, 0
    try:
        for number, line in lines:
            blamed = number
            if line.strip() in ("", ".") or line.lstrip().startswith("#"):
                continue
            fields = _fields(line)
            if draft and draft.has_body() and fields.keys() & _OPENING_FIELDS:
                blamed = draft.line
                yield draft.finish()
                draft, blamed = None, number
            draft = draft or _Draft(number)
            draft.add(fields)
        if draft:
            blamed = draft.line
            yield draft.finish()
    except ValueError as error:
        raise InputError(path, blamed, str(error)) from None


def _fields(line: str) -> Fields:
    fields, at = {}, 0
    while at < len(line) and line[at] != "#":
        if not (match := _FIELD.match(line, at)):
            raise ValueError(f"expected name=value, found {quote(line[at:])}")
        fields[_SHORT_NAMES.get(match[1], match[1])] = match[2] or match[3] or match[4] or ""
        at = match.end()
    return fields


def _integer(fields: Fields, name: str) -> int:
    if not fields.get(name, "").isdecimal() or len(fields[name]) > 18:
        raise ValueError(f"expected {name}= with a whole number")
    return int(fields[name])


def _words(fields: Fields) -> tuple[str, ...]:
    """HTK writes each byte outside ASCII as a backslash and three octal digits."""
    raw = _ESCAPE.sub(lambda match: match[2] or bytes([int(match[1], 8)]), fields.get("W", "").encode())
    try:
        return tuple(word for word in split_words(raw.decode()) if word not in _NULL_WORDS)
    except UnicodeDecodeError:
        raise ValueError(f"the escapes in {quote(fields['W'])} do not spell UTF-8") from None
