"""An n-best list as arrays."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from morphlm.errors import InputError, quote
from morphlm.rescoring.hypotheses import Dialect, Hypothesis, feature_names
from morphlm.rescoring.markup import Pieces, plain_text
from morphlm.text.files import StrPath

Vector = NDArray[np.float64]
Rows = NDArray[np.intp]

MAX_ENTRIES = 5_000_000


@dataclass(frozen=True)
class Table:
    """One row an entry. The rows of a sentence are side by side, in the order of the file."""

    names: list[str]
    dense: list[str]  # the names that Moses's tuners know by position
    features: Any  # a CSR matrix, with a column for each name
    totals: Vector  # zeros if the list has none
    sentences: Rows
    texts: list[str]
    order: Rows  # the place of each row among the entries that were read
    may_hide_penalty: bool
    ids: list[str] | None = None  # of the sentences, if they have names

    @cached_property
    def starts(self) -> Rows:
        """The first row of each sentence, and last the number of rows."""
        return np.flatnonzero(np.diff(self.sentences, prepend=-1, append=-1))

    def spread(self, by_sentence: NDArray[Any]) -> NDArray[Any]:
        """Each sentence's item, once for each of its rows."""
        return np.repeat(by_sentence, np.diff(self.starts), axis=0)

    def winners(self, scores: Vector) -> Rows:
        """The row of each sentence that scores highest; of equals, the first."""
        tops = np.flatnonzero(scores == self.spread(np.maximum.reduceat(scores, self.starts[:-1])))
        return tops[np.searchsorted(tops, self.starts[:-1])]

    def take(self, rows: Rows) -> "Table":
        arrays = {name: getattr(self, name)[rows] for name in ("features", "totals", "sentences", "order")}
        return replace(self, texts=[self.texts[row] for row in rows], **arrays)

    def with_columns(self, columns: Mapping[str, Vector]) -> "Table":
        added = [sparse.csr_array(column[:, None]) for column in columns.values()]
        return replace(self, names=[*self.names, *columns], features=sparse.hstack([self.features, *added], "csr"))


def tabulate(path: StrPath, entries: Iterable[Hypothesis], join: Pieces | None) -> Table:
    names: dict[str, int] = {}
    columns_of: dict[str, list[int]] = {}
    values, columns, ends, totals, sentences = array("d"), array("i"), array("q", [0]), array("d"), array("q")
    texts = []
    places: dict[str, int] = {}
    may_hide_penalty = named = False
    for entry in entries:
        for label, numbers in entry.features.items():
            if label not in columns_of:
                columns_of[label] = [names.setdefault(name, len(names)) for name in feature_names(label, len(numbers))]
            if len(numbers) != len(columns_of[label]):
                what = f"values for {quote(label)}" if label else "values without a label"
                reason = f"has {len(numbers)} {what}, and earlier lines have {len(columns_of[label])}"
                raise InputError(path, entry.number, reason)
            columns.extend(columns_of[label])
            values.extend(numbers)
        ends.append(len(values))
        totals.append(entry.total or 0.0)
        sentences.append(places.setdefault(entry.id, len(places)))
        named |= entry.named
        texts.append(plain_text(entry, join))
        may_hide_penalty |= entry.dialect is not Dialect.CDEC
        if len(texts) > MAX_ENTRIES:
            raise InputError(path, entry.number, f"is past the limit of {MAX_ENTRIES:,} entries for tuning")
    features = sparse.csr_array((np.asarray(values), columns, ends), shape=(len(texts), len(names)))
    dense = [name for label, at in columns_of.items() if "_" not in label for name in feature_names(label, len(at))]
    ids = np.asarray(sentences, np.intp)
    if not named:
        ids = np.array([*map(int, places)], np.intp)[ids]
    order = np.arange(len(ids))
    written = list(places) if named else None
    table = Table([*names], dense, features, np.asarray(totals), ids, texts, order, may_hide_penalty, written)
    return table.take(np.argsort(ids, kind="stable")) if (np.diff(ids) < 0).any() else table
