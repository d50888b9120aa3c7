"""Where `morphlm plugin server` puts the server's native front, and `morphlm serve` looks for it."""

import hashlib
import os
import platform
from pathlib import Path

from morphlm.models import _core

SOURCES = Path(_core.__file__).parents[1] / "sources"  # beside what was compiled, even in an editable install


def native_front_path() -> Path:
    """Named after its sources, so that a release never loads another's."""
    sources = sorted((SOURCES / "front").iterdir())
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - there may be no home
    folder = os.environ.get("MORPHLM_FRONT_DIR") or Path(cache, "morphlm")
    return Path(folder, f"front-{platform.machine()}-{digest}.so").absolute()
