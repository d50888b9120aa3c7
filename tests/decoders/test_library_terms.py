"""Terms through morphlm.h."""

from contextlib import ExitStack

import pytest
from c_library import BOS
from fronts import EmptyFastPath

import morphlm
from morphlm_server import Server
from morphlm_server.service import ANSWERS

EOS = 2
LIST = '\ufeffterm\tboost\r\n# names\r\nXaveta:10\r\n\r\n"Xoná Xuleta na XŽ na xa"\t2,5\r\n=Xeno | Xe no\r\n10:30'
TEXT = ["xaveta qqq na xonou xuletu .", "xoná xuleta na xž na xa", "xe no 10:30 xeno xenu", "xuleta"]


def assert_scores_like(expected, join):
    for sentence in TEXT:
        first, *others = sentence.split()
        state, inner = join(*others)
        _, outer = join(BOS, first, state, EOS)
        assert inner.log10 + outer.log10 == pytest.approx(expected.score(sentence), abs=1e-3)
        assert inner.oov + outer.oov == sum(oov for *_, oov in expected.full_scores(sentence))
    for word in ("xavetu", "qqq", "na"):
        assert join(word)[1].estimate == pytest.approx(expected.score(word, bos=False, eos=False), abs=1e-3)


@pytest.fixture(params=["file", "served"])
def name_of(request):
    """What opens a model's file: its path, or the address of a server of it."""
    with ExitStack() as servers:

        def serve(path):
            request.getfixturevalue("served")
            return servers.enter_context(Server({"m": path})).addresses["m"]

        yield serve if request.param == "served" else str


@pytest.mark.parametrize("steps", ["terms", "memory terms", "terms memory"])
@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_a_search_has_the_scores_of_python(library, request, tmp_path, name_of, kind, steps):
    path = request.getfixturevalue(kind)
    (tmp_path / "terms").write_bytes(LIST.encode())
    expected, model = morphlm.load(path), library.open(name_of(path))
    for step in steps.split():
        if step == "terms":
            expected = expected.with_terms(morphlm.read_terms(tmp_path / "terms"))
            model = library.with_terms(model, LIST.encode())
        else:
            expected, model = expected.with_memory(), library.with_memory(model)
    assert_scores_like(expected, library.begin(model))
    if "memory" in steps:
        expected.remember("na xuletu qqq xaveta .")
        library.remember(model, "na xuletu qqq xaveta .")
        assert_scores_like(expected, library.begin(model))


def test_lists_over_one_server_stay_apart_and_outlive_a_replica(served, mlm, serve_process):
    (first, address), (_, other) = (serve_process(f"lm={mlm}", "--listen", "127.0.0.1:0") for _ in range(2))
    plain, local = served.open(address.replace("/lm", f",127.0.0.1:{other.rpartition(':')[2]}")), morphlm.load(mlm)
    models = [(served.with_terms(plain, term.encode()), local.with_terms([term])) for term in ("xaveta", "xuleta")]
    joins = [(served.begin(model), expected) for model, expected in [*models, (plain, local)]]
    first.kill()
    for join, expected in joins:
        assert_scores_like(expected, join)


def test_a_served_join_takes_two_calls_however_many_forms_it_has(served, arpa, sentences, monkeypatch):
    calls, score = [], ANSWERS["ScoreNgrams"]
    monkeypatch.setattr("morphlm_server.catalogue.FastPath", EmptyFastPath)
    for method in ("ScoreNgrams", "StreamNgrams"):
        monkeypatch.setitem(ANSWERS, method, lambda *arguments: calls.append(1) or score(*arguments))
    with Server({"m": arpa}) as server:
        join = served.begin(served.with_terms(served.with_memory(served.open(server.addresses["m"])), LIST.encode()))
        calls.clear()
        join(BOS, *" xavetu ".join(sentences[:30]).split(), EOS)
    assert len(calls) == 2


@pytest.mark.parametrize(
    "contents",
    [
        'name,weight\n"Xoná, xuleta",2\nXaveta,3\n,\n',
        "Keywords\nXaveta\u00a0\n",
        "weight;term\n2,5;Xoná xuleta\n",
        '"Xaveta 10"\n"Xeno 2"\n',
    ],
)
def test_a_list_is_read_as_by_python(library, arpa, tmp_path, contents):
    (tmp_path / "terms").write_text(contents, encoding="utf-8")
    expected = morphlm.load(arpa).with_terms(morphlm.read_terms(tmp_path / "terms"))
    assert_scores_like(expected, library.begin(library.with_terms(library.open(arpa), contents.encode())))


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (b"Praha 10\nBrno 2\n", "line 1: every line has a number beside it"),
        (b"a\nb:-1", "line 2: 'b:-1' has a weight below 0"),
        (b"a\nb:5000", "line 2: the term 'b' needs a strength"),
        (b"a\nb\tc", r"line 2: expected one term, found 'b\\tc'"),
        (b"Praha,Brno,Ostrava", "line 1: expected one term"),
        (b"a\ncaf\xe9", "line 2: is not UTF-8"),
        (b"a\rb\r", "line 1: ends its lines with CR alone"),
        (b"\n\\data\\\n", "is a language model"),
        (b"# none\n", "has no terms"),
    ],
)
def test_a_list_is_refused_as_by_python(library, arpa, tmp_path, contents, reason):
    (tmp_path / "terms").write_bytes(contents)
    with pytest.raises(morphlm.MorphlmError, match=reason):
        morphlm.load(arpa).with_terms(morphlm.read_terms(tmp_path / "terms"))
    with pytest.raises(RuntimeError, match=reason):
        library.with_terms(library.open(arpa), contents)
