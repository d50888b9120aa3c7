"""`train` again, beside the checkpoint of an unfinished run."""

import io
import logging
import random
import subprocess

import numpy as np
import pytest
from support import invented_text

import morphlm
from morphlm.training.data import held_out
from morphlm.training.sgd import trials


@pytest.fixture
def train(tmp_path):
    for seed, name in enumerate(("text", "other")):
        (tmp_path / name).write_text("\n".join(invented_text(300, seed)), encoding="utf-8")

    def run(name="m.mlm", text="text", stop=None, **options):
        def progress(stage, share, status):
            if stage == stop:
                raise KeyboardInterrupt

        options = {"dim": 8, "epochs": 3, "threads": 1, "vocabulary": "closed"} | options
        return morphlm.train(tmp_path / text, tmp_path / name, progress=progress, **options)

    return run


@pytest.fixture
def checkpoint(train, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(stop="epoch 2")
    return tmp_path / "m.mlm.checkpoint"


@pytest.mark.parametrize(
    ("small", "stop", "options"),
    [
        (True, "epoch 2", {}),
        (True, "training again", {}),
        (False, "epoch 2", {}),
        (False, "learning the held-out text", {}),
        (False, "learning the held-out text", {"preset": "paper", "morphology": "none", "epochs": 20}),
    ],
)
def test_the_same_command_ends_as_one_that_was_not_stopped(train, tmp_path, monkeypatch, caplog, small, stop, options):
    monkeypatch.setattr(held_out, "_SMALL_LINES", 1000 if small else 0)
    monkeypatch.setattr(trials, "_MOST_PLAIN_AGAIN", 0)
    train("whole", **options)
    with pytest.raises(KeyboardInterrupt):
        train(stop=stop, **options)
    with caplog.at_level(logging.INFO, "morphlm"):
        train(stop="epoch 1", **options)
    assert "resuming after" in caplog.text and not (tmp_path / "m.mlm.checkpoint").exists()
    assert (tmp_path / "m.mlm").read_bytes() == (tmp_path / "whole").read_bytes()


def test_another_run_is_refused_and_leaves_the_checkpoint(train, checkpoint):
    before = checkpoint.read_bytes()
    checkpoint.with_name("line").write_text("red fox\n")
    texts = [{"text": "other"}, {"text": "line"}]
    for options in (*texts, {"seed": 2}, {"dim": 9}, {"epochs": 2}, {"seed": 2, "resume": True}):
        with pytest.raises(morphlm.MorphlmError, match=r"m\.mlm\.checkpoint: holds an unfinished run with another"):
            train(**options)
    assert checkpoint.read_bytes() == before


def test_a_run_into_a_pipe_takes_no_checkpoint(train, tmp_path):
    with (tmp_path / "m.mlm").open("wb") as file, subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=file) as cat:
        train(f"/dev/fd/{cat.stdin.fileno()}")
    assert morphlm.load(tmp_path / "m.mlm").info()["dim"] == 8


def test_resume_allows_other_epochs(train, checkpoint):
    assert train(epochs=1, resume=True, stop="epoch 1")["epochs"] == 1


def test_a_damaged_checkpoint_is_named_before_the_text_is_read(train, checkpoint):
    whole, rng, plain, foreign = checkpoint.read_bytes(), random.Random(0), io.BytesIO(), io.BytesIO()
    np.save(plain, np.zeros(3))
    np.savez(foreign, summary="[1]")
    places = [rng.randrange(len(whole) - 64) for _ in range(10)]
    overwritten = [whole[:at] + b"\xa5" * 64 + whole[at + 64 :] for at in places]
    for content in (b"", b"text", whole[:-30], whole[:100], plain.getvalue(), foreign.getvalue(), *overwritten):
        checkpoint.write_bytes(content)
        with pytest.raises(morphlm.MorphlmError, match=r"m\.mlm\.checkpoint: is damaged\. Delete it"):
            train(stop="reading")
