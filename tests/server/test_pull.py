from pathlib import Path

import grpc
import numpy as np
import pytest
from support import output_of

import morphlm
from morphlm_server import service
from morphlm_server.refusal import Refusal


@pytest.fixture(autouse=True)
def many_chunks(monkeypatch):
    monkeypatch.setattr(service, "_FILE_CHUNK_BYTES", 50_000)


@pytest.mark.parametrize("name", ["neural", "lower"])
def test_the_copy_is_the_file(server, files, tmp_path, name):
    output_of("pull", server.addresses[name], "-o", tmp_path / "copy")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [files[name].read_bytes()]


def test_a_mixture_comes_with_its_components_and_keeps_its_version(server, serve, files, sentences, tmp_path):
    (tmp_path / "here").mkdir()
    written = morphlm.pull(server.addresses["mixed"], tmp_path / "here" / "copy.mix")
    assert sorted(written) == sorted((tmp_path / "here").iterdir()) and len(written) == 3
    copy = (tmp_path / "here").rename(tmp_path / "moved") / "copy.mix"
    assert np.array_equal(*(morphlm.load(model).score_batch(sentences) for model in (copy, files["mixed"])))
    addresses = server.addresses["mixed"], serve({"m": copy}).addresses["m"]
    assert len({morphlm.load(address).info()["version"] for address in addresses}) == 1


def test_a_shrunk_model_is_served_and_stays_small(serve, sentences, tmp_path):
    path = Path(__file__).parents[1] / "stored" / "packed-v3.mlm"
    address = serve({"m": path}).addresses["m"]
    assert morphlm.load(address).score_batch(sentences) == pytest.approx(morphlm.load(path).score_batch(sentences))
    morphlm.pull(address, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == path.read_bytes()


def test_what_is_served_is_pulled_whatever_became_of_the_file(serve, live, mlm, tmp_path):
    address = serve({"m": live}).addresses["m"]
    live.write_bytes(b"")
    morphlm.pull(address, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == mlm.read_bytes()


@pytest.mark.parametrize(
    ("kept", "cause"),
    [(lambda c: c[:-2] + c[-1:], "fails its checksum"), (lambda c: c[:-1], "cut short"), (lambda c: [], "cut short")],
)
def test_a_damaged_copy_leaves_nothing(server, tmp_path, monkeypatch, kept, cause):
    monkeypatch.setitem(service.ANSWERS, "Pull", lambda *call: kept(list(service.pull(*call))))
    (tmp_path / "copy.mix").write_text("old")
    with pytest.raises(morphlm.MorphlmError, match=cause):
        morphlm.pull(server.addresses["mixed"], tmp_path / "copy.mix")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("model", "name", "cause"),
    [
        ("kn", "copy.arpa.gz", r"not compressed as \.gz"),
        ("mixed", "copy.mix.gz", r"not compressed as \.gz"),
        ("neural", "copy.mlm.gz", r"not compressed as \.gz"),
        ("kn", "copy.mlm", "ARPA text under the name of"),
        ("mixed", "copy.mlm", "a mixture under the name of"),
        ("neural", "-", "cannot go to standard output"),
    ],
)
def test_a_name_that_misleads_is_refused_at_once(server, tmp_path, monkeypatch, model, name, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(morphlm.MorphlmError, match=cause):
        morphlm.pull(server.addresses[model], name, progress=lambda *_: pytest.fail("the copy has begun"))
    assert not list(tmp_path.iterdir())


def test_a_broken_transfer_starts_again(server, mlm, tmp_path, monkeypatch):
    def break_once(model, request):
        monkeypatch.setitem(service.ANSWERS, "Pull", service.pull)
        yield next(service.pull(model, request))
        raise Refusal(grpc.StatusCode.UNAVAILABLE, "gone")

    monkeypatch.setitem(service.ANSWERS, "Pull", break_once)
    morphlm.pull(server.addresses["neural"], tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == mlm.read_bytes()
