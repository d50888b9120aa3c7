"""What the `kenlm` package does not do: list a file's words, and read an ARPA file however it was saved."""

import json
import logging
import mmap
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile, islice, takewhile
from pathlib import Path

from morphlm.errors import ModelError
from morphlm.text.files import KENLM_MAGIC, StrPath, open_input
from morphlm.text.settings import TextSettings

log = logging.getLogger(__name__)

HEAD_BYTES = 1 << 16  # `\data\` must come within this much of the start

_BOM = b"\xef\xbb\xbf"
_DATA = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\\s*$", re.MULTILINE)
_PLAIN = re.compile(rb"(?:#[^\r\n]*\n|\n)*\\data\\\n")
_UNTIDY = re.compile(rb"[ \t\r]\n|\n-?\d[-+.\deE]* ")  # white space at a line's end, or no tab after a probability
_COUNT = re.compile(rb"ngram\s+\d+=\s*([-+]?\d+)")
_SHORTEST_ENTRY = len("0\ta\n")
_SETTINGS = "# morphlm text settings: "


def is_arpa(head: bytes) -> bool:
    return _DATA.search(head) is not None


def settings_comment(settings: TextSettings) -> str:
    """A first line for an ARPA file. KenLM and SRILM skip it."""
    return f"{_SETTINGS}{json.dumps(settings.stored())}\n" if settings else ""


def read_settings(path: StrPath, head: bytes) -> TextSettings:
    first = head.removeprefix(_BOM).partition(b"\n")[0]
    if not first.startswith(_SETTINGS.encode()):
        return TextSettings()
    try:
        return TextSettings.from_stored(first[len(_SETTINGS) :])
    except ValueError as error:
        raise ModelError(f"{path}, line 1: {error}") from None


@contextmanager
def readable_by_kenlm(path: StrPath, add_end: bool = False) -> Iterator[Path]:
    """The file itself, or a copy with the same line numbers, tabs, and no compression, BOM, CR or preamble."""
    with Path(path).open("rb") as raw:
        head = raw.read(HEAD_BYTES)
        raw.seek(-1, 2)
        plain = _PLAIN.match(head) and raw.read() == b"\n" and not _UNTIDY.search(head)
    if head.startswith(KENLM_MAGIC):
        yield Path(path)
        return
    if plain and not add_end:
        yield _checked(path, Path(path))
        return
    with open_input(path) as lines, tempfile.NamedTemporaryFile(prefix="morphlm-", suffix=".arpa") as copy:
        copy.writelines(b"\n" for _ in takewhile(lambda line: not is_arpa(line), lines))
        copy.write(b"\\data\\\n")
        stripped = _with_tabs(line.strip() for line in lines)
        copy.writelines(line + b"\n" for line in (_with_end(stripped) if add_end else stripped))
        copy.flush()
        yield _checked(path, Path(copy.name))


def _checked(path: StrPath, plain: Path) -> Path:
    """KenLM allocates whatever the header's counts ask for, and takes words in any encoding."""
    with plain.open("rb") as stream:
        lines = stream.readlines(HEAD_BYTES)
    for number, line in enumerate(lines, 1):
        if (count := _COUNT.match(line)) and not 0 <= float(count[1]) <= plain.stat().st_size / _SHORTEST_ENTRY:
            raise ModelError(f"{path}, line {number}: the file cannot hold that many n-grams. Is it cut short?")
    try:
        b"".join(lines).decode()
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        log.warning(f"{path}, line {number}: is not UTF-8, so no text will match such words. Convert it with iconv.")
    return plain


def _with_tabs(lines: Iterator[bytes]) -> Iterator[bytes]:
    """SRILM reads, and CMU's toolkit writes, a space after the probability. KenLM insists on tabs around the words."""
    order = 0
    for line in lines:
        if line.startswith(b"\\"):
            order = int(section[1]) if (section := re.fullmatch(rb"\\(\d\d?)-grams:", line)) else 0
        elif order and line and b"\t" not in line.partition(b" ")[0]:
            log10, *rest = re.split(rb"[ \t]+", line)
            line = b"\t".join([log10, b" ".join(rest[:order]), *rest[order:]])
        yield line


def _with_end(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Adds `</s>` as a word as likely as `<unk>`. IRSTLM may leave it out, and KenLM insists on it."""
    log10 = b"-100"
    for line in lines:
        if count := re.fullmatch(rb"ngram\s+1=\s*(\d+)", line):
            line = b"ngram 1=%d" % (int(count[1]) + 1)
        elif line.split()[1:2] == [b"<unk>"]:
            log10 = line.split()[0]
        elif line == b"\\2-grams:":
            yield log10 + b"\t</s>"
        yield line


def explain(path: StrPath, loaded: Path, error: OSError | UnicodeDecodeError) -> ModelError:
    """KenLM's complaint about `loaded`, with a line number in place of its byte offset and without its C++ source."""
    if isinstance(error, UnicodeDecodeError):  # the complaint quotes bytes of the file
        message = error.object.decode(errors="replace")
    else:
        message = str(error.__cause__ or error)
    reason = " ".join(re.sub(r"(?s)^.*? threw [\w:]+(?: because `.*?')?\.\s", "", message).split())
    place = ""
    if offset := re.search(r"(?: in the \d+-gram at byte \d+)? Byte: (\d+)", reason):
        reason = reason[: offset.start()]
        with loaded.open("rb") as stream:
            position = int(offset[1]) + ("Could not parse" in reason)  # then it is just before the field
            lines = sum(1 for _ in takewhile(lambda _: stream.tell() < position, stream))
        place = f", line {lines + 1}"
    if "End of file" in reason:
        reason = "it is cut short"
    elif re.match(r'Could not parse "\\(\d+-grams:|end\\)"', reason):
        reason = "the section above has fewer n-grams than the header says"
    return ModelError(f"{path}{place}: KenLM cannot load it: {reason[:200]}")


def read_words(path: StrPath) -> list[bytes]:
    """The unigrams of an ARPA or KenLM binary file."""
    with open_input(path) as stream:
        if not stream.readline(HEAD_BYTES).startswith(KENLM_MAGIC):
            return list(_unigrams(path, enumerate(stream, 2)))
    with Path(path).open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        start = contents.rfind(b"<unk>\0")  # the words come last, NUL-terminated, with <unk> first
        while start >= 0 and (earlier := contents.rfind(b"<unk>\0", 0, start)) >= 0:
            start = earlier  # a later word merely ended in <unk>
        if start < 0:
            raise ModelError(f"{path}: was built without its vocabulary, so its words cannot be listed")
        return contents[start:].split(b"\0")[:-1]


def _unigrams(path: StrPath, lines: Iterator[tuple[int, bytes]]) -> Iterator[bytes]:
    for number, line in islice(dropwhile(lambda item: item[1].strip() != b"\\1-grams:", lines), 1, None):
        if line.lstrip().startswith(b"\\"):
            return
        fields = re.findall(rb"[^ \t\r\n]+", line)
        if len(fields) == 1:  # KenLM loads it, with the start of the next line for the word
            raise ModelError(f"{path}, line {number}: expected a probability and a word")
        yield from fields[1:2]
