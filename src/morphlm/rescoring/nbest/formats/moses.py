"""`id ||| text ||| features ||| total`, as Moses, cdec, Marian and Joshua write it."""

import re
from collections.abc import Iterator

from morphlm.errors import InputError, quote
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.hypotheses import NAMED, Dialect, Hypothesis, parse_features, parse_number
from morphlm.rescoring.ids import MAX_SENTENCES, check_name, is_number
from morphlm.text.files import StrPath
from morphlm.text.sentences import WHITE_SPACE, split_words

# What Marian puts between the text and the features: a hard or soft alignment, and the score of each word.
_BEFORE_FEATURES = re.compile(r"\s*WordScores=.*|[-\d.,e\s]*")
_BY_LAST_CHARACTER = {"=": Dialect.MOSES, ":": Dialect.OLD_MOSES}


def read_moses(path: StrPath, lines: NumberedLines) -> Iterator[Hypothesis]:
    """Blank lines are skipped."""
    last = None
    counting = False  # in a list that starts with a number, an id that is no number is damage and not a name
    for number, line in lines:
        if not line.strip():
            continue
        if last is None and line.count("|||") > 1 and not re.search(r"\d", line):
            raise InputError(path, number, f"expected a sentence id and scores, found {quote(line)}. Is it a header?")
        try:
            entry = _parse(line, number, last.dialect if last else Dialect.CDEC)
            if last is None:
                counting = not entry.named
            if counting and entry.named and not is_number(entry.id):
                expected = f"expected a sentence id from 0 to {MAX_SENTENCES - 1:,}, as the first is"
                raise ValueError(f"{expected}, found {quote(entry.id)}. For names, end each line with ||| {NAMED}.")
        except ValueError as error:
            raise InputError(path, number, str(error)) from None
        if counting and entry.id != (plain := str(int(entry.id))):
            entry = entry._replace(id=plain)
        if last and (entry.total is None) != (last.total is None):
            raise InputError(path, last.number if last.total is None else number, "has no total, unlike other lines")
        last = entry
        yield entry


def _parse(line: str, number: int, dialect: Dialect) -> Hypothesis:
    fields = line.split("|||")
    if len(fields) < 3:
        found = "1 field. Is this a 1-best file?" if len(fields) == 1 else "2 fields"
        raise ValueError(f'expected "id ||| text ||| features", found {found}')
    sentence = check_name(fields[0].strip())
    named = not is_number(sentence) or (len(fields) > 4 and fields[-1].strip() == NAMED)
    at = 2
    while at + 1 < len(fields) and "=" in fields[at + 1] and _BEFORE_FEATURES.fullmatch(fields[at]):
        at += 1
    tokens = fields[at].split() if fields[at].isascii() else split_words(fields[at])
    if tokens:
        first = tokens[0]
        dialect = _BY_LAST_CHARACTER.get(first[-1]) or (Dialect.CDEC if "=" in first else Dialect.UNLABELLED)
    features = parse_features(tokens)
    total = parse_number(fields[at + 1]) if at + 1 < len(fields) and fields[at + 1].strip() else None
    end = len("|||".join(fields[: at + 1]).rstrip(WHITE_SPACE))
    return Hypothesis(sentence, fields[1].strip(WHITE_SPACE), features, total, dialect, number, line, end, named)
