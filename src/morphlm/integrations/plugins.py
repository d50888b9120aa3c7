"""Builds the decoder plug-ins, the C library and the server's front with CMake, from sources that the package has."""

import logging
import os
import platform
import re
import shutil
import subprocess
import sysconfig
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, get_args

from morphlm.client.native_front import SOURCES, native_front_path
from morphlm.cores import usable_cores
from morphlm.errors import InputError, MorphlmError
from morphlm.text.files import StrPath
from morphlm.text.outputs import replacing
from morphlm.text.scratch import scratch_folder

Kind = Literal["cdec", "moses", "library", "server"]

_log = logging.getLogger(__name__)
_PRODUCTS = {
    "cdec": ["libmorphlm_cdec.so"],
    "moses": ["moses"],
    "library": ["libmorphlm.so", "morphlm.h", "morphlm_whisper.h", "whisper_example.cc"],
}

# For each decoder: its name, a file of its source, and where its build leaves what ours needs.
_TREES = {
    "cdec": ("cdec", "decoder/ff.h", ["config.h", "*/config.h"]),
    "moses": ("Moses", "moses/StaticData.h", ["moses/bin/**/libmoses.a", "moses/bin/**/libmoses.so"]),
}


def build_plugin(
    kind: Kind, output: StrPath | None = None, *, tree: StrPath | None = None, threads: int | None = None
) -> Path:
    """Build the feature for the decoder whose built source is in `tree`, or the C library, into the folder `output`.

    Returns the path of the library or program. Without gRPC's C++ library it can open only files.
    The native front of the "server" takes no `output`, as it goes where the server looks for it.
    """
    if kind not in get_args(Kind) or (tree is not None) != (kind in _TREES):
        raise MorphlmError("a plug-in is for 'cdec' or 'moses', with a tree, or the 'library' or 'server', without one")
    if (output is None) != (kind == "server"):
        raise MorphlmError("every plug-in needs an output folder, but for the server's, which takes none")
    if platform.system() != "Linux":
        raise MorphlmError("plug-ins can be built only on Linux")
    settings = {"CMAKE_BUILD_TYPE": "Release"} | ({} if tree is None else _decoder_settings(kind, Path(tree)))
    cmake = shutil.which("cmake", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
    if not cmake:
        raise MorphlmError("building a plug-in needs CMake. Run `pip install cmake`.")
    if output is None:
        source = SOURCES / "front"
        products = {"libmorphlm_front.so": native_front_path()}
    else:
        source = SOURCES / "decoder_feature"
        products = {name: Path(output, name).absolute() for name in _PRODUCTS[kind]}
    first = next(iter(products.values()))
    first.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder() as build, ExitStack() as stack:
        drafts = {name: stack.enter_context(replacing(path, inputs=())) for name, path in products.items()}
        _run(cmake, "-S", source, "-B", build, *(f"-D{k}={v}" for k, v in settings.items()))
        found = Path(build, "CMakeCache.txt").read_bytes()
        if b"MORPHLM_RESPELLS:INTERNAL=OFF" in found:
            raise MorphlmError(
                "ICU was not found, and a plug-in needs it to give words the model's case, digits and Unicode form. "
                "On Debian or Ubuntu, install libicu-dev."
            )
        if b"MORPHLM_SERVED:INTERNAL=OFF" in found:
            _log.warning(
                "gRPC's C++ library was not found, so this build opens only files, and no grpc:// address. "
                "On Debian or Ubuntu, install libgrpc++-dev, protobuf-compiler-grpc and pkg-config."
            )
        _log.info("compiling %s", first.name)
        _run(cmake, "--build", build, "--parallel", str(threads or usable_cores()))
        for name, draft in drafts.items():
            shutil.copy(Path(build, name), draft)
    return first


def _decoder_settings(kind: Kind, tree: Path) -> dict[str, str]:
    name, source, patterns = _TREES[kind]
    if not (tree / source).is_file():
        raise InputError(tree, None, f"is not a source tree of {name}: it has no {source}")
    tree = tree.resolve()
    built = [path for pattern in patterns for path in tree.glob(pattern)]
    if not built:
        raise InputError(tree, None, f"{name} has not been built there: found no {' or '.join(patterns)}")
    newest = max(built, key=lambda path: path.stat().st_mtime)
    return {"MORPHLM_DECODER": kind, "MORPHLM_TREE": str(tree), "MORPHLM_BUILT": str(newest)}


def _run(*command: StrPath) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if result.returncode:
        with tempfile.NamedTemporaryFile("w", prefix="morphlm-", suffix=".log", delete=False) as log:
            log.write(result.stdout)
        cause = re.search(
            r"(?:CMake Error.*|error:|(?=undefined reference|cannot find))(.*(?:\n+  \S.*)*)", result.stdout
        )
        summary = f" ({' '.join(cause[1].split())[:200]})" if cause else ""
        raise MorphlmError(f"the build failed{summary}. Its whole output is in {log.name}")
