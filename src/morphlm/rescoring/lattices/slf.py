"""HTK's Standard Lattice Format."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from morphlm.errors import InputError, quote
from morphlm.rescoring.lattices.graph import Arc, Lattice, NumberedLines
from morphlm.rescoring.nbest import parse_number
from morphlm.text.files import StrPath
from morphlm.text.sentences import split_words

Fields = dict[str, str]

_FIELD = re.compile(r"""\s*(\w+)=(?:"((?:[^"\\]|\\.)*)"|'([^'=]*)'|((?:[^\s\\]|\\.)*))(?:\s+|$)""", re.ASCII)
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")
_SHORT_NAMES = {name: name[0] for name in ("NODES", "LINKS", "WORD", "START", "END", "acoustic", "language", "ngram")}
_OPENING_FIELDS = {"VERSION", "V", "UTTERANCE", "U", "N", "base", "lmscale", "wdpenalty", "acscale", "start"}
_NULL_WORDS = {"!NULL", "!ENTER", "!EXIT", "!SENT_START", "!SENT_END", "<s>", "</s>", "<sil>", "<eps>"}


@dataclass
class _Draft:
    line: int
    header: Fields = field(default_factory=dict)
    nodes: dict[int, tuple[str, ...]] = field(default_factory=dict)
    arcs: list[Arc] = field(default_factory=list)  # with only their own words, and no word penalty yet

    def add(self, fields: Fields) -> None:
        if "x1scale" in fields or ("x1" in fields and "a" not in fields):
            raise ValueError(
                "is SLF from Moses, whose scores are cumulative along each path. "
                "Use the search graph that Moses writes with -output-search-graph."
            )
        if "SUBLAT" in fields or ("I" in fields and "L" in fields):
            raise ValueError("has a sub-lattice. Expand it first.")
        if "J" in fields:
            score = self._score(fields, "a", "acscale") + self._score(fields, "r", "prscale")
            lm = self._score(fields, "l", "lmscale") + self._score(fields, "n", "ngscale")
            self.arcs.append(Arc(_whole(fields, "S"), _whole(fields, "E"), _words(fields), score, lm))
        elif "I" in fields:
            self.nodes[_whole(fields, "I")] = _words(fields)
        else:
            self.header |= fields

    def finish(self) -> Lattice:
        for name, what, found in (("N", "nodes", len(self.nodes)), ("L", "links", len(self.arcs))):
            if (declared := _whole(self.header, name)) != found:
                raise ValueError(f"the lattice declares {declared} {what}, but has {found}")
        if not self.nodes:
            return Lattice(self.line, [], 0, [0])
        sources, targets = {arc.source for arc in self.arcs}, {arc.target for arc in self.arcs}
        if unknown := (sources | targets) - self.nodes.keys():
            raise ValueError(f"a link of the lattice has the node {min(unknown)}, which is not defined")
        starts = [_whole(self.header, "start")] if "start" in self.header else sorted(sources - targets or self.nodes)
        finals = [_whole(self.header, "end")] if "end" in self.header else sorted(targets - sources or self.nodes)
        if len(starts) > 1:
            raise ValueError("the lattice has no one node that it starts from. Name it with start=.")
        penalty = parse_number(self.header.get("wdpenalty", "0")) * (self._log_base() or 1.0)
        arcs = []
        for arc in [Arc(-1, starts[0], (), 0.0), *self.arcs]:
            words = arc.words or self.nodes.get(arc.target, ())
            arcs.append(arc._replace(words=words, score=arc.score + penalty * len(words)))
        return Lattice(self.line, arcs, -1, finals)

    def _score(self, fields: Fields, name: str, scale: str) -> float:
        if name not in fields:
            return 0.0
        value, log_base = parse_number(fields[name]), self._log_base()
        if log_base is None and value <= 0:
            raise ValueError(f"base=0 makes scores probabilities, and {name}={value:g} is not one")
        return parse_number(self.header.get(scale, "1")) * (math.log(value) if log_base is None else value * log_base)

    def _log_base(self) -> float | None:
        """What turns a score into a natural log. None if scores are not logs."""
        base = parse_number(self.header["base"]) if "base" in self.header else math.e
        if base < 0 or base == 1:
            raise ValueError(f"base={base:g} is not the base of a logarithm")
        return math.log(base) if base else None


def read_slf(path: StrPath, lines: NumberedLines) -> Iterator[Lattice]:
    """A header that follows nodes or links starts another lattice."""
    draft, blamed = None, 0
    try:
        for number, line in lines:
            blamed = number
            if line.strip() in ("", ".") or line.lstrip().startswith("#"):
                continue
            fields = _fields(line)
            if draft and (draft.nodes or draft.header.get("N") == "0") and fields.keys() & _OPENING_FIELDS:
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


def _whole(fields: Fields, name: str) -> int:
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
