"""The files that the user means, each with a name of its own for its transcript."""

import os
from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from morphlm.errors import InputError, MorphlmError
from morphlm.text.files import Paths, as_paths
from morphlm.text.recording_names import RECORDING_ENDINGS, files_in


def named_recordings(inputs: Paths) -> dict[str, Path]:
    """A name is the file's stem. Files that share one keep their endings or their last folders, to tell them apart."""
    paths: dict[Path, Path] = {}
    for given in map(Path, as_paths(inputs)):
        found = files_in(given, RECORDING_ENDINGS) if given.is_dir() else [given]
        if not found:
            raise InputError(given, None, "has no recordings. Name the files, if their endings are unusual.")
        paths |= {Path(os.path.abspath(path)): path for path in found}  # noqa: PTH100, as a link keeps its own name
    if not paths:
        raise MorphlmError("at least one recording is needed")
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[_key(path.stem)].append(path)
    names = {path: name for alike in by_stem.values() for path, name in zip(alike, _told_apart(alike), strict=True)}
    owners: dict[str, Path] = {}
    for path, name in names.items():
        if (owner := owners.setdefault(_key(name), path)) != path:
            raise InputError(paths[path], None, f"would have the same transcript as {paths[owner]}. Rename one.")
    return {names[path]: given for path, given in paths.items()}


def _told_apart(paths: list[Path]) -> list[str]:
    with_endings = len({_key(str(path.with_suffix(""))) for path in paths}) < len(paths)
    parts = [(path if with_endings else path.with_suffix("")).parts[1:] for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        names = ["/".join(each[-depth:]) for each in parts]
        if len(set(map(_key, names))) == len(names):
            break
    return names


def _key(name: str) -> str:
    """Some file systems know neither case nor Unicode's forms."""
    return normalize("NFC", name).casefold()
