"""Drawn words follow the whole distributions, which they do not compute."""

import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare
from support import invented_text

import morphlm
from morphlm.models.model import backend_of

STORED = Path(__file__).parents[1] / "stored"
DRAWS = 6000

# It does not sum to 1, the history `b a` is left out, and after `b` nearly all that backs off is listed already.
ODD = """\\data\\
ngram 1=6
ngram 2=4
ngram 3=2

\\1-grams:
-1.5\t<unk>
0\t<s>\t-0.2
-6.1\t</s>
-0.1\ta\t0.3
-6\tb\t5.5
-inf\tc

\\2-grams:
-0.5\t<s> b\t-0.1
-0.4\ta b
-0.6\tb <unk>
-0.7\tb c

\\3-grams:
-0.3\tb a </s>
-0.9\t<s> b a

\\end\\
"""


def assert_draws_follow(model, history, monkeypatch):
    backend, history = backend_of(model), history.encode().split()
    words, [log10] = backend.distributions([history])
    with monkeypatch.context() as patch:
        for part in getattr(backend, "components", [backend]):
            patch.setattr(part, "distributions", None)
        drawn = backend.draw([history] * DRAWS, range(DRAWS))
    known = set(words)
    assert not (backend.is_open and b"<unk>" in drawn) and b"<s>" not in drawn
    counts = Counter(word if word in known else b"<unk>" for word in drawn)
    observed, expected = np.array([counts[word] for word in words]), 10.0 ** log10.astype(np.float64)
    expected *= DRAWS / expected.sum()
    order = np.argsort(expected)
    cells = np.unique(expected[order].cumsum() // (DRAWS / 40), return_inverse=True)[1]
    observed, expected = (np.bincount(cells, each[order]) for each in (observed, expected))
    assert not observed[expected == 0].any()
    assert chisquare(observed[expected > 0], expected[expected > 0]).pvalue > 1e-4


@pytest.mark.parametrize("kinds", ["mlm", "arpa", "closed", "mlm arpa", "closed arpa"])
def test_words_are_drawn_by_their_probability(kinds, mlm, arpa, sentences, tmp_path, monkeypatch):
    paths = [{"mlm": mlm, "arpa": arpa, "closed": STORED / "deep-v2.mlm"}[kind] for kind in kinds.split()]
    if len(paths) > 1:
        morphlm.mix(paths, tmp_path / "m.mix", weights=[2, 1])
    model = morphlm.load(tmp_path / "m.mix" if len(paths) > 1 else paths[0])
    for history in ("", "<s>", " ".join(["<s>", *sentences[0].split()[:2]]), "xyz na"):
        assert_draws_follow(model, history, monkeypatch)


@pytest.mark.parametrize("history", ["", "<s>", "a", "b", "<s> b", "b a"])
def test_an_odd_arpa_file_is_drawn_from_in_proportion(history, tmp_path, monkeypatch):
    (tmp_path / "m.arpa").write_text(ODD)
    assert_draws_follow(morphlm.load(tmp_path / "m.arpa"), history, monkeypatch)


@pytest.mark.parametrize("change", [os.remove, lambda path: path.write_text(ODD)])
def test_samples_are_of_the_arpa_file_as_it_was_loaded(change, tmp_path):
    path = Path(shutil.copy(STORED / "small.arpa", tmp_path))
    model = morphlm.load(path)
    change(path)
    words = set(" ".join(model.sample(3, seed=0)).split())
    assert words - {"a", "b", "c"} and words <= set(model.vocabulary())


def test_byte_pieces_are_joined_into_letters(tmp_path):
    from sentencepiece import SentencePieceTrainer

    options = {"vocab_size": 300, "byte_fallback": True, "hard_vocab_limit": False, "minloglevel": 2}
    SentencePieceTrainer.train(sentence_iterator=iter(["star", "pes"]), model_prefix=tmp_path / "p", **options)
    (tmp_path / "text").write_text("starší pes\n" * 50 + "\n".join(invented_text(3, 0)), encoding="utf-8")
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa", units=tmp_path / "p.model", order=4)
    model = morphlm.load(tmp_path / "m.arpa")
    lines = model.sample(300, seed=0)
    assert "<0xC5>" in model.vocabulary() and "starší pes" in lines
    assert b"<0x" not in "".join(lines).encode()
