"""A comparison as one self-contained HTML page."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from morphlm.evaluation.side_by_side import SideBySide, figure
from morphlm.text.sentences import decode

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SENTENCES_SHOWN = 8
_WORDS_SHOWN = 120
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #1c1c1c }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #ddd; text-align: right; vertical-align: top }
th:last-child, td:last-child { text-align: left; overflow-wrap: anywhere }
img { max-width: 100% }
span { border-radius: 3px; unicode-bidi: isolate }
.unknown { color: #777; text-decoration: underline dotted }
"""


def page_of(scored: SideBySide, text: str) -> str:
    summary = scored.summary()
    rows = [
        (figure(m["perplexity"], 1), figure(m["ratio"], 3), f"{m['oov']:,}", escape(m["model"]))
        for m in summary["models"]
    ]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>Models compared on {escape(text)}</title><style>{_STYLE}</style><h1>Models compared</h1>",
        f"<p>{escape(text)} has {summary['tokens']:,} tokens. Every figure here is over the",
        f"{summary['known_to_all']:,} that all the models know.</p><h2>Perplexity</h2>",
        _table(("perplexity", "share of the first", "unknown tokens", "model"), rows),
        _image(_perplexity_plot(scored), "Perplexity of each model"),
    ]
    if len(scored.names) > 1:
        parts += ["<h2>Gain by word frequency</h2>", _image(_frequency_plot(scored), "Gain by word frequency")]
        parts += [
            "<h2>Where the models differ most</h2>",
            *(_differences(scored, m) for m in range(1, len(scored.names))),
        ]
    return "\n".join(parts) + "\n</html>\n"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return "<table><tr>" + "".join(f"<th>{cell}</th>" for cell in header) + f"</tr>\n{body}</table>"


def _axes(height: float) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure(figsize=(8.5, height), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _image(axes: "Axes", description: str) -> str:
    picture = io.BytesIO()
    axes.get_figure(root=True).savefig(picture, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}">'


def _label(name: str) -> str:
    """Short, and safe from matplotlib's markup."""
    return " " + (name if len(name) <= 40 else "…" + name[-39:]).replace("$", r"\$")


def _perplexity_plot(scored: SideBySide) -> "Axes":
    axes, places = _axes(0.9 + 0.45 * len(scored.names)), range(len(scored.names))
    values = scored.perplexities(scored.known_to_all)
    bars = axes.barh(places, np.nan_to_num(values, posinf=0), color=[f"C{place}" for place in places])
    axes.bar_label(bars, [figure(value, 1) for value in values], padding=3)
    axes.set_yticks(places, [_label(name) for name in scored.names])
    axes.invert_yaxis()
    axes.set_xlabel("perplexity (lower is better)")
    return axes


def _frequency_plot(scored: SideBySide) -> "Axes":
    tokens = [word for sentence in scored.sentences for word in (*sentence.split(), b"</s>")]
    counts = scored.training_counts or Counter(tokens)
    digits = np.array([len(str(counts.get(word, 1))) for word in tokens])
    bands = {size: scored.known_to_all & (digits == size) for size in np.unique(digits[scored.known_to_all]).tolist()}
    perplexities = np.array([scored.perplexities(band) for band in bands.values()])
    perplexities[np.isinf(perplexities)] = np.nan  # which draws no bar
    axes, width = _axes(3.8), 0.8 / (len(scored.names) - 1)
    for model in range(1, len(scored.names)):
        places = np.arange(len(bands)) - 0.4 + width * (model - 0.5)
        gains = 100 * (1 - perplexities[:, model] / perplexities[:, 0])
        axes.bar_label(axes.bar(places, gains, width, color=f"C{model}", label=_label(scored.names[model])), fmt="%.0f")
    shares = {size: band.sum() / scored.known_to_all.sum() for size, band in bands.items()}
    axes.set_xticks(
        range(len(bands)), [f"{10 ** (n - 1):,}–{10**n - 1:,}\n{s:.0%} of tokens" for n, s in shares.items()]
    )
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_xlabel(f"occurrences of the word in {'training' if scored.training_counts else 'this text'}")
    axes.set_ylabel("fall in perplexity from the first model, %")
    axes.legend(frameon=False)
    return axes


def _differences(scored: SideBySide, model: int) -> str:
    known = scored.known_to_all
    log10 = np.maximum(scored.log10[[0, model]], -99)  # ARPA's number for no probability
    gains = np.where(known, log10[1] - log10[0], 0)
    starts = np.append(0, scored.ends[:-1])
    totals = np.add.reduceat(gains, starts)
    ranked = np.argsort(-totals, kind="stable")

    def word(spelling: bytes, at: int) -> str:
        if not known[at]:
            return f'<span class="unknown">{escape(decode(spelling))}</span>'
        colour = f"rgba({'0,130,220' if gains[at] > 0 else '230,100,0'},{min(abs(gains[at]) / 4, 0.55):.2f})"
        return f'<span style="background:{colour}" title="{gains[at]:+.2f}">{escape(decode(spelling))}</span>'

    def rows(numbers: Iterable[int]) -> Iterable[tuple[str, str]]:
        for number in numbers:
            words = [*scored.sentences[number].split(), b"</s>"]
            shown = " ".join(word(spelling, at) for at, spelling in enumerate(words[:_WORDS_SHOWN], starts[number]))
            yield f"{totals[number]:+.1f}", shown + " …" * (len(words) > _WORDS_SHOWN)

    first, other = escape(scored.names[0]), escape(scored.names[model])
    wins, losses = ranked[totals[ranked] > 0][:_SENTENCES_SHOWN], ranked[totals[ranked] < 0][::-1][:_SENTENCES_SHOWN]
    return (
        f"<h3>{other} against {first}</h3><p>It finds blue words likelier and orange words less likely. Grey words are "
        f"unknown to some model. It is better on {(totals > 0).sum():,} of {len(totals):,} sentences.</p>"
        + _table(("log10", "its best sentences"), rows(wins))
        + _table(("log10", "its worst sentences"), rows(losses))
    )
