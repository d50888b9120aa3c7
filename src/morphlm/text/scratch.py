"""Folders for unfinished work. A run that is killed cannot remove its own, so the next run does."""

import errno
import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK = ".morphlm-lock"  # its owner holds it, and the system lets go of it however the owner ends
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def naming_full_disk(name: str | os.PathLike[str]) -> Iterator[None]:
    """Puts `name` on the error of a full disk, which the system reports without a path."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and error.filename is None:
            error.filename = os.fspath(name)
        raise


def temporary_place() -> str:
    return f"{tempfile.gettempdir()} (which TMPDIR can change)"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder under TMPDIR for the length of the block."""
    with naming_full_disk(temporary_place()), locked_folder(Path(tempfile.gettempdir()), "morphlm-") as folder:
        yield folder


@contextmanager
def locked_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A new, private folder. Those with the same prefix whose owners have died are removed first."""
    with suppress(OSError):  # a folder may be writable and yet not listable
        for other in parent.iterdir():
            if re.fullmatch(rf"{re.escape(prefix)}\w{{8}}", other.name) and _is_abandoned(other):
                shutil.rmtree(other, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    try:
        with (folder / f"{_LOCK}.new").open("wb") as lock:
            with suppress(OSError):  # where there are no locks, the folder is never taken for abandoned
                fcntl.flock(lock, fcntl.LOCK_EX)
                Path(lock.name).rename(folder / _LOCK)  # only now, or another run could find it unlocked
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _is_abandoned(folder: Path) -> bool:
    try:
        if folder.lstat().st_uid != os.geteuid():
            return False
        with (folder / _LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
