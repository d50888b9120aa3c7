"""Who gets in, what is refused, and with which status."""

import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from queue import Queue

import fronts
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2
from support import error_of, wait_for

import morphlm
from morphlm.client.address import Address
from morphlm.errors import ModelError, MorphlmError
from morphlm.v1 import language_model_pb2 as messages
from morphlm_server import Server, listening, service

HELLO = messages.SentencesRequest(sentences=["na ."])
NGRAM = messages.NgramsRequest(words=[b"na"], lengths=[1])


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Two unrelated certificates for localhost, with their keys."""
    folder = tmp_path_factory.mktemp("keys")
    for name in ("ours", "other"):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost"
        )
        files = f"-addext subjectAltName=DNS:localhost -keyout {name}.key -out {name}.pem"
        subprocess.run([*command.split(), *files.split()], cwd=folder, check=True, capture_output=True)
    return folder


def test_bad_requests_get_their_codes_and_the_server_goes_on(server, stub_of, channel_to, status_of):
    stub = stub_of(server.addresses["kn"])
    raw = channel_to(server.addresses["kn"]).unary_unary("/morphlm.v1.LanguageModel/ScoreSentences")
    sentences, ngrams = messages.SentencesRequest, messages.NgramsRequest
    for method, request, code in [
        (stub.ScoreSentences, sentences(model="absent"), "NOT_FOUND"),
        (stub.ScoreSentences, sentences(model="ž" * 50_000), "NOT_FOUND"),
        (stub.Pull, messages.ModelRequest(model=__file__), "NOT_FOUND"),
        (stub.ScoreSentences, sentences(), "INVALID_ARGUMENT"),
        (stub.ScoreSentences, sentences(model="kn", sentences=["a"], prepared=[b"a"]), "INVALID_ARGUMENT"),
        (stub.ScoreSentences, sentences(model="kn", sentences=["x" * (4 << 20)]), "RESOURCE_EXHAUSTED"),
        (stub.ScoreSentences, sentences(model="kn", sentences=[""] * 100_001), "RESOURCE_EXHAUSTED"),
        (stub.ScoreNgrams, ngrams(model="kn", words=[b"a"] * 100_001, lengths=[1] * 100_001), "RESOURCE_EXHAUSTED"),
        (stub.ScoreNgrams, ngrams(model="kn", words=[b"a"], lengths=[2]), "INVALID_ARGUMENT"),
        (stub.StreamNgrams, iter([ngrams(model="kn", words=[b"a"], lengths=[0, 1])]), "INVALID_ARGUMENT"),
        (raw, b"\x0a\x02kn\x1a\x04caf\xe9", "INVALID_ARGUMENT"),
    ]:
        assert status_of(method, request) == code
        assert status_of(stub.ScoreSentences, sentences(model="kn", sentences=["na ."])) == "OK"


def test_the_token_guards_everything_but_health(serve, mlm, stub_of, channel_to, status_of, monkeypatch):
    address = serve({"m": mlm}, token="s3cret").addresses["m"]
    stub, channel = stub_of(address), channel_to(address)
    reflect = channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
    for offered in (None, "Bearer wrong", "Bearer s3cre", "Bearer s3crets3cret", "Bearer", "s3cret", "Bearer s3cret"):
        metadata = [("authorization", offered)] if offered else []
        for method, request in [
            (stub.ScoreSentences, HELLO),
            (stub.StreamNgrams, iter([NGRAM])),
            (stub.Pull, messages.ModelRequest()),
            (reflect, iter([reflection_pb2.ServerReflectionRequest(list_services="").SerializeToString()])),
        ]:
            expected = "OK" if offered == "Bearer s3cret" else "UNAUTHENTICATED"
            assert status_of(method, request, metadata=metadata) == expected
    assert status_of(health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest()) == "OK"

    with pytest.raises(ModelError, match="Set MORPHLM_TOKEN"):
        morphlm.load(address)
    monkeypatch.setenv("MORPHLM_TOKEN", "wrong")
    with pytest.raises(ModelError, match="refused MORPHLM_TOKEN"):
        morphlm.load(address)


def test_tls_and_a_token_from_files_saved_on_windows(spawn, mlm, keys, stub_of, status_of, tmp_path, monkeypatch):
    texts = {"token": "s3cret\n"} | {kind: (keys / f"ours.{kind}").read_text() for kind in ("pem", "key")}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    options = ["--token-file", tmp_path / "token", "--tls-cert", tmp_path / "pem", "--tls-key", tmp_path / "key"]
    process, address = spawn(f"m={mlm}", *options, listen="localhost:0")
    monkeypatch.setenv("MORPHLM_TOKEN", "s3cret")
    assert status_of(stub_of(address).ScoreSentences, HELLO) == "UNAVAILABLE"
    for wrong, roots, cause in [
        (address.replace("grpcs", "grpc"), "ours.pem", "use grpcs://"),
        (address, "other.pem", "untrusted"),
        (address.replace("localhost", "127.0.0.1"), "ours.pem", "another host name"),
        (address, "ours.key", "no PEM certificate"),
    ]:
        monkeypatch.setenv("MORPHLM_CA_FILE", str(keys / roots))
        with pytest.raises(ModelError, match=cause):
            morphlm.load(wrong)

    monkeypatch.setenv("MORPHLM_CA_FILE", str(tmp_path / "pem"))
    [endpoint] = Address.parse(address).replicas
    for right in (address, f"grpcs://{endpoint},{endpoint}/m"):
        assert morphlm.load(right).score("na .") == morphlm.load(mlm).score("na .")
    monkeypatch.delenv("MORPHLM_TOKEN")
    with pytest.raises(ModelError, match="needs a token"):
        morphlm.load(address)
    process.terminate()
    assert len(process.communicate()[1].splitlines()) == 3  # the version, the front and "stopping": no noise from gRPC


def test_requests_past_the_limit_are_refused_and_the_client_waits(serve, mlm, stub_of, status_of, held):
    entered, release = held
    address = serve({"m": mlm}, max_requests=1).addresses["m"]
    stub, model = stub_of(address), morphlm.load(address)
    first = stub.ScoreSentences.future(HELLO)
    assert entered.wait(100)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(model.score, "na .")
        assert status_of(stub.ScoreNgrams, NGRAM) == "UNAVAILABLE"
        assert not waiting.done()
        release.set()
        assert waiting.result() == morphlm.load(mlm).score("na .")
    assert first.result().log10


def test_open_streams_have_a_limit_of_their_own(serve, mlm, stub_of, status_of):
    stub, requests = stub_of(serve({"m": mlm}, max_requests=1).addresses["m"]), Queue()
    requests.put(NGRAM)
    stream = stub.StreamNgrams(iter(requests.get, None))
    assert next(stream).log10
    refused = stub.StreamNgrams(iter([NGRAM]))
    assert refused.code().name == "UNAVAILABLE" and ("morphlm-reason", "busy") in refused.trailing_metadata()
    assert status_of(stub.ScoreNgrams, NGRAM) == "OK"
    requests.put(None)
    assert list(stream) == []
    assert status_of(stub.StreamNgrams, iter([NGRAM])) == "OK"


@pytest.mark.parametrize(("method", "other"), [("Pull", "ReadVocabulary"), ("ReadVocabulary", "Pull")])
def test_an_unread_answer_takes_no_other_place_and_is_ended(serve, mlm, stub_of, status_of, monkeypatch, method, other):
    sending, usual = threading.Event(), service.ANSWERS[method]

    def endless(*_):
        sending.set()
        return repeat(messages.FileChunk(data=bytes(1 << 20)))

    monkeypatch.setitem(service.ANSWERS, method, endless)
    stub, request = stub_of(serve({"m": mlm}, max_requests=1).addresses["m"]), messages.ModelRequest()
    unread = getattr(stub, method)(request)
    assert sending.wait(100)
    monkeypatch.setitem(service.ANSWERS, method, usual)
    assert status_of(getattr(stub, method), request) == "UNAVAILABLE"
    assert status_of(getattr(stub, other), request) == "OK"
    assert status_of(stub.ScoreSentences, HELLO) == status_of(stub.StreamNgrams, iter([NGRAM])) == "OK"
    monkeypatch.setattr("morphlm_server.server._PATIENCE_SECONDS", 0.1)
    wait_for(lambda: status_of(getattr(stub, method), request) == "OK")
    unread.cancel()


def test_a_request_that_never_comes_is_given_up_but_an_idle_stream_is_not(serve, mlm, channel_to, stub_of, monkeypatch):
    monkeypatch.setattr("morphlm_server.server._PATIENCE_SECONDS", 0)
    address, requests, never = serve({"m": mlm}).addresses["m"], Queue(), Queue()
    requests.put(NGRAM)
    stream = stub_of(address).StreamNgrams(iter(requests.get, None))
    assert next(stream).log10
    score = channel_to(address).stream_unary("/morphlm.v1.LanguageModel/ScoreSentences")
    assert score.future(iter(never.get, None), timeout=60).code().name == "CANCELLED"
    requests.put(NGRAM)
    assert next(stream).log10
    requests.put(None)
    never.put(None)


@pytest.mark.parametrize(("host", "is_open"), [("127.0.0.1", False), ("localhost", False), ("0.0.0.0", True)])
def test_which_addresses_are_open(host, is_open, monkeypatch):
    monkeypatch.setattr(listening, "free_endpoint", listening.Endpoint.parse)  # so that nothing is bound
    assert listening.Listener(f"{host}:0", None, None).is_open == is_open


@fronts.once
def test_an_open_address_needs_a_token_or_to_be_public(serve, mlm, keys, caplog, monkeypatch):
    monkeypatch.setattr(listening.Listener, "is_open", True)  # while it listens on loopback
    tls = {"tls_cert": keys / "ours.pem", "tls_key": keys / "ours.key"}
    for options in ({}, tls):
        with pytest.raises(MorphlmError, match="--public if that is meant"):
            serve({"m": mlm}, **options)
    serve({"m": mlm}, public=True)
    serve({"m": mlm}, token="t", **tls)
    assert "TLS" not in caplog.text
    serve({"m": mlm}, token="t")
    assert "has no TLS" in caplog.text


def test_a_second_server_on_a_port_fails_and_names_it(server, mlm):
    [endpoint] = Address.parse(server.addresses["kn"]).replicas
    assert f"port {endpoint.port} is already in use" in error_of("serve", mlm, "--listen", endpoint)
    for options in ({"listen": f"localhost:{endpoint.port}"}, {"metrics": str(endpoint)}):
        with pytest.raises(MorphlmError, match="already in use"):
            Server({"m": mlm}, **options)


def test_a_dead_servers_socket_is_taken_over_and_a_live_ones_is_not(serve, mlm, tmp_path):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(os.fspath(tmp_path / "s"))
    address = serve({"m": mlm}, f"unix:{tmp_path}/s").addresses["m"]
    with pytest.raises(MorphlmError, match="already in use"):
        Server({"m": mlm}, f"unix:{tmp_path}/s")
    assert morphlm.load(address).order == 4


@fronts.once
def test_bad_options_are_named(mlm, keys, tmp_path):
    (tmp_path / "empty.mlm").touch()
    for options, cause in [
        ({"models": {}}, "at least one model"),
        ({"models": {"a/b": mlm}}, "cannot name a model"),
        ({"models": {"m": tmp_path / "absent"}}, "absent: No such file"),
        ({"models": {"m": tmp_path / "empty.mlm"}}, "empty.mlm: is empty"),
        ({"listen": "50051"}, "expected HOST:PORT"),
        ({"listen": "localhost:65536"}, "expected HOST:PORT"),
        ({"listen": f"unix:{tmp_path}/no/s"}, "No such file"),
        ({"listen": f"unix:{tmp_path}/empty.mlm"}, "already in use"),
        ({"token": ""}, "printable ASCII"),
        ({"max_requests": 0}, "from 1 to 4096"),
        ({"cache_mb": float("nan")}, "from 0 to 65536"),
        ({"tls_cert": keys / "ours.pem"}, "both a certificate and its key"),
        ({"tls_cert": keys / "ours.pem", "tls_key": keys / "other.key"}, "its own key"),
    ]:
        with pytest.raises(MorphlmError, match=cause):
            Server(**{"models": {"m": mlm}} | options)


@fronts.once
def test_two_files_of_one_name_need_names(mlm, arpa):
    assert "NAME=MODEL" in error_of("serve", mlm, arpa, "--listen", "127.0.0.1:0")
