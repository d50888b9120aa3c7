"""A model that is in use keeps its scores when its file is written over."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import morphlm

STORED = Path(__file__).parents[1] / "stored"

# A failure is a signal, so each case has a process of its own.
PROGRAM = """
import os, shutil, signal, subprocess, sys, threading
import morphlm

path, other, case = sys.argv[1:]
text = ["dalati nomavali .", "nepota panůvala před qq ."] * 500
writer = open(path, "r+b") if case == "unleased" else None
heard = []
signal.signal(signal.SIGURG, lambda *_: heard.append(True))
model = morphlm.load(path)
expected = model.score_batch(text).tolist()

def check():
    assert model.score_batch(text).tolist() == expected

if case == "forked":
    wait, go = os.pipe()
    if not (child := os.fork()):
        os.read(wait, 1)
        check()
        os._exit(0)
if case == "truncated":
    open(path, "wb").close()
elif case == "touched":
    subprocess.run(["touch", path], check=True)
else:
    copying = subprocess.Popen(["cp", other, path])
    while copying.poll() is None:
        check()
check()
if case == "forked":
    os.write(go, b".")
    assert os.waitpid(child, 0)[1] == 0
heard.clear()
signal.raise_signal(signal.SIGURG)
assert heard, "the program's own handler still runs"
"""


def overwrite(model, other, case, folder):
    live = shutil.copy(model, folder / "live")
    result = subprocess.run([sys.executable, "-c", PROGRAM, live, other, case], capture_output=True, timeout=40)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("case", ["copied", "truncated", "touched", "forked", "unleased"])
def test_a_neural_model_keeps_its_scores(tmp_path, case):
    overwrite(STORED / "affixes-v1.mlm", STORED / "morphs-v1.mlm", case, tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")
def test_the_pages_are_shared_until_the_file_is_written(tmp_path):
    live = shutil.copy(STORED / "affixes-v1.mlm", tmp_path / "live")
    model = morphlm.load(live)
    words = morphlm.load(live).vocabulary()
    assert str(live) in Path("/proc/self/maps").read_text()
    live.write_bytes(b"")
    assert str(live) not in Path("/proc/self/maps").read_text()
    assert model.vocabulary() == words
