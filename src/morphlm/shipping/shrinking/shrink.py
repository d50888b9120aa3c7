"""`shrink`: from a .mlm file to one of at most a given size."""

import io
import logging
import math
import os
from typing import Any

import numpy as np

from morphlm.errors import MorphlmError
from morphlm.models.backend import UNKNOWN, Backend, Ngram
from morphlm.models.clbl_file import write_sections
from morphlm.models.loading import open_clbl
from morphlm.models.perplexity import evaluate
from morphlm.progress import Progress, silent
from morphlm.shipping.quantities import bytes_of
from morphlm.shipping.shrinking.packer import Packer
from morphlm.shipping.shrinking.sensitivity import sample_histories
from morphlm.text.files import StrPath
from morphlm.text.line_layout import Layout
from morphlm.text.outputs import NEURAL, replacing
from morphlm.text.scratch import naming_full_disk, scratch_folder
from morphlm.text.sentences import batches, read_corpus
from morphlm.training.stored.tables import open_neural, read_stored

log = logging.getLogger(__name__)

_CHEAPEST, _DEAREST = 1e-13, 1e-5  # nats a token, for a bit
_FULL_ENOUGH, _MOST_TRIES = 0.99, 16
_SCORES_AT_ONCE = 4_000_000


def shrink(
    model: StrPath,
    output: StrPath,
    *,
    size: int | str,
    valid: StrPath | None = None,
    field: str | None = None,
    as_is: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Write a neural model in at most `size` bytes, such as "10MB". Returns what `morphlm shrink` prints."""
    size, name = bytes_of("size", size), os.fspath(model)
    with replacing(output, inputs=[model, valid], kind=NEURAL) as draft, scratch_folder() as folder:
        original = open_neural(name, "shrink")
        held = [] if valid is None else list(read_corpus(valid, layout=Layout(field, as_is=as_is)))
        before = None if valid is None else evaluate(original, held, name, valid)
        progress("sampling", 0, "")
        histories = sample_histories(original)
        contents = original.core.contents()
        if size >= len(contents):
            log.info(f"{name} fits already, and is copied as it is")
        else:
            packer = Packer(read_stored(original), histories, progress)
            contents = _fitted(packer, size, progress)
            if len(contents) > size:
                raise MorphlmError(
                    f"{name} cannot be shrunk to {size:,} bytes: with all its words it needs about {len(contents):,}"
                )
        progress("measuring", 0, "")
        (folder / "small.mlm").write_bytes(contents)
        small = open_clbl(folder / "small.mlm")
        summary = {
            "bytes_before": len(original.core.contents()),
            "bytes": len(contents),
            "expected_perplexity_ratio": math.exp(_divergence(original, small, histories)),
        }
        if valid is not None and before is not None:
            after = evaluate(small, held, name, valid)
            summary |= {"perplexity_before": before.perplexity, "perplexity_after": after.perplexity}
        with naming_full_disk(output):
            draft.write_bytes(contents)
    return summary


def _fitted(packer: Packer, size: int, progress: Progress) -> memoryview:
    """The file at about the lowest price that keeps it within `size`, or else the smallest there is."""
    low, high, price = _CHEAPEST, _DEAREST, min(max(3e4 / (size + 1) ** 2.2, _CHEAPEST), _DEAREST)
    best, slope, earlier = None, 0.4, None
    for attempt in range(_MOST_TRIES):
        progress("packing", 1 - 0.6**attempt, "")
        stream = io.BytesIO()
        write_sections(stream, packer.sections(price))
        file = stream.getbuffer()
        if len(file) <= size:
            best, high = file, price
        else:
            low = price
        if low >= high / 1.03 or _FULL_ENOUGH * size <= len(file) <= size:
            break
        if earlier:
            slope = max(math.log(earlier[1] / len(file)) / math.log(price / earlier[0]), 0.02)
        earlier = price, len(file)
        guess = price * (len(file) / max(size, 1) / (0.5 + _FULL_ENOUGH / 2)) ** min(1 / slope, 20)
        guess = min(max(guess, _CHEAPEST), _DEAREST)
        price = guess if (low < guess or low == _CHEAPEST) and (guess < high or best is None) else (low * high) ** 0.5
    return best or file


def _divergence(original: Backend, small: Backend, histories: list[Ngram]) -> float:
    """In nats a known token, after these histories."""
    numbers = {word: number for number, word in enumerate(small.vocabulary)}
    total, columns = 0.0, np.array([numbers[word] for word in original.vocabulary])
    unknown = original.vocabulary.index(UNKNOWN)
    for batch in batches(histories, max(_SCORES_AT_ONCE // len(columns), 1)):
        before, after = original.distributions(batch)[1], small.distributions(batch)[1][:, columns]
        before[:, unknown] = after[:, unknown] = -99
        p, q = (np.exp(log10 * np.float32(np.log(10))) for log10 in (before, after))
        known = p.sum(1, dtype=np.float64)
        total += float((np.log(10) * np.einsum("ij,ij->i", p, before - after) / known + np.log(q.sum(1) / known)).sum())
    return max(total / len(histories), 0)
