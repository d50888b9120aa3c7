"""Without a validation text, every line is learnt, wherever it stands and however often."""

import itertools
import math
import random

import numpy as np
import pytest
from support import invented_text

import morphlm
from morphlm.models.loading import open_clbl
from morphlm.text.corpus import Corpus
from morphlm.text.settings import TextSettings
from morphlm.training import recipe
from morphlm.training.counts.phrase_list import PhraseList
from morphlm.training.data import held_out
from morphlm.training.data.line_index import LineIndex
from morphlm.training.sgd import trials

MINE = ["dim the porch lamp", "feed the cat now", "start my coffee"]
EIGHT = [
    *("open the garage", "close the garage", "turn on the fan", "turn off the fan"),
    *("lock the door", "call my son", "play some jazz", "stop the music"),
]


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="text"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def trained(tmp_path):
    def train(texts, trainer=morphlm.train, name="m.mlm", **options):
        trainer(texts, tmp_path / name, threads=1, **options)
        return morphlm.load(tmp_path / name)

    return train


@pytest.fixture
def as_if_not_small(monkeypatch):
    monkeypatch.setattr(held_out, "_SMALL_LINES", 0)


def lines_of(path):
    return LineIndex(Corpus.read([path], TextSettings()))


def test_the_order_of_the_files_changes_nothing(saved, trained, tmp_path):
    texts = [saved(invented_text(100, 0), "general"), saved(MINE * 20, "mine")]
    trained(texts, name="one", dim=8, epochs=2)
    trained(texts[::-1], name="other", dim=8, epochs=2)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()


@pytest.mark.parametrize("place", [0, 1200, 2400])
def test_repeated_phrases_get_their_frequency_wherever_they_stand(saved, trained, place):
    lines = invented_text(2400, 0)
    lines[place:place] = MINE * 20
    model = trained(saved(lines), dim=16, epochs=2)
    assert [model.score(line) for line in MINE] == pytest.approx([math.log10(20 / 2460)] * 3, abs=0.3)
    assert sum(10**log10 for _, log10 in model.predict("feed the", 10**6)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", ["default", "large", "paper", "linear"])
def test_held_out_lines_are_learnt_afterwards(saved, trained, tmp_path, monkeypatch, as_if_not_small, kind):
    own = [f"zorb{n} quux{n} flim{n}" for n in range(40)]
    text = saved([*invented_text(600, 0), *own, *invented_text(600, 1)])
    monkeypatch.setattr(recipe, "_LARGE", 0 if kind == "large" else 10**9)
    options = {"paper": {"preset": "paper", "morphology": "none"}, "linear": {"network": "linear", "counts": "no"}}

    def score_if_held(first):
        monkeypatch.setattr(
            trials, "trials_of", lambda lines, *_: [np.isin(range(len(lines)), range(first, first + 140))]
        )
        return trained(text, dim=16, epochs=3, **options.get(kind, {})).evaluate(own).perplexity

    assert score_if_held(600) < 2 * score_if_held(100)
    assert open_clbl(tmp_path / "m.mlm").counts.sum() == len(lines_of(text).corpus.tokens)


@pytest.mark.parametrize("copies", [1, 3, 200])
def test_eight_commands_are_words_and_as_likely_as_by_kneser_ney(saved, trained, copies):
    text = saved(EIGHT * copies)
    ours, theirs = trained(text), trained(text, morphlm.train_kn, "m.arpa")
    assert ours.evaluate(EIGHT).perplexity_with_oov <= theirs.evaluate(EIGHT).perplexity_with_oov
    assert min(map(ours.score, EIGHT)) > ours.score("the")
    assert ours.info()["open_vocabulary"] and ours.info()["training"]["unit"] == "words"


def test_a_grammar_of_short_words_beats_kneser_ney_on_its_own_lines_and_on_new_ones(saved, trained):
    slots = ["go", "run", "fly", "hop"], ["to", "off", "by"], ["the", "my", "a"], ["bed", "car", "zoo", "bus", "gym"]
    lines = random.Random(0).sample([" ".join(words) for words in itertools.product(*slots)], 180)
    text = saved(sorted(lines[:100]))
    ours, theirs = trained(text), trained(text, morphlm.train_kn, "m.arpa")
    assert ours.info()["training"]["unit"] == "words"
    for part in (lines[:100], lines[100:]):
        assert ours.evaluate(part).perplexity_with_oov <= theirs.evaluate(part).perplexity_with_oov


def test_the_bound_on_a_list_is_what_train_kn_gives_it(saved, trained):
    lines = [*EIGHT, *EIGHT[:3], "stop", "turn on the fan and close the garage"]
    own = PhraseList.of(lines_of(saved(lines)).corpus, 5)
    kneser_ney = trained(saved(lines), morphlm.train_kn, "m.arpa")
    assert own.most_loss == pytest.approx(-math.log(10) * sum(map(kneser_ney.score, lines)), rel=1e-4)


def test_a_validation_text_of_nothing_but_repeats_gives_no_figure_of_new_lines(saved, tmp_path):
    summary = morphlm.train(saved(EIGHT), tmp_path / "m.mlm", valid=saved(EIGHT[:4], "valid"), threads=1)
    assert summary["validation_perplexity"] is None and summary["validation_perplexity_with_repeats"] > 1


def test_lines_are_the_same_only_with_their_words_in_the_same_order(saved):
    lines = lines_of(saved(["a b", "b a", "a b", "a b c"]))
    assert lines.copies.tolist() == [2, 1, 2, 1]
    assert lines.has(["b a", "c b a", "a b x", "a b c"]).tolist() == [True, False, False, True]


def test_one_long_line_is_held_out_in_parts(saved):
    lines = lines_of(saved([" ".join(map(str, range(20_000)))]))
    held = held_out.held_out_runs(lines, 1000, 500, seed=1)
    taken, rest = (" ".join(lines.sentences(part)).split() for part in (held, ~held))
    assert len(taken) == 1000 and sorted(map(int, taken + rest)) == list(range(20_000))


def test_only_its_share_of_a_repeated_line_is_held_out(saved):
    lines = lines_of(saved([*invented_text(100, 0), *["a b"] * 400, *invented_text(100, 1)]))
    held = held_out.held_out_runs(lines, 600, 600, seed=1)
    assert 0 < np.count_nonzero(held[100:500]) < 0.4 * 400


def test_short_sentences_of_prose_are_no_list(saved):
    prose = [f"she said that it had rained for {days} days" for days in range(9)]
    assert held_out.is_phrase_list(lines_of(saved(prose)))
    assert held_out.is_phrase_list(lines_of(saved([f"{line} ." for line in EIGHT])))
    assert not held_out.is_phrase_list(lines_of(saved([f"{line} ." for line in prose])))
