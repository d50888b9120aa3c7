"""A picture of words and their translations in the shared space."""

import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from morphlm.embeddings.bilingual.lexicon import Lexicon
from morphlm.embeddings.nearest_neighbours import Floats, normalise
from morphlm.errors import InputError, MorphlmError
from morphlm.text.files import StrPath
from morphlm.text.outputs import replacing

if TYPE_CHECKING:  # matplotlib takes a second to import, which the other commands need not wait for
    from matplotlib.axes import Axes

log = logging.getLogger(__name__)

MAX_WORDS = 100

_SAMPLE = 24
_FORMATS = (".png", ".svg", ".pdf")
_STYLES = {"source": ("#0b62a4", "o"), "translation": ("#c4500b", "s")}
_PLACES = [(side * 5, rise) for rise in (0, 9, -9, 18, -18, 27, -27) for side in (1, -1)]  # for a label, in points


def plot_lexicon(lexicon: Lexicon, output: StrPath, words: Iterable[str] = ()) -> None:
    """Draw source words, or a sample of frequent ones, each joined to its best translation."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    if (suffix := Path(output).suffix.lower()) not in _FORMATS:
        raise InputError(output, None, f"a plot's name must end in one of {', '.join(_FORMATS)}")
    frequent = lexicon.source.words[:2000]
    asked = ([words] if isinstance(words, str) else list(words)) or frequent[:: -(len(frequent) // _SAMPLE or 1)]
    if len(asked) > MAX_WORDS:
        raise MorphlmError(f"{len(asked)} words are past a plot's limit of {MAX_WORDS}")
    pairs = {word: ranking[0][0] for word, ranking in lexicon.translate(asked, 1).items()}
    source = normalise(np.array([lexicon.source.vector(word) for word in pairs]) @ lexicon.maps[0])
    target = normalise(np.array([lexicon.target.vector(word) for word in pairs.values()]) @ lexicon.maps[1])
    points = _project(np.stack([source, target]))

    # Labels are the user's words, so `$` must not start a formula. An SVG keeps them as text.
    settings = rc_context({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"})
    with replacing(output, inputs=[lexicon.path]) as draft, settings, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=(10, 7.5), dpi=130, layout="constrained")
        axes = figure.subplots()
        axes.plot(points[..., 0], points[..., 1], color="0.75", linewidth=0.8, zorder=1)
        for (name, (colour, marker)), side in zip(_STYLES.items(), points, strict=True):
            axes.scatter(side[:, 0], side[:, 1], s=18, color=colour, marker=marker, label=name)
        axes.set(xlabel="first principal component", ylabel="second principal component", xticks=[], yticks=[])
        axes.set_title("Words and their best translations in the shared space")
        axes.margins(0.1)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        figure.draw_without_rendering()
        _label(axes, [list(pairs), list(pairs.values())], points)
        figure.savefig(draft, format=suffix[1:])
    if suffix != ".svg" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("the font lacks some of these letters. An .svg plot uses the viewer's fonts.")


def _project(points: Floats) -> Floats:
    """[language, word, dimension] on to its first two principal components."""
    centred = np.pad(points - points.mean((0, 1)), ((0, 0), (0, 0), (0, 1)))  # so that there are two
    _, _, axes = np.linalg.svd(np.vstack(list(centred)), full_matrices=False)
    return np.asarray(centred @ axes[:2].T)


def _label(axes: "Axes", words: list[list[str]], points: Floats) -> None:
    """Put each word at the first place beside its point that covers no label or point."""
    from matplotlib.transforms import Bbox

    taken = [Bbox([at - 3, at + 3]) for at in axes.transData.transform(np.vstack(list(points)))]
    for (colour, _), names, side in zip(_STYLES.values(), words, points, strict=True):
        for name, point in dict(zip(names, side, strict=True)).items():
            shown = "".join(letter if letter >= " " else "\ufffd" for letter in name[:40])
            label = axes.annotate(shown, tuple(point), (0, 0), textcoords="offset points", color=colour, va="center")
            label.set(fontsize=9, in_layout=False)
            for place in [*_PLACES, _PLACES[0]]:
                label.set(position=place, horizontalalignment="left" if place[0] > 0 else "right")
                if not label.get_window_extent().count_overlaps(taken):
                    break
            taken.append(label.get_window_extent())
