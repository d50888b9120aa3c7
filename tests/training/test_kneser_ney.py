import os
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support import error_of, output_of, shared

import morphlm
from morphlm.text.sentences import read_corpus


def textbook_model(lines, order, prune):
    """Interpolated modified Kneser-Ney, by its recursive definition. A pruned n-gram is discounted to nothing."""
    padded = [("<s>", *line.split(), "</s>") for line in lines]
    seen = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    before = Counter(ngram[1:] for ngram in seen)
    counts = {g: c if len(g) == order or g[0] == "<s>" else before[g] for g, c in seen.items() if g != ("<s>",)}
    discounts, followers, taken = {}, {}, {}
    for length in range(1, order + 1):
        n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
        discounts[length] = [0] + [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
    for ngram, count in counts.items():
        gone = seen[ngram] <= prune[min(len(ngram), len(prune)) - 1]
        taken[ngram] = count if gone else discounts[len(ngram)][min(count, 3)]
        followers.setdefault(ngram[:-1], []).append(ngram)

    def probability(ngram):
        lower = probability(ngram[1:]) if len(ngram) > 1 else 1 / (len(followers[()]) + 1)
        if ngram[:-1] not in followers:
            return lower
        own, others = counts.get(ngram, 0) - taken.get(ngram, 0), followers[ngram[:-1]]
        return (own + lower * sum(map(taken.get, others))) / sum(map(counts.get, others))

    return probability


@pytest.mark.parametrize(("order", "prune"), [(2, [0]), (3, [0]), (4, [0]), (4, [0, 0, 1]), (4, [0, 1, 2, 5])])
def test_it_follows_the_definition(corpus, sentences, tmp_path, monkeypatch, order, prune):
    monkeypatch.setattr("morphlm.training.ngrams.counting._BLOCK", 1000)
    morphlm.train_kn(corpus / "train.txt", tmp_path / "m.arpa", order=order, prune=prune, threads=2)
    expected = textbook_model(list(read_corpus(corpus / "train.txt")), order, prune)
    padded = [("<s>", *sentence.split(), "</s>") for sentence in sentences[:25]]
    ngrams = [words[max(end - order, 0) : end] for words in padded for end in range(2, len(words) + 1)]
    found = morphlm.load(tmp_path / "m.arpa").score_ngrams(ngrams)
    np.testing.assert_allclose(found, np.log10([expected(ngram) for ngram in ngrams]), atol=1e-5)


@pytest.mark.skipif("MORPHLM_KENLM" not in os.environ, reason="needs MORPHLM_KENLM, the folder of KenLM's programs")
@pytest.mark.parametrize("prune", ["0", "0,0,1", "0,1,2,5", "2"])
def test_it_agrees_with_lmplz(corpus, sentences, tmp_path, prune):
    text, ours, theirs = corpus / "train.txt", tmp_path / "ours.arpa", tmp_path / "theirs.arpa"
    lmplz = [Path(os.environ["MORPHLM_KENLM"]) / "lmplz", "-o", "4", "-S", "100M", "--prune", *prune.split(",")]
    subprocess.run([*lmplz, "--text", text, "--arpa", theirs], check=True, capture_output=True)
    output_of("train-kn", text, "-o", ours, "--prune", prune)
    assert len({path.read_bytes().partition(b"\n\n")[0] for path in (ours, theirs)}) == 1  # the numbers of n-grams
    np.testing.assert_allclose(*(morphlm.load(path).score_batch(sentences) for path in (ours, theirs)), atol=1e-3)


@pytest.mark.parametrize("prune", [[2], [0, 3], [10**12]])
def test_a_pruned_model_sums_to_one(corpus, sentences, tmp_path, prune):
    morphlm.train_kn(corpus / "train.txt", tmp_path / "m.arpa", prune=prune)
    rows = morphlm.load(tmp_path / "m.arpa").next_scores([" ".join(text.split()[:3]) for text in sentences[:20]])
    np.testing.assert_allclose((10.0**rows).sum(1), 1, atol=1e-4)


@pytest.mark.parametrize(
    ("prune", "cause"), [("0,1,0", "never fall"), ("-1", "0 or more"), ("0,0,1,1,1", "order is 4"), ("0 0 1", "commas")]
)
def test_bad_thresholds_are_refused(corpus, tmp_path, prune, cause):
    assert cause in error_of("train-kn", corpus / "train.txt", "-o", tmp_path / "m.arpa", f"--prune={prune}")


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
