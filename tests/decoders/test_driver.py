"""The C interface under sanitizers: spans joined in any order give the score of the whole sentence."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import morphlm
from morphlm_server import Server

SANITIZERS = {"asan+ubsan": "address,undefined -fno-sanitize-recover=all", "tsan": "thread"}
ODD = [b"", b"a", b"caf\xe9 na .", b"<unk> na <unk> .", b"xxxatovi ke yyyanou na", b"yyyanou ke xxxatovi na"]


@pytest.fixture(scope="module", params=SANITIZERS)
def build(request, build_driver):
    return build_driver(f"-O0 -g1 -fsanitize={SANITIZERS[request.param]}")


@pytest.fixture
def served(build):
    if not build[1]:
        pytest.skip("needs gRPC's C++ library")


@pytest.fixture
def driver(build):
    """A running driver, as a function from a sentence to its score and count. It is None once the driver stops."""

    @contextmanager
    def start(model, fails_with=None, **settings):
        options = f"halt_on_error=1 suppressions='{Path(__file__).with_name('tsan.supp')}'"
        if "://" in str(model):  # what gRPC copies, allocates and frees would all look like races
            options += " ignore_interceptors_accesses=1"
        env = os.environ | {"TSAN_OPTIONS": options} | settings
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([build[0], model, "3"], bufsize=0, env=env, **pipes) as process:

            def score(sentence):
                process.stdin.write(sentence + b"\n")
                return tuple(map(float, process.stdout.readline().split())) or None

            yield score
            rest, errors = process.communicate(timeout=60)
        assert not rest
        if fails_with:
            assert process.returncode == 1 and errors.count(b"\n") == 1 and fails_with in errors.decode(), errors
        else:
            assert (process.returncode, errors.decode()) == (0, "")

    return start


@pytest.fixture
def lines(sentences):
    return [*ODD, *(sentence.encode() for sentence in sentences[:25]), " ".join(sentences[:40]).encode()]


def assert_scores_like(path, score, lines):
    model = morphlm.load(path)
    for line in lines:
        unknown = sum(oov for *_, oov in model.full_scores(line)) if b"<unk>" not in line else 0
        assert score(line) == (pytest.approx(model.score(line), abs=0.005), unknown), line


@pytest.mark.parametrize("name", ["mlm", "other_mlm", "mix"])
def test_local(driver, lines, request, name):
    path = request.getfixturevalue(name)
    with driver(path) as score:
        assert_scores_like(path, score, lines)


def test_markers_in_the_text_are_not_scored_twice(driver, mlm, lines):
    with driver(mlm) as score:
        assert score(b"<s> " + lines[9] + b" </s>") == score(lines[9])


@pytest.mark.usefixtures("served")
@pytest.mark.parametrize(("name", "socket"), [("mlm", False), ("other_mlm", True), ("arpa", False)])
def test_served(driver, lines, request, tmp_path_factory, name, socket):
    path = request.getfixturevalue(name)
    listen = f"unix:{tmp_path_factory.mktemp('a b')}/s" if socket else "127.0.0.1:0"
    with (
        Server({"lm": path}, listen) as server,
        driver(server.addresses["lm"], http_proxy="http://127.0.0.1:1") as score,
    ):
        assert_scores_like(path, score, lines)


@pytest.mark.usefixtures("served")
def test_a_join_larger_than_a_message_is_split(driver, mlm):
    line = b" ".join(bytes([letter]) * 300_000 for letter in b"abcdefgh")
    with Server({"lm": mlm}) as server, driver(server.addresses["lm"]) as score:
        assert_scores_like(mlm, score, [line])


@pytest.mark.usefixtures("served")
def test_no_cached_score_outlives_its_version(driver, mlm, other_mlm, lines, tmp_path):
    path = shutil.copy(mlm, tmp_path / "lm.mlm")
    with Server({"lm": path}) as server, driver(server.addresses["lm"]) as score:
        assert_scores_like(mlm, score, lines[:12])
        shutil.copy(other_mlm, tmp_path / "new").replace(path)
        server.reload()
        assert_scores_like(other_mlm, score, lines[:12])


@pytest.mark.usefixtures("served")
def test_outlives_one_replica_and_stops_without_any(driver, mlm, lines, serve_process):
    (first, address), (second, other) = (serve_process(f"lm={mlm}", "--listen", "127.0.0.1:0") for _ in range(2))
    both = address.replace("/lm", f",localhost:{other.rpartition(':')[2]}")
    with driver(both, fails_with=f"{both}: cannot reach the server", MORPHLM_TIMEOUT="3") as score:
        assert_scores_like(mlm, score, lines[:10])
        first.kill()
        assert_scores_like(mlm, score, lines[10:20])
        second.kill()
        second.wait()
        assert score(lines[20]) is None


@pytest.mark.usefixtures("served")
def test_stops_if_the_server_hangs(driver, mlm, lines, serve_process):
    server, address = serve_process(mlm, "--listen", "127.0.0.1:0")
    with driver(address, fails_with="no answer in 2 s", MORPHLM_TIMEOUT="2") as score:
        assert score(lines[10])
        server.send_signal(signal.SIGSTOP)
        assert score(lines[11]) is None
