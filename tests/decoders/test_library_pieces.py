"""Words in the making through morphlm.h."""

import numpy as np
import pytest
from scipy.special import softmax

import morphlm

BYTES, END, TIMESTAMP = [bytes([byte]) for byte in range(256)], 256, 257


def scores_of(library, model, text):
    fusion, pieces = library.open_fusion(model, BYTES, END), [*text.encode(), END]
    return [library.score_piece(fusion, pieces[:place], piece) for place, piece in enumerate(pieces)]


@pytest.mark.parametrize("kind", ["mlm", "mix"])
def test_the_pieces_add_up_to_pythons_score(library, request, kind, sentences):
    path = request.getfixturevalue(kind)
    model = morphlm.load(path).with_terms(["Xaveta"]).with_memory()
    listed = library.with_memory(library.with_terms(library.open(path), b"Xaveta"))
    words = [*(word for word in sentences[0].split()[:-1] if word in model), "xaveta"]
    model.remember(words[0])
    library.remember(listed, words[0])
    scores = scores_of(library, listed, " ".join(words).title() + "!")
    assert sum(each.log10 for each in scores) == pytest.approx(model.score(" ".join(words), eos=False), abs=1e-3)
    assert sum(each.words for each in scores) == len(words) and sum(each.term_bonus for each in scores) > 0


def test_probability_moves_only_among_pieces_of_text(library, mlm):
    fusion = library.open_fusion(library.open(mlm), BYTES, END)
    logits = np.full(258, -np.inf)
    logits[[ord("a"), ord("q"), END, TIMESTAMP]] = 1, 1.5, 0.5, -3
    before, after = softmax(logits), softmax(library.fuse(fusion, (0.5, 0, 1), b" n", logits))
    assert after[ord("a")] > after[ord("q")] and (after[before == 0] == 0).all()
    assert after[END:] == pytest.approx(before[END:], abs=1e-5)
    with pytest.raises(RuntimeError, match="weights must be finite"):
        library.fuse(fusion, (-1, 0, 1), b"", logits)


def test_a_beam_pays_for_an_unlikely_word_over_the_next_steps(library, mlm):
    fusion = library.open_fusion(library.open(mlm), [*BYTES, b"", *[b"~~"] * 50_000], END)

    def share_of(piece, written):
        logits = np.full(50_257, -40.0)
        logits[list(piece)] = 0
        return softmax(library.fuse(fusion, (0.5, 0, 1), written, logits))[piece[0]]

    share_of(b" ", b"")
    share_of(b"nk", b" ")
    assert [share_of(b"a", b" n"), share_of(b"q", b" k")] == pytest.approx([1, 1])
    assert [share_of(b" ", b" na"), share_of(b" ", b" kq")] == pytest.approx([1, np.exp(-0.5)], abs=0.01)
    assert share_of(b" ", b"") == pytest.approx(1)


@pytest.mark.parametrize(("text", "share"), [(b" abc abc abc", np.exp(-0.5)), (b" abc def ghi", 1)])
def test_the_best_beam_pays_for_a_loop(library, mlm, text, share):
    fusion = library.open_fusion(library.open(mlm), [*BYTES, b"", *[b"~~"] * 50_000], END)
    for length, piece in enumerate(text):
        logits = np.full(50_257, -40.0)
        logits[piece] = 0
        if length < 5:
            logits[ord("#")] = 2  # so the beam's first pieces are costly
        after = softmax(library.fuse(fusion, (0, 0, 1), text[:length], logits))
    assert after[piece] == pytest.approx(share, abs=0.01)
