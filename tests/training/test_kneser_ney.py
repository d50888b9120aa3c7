import os
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support import shared

import morphlm
from morphlm.text.sentences import read_corpus


def textbook_model(lines, order):
    """Interpolated modified Kneser-Ney, by its recursive definition."""
    padded = [("<s>", *line.split(), "</s>") for line in lines]
    seen = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    before = Counter(ngram[1:] for ngram in seen)
    counts = {g: c if len(g) == order or g[0] == "<s>" else before[g] for g, c in seen.items() if g != ("<s>",)}
    discounts, followers = {}, {}
    for length in range(1, order + 1):
        n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
        discounts[length] = [0] + [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
    for ngram, count in counts.items():
        followers.setdefault(ngram[:-1], []).append(count)

    def probability(ngram):
        lower = probability(ngram[1:]) if len(ngram) > 1 else 1 / (len(followers[()]) + 1)
        if ngram[:-1] not in followers:
            return lower
        d, count, others = discounts[len(ngram)], counts.get(ngram, 0), followers[ngram[:-1]]
        return (count - d[min(count, 3)] + lower * sum(d[min(other, 3)] for other in others)) / sum(others)

    return probability


@pytest.mark.parametrize("order", [2, 3, 4])
def test_it_follows_the_definition(corpus, sentences, tmp_path, order):
    morphlm.train_kn(corpus / "train.txt", tmp_path / "m.arpa", order=order)
    expected = textbook_model(list(read_corpus(corpus / "train.txt")), order)
    padded = [("<s>", *sentence.split(), "</s>") for sentence in sentences[:25]]
    ngrams = [words[max(end - order, 0) : end] for words in padded for end in range(2, len(words) + 1)]
    found = morphlm.load(tmp_path / "m.arpa").score_ngrams(ngrams)
    np.testing.assert_allclose(found, np.log10([expected(ngram) for ngram in ngrams]), atol=1e-5)


@pytest.mark.skipif("MORPHLM_KENLM" not in os.environ, reason="needs MORPHLM_KENLM, the folder of KenLM's programs")
def test_it_agrees_with_lmplz(corpus, arpa, sentences, tmp_path):
    lmplz = [Path(os.environ["MORPHLM_KENLM"]) / "lmplz", "-o", "4", "-S", "100M"]
    subprocess.run(
        [*lmplz, "--text", corpus / "train.txt", "--arpa", tmp_path / "m.arpa"], check=True, capture_output=True
    )
    expected = morphlm.load(tmp_path / "m.arpa").score_batch(sentences)
    np.testing.assert_allclose(morphlm.load(arpa).score_batch(sentences), expected, atol=1e-3)


def test_czech_perplexity_is_that_of_lmplz(tmp_path):
    morphlm.train_kn(shared("data/lm/cs/train.txt.xz"), tmp_path / "cs.arpa")
    result = morphlm.load(tmp_path / "cs.arpa").evaluate(read_corpus(shared("data/lm/cs/test.txt.xz")))
    assert (result.tokens, result.oov) == (68170, 5030)
    assert (result.perplexity, result.perplexity_with_oov) == pytest.approx((798.32, 1355.89), rel=1e-4)


def test_a_tiny_text_falls_back_to_fixed_discounts_and_says_so(tmp_path, caplog):
    (tmp_path / "text").write_text("red fox\nred hen\nold fox\n")
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa.gz", order=6)
    assert "fixed discounts" in caplog.text
    assert morphlm.load(tmp_path / "m.arpa.gz").predict("", 1)[0][0] == "red"
