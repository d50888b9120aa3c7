"""`PieceModel`, against the word model that it is made of."""

from types import SimpleNamespace

import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor

import morphlm


@pytest.fixture(params=["byte_level", "metaspace", "sentencepiece", "wordpiece", "word_ends", "subword_nmt", "marian"])
def cutting(request, pieces):
    """A tokeniser, and how it cuts a sentence."""
    if request.param == "sentencepiece":
        return (tokenizer := SentencePieceProcessor(model_file=str(pieces))), tokenizer.encode
    tokenizer, space = request.getfixturevalue(request.param), " " * (request.param == "byte_level")
    return tokenizer, lambda text: tokenizer(text_target=space + text, add_special_tokens=False)["input_ids"]


def along(piece_model, ids):
    """The rows before each piece and before the end, and the sum of their scores."""
    rows = piece_model.next_scores(ids[:stop] for stop in range(len(ids) + 1)).astype(np.float64)
    return rows, rows[np.arange(len(rows)), [*ids, -1]].sum()


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_known_words_multiply_to_their_probability(request, kind, cutting, sentences):
    model = morphlm.load(request.getfixturevalue(kind))
    piece_model = morphlm.PieceModel(model, cutting[0])
    for sentence in [line for line in sentences if all(word in model for word in line.split())][:3]:
        rows, total = along(piece_model, cutting[1](sentence))
        assert total == pytest.approx(model.score(sentence), abs=1e-3)
        sums = (10**rows).sum(1)
        assert sums.max() < 1 + 1e-4
        assert sums.min() > 0.7 and sums.mean() > 0.95  # what the speller gives known words is lost


def test_unseen_words_are_near_their_probability(mlm, cutting, sentences):
    model = morphlm.load(mlm)
    piece_model = morphlm.PieceModel(model, cutting[0])
    unseen = [line for line in sentences if sum(word not in model for word in line.split()) == 1][:10]
    gaps = [along(piece_model, cutting[1](line))[1] - model.score(line) for line in unseen]
    assert len(gaps) == 10 and -5 < np.mean(gaps) < 0.5
    plausible, rubbish = (along(piece_model, cutting[1](f"na {word} ."))[1] for word in ("halůpitu", "ůůhhlltp"))
    assert plausible > rubbish + 3


def test_any_pieces_give_rows_that_sum_to_at_most_one(mlm, cutting):
    rng, piece_model = np.random.default_rng(0), morphlm.PieceModel(mlm, cutting[0])
    rows = piece_model.next_scores(rng.integers(len(cutting[0]), size=length) for length in [*range(6)] * 8)
    assert not np.isnan(rows).any() and (10.0**rows).sum(1).max() < 1 + 1e-4
    assert piece_model.next_scores([]).shape == (0, len(cutting[0]) + 1)
    with pytest.raises(ValueError, match="must be from 0"):
        piece_model.next_scores([[-1]])


def test_a_model_of_other_units_is_refused(corpus, pieces, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units="characters")
    with pytest.raises(morphlm.MorphlmError, match="one of characters"):
        morphlm.PieceModel(tmp_path / "m.arpa", SentencePieceProcessor(model_file=str(pieces)))


def test_a_tokeniser_that_does_not_mark_words_is_refused(mlm):
    tokenizer = pytest.importorskip("transformers").ByT5Tokenizer()
    with pytest.raises(morphlm.MorphlmError, match="does not mark its words"):
        morphlm.PieceModel(mlm, SimpleNamespace(tokenizer=tokenizer))
