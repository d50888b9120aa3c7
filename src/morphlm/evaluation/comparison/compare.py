"""`compare`: the figures of several models on one text."""

from collections.abc import Sequence
from typing import Any

from morphlm.errors import MorphlmError
from morphlm.evaluation.comparison.html_report import page_of
from morphlm.evaluation.comparison.side_by_side import score_side_by_side
from morphlm.text.files import StrPath
from morphlm.text.options import TextOptions
from morphlm.text.outputs import write_text


def compare(
    models: Sequence[StrPath],
    text: StrPath,
    output: StrPath | None = None,
    *,
    tokenize: bool | str = False,
    lowercase: bool = False,
    language: str | None = None,
    sentences: bool = False,
    field: str | None = None,
    as_is: bool = False,
) -> dict[str, Any]:
    """Each model's perplexity on `text`, its size and its speed. `output` gets an HTML page with plots.

    `perplexity` is over the tokens that all the models know. If their units differ, it is per word, over the sentences
    that all can score. `perplexity_with_oov` is over the whole text, and None if a closed model met unknown tokens.
    The other options are those of `morphlm compare`.
    """
    if isinstance(models, str) or not models:
        raise MorphlmError("expected a list of models")
    options = TextOptions(
        tokenize=tokenize, lowercase=lowercase, language=language, sentences=sentences, field=field, as_is=as_is
    )
    if output is None:
        return score_side_by_side(models, text, options).summary()
    with write_text(output, inputs=[*models, text]) as stream:
        scored = score_side_by_side(models, text, options)
        stream.write(page_of(scored, str(text)))
    return scored.summary()
