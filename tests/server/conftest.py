import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack

import fronts
import grpc
import pytest

import morphlm
from morphlm.client.address import Address
from morphlm.text.mixture_file import write_mixture
from morphlm.v1.language_model_pb2_grpc import LanguageModelStub
from morphlm_server import Server, catalogue, service


@pytest.fixture(autouse=True)
def no_client_settings(monkeypatch):
    for name in ("MORPHLM_TOKEN", "MORPHLM_TOKEN_HOSTS", "MORPHLM_CA_FILE", "MORPHLM_TIMEOUT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module", autouse=True, params=["python", "native"])
def front(request, tmp_path_factory):
    with fronts.using(request.param, tmp_path_factory) as name:
        yield name


@pytest.fixture(scope="session")
def files(corpus, mlm, arpa):
    """A model of each kind, by name."""
    morphlm.train_kn(corpus / "valid.txt", corpus / "lower.arpa", order=2, lowercase=True)
    morphlm.train_kn(corpus / "valid.txt", corpus / "small.arpa", order=3)
    with (corpus / "served.mix").open("w") as stream:
        write_mixture(stream, corpus / "served.mix", [str(mlm), str(arpa)], [0.7, 0.3])
    others = {"mixed": "served.mix", "lower": "lower.arpa", "small": "small.arpa"}
    return {"neural": mlm, "kn": arpa} | {name: corpus / file for name, file in others.items()}


@pytest.fixture(scope="module")
def server(files, front):
    with Server(files, metrics="127.0.0.1:0") as running:
        yield running


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    """Starts a server in this process, for one test."""
    return lambda *arguments, **options: cleanup.enter_context(Server(*arguments, **options))


@pytest.fixture
def spawn(cleanup):
    """Runs `morphlm serve`, and gives the process and its first address."""

    def start(*arguments, listen="127.0.0.1:0"):
        command = [sys.executable, "-m", "morphlm", "serve", *map(str, arguments), "--listen", listen]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        address = process.stdout.readline().strip()
        assert address, process.stderr.read()
        return process, address

    return start


@pytest.fixture
def channel_to(cleanup):
    """A plain gRPC channel, as a client in another language has."""
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    return lambda address: cleanup.enter_context(grpc.insecure_channel(Address.parse(address).target(), options))


@pytest.fixture
def stub_of(channel_to):
    return lambda address: LanguageModelStub(channel_to(address))


@pytest.fixture
def status_of():
    """The status code of a call, read to its end."""

    def status(method, request, **options):
        try:
            answer = method(request, timeout=100, **options)
            if isinstance(answer, grpc.Call):
                list(answer)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"

    return status


@pytest.fixture
def in_python(monkeypatch):
    """Makes servers that start in this process leave every request to `service`."""
    monkeypatch.setattr(catalogue, "FastPath", fronts.EmptyFastPath)


@pytest.fixture
def held(monkeypatch, in_python):
    """Makes servers in this process hold each batch of sentences. Gives the events of its arrival and release."""
    arrived, release = threading.Event(), threading.Event()

    def wait_first(model, request):
        arrived.set()
        release.wait()
        return service.score_sentences(model, request)

    monkeypatch.setitem(service.ANSWERS, "ScoreSentences", wait_first)
    yield arrived, release
    release.set()


@pytest.fixture
def live(mlm, tmp_path):
    """A copy of the neural model, for a test to replace."""
    return shutil.copy(mlm, tmp_path / "live.model")
