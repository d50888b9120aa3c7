"""Runs `morphlm plugin library` as cheaply as it can be run."""

import os
import shutil
import tempfile

from support import run


def build_library(output, *disabled, **environment):
    """Unoptimised, and without the `disabled` packages. If ccache is installed, builds share the core's objects."""
    settings = ['set(CMAKE_CXX_FLAGS_RELEASE -O0 CACHE STRING "")']
    settings += [f"set(CMAKE_DISABLE_FIND_PACKAGE_{package} ON)" for package in disabled]
    (toolchain := output.with_name("toolchain.cmake")).write_text("\n".join(settings))
    environment["CMAKE_TOOLCHAIN_FILE"] = str(toolchain)
    if shutil.which("ccache"):
        environment["CMAKE_CXX_COMPILER_LAUNCHER"] = os.environ.get("CMAKE_CXX_COMPILER_LAUNCHER", "ccache")
        environment["CCACHE_BASEDIR"] = tempfile.gettempdir()  # each build has a folder of its own there
    return run("plugin", "library", "-o", output, env=environment)
