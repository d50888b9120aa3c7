"""Which front a server takes, and what the two must do alike beside the service's calls."""

import logging
import math
import subprocess
from itertools import repeat
from queue import Queue

import fronts
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from support import error_of, wait_for

import morphlm
from morphlm.client.native_front import native_front_path
from morphlm.v1 import language_model_pb2 as messages
from morphlm_server import server as server_module
from morphlm_server import service


def test_the_server_names_its_front(serve, mlm, front, caplog):
    caplog.set_level(logging.INFO)
    serve({"m": mlm})
    assert ("front: native" if front == "native" else "front: Python") in caplog.text


@fronts.once
def test_a_front_that_does_not_load_gives_way(serve, mlm, caplog, tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHLM_FRONT_DIR", str(tmp_path))
    native_front_path().write_text("damaged")
    assert morphlm.load(serve({"m": mlm}).addresses["m"]).order == 4
    assert "the native front does not load" in caplog.text


@pytest.mark.parametrize("front", ["native"], indirect=True)
@pytest.mark.parametrize(("renamed", "warning"), [(False, "built for another release"), (True, "does not load")])
def test_another_releases_front_is_not_used(serve, mlm, caplog, tmp_path, monkeypatch, renamed, warning):
    monkeypatch.setenv("MORPHLM_FRONT_DIR", str(tmp_path))
    library = native_front_path() if renamed else tmp_path / "front-x86_64-000000000000.so"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=b"void front_new(void) {}", check=True)
    assert morphlm.load(serve({"m": mlm}).addresses["m"]).order == 4
    assert warning in caplog.text


@pytest.mark.parametrize("front", ["native"], indirect=True)
def test_a_build_without_grpc_says_what_to_install(tmp_path):
    hidden = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": "", "MORPHLM_FRONT_DIR": str(tmp_path)}
    assert "install libgrpc++-dev" in error_of("plugin", "server", env=hidden | {"TMPDIR": str(tmp_path)})
    assert not list(tmp_path.glob("*.so"))


def test_health_and_calls_that_are_not_ours(server, channel_to, status_of):
    channel = channel_to(server.addresses["kn"])
    health, asking = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckRequest
    assert health.Check(asking(service="morphlm.v1.LanguageModel")).status == health_pb2.HealthCheckResponse.SERVING
    assert status_of(health.Check, asking(service="other")) == "NOT_FOUND"
    assert status_of(channel.unary_stream("/grpc.health.v1.Health/Watch"), b"\xff") == "INVALID_ARGUMENT"
    assert next(health.Watch(asking(service="other"))).status == health_pb2.HealthCheckResponse.SERVICE_UNKNOWN
    assert status_of(channel.unary_unary("/morphlm.v1.LanguageModel/Absent"), b"") == "UNIMPLEMENTED"
    assert status_of(channel.stream_unary("/morphlm.v1.LanguageModel/Describe"), iter([])) == "INVALID_ARGUMENT"


@pytest.mark.parametrize("method", ["Pull", "StreamNgrams"])
def test_a_client_that_leaves_frees_its_place(serve, mlm, stub_of, status_of, monkeypatch, cleanup, method):
    monkeypatch.setattr(server_module, "_PATIENCE_SECONDS", math.inf)  # so that nothing else frees it
    monkeypatch.setitem(service.ANSWERS, "Pull", lambda *_: repeat(messages.FileChunk(data=bytes(1 << 20))))
    call, requests = getattr(stub_of(serve({"m": mlm}, max_requests=1).addresses["m"]), method), Queue()
    cleanup.callback(requests.put, None)
    requests.put(messages.NgramsRequest())
    leaving = call(messages.ModelRequest() if method == "Pull" else iter(requests.get, None))
    next(leaving)
    monkeypatch.setitem(service.ANSWERS, "Pull", service.pull)

    def status_of_another():
        return status_of(call, messages.ModelRequest() if method == "Pull" else iter([]))

    assert status_of_another() == "UNAVAILABLE"
    leaving.cancel()
    wait_for(lambda: status_of_another() == "OK")


def test_a_request_that_outlasts_the_drain_is_given_up(serve, mlm, stub_of, held, monkeypatch):
    monkeypatch.setattr(server_module, "_DRAIN_SECONDS", 0.1)
    server = serve({"m": mlm})
    call = stub_of(server.addresses["m"]).ScoreSentences.future(messages.SentencesRequest())
    assert held[0].wait(100)
    server.stop()
    assert call.code().name in ("UNAVAILABLE", "CANCELLED")
