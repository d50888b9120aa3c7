"""The MAP file: a ZIP archive of NumPy arrays, each under a CRC. docs/lexicon.md describes it."""

import json
import math
import tokenize
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from morphlm.embeddings.bilingual.lexicon import Lexicon
from morphlm.embeddings.bilingual.mapping import Recipe
from morphlm.embeddings.vectors import Vectors
from morphlm.errors import InputError, MorphlmError
from morphlm.text.files import StrPath, open_stored

FORMAT, VERSION = "morphlm-lexicon", 1


def write_lexicon(stream: BinaryIO, lexicon: Lexicon) -> None:
    description = {"format": FORMAT, "version": VERSION, "recipe": asdict(lexicon.recipe)}
    np.savez(
        stream,
        description=_bytes(json.dumps(description)),
        source_words=_bytes("\n".join(lexicon.source.words)),
        target_words=_bytes("\n".join(lexicon.target.words)),
        source_vectors=lexicon.source.matrix,
        target_vectors=lexicon.target.matrix,
        source_map=lexicon.maps[0],
        target_map=lexicon.maps[1],
        target_hubness=lexicon.measure_hubness(),
        seeds=lexicon.seeds.astype(np.int32),
    )


def _bytes(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode(), np.uint8)


def load_lexicon(path: StrPath) -> Lexicon:
    """Open a MAP file."""
    foreign = InputError(path, None, "is not a MAP file. `morphlm lexicon fit` makes one.")
    try:
        with open_stored(path) as stream:
            if (magic := stream.read(2)) != b"PK":
                raise foreign if magic else InputError(path, None, "is empty")
            with zipfile.ZipFile(stream) as archive:
                described = "description.npy" in archive.namelist()
                description = json.loads(_read(archive, "description").tobytes()) if described else {}
                if description.get("format") != FORMAT:
                    raise foreign
                if (version := description["version"]) != VERSION:
                    raise InputError(
                        path, None, f"has format version {version}; this morphlm reads {VERSION}. Upgrade."
                    )
                return _checked(archive, Recipe(**description["recipe"]), Path(path).absolute())
    except InputError:
        raise
    except OSError as error:
        raise InputError(path, None, error.strerror or str(error)) from None
    except _DAMAGE:
        raise InputError(path, None, "is damaged or cut short. Copy or fit it again.") from None


# What zipfile, NumPy, json and the checks below raise on bytes that are not as they were written.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MorphlmError),
    *(ValueError, LookupError, TypeError, AttributeError, SyntaxError, tokenize.TokenError),
)


def _read(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """NumPy allocates what an array's header asks for, long before the CRC at the array's end can refute it."""
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member, max_header_size=1000)  # a long one parses slowly
        if not dtype.itemsize or math.prod(shape) * dtype.itemsize != entry.file_size - member.tell():
            raise ValueError(name)
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def _checked(archive: zipfile.ZipFile, recipe: Recipe, path: Path) -> Lexicon:
    def floats(name: str, *shape: int) -> NDArray[np.float32]:
        """-1 in the shape stands for any size."""
        array: NDArray[np.float32] = _read(archive, name)
        fits = all(wanted in (-1, size) for wanted, size in zip(shape, array.shape, strict=True))
        if not (fits and array.dtype == np.float32 and np.isfinite([array.min(), array.max()]).all()):
            raise ValueError(name)
        return array

    def side(name: str) -> Vectors:
        words = _read(archive, f"{name}_words").tobytes().decode().split("\n")
        return Vectors(words, floats(f"{name}_vectors", len(words), -1))

    source, target = side("source"), side("target")
    target_map = floats("target_map", target.matrix.shape[1], -1)
    maps = floats("source_map", source.matrix.shape[1], target_map.shape[1]), target_map
    seeds = _read(archive, "seeds").astype(np.intp).reshape(-1, 2)
    return Lexicon(source, target, recipe, seeds, maps, floats("target_hubness", len(target.words)), path)
