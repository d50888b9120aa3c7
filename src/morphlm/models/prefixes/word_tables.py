"""Sets up the core's scoring of words in the making, for one model and one decoder."""

from collections.abc import Sequence

from morphlm.errors import MorphlmError
from morphlm.models.backend import Backend
from morphlm.models.prefixes._word_scores import OF_OTHER_UNITS, WordTables
from morphlm.text.sentences import encode
from morphlm.text.subword_tokenisers import Tokeniser


def word_tables(backend: Backend, pieces: Tokeniser | Sequence[bytes], names: Sequence[str] = ()) -> WordTables:
    """`pieces` is the decoder's tokeniser, or the bytes that each of its labels spells, with spaces between words.

    By the labels' `names`, a model of those very pieces is recognised.
    """
    model, settings = backend.language_model, backend.settings
    if isinstance(pieces, Tokeniser):
        named = list(map(encode, pieces.names))
        tables = WordTables(model, settings, pieces.spellings, pieces.boundaries, pieces.marks_ends, named, pieces.cut)
    else:
        tables = WordTables(model, settings, pieces, names=list(map(encode, names)))
    if tables.is_of_words and backend.units != "words":
        raise MorphlmError(OF_OTHER_UNITS)
    return tables
