"""Vector files. In: word2vec's text and binary, fastText's .vec, and GloVe. Out: word2vec's text and binary."""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import TextIO

import numpy as np

from morphlm.embeddings.nearest_neighbours import Floats
from morphlm.embeddings.vectors import Vectors
from morphlm.errors import InputError, quote, summarise
from morphlm.progress import Progress, silent
from morphlm.text.files import BOM, StrPath, lines_or_faults, open_input
from morphlm.text.numbering import MAX_WORDS
from morphlm.text.sentences import WHITE_SPACE, split_words

log = logging.getLogger(__name__)

MAX_DIM = 4096

_LARGEST = 1e15  # so that squared lengths fit a float
_UNUSABLE_SHARE = 0.05
_LINES_SAMPLED = 20  # for the dimension of a file with no header
_BLOCK_BYTES = 1 << 20
_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_HEADER = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s*", re.ASCII)
_ROW = re.compile(r"\s*(\S+)\s*(.*)", re.ASCII | re.DOTALL)
_BINARY_ROW = re.compile(rb"\n?([^ \n]{0,4096}) ")
_NUMBER = re.compile(r"[-+]?((\d++\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.ASCII | re.IGNORECASE)


Row = tuple[str, Floats] | InputError
"""A word and its vector, or why an entry is unusable."""


class _Table:
    """Gathers and checks the rows of a file, whatever its format."""

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.promised: int | None = None
        self.rows = self.dim = 0
        self.words: dict[str, None] = {}
        self.values = bytearray()
        self.left_out: list[str] = []
        self.faults: list[InputError] = []

    def read_header(self, line: str) -> bool:
        if header := _HEADER.fullmatch(line):
            self.promised, self.dim = int(header[1]), int(header[2])
            self._check_size(self.promised)
        return bool(header)

    def checked(self, word: str, vector: Floats, line: int | None) -> Row:
        if len(vector) != self.dim:
            return InputError(self.path, line, f"expected a word and {self.dim} numbers, found {len(vector)}")
        if not np.abs(vector).max() < _LARGEST:
            return InputError(self.path, line, f"the vector of {quote(word)} holds NaN or a number past ±{_LARGEST:g}")
        return (word, vector) if word else InputError(self.path, line, f"vector {self.rows + 1} has no word")

    def add(self, row: Row) -> None:
        self.rows += 1
        self._check_size(self.rows)
        if isinstance(row, InputError):
            self.faults.append(row)
            if len(self.faults) > max(1000, _UNUSABLE_SHARE * self.rows):
                raise self._refusal()
        elif row[0] in self.words or split_words(row[0]) != [row[0]]:
            self.left_out.append(row[0])
        else:
            self.words[row[0]] = None
            self.values += row[1].data

    def finish(self, whole: bool) -> Vectors:
        unusable = len(self.faults)
        if unusable > max(10, _UNUSABLE_SHARE * self.rows) or (whole and 2 * unusable >= self.rows > 0):
            raise self._refusal()
        if whole and self.promised is not None and not self.rows - unusable <= self.promised <= self.rows:
            raise InputError(self.path, None, f"its header says {self.promised} vectors, but it holds {self.rows}")
        if not self.words:
            raise InputError(self.path, None, "is empty")
        if unusable:
            log.warning(f"{self.path}: skipped {unusable:,} unusable vector(s): {summarise(self.faults[:3])}")
        if self.left_out:
            count, first = len(self.left_out), quote(self.left_out[0])
            log.warning(f"{self.path}: left out {count} vectors of repeated words or of phrases, such as {first}")
        return Vectors(list(self.words), np.frombuffer(self.values, np.float32).reshape(-1, self.dim))

    def _refusal(self) -> InputError:
        """So many faults are the file's, such as its encoding, and no accident of one entry."""
        return self.faults[0].advising(f"Of {self.rows:,} entries read, {len(self.faults):,} cannot be used.")

    def _check_size(self, rows: int) -> None:
        if rows > MAX_WORDS or not 0 < self.dim <= MAX_DIM:
            limit = f"the limits are {MAX_WORDS:,} words and 1 to {MAX_DIM:,} dimensions"
            raise InputError(self.path, None, f"has {rows:,} words of {self.dim:,} dimensions; {limit}")


def read_vectors(path: StrPath, head: bytes, max_words: int | None = None, progress: Progress = silent) -> Vectors:
    """`head` is the start of the file, which tells its format. Of a repeated word, the first vector counts."""
    if head.startswith(_FASTTEXT_MAGIC):
        raise InputError(path, None, "is a fastText model. Give the .vec file that comes with it.")
    table = _Table(path)
    for row in _binary_rows(table) if _is_binary(head) else _text_rows(table):
        if len(table.words) == max_words:
            return table.finish(whole=False)
        table.add(row)
        if table.rows % 1000 == 0:
            progress("reading", table.rows / (table.promised or np.inf), f"{table.rows:,} vectors")
    return table.finish(whole=True)


def _is_binary(head: bytes) -> bool:
    """A header, then something other than lines of numbers, and bytes that text does not hold."""
    first, _, rest = head.decode(errors="replace")[:-1].partition("\n")
    if not (header := _HEADER.fullmatch(first)):
        return False
    rows = (split_words(line)[1:] for line in rest.lstrip().split("\n", 3)[:3])
    is_text = any(len(numbers) == int(header[2]) and all(map(_NUMBER.fullmatch, numbers)) for numbers in rows)
    return not is_text and bool(re.search("[\0-\b\ufffd]", rest))


def _text_rows(table: _Table) -> Iterator[Row]:
    """Past the first line, a byte-order mark is a word, as it is in vectors of web text."""
    marked = lines_or_faults(table.path)
    numbered = ((n, line.removeprefix(BOM) if n == 1 and isinstance(line, str) else line) for n, line in marked)
    lines = ((number, line) for number, line in numbered if not isinstance(line, str) or line.strip(WHITE_SPACE))
    head = list(islice(lines, _LINES_SAMPLED))
    if head and isinstance(head[0][1], str) and table.read_header(head[0][1]):
        del head[0]
    else:
        widths = (len(split_words(line)) - 1 for _, line in head if isinstance(line, str))
        table.dim = mode([width for width in widths if width] or [1])
    for number, line in chain(head, lines):
        yield _text_row(table, number, line) if isinstance(line, str) else line


def _text_row(table: _Table, number: int, line: str) -> Row:
    word, numbers = _ROW.findall(line)[0]
    if line[0] in " \t" and len(split_words(line)) == table.dim and _NUMBER.fullmatch(word):
        word, numbers = "", line
    try:
        return table.checked(word, np.loadtxt([numbers.strip() or "?"], np.float32, comments=None, ndmin=1), number)
    except ValueError:
        return _phrase_row(table, number, split_words(line))


def _phrase_row(table: _Table, number: int, fields: list[str]) -> Row:
    """A line that is not a word and numbers. Only a phrase and numbers will do, as in GloVe's largest file."""
    phrase, numbers = fields[: -table.dim], fields[-table.dim :]
    if len(phrase) > 1 and not _NUMBER.fullmatch(phrase[-1].replace(",", ".")) and all(map(_NUMBER.fullmatch, numbers)):
        return " ".join(phrase), np.zeros(table.dim, np.float32)
    found = next((field for field in fields[1:] if not _NUMBER.fullmatch(field)), fields[0])
    return InputError(table.path, number, f"expected a word and its numbers with spaces between, found {quote(found)}")


def _binary_rows(table: _Table) -> Iterator[Row]:
    with open_input(table.path) as stream:
        table.read_header(stream.readline().decode())
        data, at = b"", 0
        while True:
            if len(data) - at < _BLOCK_BYTES // 2:
                data, at = data[at:] + stream.read(_BLOCK_BYTES), 0
            row = _BINARY_ROW.match(data, at)
            if not row or row.end() + 4 * table.dim > len(data):
                break
            try:
                yield table.checked(row[1].decode(), np.frombuffer(data, "<f4", table.dim, row.end()), None)
            except UnicodeDecodeError:  # word2vec cuts a long word at a fixed byte, which may be within a character
                yield InputError(table.path, None, f"word {table.rows + 1} is not UTF-8: {row[1][:40]!r}")
            at = row.end() + 4 * table.dim
    if data[at:].strip(WHITE_SPACE.encode()):
        raise InputError(table.path, None, f"is cut short or damaged after {table.rows} of {table.promised} vectors")


def write_vectors(stream: TextIO, path: StrPath, vectors: Vectors) -> None:
    """The format is binary if the name of the stream's `path` has `.bin`, and otherwise text."""
    binary = ".bin" in Path(path).suffixes[-2:] and Path(path).suffix not in (".vec", ".txt")
    rows, dim = vectors.matrix.shape
    print(rows, dim, file=stream, flush=True)
    numbers = " %.7g" * dim + "\n"
    for word, vector in zip(vectors.words, vectors.matrix, strict=True):
        if binary:
            stream.buffer.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")
        else:
            stream.write(word + numbers % tuple(vector.tolist()))
