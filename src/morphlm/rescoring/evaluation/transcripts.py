"""A file of outputs or of references: plain lines, Kaldi's `id words`, or sclite's `words (id)`."""

import re
from dataclasses import dataclass
from functools import cached_property

from morphlm.errors import InputError
from morphlm.rescoring.ids import Keyed, by_id
from morphlm.rescoring.markup import without_task_symbols
from morphlm.text.detection.column_headers import note_header
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import split_words, without_markers

_ID = re.compile(r"(?=.*\d)[!-~]+")  # ASCII, as a line of Chinese is one word
_COUNT = re.compile(r"\W*(0|[1-9]\d{0,6})([.,:]\d+)*[a-z]{0,2}\W*")  # such as starts a sentence: 3. or (3a) or 3rd
_LAST_ID = re.compile(r"\(([^\s()]+)(?: -?\d+)?\)$")  # Sphinx puts a score after the id
_SPEAKER_AND_UTTERANCE = re.compile(r"[^\W\d][-_]\w")
_ROW = re.compile(r'"?(?P<id>[\w./-]+)"?[,;|](?P<text>.*)')
_ALTERNATIVES = re.compile(r"\{[^{}/]*/[^{}]*\}")
_HEADER = re.compile(
    r"\W*(\w*id|utt\w*|key|file\w*|name|path|audio\w*)[\s,;|]\W*(text|words|sentence|trans|ref|hyp)\w*", re.I
)
_FEWEST_NUMBERS = 3  # fewer sentences may well all start with one


@dataclass(frozen=True)
class Transcripts:
    path: StrPath
    lines: list[str]

    @classmethod
    def read(cls, path: StrPath) -> "Transcripts":
        if lines := [line for _, line in read_lines(path)]:
            return cls(path, lines)
        raise InputError(path, None, "is empty")

    @cached_property
    def first_words(self) -> list[str]:
        return [line.split(maxsplit=1)[0] for _, line in self._records]

    @cached_property
    def last_ids(self) -> list[str]:
        """What the lines end with in brackets, if most do."""
        found = [match[1] for _, line in self._records if (match := _LAST_ID.search(line.rstrip()))]
        return found if 3 * len(found) >= 2 * len(self._records) else []

    @property
    def has_names(self) -> bool:
        """Whether the lines have ids that no sentences would start or end with."""
        return self._ends_in_names or _look_like_ids(self.first_words)

    @property
    def has_numbers(self) -> bool:
        """Whether each line has a whole number of its own, before words or in brackets after them."""
        ids = self.last_ids or self.first_words
        numbered = len(set(ids)) == len(ids) >= _FEWEST_NUMBERS and all(map(str.isdecimal, ids))
        return numbered and any(map(str.isalpha, "".join(self.lines)))

    @property
    def ids(self) -> list[str]:
        """If the file has any."""
        return self.last_ids if self._is_sclite else self.first_words

    def keyed(self) -> Keyed:
        """The lines by their ids."""
        if self._has_header:
            note_header(self.path, 1, self.lines[0])
        if self._is_sclite:
            records = [(number, self._id_first(number, line)) for number, line in self._records]
        else:  # any kind of space may follow an id
            records = [(number, " ".join(line.split(maxsplit=1))) for number, line in self._records]
        return {id: (number, without_task_symbols(text)) for id, (number, text) in by_id(self.path, records).items()}

    @cached_property
    def _records(self) -> list[tuple[int, str]]:
        """The numbered lines, without blank ones, a header or sclite's comments."""
        numbered = list(enumerate(self.lines, 1))[1 if self._has_header else 0 :]
        records = [(number, line) for number, line in numbered if line.strip() and not line.startswith(";;")]
        rows = [(number, row) for number, line in records if (row := _ROW.fullmatch(line))]
        if len(rows) < len(records) or not _look_like_ids([row["id"] for _, row in rows]):
            return records
        return [(number, f"{row['id']} {_unquoted(row['text'])}") for number, row in rows]

    @property
    def _has_header(self) -> bool:
        return bool(self.lines and _HEADER.fullmatch(self.lines[0][:100].strip('" \t')))

    @property
    def _ends_in_names(self) -> bool:
        ids = self.last_ids
        vary = len(ids) == 1 or len(set(ids)) > 1
        return vary and all(_is_id(id) or _SPEAKER_AND_UTTERANCE.search(id) for id in ids)

    @property
    def _is_sclite(self) -> bool:
        """Lines of Kaldi's may all end in brackets too, as with (laughter)."""
        return self._ends_in_names or (bool(self.last_ids) and not _look_like_ids(self.first_words))

    def _id_first(self, number: int, line: str) -> str:
        if not (id := _LAST_ID.search(line.rstrip())):
            raise InputError(self.path, number, "does not end with its id in brackets, as the other lines do")
        text = line[: id.start()]
        if _ALTERNATIVES.search(text):
            raise InputError(self.path, number, "has alternatives in braces. Put each in a reference file of its own.")
        return " ".join([id[1], *without_markers(split_words(text))])


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _is_id(word: str) -> bool:
    return bool(_ID.fullmatch(word)) and not _COUNT.fullmatch(word)


def _look_like_ids(words: list[str]) -> bool:
    """A few may not, so that one odd id or broken line does not turn all the ids into words."""
    ids = list(filter(_is_id, words))
    return len(set(ids)) > 1 and len(ids) >= 0.8 * len(words)
