"""Where `morphlm plugin server` puts the server's native front, and `morphlm serve` looks for it."""

import hashlib
import os
import platform
from pathlib import Path

from morphlm.models import _core

SOURCES = Path(_core.__file__).parents[1] / "sources" / "front"


def native_front_path() -> Path:
    """Named after its sources, so that a release never loads another's."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir()))).hexdigest()[:12]
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - there may be no home
    folder = os.environ.get("MORPHLM_FRONT_DIR") or Path(cache, "morphlm")
    return Path(folder, f"front-{platform.machine()}-{digest}.so").absolute()
