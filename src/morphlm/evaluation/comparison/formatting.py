"""How a comparison's figures are written, in the terminal and on the page."""

from collections.abc import Iterator
from typing import Any

NO_FIGURE = "-"


def figure(value: float | None, decimals: int) -> str:
    """A perplexity or a ratio, short however large it is."""
    if value is None:
        return NO_FIGURE
    return f"{value:.{decimals}f}" if value < 1e9 else f"{value:.3g}"


def size(count: int | None) -> str:
    if count is None:
        return NO_FIGURE
    if count >= 1e9:
        return f"{count / 1e9:.1f} GB"
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def speed(per_second: float) -> str:
    """To two digits, which is all that one pass can tell."""
    return f"{float(f'{per_second:.2g}'):,.0f}"


def scope(summary: dict[str, Any]) -> str:
    """What `perplexity` and `ratio` are over."""
    if summary["per"] == "token":
        return f"over the {summary['known_to_all']:,} of {summary['tokens']:,} tokens that all the models know"
    sentences = f"{summary['sentences_compared']:,} of {summary['sentences']:,} sentences"
    return f"per word, over the {sentences} that all the models can score"


def caveats(summary: dict[str, Any]) -> Iterator[str]:
    if any(model["perplexity_with_oov"] is None for model in summary["models"]):
        yield f"a closed model that meets unknown tokens has no perplexity over every {summary['per']}"
    if any("://" in model["model"] for model in summary["models"]):
        yield "a served model's speed includes the network, and the server's cache may have been warm"
