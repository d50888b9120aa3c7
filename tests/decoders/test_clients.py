"""The Python client and the C++ client, held to the same cases."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import fronts
import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

import morphlm
from morphlm.client.protocol import SERVICE
from morphlm_server import Server, catalogue, dispatch
from morphlm_server.catalogue import Catalogue
from morphlm_server.python_front import _Handlers
from morphlm_server.refusal import Refusal

HERE = Path(__file__).parent
MODEL, OTHER = HERE.parent / "stored/affixes-v1.mlm", HERE.parent / "stored/small.arpa"
SENTENCE = "dalati nomavali ."
# Servers listen on 127.0.0.2, so that `localhost` has an address on either side at which nothing does.
HOSTS = "::1 localhost\n127.0.0.1 localhost\n127.0.0.2 localhost\n127.0.0.3 localhost\n127.0.0.2 lm.test\n"
SCORES, MALFORMED = None, "expected grpc://HOST:PORT/NAME"
TRUSTING = {"MORPHLM_CA_FILE": "{folder}/ours.pem"}
ADMITTED = TRUSTING | {"MORPHLM_TOKEN": "right"}

# An address, the environment, and what the error says. `plain` serves several models; `tls` wants a token.
CASES = [
    ("grpc://127.0.0.2:{plain}/lm", {}, SCORES),
    ("grpc://lm.test:{plain}/lm/", {}, SCORES),
    ("grpc://[::ffff:127.0.0.2]:{plain}/lm", {}, SCORES),
    ("grpc://localhost:{plain}/kůň", {}, SCORES),
    ("grpc://localhost:{plain}/k%C5%AF%c5%88", {}, SCORES),
    ("grpc://absent.test:{plain},127.0.0.2:{closed},lm.test:{plain}/lm", {}, SCORES),
    ("grpc://lm.test:{plain}/lm", {"grpc_proxy": "http://127.0.0.2:{closed}", "no_grpc_proxy": ""}, SCORES),
    ("grpc+unix://{folder}/a #%zz", {}, SCORES),
    ("grpc+unix://{folder}/a%20%23%25zz?model=%6Cm", {}, SCORES),
    ("grpc://", {}, MALFORMED),
    ("grpc:///lm", {}, MALFORMED),
    ("grpc://:{plain}/lm", {}, MALFORMED),
    ("grpc://[]:{plain}/lm", {}, MALFORMED),
    ("grpc://::1:{plain}/lm", {}, MALFORMED),
    ("grpc://lm.test/lm", {}, MALFORMED),
    ("grpc://lm.test:/lm", {}, MALFORMED),
    ("grpc://lm.test:65536/lm", {}, MALFORMED),
    ("grpc://me@lm.test:{plain}/lm", {}, MALFORMED),
    ("grpc://lm.test:{plain},/lm", {}, MALFORMED),
    ("grpc://,lm.test:{plain}/lm", {}, MALFORMED),
    ("grpc://lm.test:{plain}/lm/more", {}, MALFORMED),
    ("grpc+unix://relative", {}, MALFORMED),
    ("grpc+unix:///", {}, MALFORMED),
    ("grpc://kůň.test:{plain}/lm", {}, "no such host is known"),
    ("grpc+unix://{folder}/s?name=lm", {}, MALFORMED),
    ("grpc://absent.test:{plain}/lm", {}, "no such host is known"),
    ("grpc://absent.test:{plain},gone.test:{plain}/lm", {}, "no such host is known"),
    ("grpc://lm.test:{plain}/100%", {}, "100%'"),
    ("grpc://lm.test:{closed}/lm", {}, "cannot reach the server: nothing is listening there"),
    ("grpc+unix://{folder}/none", {}, "cannot reach the server: nothing is listening there"),
    ("grpc://lm.test:{foreign}/lm", {}, "is not a morphlm server"),
    ("grpcs://localhost:{tls}", ADMITTED, SCORES),
    ("grpcs://localhost:{tls},127.0.0.2:{tls}", TRUSTING | {"MORPHLM_TOKEN": " right\n"}, SCORES),
    ("grpcs://localhost:{tls}", ADMITTED | {"MORPHLM_CA_FILE": "{folder}/windows.pem"}, SCORES),
    ("grpcs://localhost:{tls}", {}, "its certificate is untrusted"),
    ("grpcs://localhost:{tls}", {"MORPHLM_CA_FILE": "{folder}/other.pem"}, "its certificate is untrusted"),
    ("grpcs://lm.test:{tls}", ADMITTED, "its certificate is for another host name"),
    ("grpcs://localhost:{plain}/lm", {}, "it does not speak TLS"),
    ("grpc://localhost:{tls}", {}, "use grpcs://"),
    ("grpcs://localhost:{tls}", {"MORPHLM_CA_FILE": "{folder}/none"}, "none: No such file"),
    ("grpcs://localhost:{tls}", {"MORPHLM_CA_FILE": "{folder}/ours.key"}, "holds no PEM certificate"),
    ("grpcs://localhost:{tls}", TRUSTING, "needs a token. Set MORPHLM_TOKEN."),
    ("grpcs://localhost:{tls}", TRUSTING | {"MORPHLM_TOKEN": "wrong"}, "the server refused MORPHLM_TOKEN"),
    *(("grpc://lm.test:{plain}/lm", {"MORPHLM_TOKEN": bad}, "printable ASCII") for bad in ("kůň", "a b", " ")),
    *(("grpc://lm.test:{plain}/lm", {"MORPHLM_TIMEOUT": bad}, "seconds above 0") for bad in ("soon", "0", "nan", " ")),
    *(("grpc://lm.test:{plain}/lm", {"MORPHLM_TIMEOUT": good}, SCORES) for good in (" 30.5 ", "1e7", "inf")),
]

# How a server refuses for longer than a client waits for one that is down, and what the error says.
REFUSALS = [
    ("too much to do", [("morphlm-reason", "busy")], SCORES),
    ("too much to do", [], "cannot reach the server: too much to do"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    subprocess.run(["cc", "-shared", "-fPIC", HERE / "resolver.c", "-o", folder / "resolver.so", "-ldl"], check=True)
    for name in ("ours", "other"):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
        files = f"-addext subjectAltName=DNS:localhost -keyout {name}.key -out {name}.pem"
        subprocess.run([*command.split(), *files.split()], cwd=folder, check=True, capture_output=True)
    (folder / "windows.pem").write_text((folder / "ours.pem").read_text(), "utf-8-sig", newline="\r\n")
    return folder


@pytest.fixture(autouse=True)
def hosts(folder):
    """Adds lines to what the clients' resolver knows."""

    def write(more=""):
        (folder / "draft").write_text(HOSTS + more)
        (folder / "draft").replace(folder / "hosts")

    write()
    return write


def port_of(server):
    return int(server.addresses["lm"].split("/")[2].rpartition(":")[2])


@pytest.fixture(scope="module")
def places(folder, front, tmp_path_factory):
    """What the cases' addresses name. Tests change how `plain` answers, so it does all in Python."""
    keys = {"tls_cert": folder / "ours.pem", "tls_key": folder / "ours.key"}
    with ExitStack() as stack:
        with fronts.using("python", tmp_path_factory), pytest.MonkeyPatch.context() as patch:
            patch.setattr(catalogue, "FastPath", fronts.EmptyFastPath)
            plain = stack.enter_context(Server({"lm": MODEL, "kůň": MODEL, "other": OTHER}, "127.0.0.2:0"))
        tls = stack.enter_context(Server({"lm": MODEL}, "127.0.0.2:0", token="right", **keys))
        stack.enter_context(Server({"lm": MODEL}, f"unix:{folder}/a #%zz"))
        (closed := stack.enter_context(socket.socket())).bind(("127.0.0.2", 0))
        foreign = grpc.server(stack.enter_context(ThreadPoolExecutor(1)))
        ports = {"plain": port_of(plain), "tls": port_of(tls), "closed": closed.getsockname()[1]}
        ports["foreign"] = foreign.add_insecure_port("127.0.0.2:0")
        foreign.start()
        stack.callback(foreign.stop, None)
        yield ports | {"folder": folder}


@pytest.fixture(scope="module", params=["python", "c++"])
def client(request, folder):
    """Sends a request to client.py, and returns its answer."""
    library = [request.getfixturevalue("served").folder] if request.param == "c++" else []
    env = {name: value for name, value in os.environ.items() if not name.startswith(("MORPHLM_", "GRPC_"))}
    env |= {"LD_PRELOAD": str(folder / "resolver.so"), "TEST_HOSTS": str(folder / "hosts")}
    env["PYTHONPATH"] = str(HERE.parent)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, HERE / "client.py", *library], env=env, **pipes) as process:

        def ask(**request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask
    assert process.returncode == 0


def assert_outcome(client, address, env, error):
    outcome = client(open=address, env=env) or client(score=SENTENCE)
    if error is SCORES:
        assert outcome == pytest.approx(morphlm.load(MODEL).score(SENTENCE), abs=1e-4)
    else:
        assert error in str(outcome) and "\n" not in outcome


@pytest.mark.parametrize(("address", "env", "error"), CASES)
def test_addresses_and_settings(client, places, address, env, error):
    env = {name: value.format(**places) for name, value in env.items()}
    assert_outcome(client, address.format(**places), env, error)


@pytest.mark.parametrize(("message", "details", "error"), REFUSALS)
def test_only_a_busy_server_is_waited_for(client, places, monkeypatch, message, details, error):
    admit, refusals = _Handlers._admit, iter(range(16))  # the pauses between them add up to 1.5 s or more

    def refuse_at_first(self, method, call):
        if next(refusals, None) is not None:
            raise Refusal(grpc.StatusCode.UNAVAILABLE, message, tuple(details))
        admit(self, method, call)

    monkeypatch.setattr(_Handlers, "_admit", refuse_at_first)
    assert_outcome(client, f"grpc://lm.test:{places['plain']}/lm", {}, error)


@pytest.mark.parametrize("client", ["c++"], indirect=True)  # tests/server/test_token.py has Python's
def test_the_token_stays_on_this_machine_unless_it_is_encrypted(client, places, monkeypatch):
    admit, offered = _Handlers._admit, set()

    def note(self, method, call):
        offered.add((method.name, dict(call.invocation_metadata()).get("authorization")))
        admit(self, method, call)

    monkeypatch.setattr(_Handlers, "_admit", note)
    here, far = {"MORPHLM_TOKEN": "right"}, {"MORPHLM_TOKEN": "right", "TEST_DISGUISE": "1"}
    for env, header in [(far, None), (here, "Bearer right")]:
        offered.clear()
        assert_outcome(client, f"grpc://lm.test:{places['plain']}/lm", env, SCORES)
        assert offered == {(method, header) for method in ("Describe", "ReadVocabulary", "StreamNgrams")}
    with Server({"lm": MODEL}, "127.0.0.2:0", token="right") as server:
        assert_outcome(client, server.addresses["lm"], far, "not sent to another machine in clear")
    trusting = {"MORPHLM_CA_FILE": str(places["folder"] / "ours.pem")}
    assert_outcome(client, f"grpcs://localhost:{places['tls']}", far | trusting, SCORES)


def test_health_is_that_of_the_service(client, monkeypatch, tmp_path_factory):
    def health(method, data):
        is_ours = HealthCheckRequest.FromString(data).service == SERVICE
        return HealthCheckResponse(status="SERVING" if is_ours else "NOT_SERVING")

    monkeypatch.setattr(dispatch, "_health", health)
    with fronts.using("python", tmp_path_factory), Server({"lm": MODEL}) as server:
        assert_outcome(client, server.addresses["lm"], {}, SCORES)


def test_a_version_is_sought_among_sixteen_replicas(client, places, monkeypatch):
    """The server plays replicas in turn: one has a new version, and the next 15 that are asked for it do not."""
    assert client(open=f"grpc://lm.test:{places['plain']}/lm", env={}) is None
    find, turns = Catalogue.find, iter(["lm"] * 15)

    def find_in_turn(self, name, version):
        return find(self, next(turns, "other") if version else "other", "")

    monkeypatch.setattr(Catalogue, "find", find_in_turn)
    assert client(score=SENTENCE) == pytest.approx(morphlm.load(OTHER).score(SENTENCE), abs=1e-4)


def test_two_replicas_of_different_versions_fail_no_call(client, tmp_path):
    one, other = tmp_path / "1.arpa", tmp_path / "2.arpa"  # of one order, as a decoder's states cannot grow
    for path, text in ((one, SENTENCE), (other, f"{SENTENCE} and more")):
        (tmp_path / "text").write_text(text, encoding="utf-8")
        morphlm.train_kn(tmp_path / "text", path)
    with Server({"lm": one}, "127.0.0.2:0") as first, Server({"lm": other}, "127.0.0.2:0") as second:
        assert client(open=f"grpc://lm.test:{port_of(first)},lm.test:{port_of(second)}", env={}) is None
        expected = [pytest.approx(morphlm.load(path).score(SENTENCE), abs=1e-4) for path in (one, other)]
        for _ in range(10):
            assert client(score=SENTENCE) in expected


def test_a_replica_added_to_a_name_is_found(client, hosts):
    hosts("127.0.0.2 new.test\n")
    with Server({"lm": MODEL}, "127.0.0.2:0") as first, Server({"lm": OTHER}, f"127.0.0.3:{port_of(first)}"):
        assert_outcome(client, f"grpc://new.test:{port_of(first)}", {}, SCORES)
        hosts("127.0.0.2 new.test\n127.0.0.3 new.test\n")
        expected = pytest.approx(morphlm.load(OTHER).score(SENTENCE), abs=1e-4)
        for _ in range(300):
            score = client(score=SENTENCE)
            assert isinstance(score, float), score
            if score == expected:
                return
            time.sleep(0.1)
    pytest.fail("the added replica never answered")


def test_a_server_that_moves_is_followed(client, hosts):
    hosts("127.0.0.2 moving.test\n")
    with Server({"lm": MODEL}, "127.0.0.2:0") as first, Server({"lm": MODEL}, f"127.0.0.3:{port_of(first)}"):
        assert client(open=f"grpc://moving.test:{port_of(first)}", env={}) is None
        hosts("127.0.0.3 moving.test\n")
        first.stop()
        assert client(score=SENTENCE) == pytest.approx(morphlm.load(MODEL).score(SENTENCE), abs=1e-4)


def test_the_environment_is_left_alone(client, places):
    assert_outcome(client, f"grpc://lm.test:{places['plain']}/lm", {}, SCORES)
    assert client(getenv="GRPC_VERBOSITY") is client(getenv="GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS") is None
