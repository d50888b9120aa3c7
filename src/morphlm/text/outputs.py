"""Writing output: whole or not at all, never over an input, and under a name that suits it."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from morphlm.errors import InputError, MorphlmError
from morphlm.text.files import COMPRESSED_ENDINGS, KENLM_MAGIC, MODEL_MAGIC, STDIN, StrPath, file_status, head_of
from morphlm.text.mixture_file import components_of, is_mixture
from morphlm.text.scratch import locked_folder, naming_full_disk

Inputs = Iterable[StrPath | None]
"""All that a job reads: files, models, `-` for standard input, and None for an option that was not given."""


@dataclass(frozen=True)
class Kind:
    """A kind of file that programs and people know by the ending of its name. The first ending is the usual one."""

    name: str
    endings: tuple[str, ...]
    is_binary: bool = False


NEURAL = Kind("a neural model", (".mlm", ".bin"), is_binary=True)
ARPA = Kind("ARPA text", (".arpa",))
MIXTURE = Kind("a mixture", (".mix",))
KENLM = Kind("a KenLM binary", (".binary", ".bin", ".klm", ".trie", ".probing"), is_binary=True)
LEXICON = Kind("a lexicon's map", (".map", ".bin"), is_binary=True)

_MODELS = (KENLM, NEURAL, ARPA, MIXTURE)
_STANDARD_OUTPUT = (STDIN, "/dev/stdout", "/dev/fd/1")
_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/self/fd/")
_MODEL_STARTS = (MODEL_MAGIC, KENLM_MAGIC, b"# morphlm ", b"PK\3\4")  # the last two: ARPA with settings, and a map


def is_printed(path: StrPath) -> bool:
    return os.fspath(path) in _STANDARD_OUTPUT


@contextmanager
def replacing(path: StrPath, *, inputs: Inputs, kind: Kind | None = None) -> Iterator[Path]:
    """A new, empty file, which takes the place and the permissions of `path` only if the block ends without an error.

    Enter it before the work: that is when an output is refused, by `check_output` or because it cannot be written.
    """
    if is_printed(path):
        raise MorphlmError(f"{kind.name if kind else 'this output'} cannot go to standard output. Name a file.")
    check_output(path, inputs=inputs, kind=kind)
    if Path(path).is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(path, None, "is a directory")
    with naming_full_disk(path), ExitStack() as stack:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be replaced
            yield Path(path)
            return
        target = Path(path).resolve()
        try:
            draft = stack.enter_context(locked_folder(target.parent, f".{target.name[-50:]}.morphlm-")) / target.name
            draft.touch()
        except OSError as error:
            raise InputError(path, None, f"cannot be written: {error.strerror}") from None
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        _copy_permissions(target, draft)
        draft.replace(target)


@contextmanager
def write_text(path: StrPath, *, inputs: Inputs, kind: Kind | None = None) -> Iterator[TextIO]:
    """As `replacing`, for UTF-8 text, which is compressed if its name says so. `-` is standard output."""
    from xopen import xopen

    if is_printed(path) and kind != MIXTURE:  # which names its parts from where it lies
        check_output(path, inputs=inputs)
        yield sys.stdout
        return
    if os.fspath(path).startswith(_DESCRIPTORS) and kind != MIXTURE:  # the file behind it may be a log
        check_output(path, inputs=inputs)
        with naming_full_disk(path), Path(path).open("a", encoding="utf-8", newline="\n") as stream:
            yield stream
        return
    with (
        replacing(path, inputs=inputs, kind=kind) as draft,
        xopen(draft, "wt", threads=0, encoding="utf-8", newline="\n") as stream,
    ):
        yield stream


def check_output(path: StrPath, *, inputs: Inputs, kind: Kind | None = None) -> None:
    """Refuses an output that is an input by any name, and a model under a name that belies its `kind`.

    `replacing` and `write_text` call it. Call it directly only for a side output that is opened after work has begun.
    """
    name, file = ("standard output", sys.stdout) if is_printed(path) else (path, path)
    output = file_status(file)
    if output and any(os.path.samestat(output, status) for status in _files_behind(inputs)):
        raise InputError(name, None, "is also an input. Choose another output.")
    if kind:
        _check_name(path, kind)


def _files_behind(inputs: Inputs) -> Iterator[os.stat_result]:
    """The inputs that are files, and the parts of the mixtures among them, at any depth."""
    waiting, seen = [each for each in inputs if each is not None], set()
    while waiting:
        name = waiting.pop()
        if status := file_status(sys.stdin if name == STDIN else name):
            yield status
            # To open /dev/stdin or the like may move the place from which the job is about to read.
            if name not in seen and name != STDIN and not os.fspath(name).startswith(_DESCRIPTORS):
                seen.add(name)
                waiting += components_of(name)


def _check_name(path: StrPath, kind: Kind) -> None:
    name = Path(os.fspath(path).lower())
    advice = f"Name it *{kind.endings[0]}."
    if name.suffix in COMPRESSED_ENDINGS:
        if kind.is_binary:
            raise InputError(path, None, f"{kind.name} is binary, and is not compressed as {name.suffix}. {advice}")
        name = name.with_suffix("")
    others = [other for other in _MODELS if name.suffix in other.endings]
    if others and name.suffix not in kind.endings:
        raise InputError(path, None, f"would be {kind.name} under the name of {others[0].name}. {advice}")
    if name.suffix not in kind.endings and _holds_other_data(path):
        raise InputError(path, None, f"exists, and is not a model. Delete it, or name the output *{kind.endings[0]}.")


def _holds_other_data(path: StrPath) -> bool:
    """Such as a text that comes in through a pipe, or the first of the files in `-o *.txt`."""
    head = head_of(path) if file_status(path) else b""
    is_model = head.startswith(_MODEL_STARTS) or b"\\data\\" in head or is_mixture(head)
    return bool(head) and not is_model


def _copy_permissions(old: Path, new: Path) -> None:
    """As far as the user's rights and the file system allow."""
    with suppress(OSError):
        status = old.stat()
        new.chmod(status.st_mode & 0o777)
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
