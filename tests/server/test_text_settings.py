"""Clients that cut text themselves, and models whose text settings are newer than theirs."""

import fronts
import pytest

import morphlm
import morphlm.v1.language_model_pb2 as messages
from morphlm.text.settings import REVISION

pytestmark = fronts.once

LINES = ["แม่ ไม่ ได้", "İki IŞIK, kůň.", "na hradu"]


@pytest.fixture
def served(serve, tmp_path):
    def start(**options):
        (tmp_path / "text").write_text("\n".join(LINES), encoding="utf-8")
        morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa", order=2, **options)
        return morphlm.load(tmp_path / "m.arpa"), serve({"m": tmp_path / "m.arpa"}).addresses["m"]

    return start


@pytest.mark.parametrize("units", ["words", "characters", "pieces"])
def test_the_client_cuts_as_the_model_does(served, units, pieces):
    local, address = served(tokenize="tr", lowercase=True, units=pieces if units == "pieces" else units)
    remote = morphlm.load(address)
    assert remote.score_batch(LINES) == pytest.approx(local.score_batch(LINES))
    assert remote.predict("İki", 3) == local.predict("İki", 3)


@pytest.mark.parametrize(
    ("options", "revision", "status"),
    [
        ({"keep_bytes": True}, 0, "OK"),  # a model of revision 1
        ({}, 0, "FAILED_PRECONDITION"),
        ({}, REVISION, "OK"),
        ({"tokenize": "cs"}, REVISION - 1, "FAILED_PRECONDITION"),
        ({"tokenize": "cs"}, REVISION, "OK"),
    ],
)
def test_text_of_an_older_revision_is_refused(served, stub_of, status_of, options, revision, status):
    stub, words = stub_of(served(**options)[1]), [b"na", b"hradu"]
    prepared = messages.SentencesRequest(prepared=[b"na hradu"], text_revision=revision)
    assert status_of(stub.ScoreSentences, prepared) == status
    assert status_of(stub.ScoreVocabulary, messages.HistoryRequest(words=words, text_revision=revision)) == status
    assert status_of(stub.ScoreSentences, messages.SentencesRequest(sentences=["na hradu"])) == "OK"
    assert status_of(stub.ScoreNgrams, messages.NgramsRequest(words=words, lengths=[2])) == "OK"


def test_a_model_that_cleans_replaces_one_that_does_not(serve, tmp_path):
    text, path = tmp_path / "text", tmp_path / "m.arpa"
    text.write_text("\n".join(LINES), encoding="utf-8")
    morphlm.train_kn(text, path, order=2, keep_bytes=True)
    server = serve({"m": path})
    model = morphlm.load(server.addresses["m"])
    morphlm.train_kn(text, path, order=3)
    server.reload()
    clean = [*LINES, "தமிழ்"]
    assert model.score_batch(clean).tolist() == morphlm.load(path).score_batch(clean).tolist()
    assert model.predict("na") == morphlm.load(path).predict("na")
    with pytest.raises(morphlm.MorphlmError, match=r"by revision 1 .* load the model again"):
        model.score("na\xa0hradu")
    assert morphlm.load(server.addresses["m"]).score("na\xa0hradu") == model.score("na hradu")
