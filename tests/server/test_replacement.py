"""Models that change while they are served."""

import gc
import shutil
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import fronts
import numpy as np
import pytest
from support import wait_for

import morphlm
from morphlm.client import protocol as remote_protocol
from morphlm.models.loading import open_backend
from morphlm.text.mixture_file import write_mixture
from morphlm.v1 import language_model_pb2 as messages
from morphlm_server import catalogue, service


@pytest.fixture(scope="module")
def scores(files, sentences):
    return {name: morphlm.load(path).score_batch(sentences).tolist() for name, path in files.items()}


def test_a_version_follows_the_contents_alone(server, serve, live, stub_of):
    def version(address):
        return stub_of(address).Describe(messages.ModelRequest(model=address.rpartition("/")[2])).version

    versions = {name: version(address) for name, address in server.addresses.items()}
    assert len(set(versions.values())) == len(versions)
    assert version(serve({"copy": live}).addresses["copy"]) == versions["neural"]


def test_a_changed_file_is_noticed_even_in_a_mixture(serve, live, files, scores, sentences, tmp_path):
    with (tmp_path / "m.mix").open("w") as stream:
        write_mixture(stream, tmp_path / "m.mix", [str(live), str(files["kn"])], [1, 1])
    alone, mixed = map(morphlm.load, serve({"alone": live, "mixed": tmp_path / "m.mix"}).addresses.values())
    assert alone.predict("na") == morphlm.load(live).predict("na")
    shutil.copy(files["small"], live)
    wait_for(lambda: alone.score_batch(sentences).tolist() == scores["small"])
    assert (alone.order, alone.predict("na")) == (3, morphlm.load(live).predict("na"))
    expected = morphlm.load(tmp_path / "m.mix").score_batch(sentences)
    wait_for(lambda: np.array_equal(mixed.score_batch(sentences), expected))


@fronts.once
def test_the_old_model_stays_if_the_new_one_is_bad(serve, live, files, scores, sentences, caplog):
    server, whole = serve({"m": live}), live.read_bytes()
    model = morphlm.load(server.addresses["m"])
    for contents, cause in [
        (b"", "is empty"),
        (whole[: len(whole) // 2], "is cut short"),
        (whole[:-5000] + bytes(b ^ 1 for b in whole[-5000:]), "is damaged"),
        (b"some text\n", "is not a model"),
        (files["lower"].read_bytes(), "has other text settings"),
        (b'{"format": "morphlm-mix", "version": 1, "components": [{"model": "live.model", "weight": 1}]}', "is a comp"),
    ]:
        live.write_bytes(contents)  # in place
        server.reload()
        assert f"{live}: {cause}" in caplog.text
        assert model.score_batch(sentences).tolist() == scores["neural"]
    live.unlink()
    server.reload()
    assert model.score_batch(sentences).tolist() == scores["neural"]
    shutil.copy(files["kn"], live)
    wait_for(lambda: model.score_batch(sentences).tolist() == scores["kn"])


@pytest.mark.parametrize(("replacements", "answering"), [(["kn"], "neural"), (["kn", "small"], "small")])
def test_a_split_batch_is_scored_by_one_version(
    serve, live, files, scores, sentences, monkeypatch, in_python, replacements, answering
):
    server, pending = serve({"m": live}), list(replacements)

    def replace_meanwhile(model, request):
        while pending:
            shutil.copy(files[pending.pop(0)], live)
            server.reload()
        return service.score_sentences(model, request)

    monkeypatch.setitem(service.ANSWERS, "ScoreSentences", replace_meanwhile)
    monkeypatch.setattr(remote_protocol, "_MESSAGE_BYTES", 2000)
    model = morphlm.load(server.addresses["m"])
    assert model.score_batch(sentences).tolist() == scores[answering]
    assert model.score_batch(sentences).tolist() == scores[replacements[-1]]


@fronts.once
@pytest.mark.parametrize("mixed", [False, True])
def test_a_job_keeps_its_version_or_fails_while_a_loaded_model_follows(serve, live, files, sentences, tmp_path, mixed):
    server = serve({"m": live})
    name = server.addresses["m"]
    if mixed:
        morphlm.mix([name, files["kn"]], name := tmp_path / "m.mix", weights=[1, 1])
    job, model = open_backend(name), morphlm.load(name)
    text = job.prepare_all(sentences)
    scores, evaluation = job.totals(text).tolist(), model.evaluate(sentences)

    def replace(kind):
        shutil.copy(files[kind], live)
        server.reload()

    def replacing_meanwhile():
        replace("small")
        yield from sentences

    assert model.evaluate(replacing_meanwhile()) == evaluation
    assert job.totals(text).tolist() == scores != model.score_batch(sentences).tolist()
    assert model.evaluate(sentences) != evaluation
    replace("kn")
    with pytest.raises(morphlm.MorphlmError, match="was replaced before one version had answered all"):
        job.totals(text)


def test_replicas_of_two_versions_never_share_a_batch(serve, files, scores, sentences, monkeypatch):
    monkeypatch.setattr(remote_protocol, "_MESSAGE_BYTES", 2000)
    hosts = [serve({"m": files[name]}).addresses["m"].split("/")[2] for name in ("neural", "small")]
    model = morphlm.load(f"grpc://{','.join(hosts)}/m")
    predictions = [morphlm.load(files[name]).predict("na") for name in ("neural", "small")]
    for _ in range(6):
        assert model.score_batch(sentences).tolist() in (scores["neural"], scores["small"])
        assert model.predict("na") in predictions


def test_no_request_fails_while_models_are_replaced(serve, live, files, scores, sentences):
    server, done, seen = serve({"m": live}), [], set()
    names = {tuple(expected[:20]): name for name, expected in scores.items()}

    def client(_):
        model = morphlm.load(server.addresses["m"])
        while not done:
            seen.add(names[tuple(model.score_batch(sentences[:20]).tolist())])

    with ThreadPoolExecutor(8) as pool:
        clients = pool.map(client, range(8))
        try:
            for name in ["kn", "small", "neural"] * 2:
                seen.discard(name)
                shutil.copy(files[name], live)
                server.reload()
                wait_for(lambda name=name: name in seen)
        finally:
            done.append(True)
        list(clients)


def test_a_replaced_model_is_freed(serve, live, files, monkeypatch, cleanup):
    monkeypatch.setattr(catalogue, "RETIRED_SECONDS", 0)
    cleanup.callback(gc.enable)
    gc.disable()
    server = serve({"m": live})
    old = weakref.ref(server._catalogue.find("m", "").backend)
    morphlm.load(server.addresses["m"]).predict("na")
    shutil.copy(files["small"], live)
    server.reload()
    wait_for(lambda: old() is None)


def test_a_client_refuses_a_server_that_came_back_with_other_text_settings(serve, files, tmp_path):
    first = serve({"m": files["small"]}, f"unix:{tmp_path}/s")
    model = morphlm.load(first.addresses["m"])
    first.stop()
    serve({"m": files["lower"]}, f"unix:{tmp_path}/s")
    with pytest.raises(morphlm.MorphlmError, match="other text settings"):
        model.score("NA .")


@fronts.once
def test_sighup_reloads(spawn, live, tmp_path):
    """A file that has been refused is not read again until it changes, or until the signal."""
    process, address = spawn(live)
    log = []
    reader = threading.Thread(target=log.extend, args=[process.stderr], daemon=True)
    reader.start()
    (tmp_path / "draft").write_text("some text\n")
    (tmp_path / "draft").replace(live)
    wait_for(lambda: "keeping version" in "".join(log))
    process.send_signal(signal.SIGHUP)
    wait_for(lambda: "".join(log).count("keeping version") > 1)
    assert morphlm.load(address).order == 4
    process.kill()
    reader.join()
