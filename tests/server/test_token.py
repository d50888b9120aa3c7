"""Where a client sends MORPHLM_TOKEN. Every address leads to a server of the test's own on this machine."""

import json

import fronts
import pytest

import morphlm
from morphlm.client.address import Address
from morphlm.errors import MorphlmError
from morphlm.integrations.model_folder import ModelSource
from morphlm_server.python_front import _Handlers

pytestmark = fronts.once


@pytest.fixture
def offered(monkeypatch):
    """The tokens that have reached any server."""
    seen, admit = set(), _Handlers._admit

    def note(self, method, call):
        seen.update(value for key, value in call.invocation_metadata() if key == "authorization")
        admit(self, method, call)

    monkeypatch.setattr(_Handlers, "_admit", note)
    monkeypatch.setenv("MORPHLM_TOKEN", "s3cret")
    return seen


def mixture_of(model, path):
    path.write_text(json.dumps({"format": "morphlm-mix", "version": 1, "components": [{"model": model, "weight": 1}]}))
    return path


@pytest.mark.parametrize("listen", ["127.0.0.1:0", "unix:{}/s"])
def test_an_address_in_a_file_is_used_without_it(serve, mlm, tmp_path, offered, listen):
    address = serve({"m": mlm}, listen.format(tmp_path)).addresses["m"]
    mixture_of(address, tmp_path / "inner")
    outer = mixture_of("inner", tmp_path / "outer.mlm")
    assert morphlm.load(outer).score("na .") == pytest.approx(morphlm.load(mlm).score("na ."))
    serve({"m": outer})._catalogue.refresh()
    (tmp_path / "saved").mkdir()
    ModelSource(str(outer)).save(tmp_path / "saved", {})
    assert not offered
    morphlm.pull(address, tmp_path / "copy")
    assert offered == {"Bearer s3cret"}


@pytest.mark.parametrize("listen", ["127.0.0.1:0", "unix:{}/s"])
def test_the_refusal_names_the_setting_that_allows_it(serve, mlm, tmp_path, offered, monkeypatch, listen):
    path = mixture_of(serve({"m": mlm}, listen.format(tmp_path), token="s3cret").addresses["m"], tmp_path / "m.mix")
    monkeypatch.setenv("MORPHLM_TOKEN_HOSTS", "127.0.0.1:1,127.0.0.2,")
    with pytest.raises(MorphlmError, match="only a file names") as refusal:
        morphlm.load(path)
    assert not offered
    monkeypatch.setenv("MORPHLM_TOKEN_HOSTS", "127.0.0.2, " + str(refusal.value).rpartition("HOSTS=")[2].split()[0])
    assert morphlm.load(path).order == 4


@pytest.mark.parametrize(
    ("address", "hosts", "allowed"),
    [
        ("grpcs://LM.test:1/m", ["lm.test"], True),
        ("grpcs://[::1]:1/m", ["[::1]"], True),
        ("grpcs://a.test:1,b.test:1/m", ["b.test:1", "a.test"], True),
        ("grpcs://a.test:1,b.test:1/m", ["a.test"], False),
        ("grpcs://a.test:12/m", ["a.test:1"], False),
        ("grpcs://a.test.b.test:1/a.test", ["a.test", ""], False),
    ],
)
def test_every_replica_must_be_allowed(address, hosts, allowed):
    assert Address.parse(address).is_among(hosts) == allowed


def test_it_is_withheld_once_a_name_leads_to_another_machine(serve, mlm, offered, monkeypatch):
    address = serve({"m": mlm}, token="s3cret").addresses["m"]
    model, target = morphlm.load(address), Address.parse(address).target()
    monkeypatch.setattr(Address, "target", lambda *_: target)
    monkeypatch.setattr(Address, "peers", lambda _: ["[::1]:1", "another machine"])
    monkeypatch.setattr("morphlm.client.channels._LOOK_UP_AFTER", -1)
    offered.clear()
    with pytest.raises(MorphlmError, match="not sent to another machine in clear"):
        model.score("na .")
    assert not offered


@pytest.mark.parametrize("peer", ["[::ffff:192.0.2.127]:1", "[2001:db8::1]:1", "[::1:1]:1", "[::ffff:12.7.0.1]:1"])
def test_only_tls_keeps_it_from_the_network(peer):
    assert not Address("m").is_confidential([peer])
    assert Address("m", tls=True).is_confidential([peer])
