"""Scoring and filtering as a Ray Data job. Needs the extra `ray`."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from ray.data import Dataset

from morphlm.evaluation.measure import Measure
from morphlm.local_ray import local_cluster
from morphlm.models.loading import portable_name
from morphlm.text.files import StrPath
from morphlm.text.options import TextOptions

__all__ = ["local_cluster", "measure_dataset"]

_ROWS = 2000


def measure_dataset(
    dataset: Dataset,
    model: StrPath,
    *,
    against: StrPath | None = None,
    plain: bool = False,
    column: str = "text",
    key: str = "morphlm",
    below: float | None = None,
    **options: Any,
) -> Dataset:
    """Add the column `key`, with what `morphlm filter` measures of `column`, and keep the rows below `below`.

    The `options` are tokenize, lowercase, language, sentences and as_is.
    The models must be at the same paths on every node. Each worker has a copy, unless MORPHLM_MAP=1.
    """
    text_options = TextOptions(field=None, **options)
    names = tuple(portable_name(name) for name in (model, against) if name is not None)
    versions = Measure(*names, options=text_options).fingerprints

    def measure(table: pa.Table) -> pa.Table:
        texts = [text or "" for text in table[column].to_pylist()]
        measures = _loaded(names, versions, plain, text_options)(texts)
        table = table.append_column(key, pa.array(measures))
        return table if below is None else table.filter(pa.array(np.less(measures, below)))

    # Tasks, not actors: Ray runs a task again when its worker dies.
    return dataset.map_batches(measure, batch_format="pyarrow", batch_size=_ROWS)


@lru_cache(maxsize=2)
def _loaded(names: tuple[str, ...], versions: tuple[int, ...], plain: bool, options: TextOptions) -> Measure:
    """A worker outlives a job, so `versions` keeps it from using a model that has since been replaced."""
    measure = Measure(*names, plain=plain, options=options)
    measure.require(versions)
    return measure
