"""Terms through morphlm.h."""

import pytest
from c_library import BOS

import morphlm

EOS = 2
LIST = '\ufeffterm\tboost\r\n# names\r\nXaveta:10\r\n\r\n"Xoná Xuleta na XŽ na xa"\t2,5\r\n=Xeno | Xe no\r\n10:30'
TEXT = ["xaveta qqq na xonou xuletu .", "xoná xuleta na xž na xa", "xe no 10:30 xeno xenu", "xuleta"]


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_a_search_has_the_scores_of_python(library, request, tmp_path, kind):
    path = request.getfixturevalue(kind)
    (tmp_path / "terms").write_bytes(LIST.encode())
    expected = morphlm.load(path).with_terms(morphlm.read_terms(tmp_path / "terms"))
    join = library.begin(library.with_terms(library.open(path), LIST.encode()))
    for sentence in TEXT:
        first, *others = sentence.split()
        state, inner = join(*others)
        _, outer = join(BOS, first, state, EOS)
        assert inner.log10 + outer.log10 == pytest.approx(expected.score(sentence), abs=1e-3)
        assert inner.oov + outer.oov == sum(oov for *_, oov in expected.full_scores(sentence))


@pytest.mark.parametrize(
    ("lines", "reason"),
    [(b"a\nb:-1", "line 2 needs a strength"), (b"a\nb\tc", "line 2 has a tab"), (b"caf\xe9", "line 1 is not UTF-8")],
)
def test_a_fault_is_named(library, arpa, lines, reason):
    with pytest.raises(RuntimeError, match=reason):
        library.with_terms(library.open(arpa), lines)


def test_terms_come_before_a_memory(library, arpa):
    model = library.open(arpa)
    _, score = library.begin(library.with_memory(library.with_terms(model, b"xaveta")))(BOS, "xavetu", EOS)
    assert score.log10 == pytest.approx(morphlm.load(arpa).with_terms(["xaveta"]).score("xavetu"), abs=1e-3)
    with pytest.raises(RuntimeError, match="no memory yet"):
        library.with_terms(library.with_memory(model), b"xaveta")
