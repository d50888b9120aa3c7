"""What Python gives the engine, by src/core/engine/host.h: Unicode, decompression and a log.

The core calls each method with some bytes and a number, and takes bytes back.
"""

import logging
import zlib
from contextlib import suppress

from morphlm.engine import _loading
from morphlm.text.cleaning import clean_word
from morphlm.text.languages import meant_language
from morphlm.text.sentences import decode, encode

log = logging.getLogger(__name__)


class Host(_loading.Host):
    """Enough to mix models. `Loader` adds what it takes to open them."""

    def warn(self, line: bytes, _: int) -> None:
        log.warning(line.decode(errors="replace"))

    def inflate(self, stream: bytes, most: int) -> bytes:
        inflater = zlib.decompressobj()
        with suppress(zlib.error):
            contents = inflater.decompress(stream, most)
            return contents if inflater.eof else b""
        return b""

    def clean(self, word: bytes, _: int) -> bytes:
        return encode(clean_word(decode(word)))

    def language_code(self, name: bytes, _: int) -> bytes:
        return encode(meant_language(decode(name)) or "")
