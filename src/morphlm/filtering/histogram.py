"""`filter --histogram`: what each of some round thresholds would keep."""

from collections.abc import Iterator
from decimal import ROUND_FLOOR, Context

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError
from morphlm.text.files import StrPath

_BINS = 20
_LONGEST_BAR = 40
_DIGITS = Context(prec=3, rounding=ROUND_FLOOR)


def histogram_lines(measures: NDArray[np.float64], text: StrPath, logarithmic: bool) -> Iterator[str]:
    if not (kept := histogram(measures, logarithmic)):
        raise InputError(text, None, "has no line with a finite measure" if np.isinf(measures).any() else "is empty")
    lines = np.count_nonzero(~np.isnan(measures))
    counts = np.diff([0, *kept.values()])
    yield f"{'--below':>10} {'keeps':>7} {'lines':>10}"
    for (threshold, total), count in zip(kept.items(), counts, strict=True):
        yield f"{threshold:10g} {total / lines:7.1%} {count:10}  {'#' * round(_LONGEST_BAR * count / counts.max())}"


def histogram(measures: NDArray[np.float64], logarithmic: bool = True) -> dict[float, int]:
    """Rising thresholds, each with the number of measures below it. The last keeps every finite measure.

    The others span the bulk of the measures, so that a few far ones do not crowd the rest into one bin.
    """
    values = np.sort(measures[np.isfinite(measures)])
    if not len(values):
        return {}
    scaled = np.log10(np.maximum(values, 1e-9)) if logarithmic else values
    low, first, third, high = np.quantile(scaled, [0.005, 0.25, 0.75, 0.995], method="lower")
    reach = 3 * (third - first)  # Tukey's outer fences
    edges = np.linspace(max(low, first - reach), min(high, third + reach), _BINS)
    thresholds = {*map(_just_above, [*(10**edges if logarithmic else edges), values[-1]])}
    return {threshold: int(np.searchsorted(values, threshold)) for threshold in sorted(thresholds)}


def _just_above(value: float) -> float:
    """The next number of three digits."""
    return float(_DIGITS.next_plus(_DIGITS.create_decimal(str(value)))) if value else 0.001
