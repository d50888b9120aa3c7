"""Servers that are down, slow, stopping or killed."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import fronts
import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from support import run

import morphlm
from morphlm.client import connection as remote_connection
from morphlm.errors import ModelError, MorphlmError
from morphlm.v1 import language_model_pb2 as messages
from morphlm_server import service


@fronts.once
def test_a_server_that_is_down_gets_one_line():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"grpc://127.0.0.1:{unused.getsockname()[1]}/m"
        result = run("score", address, stdin="a\n")
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert line.startswith(f"error: {address}: cannot reach the server: nothing is listening")


@fronts.once
def test_tls_to_a_plain_port_gets_one_line(server):
    [line] = run("info", server.addresses["kn"].replace("grpc", "grpcs")).stderr.splitlines()
    assert "does not speak TLS" in line


def test_a_client_fails_while_its_server_is_down_and_recovers(serve, mlm, tmp_path, monkeypatch):
    first = serve({"m": mlm}, f"unix:{tmp_path}/s")
    monkeypatch.setattr(remote_connection, "_PATIENCE", 0.2)
    impatient = morphlm.load(first.addresses["m"])
    monkeypatch.setattr(remote_connection, "_PATIENCE", 100)
    model = morphlm.load(first.addresses["m"])
    first.stop()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(model.score, "na .")
        with pytest.raises(MorphlmError, match="cannot reach the server"):
            impatient.score("na .")
        serve({"m": mlm}, f"unix:{tmp_path}/s")
        assert waiting.result() == morphlm.load(mlm).score("na .")


@fronts.once
def test_a_call_has_a_deadline(server, monkeypatch, cleanup):
    ended = threading.Event()
    cleanup.callback(ended.set)
    monkeypatch.setitem(service.ANSWERS, "Describe", lambda *call: ended.wait(100) and service.describe(*call))
    monkeypatch.setenv("MORPHLM_TIMEOUT", "0.2")
    with pytest.raises(ModelError, match=r"no answer in 0\.2 s"):
        morphlm.load(server.addresses["kn"])
    monkeypatch.setenv("MORPHLM_TIMEOUT", "soon")
    with pytest.raises(ModelError, match="MORPHLM_TIMEOUT is 'soon'"):
        morphlm.load(server.addresses["kn"])


def test_clients_that_come_and_go_together_do_not_freeze_the_server(server, channel_to):
    stub = health_pb2_grpc.HealthStub(channel_to(server.addresses["kn"]))

    def watch(_):
        call = stub.Watch(health_pb2.HealthCheckRequest(), timeout=100)
        status = next(call).status
        call.cancel()
        return status

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(watch, range(300))) == {health_pb2.HealthCheckResponse.SERVING}


def test_stopping_answers_requests_in_progress_and_ends_idle_streams(
    serve, mlm, held, stub_of, channel_to, status_of, monkeypatch
):
    monkeypatch.setattr("morphlm_server.server._DRAIN_SECONDS", 200)
    arrived, release = held
    server, requests = serve({"m": mlm}), Queue()
    stub = stub_of(server.addresses["m"])
    health = health_pb2_grpc.HealthStub(channel_to(server.addresses["m"])).Watch(health_pb2.HealthCheckRequest(), 100)
    requests.put(messages.NgramsRequest())
    idle = stub.StreamNgrams(iter(requests.get, None), timeout=100)
    next(idle)
    assert next(health).status == health_pb2.HealthCheckResponse.SERVING
    in_progress = stub.ScoreSentences.future(messages.SentencesRequest(sentences=["na ."]))
    assert arrived.wait(100)
    with ThreadPoolExecutor() as pool:
        stopping = pool.submit(server.stop)
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert idle.code() in (grpc.StatusCode.CANCELLED, grpc.StatusCode.UNAVAILABLE)
        assert status_of(stub_of(server.addresses["m"]).Describe, messages.ModelRequest()) == "UNAVAILABLE"
        assert not stopping.done()
        release.set()
    requests.put(None)
    assert in_progress.result().log10 == [morphlm.load(mlm).score("na .")]


@pytest.mark.parametrize(("end", "status"), [("kill", -9), ("terminate", 0)])
def test_no_request_is_lost_with_one_of_two_replicas(spawn, server, mlm, sentences, end, status):
    process, address = spawn(f"neural={mlm}")
    hosts = [each.split("/")[2] for each in (address, server.addresses["neural"])]
    model, expected = morphlm.load(f"grpc://{','.join(hosts)}/neural"), morphlm.load(mlm).score_batch(sentences)

    def ask(number):
        if number == 100:
            getattr(process, end)()
        return (model.score_batch(sentences) == expected).all()

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(ask, range(200)))
    assert process.wait(100) == status
