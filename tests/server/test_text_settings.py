"""Clients that cut text themselves, and models whose text settings are newer than theirs."""

import fronts
import pytest

import morphlm
import morphlm.v1.language_model_pb2 as messages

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
    ("options", "cut", "status"),
    [
        ({"tokenize": "cs", "lowercase": True}, "kůň .", "OK"),
        ({}, "kůň", "OK"),
        ({}, "v\xa0pondělí", "FAILED_PRECONDITION"),
        ({"tokenize": "uk"}, "м ' ясо", "FAILED_PRECONDITION"),
        ({"tokenize": "cs", "lowercase": True}, "pravda. muž", "FAILED_PRECONDITION"),
        ({"tokenize": "th"}, "แม ่", "FAILED_PRECONDITION"),
        ({"lowercase": True}, "ku\u030an\u030c", "FAILED_PRECONDITION"),
        ({"lowercase": True, "language": "tr"}, "işik", "FAILED_PRECONDITION"),
        ({"units": "characters"}, "na hradu", "FAILED_PRECONDITION"),
    ],
)
def test_a_first_client_is_answered_only_where_it_cuts_right(served, stub_of, status_of, options, cut, status):
    stub, words = stub_of(served(**options)[1]), cut.encode().split()
    assert status_of(stub.ScoreSentences, messages.SentencesRequest(prepared=[cut.encode()])) == status
    assert status_of(stub.ScoreVocabulary, messages.HistoryRequest(words=words)) == status
    assert status_of(stub.ScoreSentences, messages.SentencesRequest(sentences=[cut])) == "OK"
    assert status_of(stub.ScoreNgrams, messages.NgramsRequest(words=words, lengths=[len(words)])) == "OK"
