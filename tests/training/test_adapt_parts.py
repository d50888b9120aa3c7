"""The parts of `adapt`, each against the core or a plain calculation."""

import gzip
from collections import Counter

import numpy as np
import pytest

from morphlm.errors import InputError
from morphlm.models import _core
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import sections_of, write_sections
from morphlm.text.settings import TextSettings
from morphlm.training.adapting.rehearsal import draw_text
from morphlm.training.adapting.word_list import read_word_list
from morphlm.training.stored.ngrams import Level, Ngrams
from morphlm.training.stored.pair_search import find_pairs
from morphlm.training.stored.tables import open_neural, read_stored


def test_pairs_are_found_from_their_hashes():
    rng = np.random.default_rng(0)
    pairs = rng.permutation(np.unique(rng.integers(0, 701, (3000, 2)), axis=0))
    assert np.array_equal(find_pairs(_core.pair_index(pairs), rng.integers(0, 50, 700), pairs[::3]), pairs)


def test_drawn_text_follows_the_cores_distribution(mlm, tmp_path):
    tables = read_stored(open_neural(mlm)).tables
    with (tmp_path / "network.mlm").open("wb") as stream:
        write_sections(stream, sections_of(tables))
    core, words = ClblBackend(tmp_path / "network.mlm"), [word.encode() for word in tables.words]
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
    table = Ngrams.of(table.table().section, len(table.gamma))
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


def test_a_list_is_read_as_people_save_it(tmp_path):
    path = tmp_path / "words.gz"
    path.write_bytes(gzip.compress("\ufeffŽirafa\r\n\r\n <unk>\r\n3,5 \r\n,\r\nžirafa\t\r\nword".encode()))
    assert read_word_list(path, TextSettings(lowercase=True, zero_digits=True)) == ["žirafa", "0,0", ",", "word"]


def test_tokens_with_commas_and_escapes_are_not_columns(tmp_path):
    words = ["&apos;", "&quot;", "2,5letý", "tak,že"]
    (tmp_path / "words").write_text("\n".join(words), encoding="utf-8")
    assert read_word_list(tmp_path / "words", TextSettings()) == words


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nnew york\n", "line 2: expected one word"),
        ("a\t12\n", "line 1: expected one word"),
        ("a,12\n", "line 1: expected one word"),
        ('"a"\n', "line 1: expected one word"),
        ("\nWord\na\n", "line 2: 'Word' may be a header"),
        ("\n</s>\n", "has no words"),
    ],
)
def test_an_ambiguous_list_is_refused(content, message, tmp_path):
    (tmp_path / "words").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_word_list(tmp_path / "words", TextSettings())
