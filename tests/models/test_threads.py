"""A process may fork or end while other threads are inside the engine. A failure is a signal, so each has its own."""

import subprocess
import sys

from models.test_stored import STORED

FORKING = """
import os, signal, sys, threading
import morphlm

model = morphlm.load(sys.argv[1])

def score_for_ever():
    while True:
        model.score("unseen")

for _ in range(2):
    threading.Thread(target=score_for_ever, daemon=True).start()
for _ in range(300):
    child = os.fork()
    if not child:
        signal.alarm(60)
        model.score("unseen")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
os._exit(0)
"""

ENDING = """
import sys, threading
from morphlm.models.loading import Loader

inside = threading.Event()

class Endless(Loader):
    def notice(self, *_):
        inside.set()
        while True:
            pass

threading.Thread(target=Endless().open, args=sys.argv[1:], daemon=True).start()
inside.wait()
"""


def status_of(program):
    command = [sys.executable, "-c", program, STORED / "mixture-v1.mix"]
    return subprocess.run(command, timeout=300).returncode


def test_a_child_scores_whatever_its_parents_threads_were_doing():
    assert status_of(FORKING) == 0


def test_a_program_ends_while_a_daemon_thread_is_in_a_callback():
    assert status_of(ENDING) == 0
