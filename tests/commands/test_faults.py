"""Full disks, limits on memory, and signals."""

import json
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import ending_of, start, wait_for

from morphlm.cli.console import show
from morphlm.text.outputs import write_text

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, or a limit on memory that is enforced")


def write(path, text):
    with write_text(path, inputs=()) as stream:
        stream.write(text)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_output_keeps_its_mode_and_is_private_until_then(tmp_path, mode):
    (tmp_path / "out").touch()
    (tmp_path / "out").chmod(mode)
    with write_text(tmp_path / "out", inputs=()) as stream:
        stream.write("new")
        assert [path.stat().st_mode & 0o77 for path in tmp_path.glob(".*")] == [0]
    assert ((tmp_path / "out").read_text(), (tmp_path / "out").stat().st_mode & 0o777) == ("new", mode)


def test_a_new_output_has_the_usual_mode_and_may_have_a_long_name(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / ("n" * 255), "new")
    assert (tmp_path / ("n" * 255)).stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_train_refuses_a_damaged_checkpoint_before_any_work(tmp_path):
    (tmp_path / "m.mlm.checkpoint").write_text("of an earlier run")
    _, errors = ending_of("train", "-", "-o", tmp_path / "m.mlm")
    assert errors.startswith("error: ") and "m.mlm.checkpoint: is damaged" in errors
    assert (tmp_path / "m.mlm.checkpoint").read_text() == "of an earlier run"


def test_the_next_run_clears_a_killed_runs_draft_and_spares_a_live_one(tmp_path):
    command = "train-kn", "-", "-o", tmp_path / "m.arpa"
    with start(*command) as killed, start(*command) as live:
        wait_for(lambda: len(list(tmp_path.glob(".*/m.arpa"))) == 2)
        killed.kill()
        killed.wait()
        write(tmp_path / "m.arpa", "between")
        assert len(list(tmp_path.glob(".*"))) == 1
        live.communicate("red fox\nold hen\n")
    assert live.returncode == 0 and ["fox" in path.read_text() for path in tmp_path.iterdir()] == [True]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing(tmp_path, number):
    with start("train-kn", "-", "-o", tmp_path / "m.arpa") as process:
        wait_for(lambda: list(tmp_path.glob(".*/m.arpa")))
        process.send_signal(number)
        assert process.wait() == 128 + number and not list(tmp_path.iterdir())


def test_sigterm_ends_a_command_whose_thread_never_returns():
    program = """if True:
        import threading, time
        from morphlm.cli import failures
        failures._SECONDS_TO_CLEAN_UP = 1
        failures.clean_up_on_signals()
        threading.Thread(target=time.sleep, args=[90]).start()
        print(flush=True)
        for _ in range(900):  # the other thread may take the signal, which then does not end a sleep
            time.sleep(0.1)"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(60) == -signal.SIGALRM


@pytest.mark.parametrize(
    ("options", "place"), [(["-o", "out.txt"], "out.txt"), (["-o", "out.gz"], "out.gz"), (["--rank"], "TMPDIR")]
)
def test_the_place_that_has_no_room_is_named(mlm, corpus, tmp_path, options, place):
    status, errors = ending_of(
        "filter", mlm, corpus / "train.txt", "--threads", 1, *options, ulimit="-f 8", cwd=tmp_path
    )
    assert status == 1 and errors.count("\n") == 1 and place in errors and "File too large" in errors
    assert not list(tmp_path.iterdir())


@linux
@pytest.mark.parametrize("command", ["info {mlm}", "score {mlm} {corpus}/train.txt"], ids=["short", "long"])
def test_a_full_standard_output_gets_one_line(mlm, corpus, command):
    with Path("/dev/full").open("w") as full:
        ending = ending_of(*(part.format(mlm=mlm, corpus=corpus) for part in command.split()), stdout=full)
    assert ending == (1, "error: standard output: No space left on device\n")


def test_a_reader_that_has_gone_is_no_news(mlm):
    reading, writing = os.pipe()
    os.close(reading)
    assert ending_of("info", mlm, stdout=writing) == (1, "")
    os.close(writing)


@linux
@pytest.mark.parametrize("mib", [100, 150, 200, 250, 2000])
def test_under_a_memory_limit_a_command_works_or_says_so(tmp_path, mib):
    (tmp_path / "v").write_text("a 1 0\nb 0 1\nc 1 1\n")
    (tmp_path / "pairs").write_text("a b 1\na c 2\n")
    ending = ending_of("embed", "similarity", "v", "pairs", ulimit=f"-v {mib << 10}", cwd=tmp_path)
    refused = (1, f"error: out of memory: this process is limited to {mib} MiB\n")
    assert ending == (0, "") or (mib < 1000 and ending == refused)


def test_json_stays_valid_when_a_number_is_not_finite(capsys):
    show({"up": math.inf, "down": -math.inf, "none": math.nan, "NaN": 'Infinity "NaN'}, as_json=True)
    printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert printed == {"up": math.inf, "down": -math.inf, "none": None, "NaN": 'Infinity "NaN'}
