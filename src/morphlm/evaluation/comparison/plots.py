"""The plots of a comparison. A colour says whether a model is better than the first, and never which model it is."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from morphlm.evaluation.comparison.formatting import figure
from morphlm.evaluation.comparison.side_by_side import ByToken, SideBySide

BETTER, WORSE, LEVEL = "#0082dc", "#e66400", "#8c8c8c"
_MEANINGS = {LEVEL: "the first model, or level with it", BETTER: "better than the first", WORSE: "worse than the first"}


def colour_of(gain: float) -> str:
    if gain > 0:
        return BETTER
    return WORSE if gain < 0 else LEVEL


def perplexity_plot(scored: SideBySide) -> Figure:
    values, places = scored.perplexities, range(len(scored.names))
    colours = [colour_of(round(1 - value / values[0], 3)) for value in values]
    plot = _plot(1.2 + 0.45 * len(values), colours)
    axes = plot.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    bars = axes.barh(places, np.nan_to_num(values, posinf=0), color=colours)
    axes.bar_label(bars, [figure(value, 1) for value in values], padding=3)
    axes.set_yticks(places, [_label(scored.names, place, 36) for place in places])
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlabel(f"perplexity per {scored.per} (lower is better)")
    return plot


def frequency_plot(scored: SideBySide, by_token: ByToken) -> Figure:
    """A panel for each model but the first, all on one scale."""
    tokens = [word for sentence in scored.sentences for word in (*sentence.split(), b"</s>")]
    counts = by_token.training_counts or Counter(tokens)
    known = by_token.known_to_all
    digits = np.array([len(str(counts.get(word, 1))) for word in tokens])
    bands = {size: known & (digits == size) for size in np.unique(digits[known]).tolist()}
    perplexities = np.array([by_token.perplexities(band) for band in bands.values()]).T
    perplexities[np.isinf(perplexities)] = np.nan  # which draws no bar
    gains = 100 * (1 - perplexities[1:] / perplexities[0])

    plot = _plot(1.8 + 1.6 * len(gains), map(colour_of, gains[np.isfinite(gains)]))
    panels = plot.subplots(len(gains), sharex=True, sharey=True, squeeze=False)[:, 0]
    for model, (axes, row) in enumerate(zip(panels, gains, strict=True), 1):
        axes.spines[["top", "right"]].set_visible(False)
        axes.use_sticky_edges = False  # leaves room for the labels on both sides of 0
        axes.bar_label(axes.bar(range(len(bands)), row, 0.6, color=list(map(colour_of, row))), fmt="{:z.0f}", padding=2)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.margins(y=0.2)
        axes.set_title(_label(scored.names, model, 70), loc="left", fontsize="medium")
    ticks = [f"{10 ** (n - 1):,}–{10**n - 1:,}\n{band.sum() / known.sum():.0%} of tokens" for n, band in bands.items()]
    panels[-1].set_xticks(range(len(bands)), ticks, fontsize="small")
    panels[-1].set_xlabel(f"occurrences of the word in {'training' if by_token.training_counts else 'this text'}")
    plot.supylabel("fall in perplexity from #1, %", fontsize="medium")
    return plot


def _plot(height: float, colours: Iterable[str]) -> Figure:
    """With a legend of those colours, in a strip of its own."""
    plot = Figure(figsize=(8.5, height), layout="constrained")
    used = set(colours)
    if keys := [Patch(color=colour, label=meaning) for colour, meaning in _MEANINGS.items() if colour in used]:
        plot.legend(handles=keys, loc="outside upper right", ncols=len(keys), frameon=False)
    return plot


def _label(names: Sequence[str], model: int, longest: int) -> str:
    """Short, and safe from matplotlib's markup. The number tells apart names that end alike."""
    name = names[model]
    return f"#{model + 1} " + (name if len(name) <= longest else "…" + name[1 - longest :]).replace("$", r"\$")
