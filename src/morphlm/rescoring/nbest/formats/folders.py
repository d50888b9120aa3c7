"""Lists that are folders: a part for each job, with hypotheses in one file and their scores in others."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from morphlm.errors import InputError
from morphlm.rescoring.ids import Keyed, by_id, require_ids
from morphlm.text.files import StrPath, read_lines


def in_order(paths: Iterable[Path]) -> list[Path]:
    """With output.2 before output.10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))


def read_scores(path: Path, texts: Keyed, source: StrPath, parse: Callable[[str], float]) -> dict[str, float]:
    """A number for each id of `texts`, which are from `source`, and for no other."""
    scores = {}
    for id, (number, text) in by_id(path, read_lines(path)).items():
        try:
            scores[id] = parse(text)
        except ValueError as error:
            raise InputError(path, number, str(error)) from None
    require_ids(path, scores, texts, source)
    require_ids(source, texts, scores, path)
    return scores
