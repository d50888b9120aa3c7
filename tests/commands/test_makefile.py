"""When the Makefile installs again. It runs in a small tree of its own, with an installer that does nothing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")

BUILT = [
    "pyproject.toml",
    "CMakeLists.txt",
    "src/core/a.h",
    "src/morphlm/_a.pxd",
    "src/morphlm/_a.pyx",
    "lm_server/front/a.cc",
    "lm_server/morphlm_server/_a.pyx",
    "decoder_feature/a.cc",
    "proto/stubs.py",
]
PICKED_UP = ["src/morphlm/a.py", "src/morphlm/_a.pyi", "lm_server/morphlm_server/a.py"]


def create(path, seconds=1000):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (seconds, seconds))


def installs(tree):
    """Whether `make install` ran the installer."""
    command = ["make", "-f", Path(__file__).parents[2] / "Makefile", "install", "INSTALL=: installer"]
    environment = {"PATH": os.environ["PATH"]}  # without the variables of a make that runs these tests
    printed = subprocess.check_output(command, cwd=tree, env=environment, text=True)
    for stamp in (tree / ".venv").iterdir():
        os.utime(stamp, (2000, 2000))
    return "installer" in printed


@pytest.fixture
def tree(tmp_path):
    for name in [*BUILT, *PICKED_UP, ".venv/bin/pip"]:
        create(tmp_path / name)
    assert installs(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", BUILT + PICKED_UP)
def test_a_change_installs_again_only_if_the_build_reads_the_file(tree, name):
    create(tree / name, seconds=3000)
    assert installs(tree) == (name in BUILT)


def test_a_file_that_comes_or_goes_installs_again_but_bytecode_does_not(tree):
    create(tree / "src/morphlm/__pycache__/a.pyc", seconds=3000)
    assert not installs(tree)
    create(tree / "src/morphlm/b.py")
    assert installs(tree)
    (tree / "src/morphlm/b.py").unlink()
    assert installs(tree)
    assert not installs(tree)
