import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from reference import random_tables, save, token_scores
from support import error_of, output_of, run

import morphlm
from morphlm.engine._language_model import Cache
from morphlm.models import clbl_file
from morphlm.models.loading import open_clbl

UNSEEN = ["w917", "kůň", "xů", "w1x", "<unk>"]


def random_sentences(count):
    rng = random.Random(0)
    words = [f"w{n}" for n in range(148)] + UNSEEN * 6
    return [" ".join(rng.choices(words, k=rng.randrange(12))) for _ in range(count)]


LINEAR = [(2, 1, 1, 0), (3, 20, 11, 0), (4, 100, 150, 0), (6, 64, 5, 0), (10, 33, 30, 0)]
DEEP = [(2, 20, 11, 32), (5, 96, 11, 224), (16, 33, 5, 96)]


@pytest.mark.parametrize(("order", "dim", "classes", "hidden"), LINEAR + DEEP)
@pytest.mark.parametrize("projected", [1, 70, 1000])
def test_core_agrees_with_numpy(tmp_path, monkeypatch, order, dim, classes, hidden, projected):
    monkeypatch.setattr(clbl_file, "PROJECTED_WORDS", projected)
    tables = random_tables(order, order, dim, classes=classes, hidden=hidden)
    model = morphlm.load(save(tables, tmp_path / "m.mlm"))
    sentences = random_sentences(30)
    found = np.array([log10 for sentence in sentences for log10, _, _ in model.full_scores(sentence)])
    expected = np.array([log10 for sentence in sentences for log10 in token_scores(tables, sentence)])
    assert expected.std() > 0.4
    assert np.abs(found - expected).mean() < 0.025  # what rounding the tables to 8 bits costs
    assert np.abs(found - expected).max() < 0.15


TREES = [(2, 1, 32, 0), (3, 20, 3, 0), (5, 96, 32, 128), (4, 100, 17, 0), (16, 33, 5, 96)]


@pytest.mark.parametrize(("order", "dim", "children", "hidden"), TREES)
@pytest.mark.parametrize("wide", [1, 70, 1000])
def test_a_tree_agrees_with_numpy(tmp_path, order, dim, children, hidden, wide):
    tables = random_tables(order, order, dim, hidden=hidden, children=children, wide=wide)
    model = morphlm.load(save(tables, tmp_path / "m.mlm"))
    sentences = random_sentences(30)
    found = np.array([log10 for sentence in sentences for log10, _, _ in model.full_scores(sentence)])
    expected = np.array([log10 for sentence in sentences for log10 in token_scores(tables, sentence)])
    assert np.abs(found - expected).mean() < 0.025 * expected.std()  # what rounding to 8 and 7 bits costs
    assert np.abs(found - expected).max() < 0.15 * expected.std()


@pytest.mark.parametrize("scale", [1e-9, 30, 3000])
def test_a_tree_sums_to_one_however_large_its_weights(tmp_path, scale):
    """Sums of 16 bits saturate, and no exponential overflows."""
    tables = random_tables(0, dim=64, hidden=32, children=20)
    tables.context_vectors *= scale
    tables.output_vectors *= min(scale, 30)
    model = morphlm.load(save(tables, tmp_path / "m.mlm"))
    for sentence in random_sentences(20):
        log10 = model.score_ngrams(["<s>", *sentence.split(), word] for word in tables.words)
        assert np.isfinite(log10).all() and (10.0**log10).sum() == pytest.approx(1, abs=1e-4)


def test_core_is_exact_on_the_stored_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(clbl_file, "PROJECTED_WORDS", 1)
    tables = random_tables(1)
    tables.context_vectors[-1] = 0  # <s>, the one word whose products are stored and so rounded again
    backend = open_clbl(save(tables, tmp_path / "m.mlm"))
    tables.output_layer.s[:] = backend.rows("class_vectors")
    for name in ("output_vectors", "context_vectors", "context_factors"):
        setattr(tables, name, backend.rows(name))
    tables.transforms = backend.rows("transforms").reshape(2, 32, 20)[:, :20].transpose(0, 2, 1)
    for sentence in random_sentences(30):
        found = backend.score_sentences([sentence.encode()]).log10
        np.testing.assert_allclose(found, list(token_scores(tables, sentence)), atol=1e-3)


@pytest.mark.parametrize("isa", ["avx2", "avx512bw", "avx512"])
@pytest.mark.parametrize(("dim", "hidden", "children"), [(20, 0, None), (160, 96, None), (20, 0, 7), (160, 96, 32)])
def test_each_instruction_set_agrees_with_the_portable_one(tmp_path, isa, dim, hidden, children):
    """A tree has the same logits on all, and only the exponentials differ."""
    path = save(random_tables(2, dim=dim, hidden=hidden, children=children), tmp_path / "m.mlm")
    text = "\n".join(random_sentences(50))
    result = run("score", path, stdin=text, env={"MORPHLM_ISA": isa})
    if "lacks that instruction set" in result.stderr:
        pytest.skip(f"this processor lacks {isa}")
    portable = output_of("score", path, stdin=text, env={"MORPHLM_ISA": "portable"})
    np.testing.assert_allclose(
        np.array(result.stdout.split(), float), np.array(portable.split(), float), atol=2e-4 if children else 2e-3
    )


def test_the_instruction_set_can_be_forced(mlm):
    assert json.loads(output_of("info", mlm, "--json", env={"MORPHLM_ISA": "portable"}))["isa"] == "portable"
    assert "expected portable, avx2 or avx512" in error_of("info", mlm, env={"MORPHLM_ISA": "mmx"})


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_distributions_sum_to_one(request, sentences, kind):
    model = morphlm.load(request.getfixturevalue(kind))
    for context in ["", "nevídanou", *(" ".join(sentence.split()[:n]) for n, sentence in enumerate(sentences[:6]))]:
        words, log10 = zip(*model.predict(context, k=10**6), strict=True)
        assert sum(10**score for score in log10) == pytest.approx(1, abs=1e-4)
        assert list(log10) == sorted(log10, reverse=True)
        assert len(words) == model.info()["vocabulary_size"] and {"</s>", "<unk>"} <= set(words) and "<s>" not in words
        assert model.score_ngrams([["<s>", *context.split(), words[3]]])[0] == pytest.approx(log10[3], abs=1e-5)


def test_short_histories_give_distributions_too(mlm):
    model = morphlm.load(mlm)
    for history in ([], ["na"]):
        assert (10 ** model.score_ngrams([*history, w] for w in model.vocabulary())).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_every_way_to_score_agrees(request, sentences, kind):
    model = morphlm.load(request.getfixturevalue(kind))
    for sentence, total in zip(sentences[:40], model.score_batch(sentences), strict=False):
        words = ["<s>", *sentence.split(), "</s>"]
        assert model.score(sentence) == pytest.approx(total)
        assert sum(log10 for log10, _, _ in model.full_scores(sentence)) == pytest.approx(total, abs=1e-4)
        assert model.score_ngrams(words[:n] for n in range(2, len(words) + 1)).sum() == pytest.approx(total, abs=1e-4)
        assert [oov for _, _, oov in model.full_scores(sentence, eos=False)] == [w not in model for w in words[1:-1]]
    assert model.score_batch([]).shape == model.score_ngrams([]).shape == (0,)
    assert model.score_batch(["", "na"], eos=False)[0] == 0


@pytest.mark.parametrize(("dim", "classes"), [(20, 1), (100, 3), (64, 17), (33, 41)])
@pytest.mark.parametrize(("hidden", "children"), [(0, None), (64, None), (0, 5), (64, 32)])
def test_a_batch_gives_the_very_scores_of_single_calls(tmp_path, monkeypatch, dim, classes, hidden, children):
    """A batch takes many queries through each step, in another order."""
    monkeypatch.setattr(clbl_file, "PROJECTED_WORDS", 40)
    path = save(random_tables(3, 3, dim, classes=classes, hidden=hidden, children=children), tmp_path / "m.mlm")
    ngrams = [words for sentence in random_sentences(300) if (words := sentence.split()[:3])]
    alone = morphlm.load(path, cache_mb=0)
    for count in (3, 4, 7, len(ngrams)):
        expected = [alone.score_ngrams([ngram])[0] for ngram in ngrams[:count]]
        np.testing.assert_array_equal(morphlm.load(path).score_ngrams(ngrams[:count]), expected)


def test_the_cache_changes_no_score(mlm, sentences):
    many = sentences * 12  # more than one block
    cached = morphlm.load(mlm)
    expected = morphlm.load(mlm, cache_mb=0).score_batch(many)
    np.testing.assert_array_equal(cached.score_batch(many), expected)
    np.testing.assert_array_equal(cached.score_batch(many), expected)
    assert cached.score(" ".join(many)) == morphlm.load(mlm, cache_mb=0).score(" ".join(many))


def test_the_cache_is_used_and_bounded(mlm, sentences):
    roomy, tiny = Cache(1 << 24), Cache(1 << 10)
    for cache in (roomy, tiny):
        for _ in range(2):
            open_clbl(mlm, cache).score_sentences([sentence.encode() for sentence in sentences])
    assert roomy.hits > roomy.misses > 0
    assert tiny.size == 1 << 10 and tiny.misses > 1.5 * roomy.misses


def test_models_that_share_a_cache_keep_their_own_scores(tmp_path):
    cache, text = Cache(), [sentence.encode() for sentence in random_sentences(20)]
    for seed in range(2):
        path = save(random_tables(seed), tmp_path / f"{seed}.mlm")
        np.testing.assert_array_equal(open_clbl(path, cache).totals(text), open_clbl(path).totals(text))


def test_threads_share_a_model(mlm, sentences):
    model = morphlm.load(mlm, cache_mb=0.01)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(model.score_batch, [sentences] * 16):
            np.testing.assert_array_equal(scores, morphlm.load(mlm).score_batch(sentences))


def test_an_unseen_word_in_the_history_is_composed(mlm):
    """The ending of an adjective that was never seen still tells the case of the noun."""
    model = morphlm.load(mlm)
    for adjective, ending in {"zzzzného": "y", "zzzzným" + "i": "ami", "zzzznému": "ovi"}.items():
        assert adjective not in model
        nouns = [word for word in model.vocabulary() if word.endswith(("ty", "tami", "tovi"))]
        assert nouns[model.score_ngrams([adjective, noun] for noun in nouns).argmax()].endswith(ending)


def test_rubbish_never_outscores_text(mlm, sentences):
    model = morphlm.load(mlm)
    for sentence in sentences[:30]:
        assert model.score(" ".join(f"x{n}q" for n in range(len(sentence.split())))) < model.score(sentence)


@pytest.mark.parametrize("kind", ["mlm", "arpa"])
def test_words_are_any_bytes(request, kind):
    model = morphlm.load(request.getfixturevalue(kind))
    assert [oov for _, _, oov in model.full_scores(b"na caf\xe9 .")] == [False, True, False, False]
    *odd, plain = model.score_ngrams([["na", "two words"], ["na", ""], ["na", "halůtu"]])
    assert odd == pytest.approx([plain] * 2) if kind == "arpa" else -200 < min(odd) <= max(odd) < plain


def test_misuse_is_refused(mlm):
    model = morphlm.load(mlm)
    with pytest.raises(TypeError):
        model.score_batch("one string")
    with pytest.raises(TypeError):
        model.score_ngrams(["na bez"])
    with pytest.raises(ValueError, match="at least one word"):
        model.score_ngrams([[]])
    with pytest.raises(morphlm.MorphlmError, match="--self-normalise"):
        morphlm.load(mlm, normalise=False)
