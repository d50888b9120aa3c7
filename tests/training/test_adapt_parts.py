"""The parts of `adapt`, each against the core or a plain calculation."""

import gzip
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unicodedata import normalize

import numpy as np
import pytest

from morphlm.errors import InputError, ModelError
from morphlm.models import _core
from morphlm.models.clbl_file import sections_of, write_sections
from morphlm.models.loading import open_clbl
from morphlm.text.settings import TextSettings
from morphlm.training.adapting.listed_words import listed_tokens
from morphlm.training.adapting.rehearsal import draw_text
from morphlm.training.adapting.word_list import read_word_list
from morphlm.training.stored._pair_search import find_pairs
from morphlm.training.stored.ngrams import Level, Ngrams
from morphlm.training.stored.tables import open_neural, read_stored


def test_pairs_are_found_from_their_hashes():
    rng = np.random.default_rng(0)
    pairs = rng.permutation(np.unique(rng.integers(0, 701, (3000, 2)), axis=0))
    assert np.array_equal(find_pairs(_core.pair_index(pairs), rng.integers(0, 50, 700), pairs[::3]), pairs)


def test_pairs_of_the_rarest_of_many_words_are_found_too():
    rng = np.random.default_rng(0)
    pairs = np.unique(rng.integers(0, 1_000_001, (50_000, 2)), axis=0)
    assert np.array_equal(find_pairs(_core.pair_index(pairs), np.ones(1_000_000, np.int64), pairs[100:]), pairs)


def test_a_file_stores_its_pairs(tmp_path, monkeypatch):
    def written(sections):
        with (tmp_path / "m.mlm").open("wb") as stream:
            write_sections(stream, sections)
        return read_stored(open_neural(tmp_path / "m.mlm")).tables

    stored = Path(__file__).parents[1] / "stored"
    tables = read_stored(open_neural(stored / "deep-v2.mlm")).tables
    sections = sections_of(replace(tables, metadata=tables.metadata | {"ngrams": 0}))
    monkeypatch.setattr("morphlm.training.stored.tables.find_pairs", None)
    assert len(tables.pairs) and np.array_equal(written(sections).pairs, tables.pairs)
    assert read_stored(open_neural(stored / "packed-v3.mlm")).tables.pairs is not None
    with pytest.raises(ModelError, match="is damaged"):
        written(sections | {"pair_words": sections["pair_words"][::-1].copy()})


def test_drawn_text_follows_the_cores_distribution(mlm, tmp_path):
    tables = read_stored(open_neural(mlm)).tables
    with (tmp_path / "network.mlm").open("wb") as stream:
        write_sections(stream, sections_of(tables))
    core, words = open_clbl(tmp_path / "network.mlm"), [word.encode() for word in tables.words]
    text = draw_text(tables, 30_000, np.random.default_rng(0))
    padded = [b"<s>"] * 3
    histories = []
    for token in text.tolist():
        histories.append(tuple(padded[-3:]))
        padded = [b"<s>"] * 3 if words[token] == b"</s>" else [*padded, words[token]]
    log10 = core.distributions(histories[:4000])[1]
    entropy = -(10.0**log10 * log10).sum(1).mean()
    assert -log10[np.arange(4000), text[:4000]].mean() == pytest.approx(entropy, abs=0.04)
    first = Counter(token for token, history in zip(text.tolist(), histories, strict=True) if history[-1] == b"<s>")
    token, count = first.most_common(1)[0]
    assert count / first.total() == pytest.approx(10 ** log10[0, token], rel=0.25)


def table_of(weights, words=4):
    """From a weight for each n-gram, beside 1 for the order below."""

    def total(history):
        return 1 + sum(weight for ngram, weight in weights.items() if ngram[:-1] == history)

    shorter, levels = [(word,) for word in range(words)], []
    for length in range(2, max(map(len, weights)) + 1):
        ngrams = [ngram for ngram in weights if len(ngram) == length]
        rows = [(shorter.index(g[1:]), g[0], weights[g] / total(g[:-1]), 1 / total(g)) for g in ngrams]
        levels.append(Level(*map(np.array, zip(*rows, strict=True))))
        shorter = ngrams
    return Ngrams(np.array([1 / total((word,)) for word in range(words)]), levels)


def contents(table):
    """α of each n-gram and γ of each history, after a trip through the core's hash table."""
    table = Ngrams.of_weights(table.table().section, len(table.gamma))
    shorter = [(word,) for word in range(len(table.gamma))]
    alpha, gamma = {}, dict(zip(shorter, table.gamma, strict=True))
    for level in table.levels:
        shorter = [(oldest, *shorter[suffix]) for oldest, suffix in zip(level.oldest, level.suffix, strict=True)]
        alpha |= zip(shorter, level.alpha, strict=True)
        gamma |= zip(shorter, level.gamma, strict=True)
    return alpha, gamma


def test_tables_are_weakened_and_joined_by_their_weights():
    lower = {(1, 2): 3.0, (0, 1): 1.0, (1, 0): 0.5, (2, 1): 2.0, (0, 1, 2): 4.0, (2, 1, 0): 1.0}
    upper = {(1, 2): 1.0, (1, 1): 2.0, (2, 0): 0.3}
    trust = np.array([0.5, 0.2, 1, 1])
    weak = {ngram: weight * trust[list(ngram[:-1])].prod() for ngram, weight in lower.items()}
    joined = dict(weak)
    for ngram, weight in upper.items():
        below = 1 + sum(each for other, each in weak.items() if other[:-1] == ngram[:-1])
        joined[ngram] = joined.get(ngram, 0) + weight * below
    found = contents(table_of(lower).weakened(trust).under(table_of(upper)))
    for part, expected in zip(found, contents(table_of(joined)), strict=True):
        assert part == pytest.approx(expected, rel=1e-5)


def listed(content, tmp_path):
    (tmp_path / "words").write_text(content, encoding="utf-8")
    return read_word_list(tmp_path / "words")


def test_a_list_is_read_as_people_save_it(tmp_path):
    path = tmp_path / "words.gz"
    path.write_bytes(gzip.compress("\ufeffŽirafa\r\n\r\n <unk>\r\n3,5 \r\n,\r\nŽirafa\t\r\nword".encode()))
    assert read_word_list(path) == ["Žirafa", "3,5", ",", "word"]


@pytest.mark.parametrize(
    "content",
    [
        "kotel:10\nventil:7.5\n",
        "kotel : 10\nventil\n",
        "kotel\nventil\t-4.2\n",
        "kotel 10\nventil  1e3\n",
        "kotel=10\nventil = 2\n",
        "     12 kotel\n      3 ventil\n",
        "word,count\nkotel,10\nventil,2\n",
        '"slovo";"váha"\n"kotel";1,5\n"ventil";2\n',
        "count,word,\n10,kotel,\n,,\n2,ventil,\n",
        "# hot words\nWord\nkotel\nventil\n",
    ],
)
def test_a_list_gives_its_bare_words(content, tmp_path):
    assert listed(content, tmp_path) == ["kotel", "ventil"]


@pytest.mark.parametrize(
    "words", [["&apos;", "&quot;", "2,5letý", "tak,že"], ["10:30", "3:2"], ["3,5"], ["2,5letý"], ["word"]]
)
def test_tokens_with_separators_are_not_columns(words, tmp_path):
    assert listed("\n".join(words), tmp_path) == words


@pytest.mark.parametrize("letters", ["a", "1", ",", "&", '"'])
def test_a_huge_word_is_read_in_one_pass(letters, tmp_path):
    """Searching from each letter to the end would take hours."""
    word = f"{letters * 2_000_000}x"
    assert listed(f"{word}\na\nb\n", tmp_path) == [word, "a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nnew york\n", "line 2: expected one word"),
        ("kotel\nwindows 10\n", "line 2: expected one word"),
        ("new york\nkotel\t10\n", "line 1: expected one word"),
        ("kotel,ventil\n", "line 1: expected one word"),
        ("kotel:10\nventil:-5\n", "line 2: 'ventil:-5' has a weight below 0"),
        ("\n</s>\n", "has no words"),
    ],
)
def test_an_ambiguous_list_is_refused(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        listed(content, tmp_path)


@pytest.mark.parametrize(
    ("vocabulary", "settings", "expected"),
    [
        ("kůň pes .", TextSettings(), "žirafa ivan"),
        ("KŮŇ PES </s> <unk>", TextSettings(), "ŽIRAFA IVAN"),
        ("kůň Praha", TextSettings(), "Žirafa Ivan"),
        ("kůň Praha", TextSettings(lowercase=True), "žirafa ivan"),
        (normalize("NFD", "kůň pes"), TextSettings(), normalize("NFD", "žirafa ivan")),
        ("kız ışık", TextSettings(), "žirafa ıvan"),
    ],
)
def test_listed_words_are_spelt_like_the_models(vocabulary, settings, expected):
    model = SimpleNamespace(vocabulary=vocabulary.encode().split())
    assert listed_tokens(["Žirafa", normalize("NFD", "Žirafa"), "Ivan"], model, settings) == expected.split()
