"""A model that is in use keeps its scores when its file is written over, and a pickled one has them or none."""

import multiprocessing
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import morphlm
from morphlm.errors import ModelError
from morphlm.models import loading
from morphlm.models.pickling import unpickled

STORED = Path(__file__).parents[1] / "stored"
MODEL, OTHER, ARPA = STORED / "affixes-v1.mlm", STORED / "morphs-v1.mlm", STORED / "small.arpa"
SENTENCE = "dalati nomavali ."

# A failure is a signal, so this has a process of its own. The model is loaded on a thread that then ends.
PROGRAM = """
import subprocess, sys
from concurrent.futures import ThreadPoolExecutor
import morphlm

path, other = sys.argv[1:]
text = ["dalati nomavali .", "nepota panůvala před qq ."] * 500
expected = morphlm.load(path).score_batch(text).tolist()
with ThreadPoolExecutor() as pool:
    model = pool.submit(morphlm.load, path).result()
subprocess.run(["cp", other, path], check=True, timeout=30)
assert model.score_batch(text).tolist() == expected
open(path, "wb").close()
assert model.score_batch(text).tolist() == expected
"""


def overwrite(model, other, folder):
    live = shutil.copy(model, folder / "live")
    result = subprocess.run([sys.executable, "-c", PROGRAM, live, other], capture_output=True, timeout=100)
    assert result.returncode == 0, result.stderr


def assert_mapped_only_on_request(path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("needs /proc")
    scores = set()
    for setting in ("", "0", "1"):
        monkeypatch.setenv("MORPHLM_MAP", setting)
        model = morphlm.load(path)
        assert (str(path) in Path("/proc/self/maps").read_text()) == (setting == "1")
        scores.add(model.score(SENTENCE))
    assert len(scores) == 1


@pytest.fixture
def live(tmp_path):
    return shutil.copy(MODEL, tmp_path / "live")


def test_a_neural_model_keeps_its_scores(tmp_path):
    overwrite(MODEL, OTHER, tmp_path)


def test_a_file_is_mapped_only_on_request(live, monkeypatch):
    assert_mapped_only_on_request(live, monkeypatch)


def test_a_file_that_is_replaced_while_it_is_read_is_read_again(live, monkeypatch):
    def replace_after_the_first_bytes(*_):
        monkeypatch.undo()
        Path(shutil.copy(OTHER, live.with_name("new"))).replace(live)

    shutil.copy(ARPA, live)
    monkeypatch.setattr(loading.Loader, "provide", replace_after_the_first_bytes)
    assert morphlm.load(live).score(SENTENCE) == morphlm.load(OTHER).score(SENTENCE)


@pytest.mark.parametrize(("first", "second"), [(MODEL, OTHER), (ARPA, MODEL)])
@pytest.mark.parametrize("name", ["live", "m.mix"])
def test_a_pickle_follows_the_contents(live, first, second, name):
    shutil.copy(first, live)
    morphlm.mix([live, ARPA], live.with_name("m.mix"), weights=[1, 1])
    model = morphlm.load(live.with_name(name))
    expected, stored = model.score(SENTENCE), pickle.dumps(model)
    shutil.copy(second, live)
    assert pickle.loads(stored).score(SENTENCE) == expected
    del model
    with pytest.raises(ModelError, match="has changed since"):
        pickle.loads(stored)
    shutil.copy(first, live)
    assert pickle.loads(stored).score(SENTENCE) == expected


def test_a_pickle_that_lists_checksums_follows_the_contents(tmp_path):
    for name in ("mixture-v1.mix", MODEL.name, ARPA.name):
        shutil.copy(STORED / name, tmp_path)
    stored = morphlm.Model, bytes(tmp_path / "mixture-v1.mix"), {}, "83328:e4884608 2537:8695a2ab 196:cc80e0df"
    assert unpickled(*stored).score(SENTENCE) == morphlm.load(STORED / "mixture-v1.mix").score(SENTENCE)
    shutil.copy(OTHER, tmp_path / MODEL.name)
    with pytest.raises(ModelError, match="has changed since"):
        unpickled(*stored)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_has_the_old_scores_and_a_spawned_one_says_why_not(live):
    model = morphlm.load(live)
    shutil.copy(OTHER, live)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(model.score, [SENTENCE]).get(100) == model.score(SENTENCE)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for method, arguments in [(model.score, [SENTENCE]), (model.predict, ["na"]), (model.vocabulary, [])]:
            with pytest.raises(ModelError, match="has changed since"):
                pool.apply_async(method, arguments).get(100)
