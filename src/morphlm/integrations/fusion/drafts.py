"""What Whisper itself wrote, for each segment that a model has mended lately.

Whisper's search of a window is prompted with the text before it, and any change there may make it skip speech or loop.
"""

import re
from collections import deque
from itertools import pairwise

from morphlm.integrations.fusion.written_words import Pieces

_KEPT_SEGMENTS, _LONGEST_PROMPT = 256, 448


class Drafts:
    """Pieces are held as characters, to be searched as text. Threads may share it."""

    def __init__(self, first_special: int) -> None:
        self._first_special = first_special
        self._pairs = deque[tuple[str, str]](maxlen=_KEPT_SEGMENTS)

    def add(self, draft: Pieces, mended: Pieces) -> None:
        """The two have the same timestamps."""
        pairs = zip(self._segments(mended), self._segments(draft), strict=False)
        self._pairs.extend([(new, old) for new, old in pairs if new != old])

    def restored(self, pieces: Pieces) -> list[int]:
        """The end of a transcript, as it was before it was mended."""
        text, drafts = "".join(map(chr, pieces[-_LONGEST_PROMPT:])), dict(self._pairs.copy())
        if found := sorted((mended for mended in drafts if mended in text), key=len, reverse=True):
            text = re.sub("|".join(map(re.escape, found)), lambda match: drafts[match[0]], text)
        return list(map(ord, text))

    def _segments(self, pieces: Pieces) -> list[str]:
        starts = [at for at, piece in enumerate(pieces) if piece >= self._first_special]
        return ["".join(map(chr, pieces[start:end])) for start, end in pairwise([0, *starts, len(pieces)])]
