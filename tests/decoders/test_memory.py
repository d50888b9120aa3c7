"""The C interface's memory gives the scores of Python's."""

import pytest
from c_library import BOS

import morphlm
from morphlm_server import Server

EOS = 2


def assert_follows_python(library, name, sentences):
    plain = library.open(name)
    model, other, document = library.with_memory(plain), library.with_memory(plain), morphlm.load(name).with_memory()
    named = "na xavera halůpitu ."
    for sentence in [named, *sentences[:5], named]:
        _, score = library.begin(model)(BOS, *sentence.split(), EOS)
        assert score.log10 == pytest.approx(document.score(sentence), abs=1e-3)
        library.remember(model, sentence)
        document.remember(sentence)
    assert library.begin(other)(BOS, *named.split(), EOS)[1].log10 < score.log10 - 3
    with pytest.raises(RuntimeError, match="has no memory"):
        library.remember(plain, named)


@pytest.mark.parametrize("kind", ["mlm", "arpa"])
def test_of_a_file(library, sentences, request, kind):
    assert_follows_python(library, request.getfixturevalue(kind), sentences)


def test_of_a_served_model(served, sentences, mlm):
    with Server({"m": mlm}) as server:
        assert_follows_python(served, server.addresses["m"], sentences)
