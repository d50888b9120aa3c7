"""The fast path answers exactly the usual requests, and as `service` does."""

import fronts
import pytest
from google.protobuf.message import DecodeError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from morphlm.client.protocol import MAX_BATCH
from morphlm.engine._language_model import Cache, is_surely_clean
from morphlm.text.mixture_file import write_mixture
from morphlm.v1 import language_model_pb2 as messages
from morphlm_server import catalogue
from morphlm_server.dispatch import METHODS, answers
from morphlm_server.refusal import Refusal

pytestmark = fronts.once

NAMES = ["neural", "kn", "mixed", "lower"]
WORDS = st.sampled_from([b"na", b".", b"<s>", b"</s>", b"<unk>", b"", b"caf\xe9", "kůň".encode(), b"x" * 200])
LINES = st.lists(st.lists(WORDS, max_size=5).map(b" ".join), max_size=4)
TEXTS = st.lists(st.text() | st.sampled_from(["NA .", "na\xa0."]), max_size=3)
COMMON = {"model": st.sampled_from([*NAMES, ""]), "version": st.sampled_from(["", "gone"])}
FLAGS = dict.fromkeys(("no_bos", "no_eos", "tokens"), st.booleans()) | {"text_revision": st.sampled_from([3, 3, 2, 0])}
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
def models(files):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalogue, "usable_cores", lambda: 5)
        return catalogue.Catalogue({name: str(files[name]) for name in NAMES}, Cache())


def both_answers(models, kind, data):
    """The fast path's and `service`'s, each None if there is none."""
    is_ngrams = kind is messages.NgramsRequest
    name, scores = ("ScoreNgrams", messages.NgramScores) if is_ngrams else ("ScoreSentences", messages.SentenceScores)
    try:
        [slow] = answers(models, METHODS[f"/morphlm.v1.LanguageModel/{name}"], data)
    except (Refusal, DecodeError):
        slow = None
    return [answer and scores.FromString(answer) for answer in (models.fast_path.answer(name, data), slow)]


def is_usual(models, request):
    """Of a request that `service` answers: whether that takes nothing but scoring."""
    backend = models.find(request.model, "").backend
    if isinstance(request, messages.NgramsRequest):
        last_words = [request.words[sum(request.lengths[: i + 1]) - 1] for i in range(len(request.lengths))]
        return not request.besides and (request.unk_as_word or not backend.is_open or b"<unk>" not in last_words)
    if request.ngram_lengths:
        return False
    is_clean = all(is_surely_clean(sentence.encode()) for sentence in request.sentences)
    return bool(request.prepared) or (is_clean and not backend.settings.has_options)


@settings(deadline=None, max_examples=300, suppress_health_check=[HealthCheck.too_slow])
@given(REQUESTS, st.integers(0), st.integers(0, 2), st.binary(max_size=2))
def test_any_request_whole_or_damaged(models, asked, place, removed, inserted):
    data = asked.SerializeToString()
    fast, slow = both_answers(models, type(asked), data)
    assert fast == (slow if slow is not None and is_usual(models, asked) else None)

    place %= len(data) + 1
    fast, slow = both_answers(models, type(asked), data[:place] + inserted + data[place + removed :])
    assert fast in (slow, None)  # it may decline an odd encoding that protobuf reads


@pytest.mark.parametrize("name", ["neural", "kn", "mixed"])
@pytest.mark.parametrize("tokens", [False, True])
def test_batches_of_each_kind_of_model(models, sentences, name, tokens):
    for count in (0, 1, 3, len(sentences), 3 * len(sentences)):  # the larger are spread over threads
        request = messages.SentencesRequest(model=name, sentences=(3 * sentences)[:count], tokens=tokens)
        fast, slow = both_answers(models, type(request), request.SerializeToString())
        assert fast == slow and len(fast.log10) == count


@pytest.mark.parametrize("count", [MAX_BATCH, MAX_BATCH + 1])
def test_the_limit_of_a_batch(models, count):
    for request in (
        messages.SentencesRequest(model="kn", sentences=[""] * count),
        messages.NgramsRequest(model="kn", words=[b"na"] * count, lengths=[1] * count),
    ):
        fast, slow = both_answers(models, type(request), request.SerializeToString())
        assert fast == slow and (fast is None) == (count > MAX_BATCH)


def test_a_model_with_a_part_on_another_server_is_left_to_python(server, files, tmp_path):
    with (tmp_path / "far.mix").open("w") as stream:
        write_mixture(stream, tmp_path / "far.mix", [server.addresses["neural"], str(files["kn"])], [1, 1])
    request = messages.SentencesRequest(sentences=["na ."])
    for source, is_fast in [(files["mixed"], True), (tmp_path / "far.mix", False), (server.addresses["kn"], False)]:
        models = catalogue.Catalogue({"only": str(source)}, Cache())
        fast, slow = both_answers(models, type(request), request.SerializeToString())
        assert slow.log10 and fast == (slow if is_fast else None)


@pytest.mark.parametrize(
    "text",
    [b"\x80", b"\xc1\xbf", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xe2\x82"],
)
def test_a_sentence_that_is_not_utf8_is_left_to_be_refused(models, text):
    data = messages.SentencesRequest(model="kn").SerializeToString() + b"\x1a" + bytes([len(text)]) + text
    assert both_answers(models, messages.SentencesRequest, data) == [None, None]


@pytest.mark.parametrize(("first", "is_answered"), [(b"\xff", False), (b"absent", True)])
def test_a_field_that_is_given_twice_counts_as_in_protobuf(models, first, is_answered):
    data = messages.SentencesRequest(model="kn", sentences=["na"]).SerializeToString()
    fast, slow = both_answers(models, messages.SentencesRequest, b"\x0a" + bytes([len(first)]) + first + data)
    assert fast == slow and (fast is not None) == is_answered
