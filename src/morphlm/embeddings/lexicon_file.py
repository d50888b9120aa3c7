"""The MAP file: a ZIP archive of NumPy arrays, each under a CRC. docs/lexicon.md describes it."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from morphlm.embeddings.lexicon import Lexicon
from morphlm.embeddings.mapping import Recipe
from morphlm.embeddings.vectors import Vectors
from morphlm.errors import InputError, MorphlmError
from morphlm.text.files import StrPath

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
        with Path(path).open("rb") as stream:
            if (magic := stream.read(2)) != b"PK":
                raise foreign if magic else InputError(path, None, "is empty")
            with NpzFile(stream, allow_pickle=False) as arrays:
                description = json.loads(arrays["description"].tobytes()) if "description" in arrays else {}
                if description.get("format") != FORMAT:
                    raise foreign
                if (version := description["version"]) != VERSION:
                    raise InputError(
                        path, None, f"has format version {version}; this morphlm reads {VERSION}. Upgrade."
                    )
                return _checked(arrays, Recipe(**description["recipe"]))
    except InputError:
        raise
    except OSError as error:
        raise InputError(path, None, error.strerror or str(error)) from None
    except _DAMAGE:
        raise InputError(path, None, "is damaged or cut short. Copy or fit it again.") from None


# What zipfile, NumPy, json and the checks below raise on bytes that are not as they were written.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MorphlmError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


def _checked(arrays: Any, recipe: Recipe) -> Lexicon:
    def floats(name: str, *shape: int) -> NDArray[np.float32]:
        """-1 in the shape stands for any size."""
        array: NDArray[np.float32] = arrays[name]
        fits = all(wanted in (-1, size) for wanted, size in zip(shape, array.shape, strict=True))
        if not (fits and array.dtype == np.float32 and np.isfinite([array.min(), array.max()]).all()):
            raise ValueError(name)
        return array

    def side(name: str) -> Vectors:
        words = arrays[f"{name}_words"].tobytes().decode().split("\n")
        return Vectors(words, floats(f"{name}_vectors", len(words), -1))

    source, target = side("source"), side("target")
    target_map = floats("target_map", target.matrix.shape[1], -1)
    maps = floats("source_map", source.matrix.shape[1], target_map.shape[1]), target_map
    seeds = arrays["seeds"].astype(np.intp).reshape(-1, 2)
    return Lexicon(source, target, recipe, seeds, maps, floats("target_hubness", len(target.words)))
