import random
from types import SimpleNamespace

import numpy as np
import pytest
from support import error_of, output_of

from morphlm import MorphlmError
from morphlm.embeddings import load_vectors, train_vectors
from morphlm.embeddings.skipgram import _skipgram
from morphlm.embeddings.skipgram.preparation import prepare
from morphlm.progress import silent
from morphlm.text.corpus import Corpus
from morphlm.text.settings import TextSettings


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    """Each line keeps to one of eight topics. A word's first letter names its topic."""
    rng, path = random.Random(1), tmp_path_factory.mktemp("topics") / "text"
    lines = ([f"{topic}{rng.randrange(15)}" for _ in range(8)] for topic in rng.choices("abcdefgh", k=1500))
    path.write_text("".join(f"the {' '.join(line)} .\n" for line in lines))
    return path


@pytest.mark.parametrize("unit", [False, True])
def test_a_sentence_takes_the_steps_of_a_numpy_model(unit):
    rng = np.random.default_rng(0)
    words, contexts = rng.normal(0, 0.4, (2, 9, 48)).astype(np.float32)
    word_rates, context_rates = rng.uniform(0.05, 0.3, (2, 9)).astype(np.float32)
    sentence, negatives = [2, 0, 3, 1], [4, 5, 6, 6, 8]

    w, c = words.astype(float), contexts.astype(float)
    for at, centre in enumerate(sentence):
        near, against = [sentence[i] for i in (at - 1, at + 1) if 0 <= i < 4], [centre, *negatives]
        errors = 0.5 * (np.eye(6)[0] - 1 / (1 + np.exp(-w[near] @ c[against].T)))
        word_steps, context_steps = errors @ c[against], errors.T @ w[near]
        w[near] += word_rates[near, None] * word_steps
        np.add.at(c, against, context_rates[against, None] * context_steps)
        settled = sentence[max(at - 1, 0) : at if at < 3 else 4] if unit else []
        w[settled] /= np.linalg.norm(w[settled], axis=1, keepdims=True)

    model = SimpleNamespace(words=words, contexts=contexts, word_rates=word_rates, context_rates=context_rates)
    model.tokens, model.noise = np.int32([2, 0, 7, 3, 1]), np.int32([*negatives, 0])
    model.row_of, model.keep_rates = np.arange(9, dtype=np.int32), np.float32(np.arange(9) != 7)
    model.window, model.normalise = 1, unit
    _skipgram.learn(model, np.array([[0, 5]]), 0.5, 1)
    np.testing.assert_allclose(words, w, atol=1e-5)
    np.testing.assert_allclose(contexts, c, atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"normalise": False}, {"refine": False}, {"threads": 3, "dim": 17}, {"window": 32}, {"window": 1}],
    ids=str,
)
def test_words_of_a_topic_end_up_together(topics, tmp_path, options):
    train_vectors(topics, tmp_path / "v.vec", **{"dim": 32, "threads": 1} | options)
    vectors = load_vectors(tmp_path / "v.vec")
    found = vectors.neighbours([word for word in vectors.words if word != "the"], 5)
    assert np.mean([word[0] == other[0] for word, ranking in found.items() for other, _ in ranking]) > 0.95
    assert np.allclose(np.linalg.norm(vectors.matrix, axis=1), 1, atol=1e-5) == options.get("normalise", True)


def test_a_rare_word_leans_towards_the_words_of_its_stem(topics, tmp_path):
    """The rare form comes only among the words of topic b, and so is near the common one by its spelling alone."""
    (tmp_path / "text").write_text(topics.read_text().replace(" a0 ", " kingly ") + "b1 b2 kingliest b3 peasant b4\n")
    for refine in (True, False):
        vectors = train_vectors(tmp_path / "text", tmp_path / "v", dim=32, min_count=1, threads=1, refine=refine)
        common, rare, other = map(vectors.vector, ("kingly", "kingliest", "peasant"))
        assert (common @ rare > common @ other + 0.15) == refine


def test_the_seed_decides_the_result_on_every_instruction_set(topics, tmp_path):
    first, again, other = (train_vectors(topics, tmp_path / "v", epochs=1, threads=1, seed=s).matrix for s in (1, 1, 2))
    assert (first == again).all() and not np.allclose(first, other, atol=0.01)
    arguments = ("embed", "train", topics, "-o", tmp_path / "v", "--epochs", 1, "--threads", 1)
    output_of(*arguments, env={"MORPHLM_ISA": "portable"})
    np.testing.assert_allclose(load_vectors(tmp_path / "v").matrix, first, atol=1e-3)


def test_repeated_lines_count_once_numbers_merge_and_punctuation_goes(tmp_path):
    lines = ["spam spam ham !"] * 9 + ["ham , 1,000.5 -3 12:30 b52 ...", "", "b52 a\xa0b ham — a\xa0b 1990"]
    (tmp_path / "text").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert train_vectors(tmp_path / "text", tmp_path / "v", min_count=3).words == ["NUM", "ham"]
    train_vectors(tmp_path / "text", tmp_path / "v", min_count=1, keep_bytes=True)
    assert load_vectors(tmp_path / "v").words == ["NUM", "ham", "spam", "b52", "a\xa0b"]


def test_a_failed_run_leaves_no_file(tmp_path):
    (tmp_path / "text").write_text("red fox\nred hen\nold fox\n")
    assert "--min-count" in error_of("embed", "train", tmp_path / "text", "-o", tmp_path / "v.vec")
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize("option", [{"dim": 0}, {"dim": 10**6}, {"window": 33}, {"epochs": 0}, {"threads": 0}], ids=str)
def test_options_past_their_limits_are_refused(topics, tmp_path, option):
    with pytest.raises(MorphlmError, match=f"{next(iter(option))} is .* must be from"):
        train_vectors(topics, tmp_path / "v", **option)


def test_the_text_is_not_overwritten(topics):
    with pytest.raises(MorphlmError, match="also an input"):
        train_vectors(topics, topics)


def test_a_text_on_one_line_is_cut_into_passages(tmp_path):
    (tmp_path / "text").write_text("red fox " * 1250 + "\nold hen\n")
    text = prepare(Corpus.read([tmp_path / "text"], TextSettings(), silent), 1)
    assert text.sentences.tolist() == [[0, 1000], [1000, 2000], [2000, 2500], [2501, 2503]]


def test_the_language_decides_the_lower_case(tmp_path):
    options = "--language", "tr", "--lowercase", "--min-count", 1, "--no-refine"
    output_of("embed", "train", "-", "-o", tmp_path / "v", *options, stdin="İki IŞIK\n")
    assert sorted(load_vectors(tmp_path / "v").words) == ["iki", "ışık"]
