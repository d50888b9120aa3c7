"""Where the sentences are in the lines of a file. Unlike the text settings, a model does not remember this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from morphlm.errors import InputError
from morphlm.text.files import StrPath
from morphlm.text.json_lines import LINES_SAMPLED, advice_on_json, text_in

AS_IS = "To take the text as it is, give --as-is."

# The first letter after a possible end of a sentence. A full stop after a short number may mark an ordinal.
_AFTER_STOP = re.compile(r"(?:[!?…]|(?<!\b\d)(?<!\b\d\d)(?<!\b\d )(?<!\b\d\d )\.)[^\w.!?…]{0,4}\s[^\w.!?…]{0,4}\w")


@dataclass(frozen=True)
class Layout:
    field: str | None = None  # each line is a JSON object, with its text in this field
    splitting: str | None = None  # the language by whose rules a line is split into sentences
    as_is: bool = False  # the user insists on a text that seems to be of the wrong kind

    def sentences_in(self, line: str, path: StrPath, number: int) -> list[str]:
        """At least one, which is blank if the line has no text. A field may hold several lines."""
        if self.field is None and self.splitting is None:
            return [line]
        return self.split(line if self.field is None else text_in(line, self.field, path, number)) or [""]

    def split(self, text: str) -> list[str]:
        """The sentences of a text of any number of lines. None is blank."""
        parts = text.split("\n")
        if self.splitting:
            parts = [sentence for line in parts for sentence in _split_line(line, self.splitting)]
        return [sentence for part in parts if (sentence := part.strip(" \t\r\v\f"))]

    def refuse_json(self, path: StrPath, first_lines: Sequence[str]) -> None:
        if self.field is None and not self.as_is and (advice := advice_on_json(first_lines[:LINES_SAMPLED])):
            raise InputError(path, None, f"{advice} {AS_IS}")


PLAIN = Layout()


def _split_line(line: str, language: str) -> list[str]:
    """The library expects a sentence to start with a capital, so it is shown a lower-case line with capitals."""
    from sentencex import segment

    shown = line.encode(errors="replace").decode()
    if line.islower():
        shown = _AFTER_STOP.sub(lambda found: found[0][:-1] + found[0][-1].upper()[0], shown)
    ends = accumulate(map(len, segment(language, shown)[:-1]), initial=0)
    return [line[start:stop] for start, stop in pairwise([*ends, len(line)])]
