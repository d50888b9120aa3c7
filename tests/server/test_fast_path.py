"""Requests that are answered without Python get the very bytes that protobuf and `service` give them."""

import fronts
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import morphlm
from morphlm.engine._language_model import Cache
from morphlm.v1 import language_model_pb2 as messages
from morphlm_server import snapshot
from morphlm_server.catalogue import Catalogue
from morphlm_server.dispatch import METHODS, answers

pytestmark = fronts.once

WORDS = st.sampled_from([b"na", b".", b"<s>", b"</s>", b"<unk>", b"", b"caf\xe9", "kůň".encode(), b"x" * 200])
LINES = st.lists(st.lists(WORDS, max_size=5).map(b" ".join), max_size=4)
TEXTS = st.lists(st.text() | st.just("NA ."), max_size=3)
COMMON = {"model": st.sampled_from(["m", "m", "lower", "kn", ""]), "version": st.sampled_from(["", "", "gone"])}
FLAGS = dict.fromkeys(("no_bos", "no_eos", "tokens"), st.booleans()) | {"text_revision": st.integers(0, 3)}
REQUESTS = st.one_of(
    st.builds(messages.SentencesRequest, prepared=LINES, ngram_lengths=st.booleans(), **COMMON, **FLAGS),
    st.builds(messages.SentencesRequest, sentences=TEXTS, **COMMON, **FLAGS),
    st.builds(
        lambda ngrams, **rest: messages.NgramsRequest(words=sum(ngrams, []), lengths=map(len, ngrams), **rest),  # noqa: RUF017
        st.lists(st.lists(WORDS, min_size=1, max_size=6), max_size=4),
        unk_as_word=st.booleans(),
        besides=st.lists(WORDS, max_size=1),
        **COMMON,
    ),
)


@pytest.fixture(scope="module")
def answered(corpus, mlm, arpa):
    """Whether a request was answered directly, which is then checked."""
    lower = corpus / "lower.mlm"
    morphlm.train(corpus / "valid.txt", lower, order=2, dim=8, epochs=1, threads=1, lowercase=True, morphology="none")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(snapshot, "usable_cores", lambda: 5)
        catalogue = Catalogue({"m": str(mlm), "lower": str(lower), "kn": str(arpa)}, Cache())

    def check(request, data=None):
        name = "ScoreNgrams" if isinstance(request, messages.NgramsRequest) else "ScoreSentences"
        data = request.SerializeToString() if data is None else data
        if (answer := catalogue.fast_path.answer(name, data)) is not None:
            assert [answer] == answers(catalogue, METHODS[f"/morphlm.v1.LanguageModel/{name}"], data)
        return answer is not None

    return check


def test_the_usual_requests_are_direct(answered, sentences):
    assert answered(messages.NgramsRequest(model="m", words=[b"<s>", b"<unk>"], lengths=[2], unk_as_word=True))
    assert answered(messages.SentencesRequest(model="lower", prepared=[b"na ."], text_revision=3))
    assert answered(messages.SentencesRequest(model="m", sentences=["„kůň“ – день 我们"]))
    assert not answered(messages.SentencesRequest(model="m", sentences=["na", "na\xa0."]))
    for count in (0, 1, 3, len(sentences), 3 * len(sentences)):  # the larger are spread over threads
        assert answered(messages.SentencesRequest(model="m", sentences=(3 * sentences)[:count], tokens=True))


@settings(deadline=None, max_examples=150)
@given(REQUESTS, st.integers(0), st.integers(0, 2), st.binary(max_size=2))
def test_any_request_whole_or_damaged(answered, request_, place, removed, inserted):
    answered(request_)
    data = request_.SerializeToString()
    place %= len(data) + 1
    answered(request_, data[:place] + inserted + data[place + removed :])


@pytest.mark.parametrize(
    "text",
    [b"\x80", b"\xc1\xbf", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xe2\x82"],
)
def test_a_sentence_that_is_not_utf8_is_left_to_be_refused(answered, text):
    request = messages.SentencesRequest(model="m")
    assert not answered(request, request.SerializeToString() + b"\x1a" + bytes([len(text)]) + text)


@pytest.mark.parametrize("model", [b"\xff", b"absent"])
def test_a_field_that_is_given_twice_counts_as_in_protobuf(answered, model):
    request = messages.SentencesRequest(model="m", prepared=[b"na"])
    answered(request, b"\x0a" + bytes([len(model)]) + model + request.SerializeToString())
