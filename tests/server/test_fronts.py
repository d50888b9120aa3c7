"""Which front a server takes, and what the two must do alike beside the service's calls."""

import logging
import time
from queue import Queue

import fronts
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from support import error_of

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
def test_a_build_without_grpc_says_what_to_install(tmp_path):
    hidden = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": "", "MORPHLM_FRONT_DIR": str(tmp_path)}
    assert "install libgrpc++-dev" in error_of("plugin", "server", env=hidden | {"TMPDIR": str(tmp_path)})
    assert not list(tmp_path.glob("*.so"))


def test_health_and_calls_that_are_not_ours(server, channel_to, status_of):
    channel = channel_to(server.addresses["kn"])
    health, asking = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckRequest
    assert health.Check(asking(service="morphlm.v1.LanguageModel")).status == health_pb2.HealthCheckResponse.SERVING
    assert status_of(health.Check, asking(service="other")) == "NOT_FOUND"
    assert next(health.Watch(asking(service="other"))).status == health_pb2.HealthCheckResponse.SERVICE_UNKNOWN
    assert status_of(channel.unary_unary("/morphlm.v1.LanguageModel/Absent"), b"") == "UNIMPLEMENTED"
    assert status_of(channel.stream_unary("/morphlm.v1.LanguageModel/Describe"), iter([])) == "INVALID_ARGUMENT"


def test_a_client_that_leaves_frees_its_place(serve, mlm, stub_of, status_of, monkeypatch):
    def endless(model, request):
        while True:
            yield messages.FileChunk(data=bytes(1 << 20))

    monkeypatch.setitem(service.ANSWERS, "Pull", endless)
    stub, requests = stub_of(serve({"m": mlm}, max_requests=1).addresses["m"]), Queue()
    requests.put(ngrams := messages.NgramsRequest())
    for call in (stub.Pull(messages.ModelRequest()), stub.StreamNgrams(iter(requests.get, None))):
        next(call)
        call.cancel()
    requests.put(None)
    while {status_of(stub.ScoreNgrams, ngrams), status_of(stub.StreamNgrams, iter([ngrams]))} != {"OK"}:
        time.sleep(0.01)


def test_a_request_that_outlasts_the_drain_is_given_up(serve, mlm, stub_of, held, monkeypatch):
    monkeypatch.setattr(server_module, "_DRAIN_SECONDS", 0.1)
    server = serve({"m": mlm})
    call = stub_of(server.addresses["m"]).ScoreSentences.future(messages.SentencesRequest())
    assert held[0].wait(20)
    server.stop()
    assert call.code().name in ("UNAVAILABLE", "CANCELLED")
    held[1].set()
