"""ESPnet2's decoding folder: logdir/output.N/Kbest_recog holds the Kth hypotheses of job N."""

import re
from collections.abc import Iterator
from pathlib import Path

from morphlm.errors import InputError, quote
from morphlm.rescoring.hypotheses import Hypothesis, converted, parse_number
from morphlm.rescoring.ids import by_id
from morphlm.rescoring.markup import without_task_symbols
from morphlm.rescoring.nbest.formats.folders import in_order, read_scores
from morphlm.text.files import COMPRESSED_ENDINGS, read_lines

_RANKS = "[0-9]*best_recog/"
_TENSOR = re.compile(r"tensor\(\[?([^,\])]*)\]?(?:,\s*\w+=.*)?\)")  # as str() prints one, with its device or type


def find_shards(folder: Path) -> list[Path]:
    for shards in ([*folder.glob("logdir/output.*/")], [*folder.glob("output.*/")], [folder]):
        if any(any(shard.glob(_RANKS)) for shard in shards):
            return in_order(shards)
    return []


def files_in(folder: Path) -> list[Path]:
    return [file for shard in find_shards(folder) for file in shard.glob(f"{_RANKS}*")]


def read_espnet(shards: list[Path]) -> Iterator[Hypothesis]:
    """A shard at a time, with each utterance's hypotheses together. Some utterances may have fewer than others."""
    homes: dict[str, Path] = {}
    for shard in shards:
        if not (ranks := in_order(shard.glob(_RANKS))):
            raise InputError(shard, None, "has no 1best_recog. Did its job fail?")
        utterances: dict[str, list[Hypothesis]] = {}
        for rank in ranks:
            clean = _file(rank, "text_nospecial")  # what OWSM models write beside the text with their symbols
            path = clean if clean.exists() else _file(rank, "text")
            texts = by_id(path, read_lines(path))
            scores = read_scores(_file(rank, "score"), texts, path, _score)
            for name, (number, text) in texts.items():
                try:
                    if homes.setdefault(name, shard) != shard:
                        raise ValueError(f"{quote(name)} is also in {homes[name]}")
                    entry = converted(name, without_task_symbols(text), {"Score": scores[name]}, scores[name], number)
                except ValueError as error:
                    raise InputError(path, number, str(error)) from None
                utterances.setdefault(name, []).append(entry)
        for entries in utterances.values():
            yield from entries


def _file(folder: Path, name: str) -> Path:
    """It may have been compressed since."""
    paths = [folder / f"{name}{ending}" for ending in ("", *COMPRESSED_ENDINGS)]
    return next(filter(Path.exists, paths), paths[0])


def _score(text: str) -> float:
    return parse_number(match[1] if (match := _TENSOR.fullmatch(text)) else text)
