"""A filter for datatrove's pipelines. Needs the extra `datatrove`."""

import math

from datatrove.data import Document
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.writers.disk_base import DiskWriter

from morphlm.evaluation.measure import Measure
from morphlm.text.files import StrPath
from morphlm.text.options import TextOptions

__all__ = ["MorphlmFilter"]


class MorphlmFilter(BaseFilter):  # type: ignore[misc]
    """Keeps the documents that measure less than `below`, as in `morphlm filter`, and notes the measure as `key`."""

    name = "morphlm"

    def __init__(
        self,
        model: StrPath,
        below: float = math.inf,
        *,
        against: StrPath | None = None,
        plain: bool = False,
        tokenize: bool | str = False,
        lowercase: bool = False,
        language: str | None = None,
        sentences: bool = False,
        as_is: bool = False,
        key: str = "morphlm",
        exclusion_writer: DiskWriter | None = None,
        batch_size: int = 100,
    ) -> None:
        super().__init__(exclusion_writer, batch_size)
        options = TextOptions(
            tokenize=tokenize, lowercase=lowercase, language=language, sentences=sentences, as_is=as_is
        )
        self.below, self.key = below, key
        self._measure = Measure(model, against, plain=plain, options=options)

    def filter(self, doc: Document) -> bool:
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch: list[Document]) -> list[bool]:
        measures = self._measure([document.text for document in batch]).tolist()
        for document, measure in zip(batch, measures, strict=True):
            document.metadata[self.key] = None if math.isnan(measure) else measure
        return [measure < self.below for measure in measures]
