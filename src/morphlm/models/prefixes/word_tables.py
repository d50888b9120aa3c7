"""Sets up the core's scoring of words in the making, for one model and one decoder."""

from collections.abc import Sequence

from morphlm.errors import MorphlmError
from morphlm.models.backend import Backend
from morphlm.models.prefixes._word_scores import OF_OTHER_UNITS, WordTables
from morphlm.text.sentences import encode
from morphlm.text.subword_tokenisers import Tokeniser


def word_tables(backend: Backend, pieces: Tokeniser | Sequence[bytes]) -> WordTables:
    """`pieces` is the decoder's tokeniser, or the bytes that each of its labels spells, with spaces between words."""
    model, settings = backend.language_model, backend.settings
    if isinstance(pieces, Tokeniser):
        names = list(map(encode, pieces.names))
        tables = WordTables(model, settings, pieces.spellings, pieces.boundaries, pieces.marks_ends, names, pieces.cut)
    else:
        tables = WordTables(model, settings, pieces)
    if tables.is_of_words and backend.units != "words":
        raise MorphlmError(OF_OTHER_UNITS)
    return tables
