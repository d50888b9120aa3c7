"""`compare`: the figures of several models on one text."""

from collections.abc import Sequence
from typing import Any

from morphlm.errors import MorphlmError
from morphlm.evaluation.page import page_of
from morphlm.evaluation.side_by_side import score_side_by_side
from morphlm.text.files import StrPath, refuse_overwrite, write_text


def compare(models: Sequence[StrPath], text: StrPath, output: StrPath | None = None) -> dict[str, Any]:
    """Each model's perplexity on the tokens of `text` that all of them know. `output` gets an HTML page with plots."""
    if isinstance(models, str) or not models:
        raise MorphlmError("expected a list of models")
    if output is None:
        return score_side_by_side(models, text).summary()
    refuse_overwrite(output, *models, text)
    with write_text(output) as stream:
        scored = score_side_by_side(models, text)
        stream.write(page_of(scored, str(text)))
    return scored.summary()
