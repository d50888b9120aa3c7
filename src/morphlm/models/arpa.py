"""What the `kenlm` package does not do: list a file's words, and read an ARPA file however it was saved."""

import json
import mmap
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import dropwhile, islice, takewhile
from pathlib import Path

from morphlm.errors import ModelError
from morphlm.text.files import KENLM_MAGIC, StrPath, open_input
from morphlm.text.settings import TextSettings

HEAD_BYTES = 1 << 16  # `\data\` must come within this much of the start

_BOM = b"\xef\xbb\xbf"
_DATA = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\\s*$", re.MULTILINE)
_PLAIN = re.compile(rb"(?:#[^\r\n]*\n|\n)*\\data\\\n")
_SETTINGS = "# morphlm text settings: "


def is_arpa(head: bytes) -> bool:
    return _DATA.search(head) is not None


def settings_comment(settings: TextSettings) -> str:
    """A first line for an ARPA file. KenLM and SRILM skip it."""
    return f"{_SETTINGS}{json.dumps(asdict(settings))}\n" if settings else ""


def read_settings(path: StrPath, head: bytes) -> TextSettings:
    first = head.removeprefix(_BOM).partition(b"\n")[0]
    if not first.startswith(_SETTINGS.encode()):
        return TextSettings()
    try:
        return TextSettings(**json.loads(first[len(_SETTINGS) :]))
    except (ValueError, TypeError):
        raise ModelError(f"{path}, line 1: the text settings are unreadable") from None


@contextmanager
def readable_by_kenlm(path: StrPath, add_end: bool = False) -> Iterator[Path]:
    """The file itself, or a copy with the same line numbers and no compression, byte-order mark, CR or preamble."""
    with Path(path).open("rb") as raw:
        head = raw.read(HEAD_BYTES)
        raw.seek(-1, 2)
        plain = _PLAIN.match(head) and raw.read() == b"\n" and not re.search(rb"[ \t\r]\n", head)
    if (plain and not add_end) or head.startswith(KENLM_MAGIC):
        yield Path(path)
        return
    with open_input(path) as lines, tempfile.NamedTemporaryFile(prefix="morphlm-", suffix=".arpa") as copy:
        copy.writelines(b"\n" for _ in takewhile(lambda line: not is_arpa(line), lines))
        copy.write(b"\\data\\\n")
        stripped = (line.strip() for line in lines)
        copy.writelines(line + b"\n" for line in (_with_end(stripped) if add_end else stripped))
        copy.flush()
        yield Path(copy.name)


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


def explain(path: StrPath, loaded: Path, error: OSError) -> ModelError:
    """KenLM's complaint about `loaded`, with a line number in place of its byte offset and without its C++ source."""
    message = str(error.__cause__ or error)
    reason = " ".join(re.sub(r"(?s)^.*? threw \w+(?: because `.*?')?\.\s", "", message).split())
    place = ""
    if offset := re.search(r"(?: in the \d+-gram at byte \d+)? Byte: (\d+)", reason):
        reason = reason[: offset.start()]
        with loaded.open("rb") as stream:
            position = int(offset[1]) + ("Could not parse" in reason)  # then it is just before the field
            lines = sum(1 for _ in takewhile(lambda _: stream.tell() < position, stream))
        place = f", line {lines + 1}"
    if "End of file" in reason:
        reason = "it is cut short"
    return ModelError(f"{path}{place}: KenLM cannot load it: {reason[:200]}")


def read_words(path: StrPath) -> list[bytes]:
    """The unigrams of an ARPA or KenLM binary file."""
    with open_input(path) as stream:
        if not stream.readline(HEAD_BYTES).startswith(KENLM_MAGIC):
            section = islice(dropwhile(lambda line: line.strip() != b"\\1-grams:", stream), 1, None)
            entries = takewhile(lambda line: not line.startswith(b"\\"), section)
            return [fields[1] for line in entries if (fields := re.findall(rb"[^ \t\r\n]+", line))]
    with Path(path).open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        start = contents.rfind(b"<unk>\0")  # the words come last, NUL-terminated, with <unk> first
        while start >= 0 and (earlier := contents.rfind(b"<unk>\0", 0, start)) >= 0:
            start = earlier  # a later word merely ended in <unk>
        if start < 0:
            raise ModelError(f"{path}: was built without its vocabulary, so its words cannot be listed")
        return contents[start:].split(b"\0")[:-1]
