"""The guard that every writing function passes."""

import json
import os
import sys
from pathlib import Path

import pytest
from support import ending_of

import morphlm
from morphlm import embeddings, rescoring

STORED_MODEL = Path(__file__).parents[1] / "stored" / "packed-v3.mlm"


def write_mix(path, *parts):
    components = [{"model": part, "weight": 1} for part in parts]
    Path(path).write_text(json.dumps({"format": "morphlm-mix", "version": 1, "components": components}))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """`outer` is a mixture of `inner`, which is one of `part`. No test may change or add a file."""
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("red fox\nred hen\nold fox\n")
    Path("part").write_bytes(STORED_MODEL.read_bytes())
    write_mix("inner", "part")
    write_mix("outer", "inner")
    write_mix("circle", "circle", "outer")
    Path("soft").symlink_to("part")
    os.link("part", "hard")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    yield
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def rerank(model, output):
    return rescoring.rerank(model, dev="text", dev_references="text", test="text", output=output)


WITH_A_MODEL = {
    "mix": lambda model, output: morphlm.mix([model, STORED_MODEL], output, weights=[1, 1]),
    "adapt": lambda model, output: morphlm.adapt(model, "text", output),
    "export": morphlm.export,
    "shrink": lambda model, output: morphlm.shrink(model, output, size="1MB"),
    "compare": lambda model, output: morphlm.compare([model], "text", output),
    "filter": lambda model, output: morphlm.filter_text(model, "text", output),
    "against": lambda model, output: morphlm.filter_text(STORED_MODEL, "text", output, against=model),
    "vectors": embeddings.export_vectors,
    "rerank": rerank,
    "rerank loaded": lambda model, output: rerank({"lm": morphlm.load(model)}, output),
}


@pytest.mark.parametrize("output", ["outer", "inner", "part", "soft", "hard"])
@pytest.mark.parametrize("job", WITH_A_MODEL)
def test_no_part_of_a_model_is_replaced(job, output):
    with pytest.raises(morphlm.MorphlmError, match=f"^{output}: is also an input"):
        WITH_A_MODEL[job]("outer", output)


def test_a_mixture_that_holds_itself_is_searched_once():
    with pytest.raises(morphlm.MorphlmError, match="part: is also an input"):
        morphlm.export("circle", "part")


def test_standard_input_is_an_input(monkeypatch):
    with Path("text").open() as stream, pytest.raises(morphlm.MorphlmError, match="text: is also an input"):
        monkeypatch.setattr(sys, "stdin", stream)
        morphlm.train_kn("-", "text")


def test_a_model_replaces_only_a_model(tmp_path_factory):
    """The text may be coming in through a pipe."""
    for job in WRITERS.values():
        with pytest.raises(morphlm.MorphlmError, match="text: exists, and is not a model"):
            job("text")
    output = tmp_path_factory.mktemp("models") / "lm.gz"
    output.touch()
    for order in (2, 3):
        morphlm.train_kn("text", output, order=order)
        assert morphlm.load(output).order == order


def test_a_folder_that_is_still_to_be_made_is_no_file():
    with pytest.raises(morphlm.MorphlmError, match="new/: is a directory"):
        morphlm.train_kn("text", "new/")


def test_the_file_behind_a_descriptor_keeps_what_it_has(tmp_path_factory):
    log = tmp_path_factory.mktemp("logs") / "log"
    with log.open("a") as stream:
        print("earlier", file=stream, flush=True)
        morphlm.train_kn("text", f"/dev/fd/{stream.fileno()}")
    assert log.read_text().startswith("earlier\n") and log.read_text().rstrip().endswith("\\end\\")


def test_a_mixture_names_no_pipe(tmp_path_factory):
    os.mkfifo(pipe := tmp_path_factory.mktemp("pipes") / "pipe")
    with pytest.raises(morphlm.MorphlmError, match="pipe: is a pipe"):
        morphlm.mix([pipe, "part"], "new.mix", weights=[1, 1])


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_standard_output_is_an_output(monkeypatch, output):
    with Path("text").open("a") as stream, pytest.raises(morphlm.MorphlmError, match="standard output: is also an"):
        monkeypatch.setattr(sys, "stdout", stream)
        morphlm.filter_text("part", "text", output)


@pytest.mark.parametrize(("text", "appended"), [("text", "text"), ("-", "text"), ("text", "hard")])
def test_a_command_does_not_print_into_what_it_reads(text, appended):
    with Path("text").open() as stdin, Path(appended).open("a") as stdout:
        status, errors = ending_of("score", "outer", text, stdin=stdin, stdout=stdout)
    assert status == 1 and "is also where standard output goes" in errors


# The inputs are missing, so each refusal comes before anything is read.
WRITERS = {
    "train": lambda output: morphlm.train("missing", output),
    "adapt": lambda output: morphlm.adapt("missing", "missing", output),
    "shrink": lambda output: morphlm.shrink("missing", output, size="1MB"),
    "fit": lambda output: embeddings.fit_lexicon("missing", "missing", output),
    "train-kn": lambda output: morphlm.train_kn("missing", output),
    "export": lambda output: morphlm.export("missing", output),
    "mix": lambda output: morphlm.mix(["missing", "lost"], output, weights=[1, 1]),
}
BINARY, TEXT = ["train", "adapt", "shrink", "fit"], ["train-kn", "export"]


@pytest.mark.parametrize(
    ("jobs", "outputs", "cause"),
    [
        ([*BINARY, "mix"], ["-", "/dev/stdout"], "cannot go to standard output"),
        (BINARY, ["m.mlm.gz", "m.zst"], "is not compressed"),
        (BINARY, ["m.arpa", "m.mix", "m.klm"], "under the name of"),
        (TEXT, ["m.bin", "m.MLM", "m.binary.gz", "m.mix"], "ARPA text under the name of"),
        (["mix"], ["m.arpa", "m.arpa.gz", "m.mlm", "m.bin"], "a mixture under the name of"),
        (BINARY, ["m", "m.bin", "m.arpa.new"], "missing: No such file"),
        (TEXT, ["m", "m.lm", "m.arpa.gz", "-"], "missing: No such file"),
    ],
)
def test_only_a_name_that_misleads_is_refused(jobs, outputs, cause):
    for job in jobs:
        for output in outputs:
            with pytest.raises(morphlm.MorphlmError, match=cause):
                WRITERS[job](output)
