"""A Ray cluster on this machine that listens only on loopback, and sends nothing to any other host."""

import os
import secrets
import shutil
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def local_cluster(**options: Any) -> Iterator[None]:
    """Runs Ray for the length of the block. The `options` go to `ray.init`."""
    import ray
    from ray._private import ray_constants

    runtime_env = dict(options.get("runtime_env") or {})
    runtime_env["env_vars"] = {"HOME": str(Path.home())} | runtime_env.get("env_vars", {})  # for the workers
    resources = {"TPU": 0} | (options.get("resources") or {})  # Ray asks a metadata server about any that it finds
    options |= {"include_dashboard": False, "runtime_env": runtime_env, "resources": resources}
    home = _home_of_a_known_cluster()
    variables = {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),  # which would follow HOME
        "RAY_AUTH_TOKEN": secrets.token_hex(),  # so that no process looks for one in HOME
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on loopback
    }
    was_enabled = ray_constants.ENABLE_RAY_CLUSTER  # that variable, as it was when this process imported Ray
    ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        with _environment(variables):
            _forget_token()
            ray.init("local", **options)
        try:
            yield
        finally:
            ray.shutdown()
            shutil.rmtree(home)  # only now: a process that a failed start left running may still look there
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = was_enabled
        _forget_token()


def _home_of_a_known_cluster() -> Path:
    """Ray asks cloud metadata servers where it runs, even with usage reports off, unless a file in HOME tells it."""
    home = Path(tempfile.mkdtemp(prefix="morphlm-ray-"))
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return home


def _forget_token() -> None:
    """Ray keeps the first token that a process reads. Its earlier releases have none."""
    from ray import _raylet

    if hasattr(_raylet, "AuthenticationTokenLoader"):
        _raylet.AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    earlier = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in earlier.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
