"""The header for whisper.cpp: its steps against a stand-in, and its example against the real one."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

STAND_IN = Path(__file__).parent / "whisper_stand_in"
END, FIRST_TIMESTAMP, TOKENS = 256, 257, 257 + 1501


def at(seconds):
    return FIRST_TIMESTAMP + round(50 * seconds)


def spread(start, stop, share):
    tokens = range(at(start), at(stop))
    return dict.fromkeys(tokens, share / len(tokens))


@pytest.fixture(scope="module")
def step(library, mlm, tmp_path_factory):
    """From the tokens so far and Whisper's probabilities to those that the search gets."""
    program, folder = tmp_path_factory.mktemp("whisper") / "step", library.folder
    flags = [f"-I{STAND_IN}", f"-I{folder}", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lmorphlm", "-Wall", "-Werror"]
    subprocess.run(["c++", "-std=c++17", STAND_IN / "step.cc", *flags, "-o", program], check=True)

    def run(written, probabilities, language="cs"):
        logits = np.full(TOKENS, -np.inf, np.float32)
        logits[list(probabilities)] = np.log(list(probabilities.values()))
        command = [program, mlm, language, *map(str, written)]
        result = subprocess.run(command, input=logits.tobytes(), stdout=subprocess.PIPE, check=True)
        return softmax(np.frombuffer(result.stdout, np.float32))

    return run


def test_the_best_timestamp_stands_for_its_neighbours_alone(step):
    after = step([at(0), *b" Nech se prekvapit."], {at(1): 0.2, at(1.1): 0.4, at(1.5): 0.1, at(2): 0.3})
    assert after[[at(1), at(1.1), at(1.5), at(2)]] == pytest.approx([0, 0.7, 0, 0.3], abs=1e-5)


def test_no_probability_moves_to_a_timestamp_that_may_not_come(step):
    assert step([], {at(0.9): 0.3, at(1.1): 0.7})[at(0.9)] == pytest.approx(0.3)
    assert step([at(0), *b" Ano.", at(2)], {at(1.9): 0.7, at(2): 0.3})[at(2)] == pytest.approx(0.3)


@pytest.mark.parametrize("text", [" Ya ved ochen stydliva", " Я ведь очень стыдлива"])
def test_a_vague_end_far_after_a_short_text_is_doubted(step, text):
    after = step([at(10), *text.encode()], {ord(","): 0.2, **spread(17, 19, 0.8)})
    assert after[ord(",")] > 0.99


@pytest.mark.parametrize("ends", [{at(18): 0.8}, spread(11, 13, 0.8)], ids=["sure", "near"])
def test_other_ends_are_believed(step, ends):
    assert step([at(10), *b" Ya ved ochen stydliva"], {ord(","): 0.2, **ends})[ord(",")] == pytest.approx(0.2, abs=1e-4)


def test_the_rest_of_a_window_is_skipped_only_if_whisper_is_sure(step):
    segment = [at(0), *b" Ano.", at(2)]
    assert step(segment, {END: 0.65, at(2): 0.35})[at(2)] == pytest.approx(1)
    assert step(segment, {END: 0.9, at(2): 0.1})[END] == pytest.approx(0.9)
    assert step([*segment, at(2)], {END: 0.3, at(3): 0.7})[END] == pytest.approx(0.3)


def test_the_model_is_kept_from_other_languages_and_from_remarks(step):
    letters = {ord("a"): 0.4, ord("q"): 0.6}
    assert step([at(0), *b" n"], letters)[ord("a")] > 0.5
    assert step([at(0), *b" n"], letters, language="de")[ord("a")] == pytest.approx(0.4)
    assert step([at(0)], {ord("["): 0.6, ord("n"): 0.3, ord("q"): 0.1})[list(b"[nq")] == pytest.approx([0.6, 0.3, 0.1])


def test_the_example_runs_in_whisper_cpp(library, mlm, tmp_path):
    whisper, weights = map(os.environ.get, ("MORPHLM_WHISPER_CPP", "MORPHLM_WHISPER_GGML"))
    if not (whisper and weights):
        pytest.skip("needs MORPHLM_WHISPER_CPP and MORPHLM_WHISPER_GGML")
    folders = ["-I", library.folder, "-I", f"{whisper}/include", "-L", library.folder, "-L", f"{whisper}/lib"]
    build = [
        "c++",
        library.folder / "whisper_example.cc",
        *folders,
        "-lmorphlm",
        "-lwhisper",
        "-o",
        tmp_path / "example",
    ]
    options = {"env": os.environ | {"LD_LIBRARY_PATH": f"{library.folder}:{whisper}/lib"}, "text": True}
    subprocess.run([*build, "-Wall", "-Werror"], check=True, **options)
    np.zeros(32_000, np.float32).tofile(tmp_path / "silence.f32")

    def run(language, model):
        command = [tmp_path / "example", weights, language, model, "-", tmp_path / "silence.f32"]
        return subprocess.run(command, capture_output=True, **options)

    fused = run("cs", mlm)
    assert (fused.returncode, fused.stdout.count("\n"), fused.stderr) == (0, 1, "")
    assert "not one of Whisper's codes" in run("xx", mlm).stderr
