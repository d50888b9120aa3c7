"""What fairseq-generate and fairseq-interactive print."""

import math
import re
from collections.abc import Iterator

from morphlm.errors import InputError
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.hypotheses import Hypothesis, converted, parse_number
from morphlm.rescoring.ids import split_id
from morphlm.text.files import StrPath

_LINE = re.compile(r"\s*([A-Z])-(\d+)(?:\s(.*)|$)", re.DOTALL)
_AFTER_PROGRESS = re.compile(r"([HDP])-(\d+)\t(-?\d.*)", re.DOTALL)  # a progress bar does not end its line
_SCORED = re.compile(r"\s*[HD]-\d+(\t-?\d|\s+-?\d+\.\d)")

_Group = dict[str, tuple[int, str, str]]  # for each tag of a hypothesis: its line's number, its id, and the rest


def is_source(line: str) -> bool:
    """Whether a line is fairseq's, even if its text has |||."""
    return bool(re.match(r"[STHD]-\d+\t(?!\s*\|\|\|)", line))


def is_fairseq(head: list[str]) -> bool:
    return any(map(_SCORED.match, head))


def read_fairseq(path: StrPath, lines: NumberedLines) -> Iterator[Hypothesis]:
    """Streamed. The text is that of the D- line, which fairseq scores, or else of the H- line. Logs stay in base 2."""
    tags = None
    for group in _groups(path, lines):
        number, sentence, rest = group.get("D") or group["H"]
        tags = tags or [*group]
        try:
            if [*group] != tags:
                found, usual = (", ".join(f"{tag}-" for tag in each) for each in (group, tags))
                raise ValueError(f"a hypothesis has the lines {found}, and the first has {usual}. Is the file whole?")
            score, text = split_id(rest)
            features = {"Score": parse_number(score)}
            if "P" in group:
                number, _, logs = group["P"]
                features["TokenScores"] = round(math.fsum(map(parse_number, logs.split())), 4)
            yield converted(sentence, text, features, features["Score"], number, named=False)
        except ValueError as error:
            raise InputError(path, number, str(error)) from None


def _groups(path: StrPath, lines: NumberedLines) -> Iterator[_Group]:
    group: _Group = {}
    opening = current = ""
    unanswered: dict[str, int] = {}
    for number, line in lines:
        if not (match := _LINE.match(line) or _AFTER_PROGRESS.search(line)):
            continue
        tag, sentence, rest = match.groups("")
        if tag == "S" and sentence != current:
            unanswered[sentence] = number
        if tag not in "HDP":
            continue
        opening = opening or tag.replace("P", "H")
        if tag == opening:
            if group:
                yield group
            group, current = {}, sentence
            unanswered.pop(sentence, None)
        elif sentence != current or tag in group:
            reason = f"{tag}-{sentence} does not follow its {opening}- line. Keep the lines in fairseq's order."
            raise InputError(path, number, reason)
        group[tag] = number, sentence, rest
    if group:
        yield group
    for sentence, number in unanswered.items():
        raise InputError(path, number, f"S-{sentence} has no hypothesis after it. Is the file cut short?")
