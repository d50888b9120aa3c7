"""A comparison as one self-contained HTML page."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from morphlm.evaluation.comparison.formatting import caveats, figure, scope, size, speed
from morphlm.evaluation.comparison.plots import colour_of, frequency_plot, perplexity_plot
from morphlm.evaluation.comparison.side_by_side import SideBySide
from morphlm.text.sentences import decode

_SENTENCES_SHOWN = 8
_WORDS_SHOWN = 120
_FEWEST_TOKENS = 5  # the mean of fewer is mostly chance, and such sentences would fill both lists
_IMPOSSIBLE = -99  # ARPA's number for no probability
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #1c1c1c }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #ddd; text-align: right; vertical-align: top }
td { white-space: nowrap }
th:last-child, td:last-child, h3 { text-align: left; white-space: normal; overflow-wrap: anywhere }
img { max-width: 100% }
span { border-radius: 3px; unicode-bidi: isolate }
.unknown { text-decoration: underline dotted }
"""


def html_report(scored: SideBySide, text: str) -> str:
    summary, per = scored.summary(), scored.per
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>Models compared on {escape(text)}</title><style>{_STYLE}</style><h1>Models compared</h1>",
        f"<p>{escape(text)} has {summary['tokens']:,} {per}s, with one for the end of each sentence.",
        f"Perplexity and gains are {scope(summary)}. The column “over every {per}” is of the whole text.</p>",
        "<h2>Perplexity, size and speed</h2>",
        _figures(summary),
        _image(perplexity_plot(scored), "Perplexity of each model"),
    ]
    if len(scored.names) > 1:
        if scored.by_token:
            title = "Gain by word frequency"
            parts += [f"<h2>{title}</h2>", _image(frequency_plot(scored, scored.by_token), title)]
        parts.append("<h2>Where the models differ most</h2>")
        parts += (_differences(scored, model) for model in range(1, len(scored.names)))
    return "\n".join(parts) + "\n</html>\n"


def _figures(summary: dict[str, Any]) -> str:
    per = summary["per"]
    header = ("perplexity", "share of the first", "unknown tokens", f"over every {per}", "size", f"{per}s/s", "model")
    rows = [
        (
            figure(row["perplexity"], 1),
            figure(row["ratio"], 3),
            f"{row['oov']:,}",
            figure(row["perplexity_with_oov"], 1),
            size(row["bytes"]),
            speed(row["tokens_per_second"]),
            escape(f"#{number} {row['model']}" + (f" ({row['units']})" if per == "word" else "")),
        )
        for number, row in enumerate(summary["models"], 1)
    ]
    return _table(header, rows) + "".join(f"<p>{note.capitalize()}.</p>" for note in caveats(summary))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return "<table><tr>" + "".join(f"<th>{cell}</th>" for cell in header) + f"</tr>\n{body}</table>"


def _image(plot: Figure, description: str) -> str:
    picture = io.BytesIO()
    plot.savefig(picture, format="svg", metadata={"Date": None})
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}">'


def _differences(scored: SideBySide, model: int) -> str:
    compared, per = scored.compared, scored.per
    first, other = np.maximum(scored.log10[[0, model]], _IMPOSSIBLE * compared)
    gains = (other - first) / np.maximum(compared, 1)
    fewest = min(_FEWEST_TOKENS, int(np.median(compared[compared > 0])))
    ranked = np.argsort(-gains, kind="stable")
    ranked = ranked[compared[ranked] >= fewest]

    def table(title: str, numbers: Iterable[int]) -> str:
        rows = [(f"{gains[number]:+.2f}", _sentence(scored, model, number)) for number in numbers]
        return _table((f"log10 per {per}", title), rows) if rows else ""

    key = (
        f"It finds {_shaded('these words', 2)} likelier and {_shaded('these', -2)} less likely. "
        '<span class="unknown">These</span> are unknown to some model, and are not compared.'
    )
    return (
        f"<h3>#{model + 1} {escape(scored.names[model])} against #1 {escape(scored.names[0])}</h3>"
        f"<p>It is better on {(gains > 0).sum():,} of {np.count_nonzero(compared):,} sentences. Those with {fewest} or "
        f"more {per}s compared are ranked by gain per {per}. {key if scored.by_token else ''}</p>"
        + table("its best sentences", ranked[gains[ranked] > 0][:_SENTENCES_SHOWN])
        + table("its worst sentences", ranked[gains[ranked] < 0][::-1][:_SENTENCES_SHOWN])
    )


def _sentence(scored: SideBySide, model: int, number: int) -> str:
    """Models of different units pay for the gap between words at different places, so their words are not shaded."""
    words = [*scored.sentences[number].split(), b"</s>"]
    shown = [escape(decode(word)) for word in words[:_WORDS_SHOWN]]
    if by_token := scored.by_token:
        start = by_token.ends[number] - len(words)
        places = slice(start, start + len(shown))
        first, other = np.maximum(by_token.log10[[0, model], places], _IMPOSSIBLE)
        shown = [
            _shaded(word, gain) if known else f'<span class="unknown">{word}</span>'
            for word, gain, known in zip(shown, other - first, by_token.known_to_all[places], strict=True)
        ]
    return " ".join(shown) + (" …" if len(words) > _WORDS_SHOWN else "")


def _shaded(html: str, gain: float) -> str:
    opacity = round(255 * min(abs(gain) / 4, 0.55))
    return f'<span style="background:{colour_of(gain)}{opacity:02x}" title="{gain:+.2f}">{html}</span>'
