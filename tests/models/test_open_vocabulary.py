"""An open model is a distribution over all strings, and draws from it."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, ward
from scipy.stats import chisquare
from support import error_of, invented_text, output_of

import morphlm
from morphlm.models import _core
from morphlm.models.model import backend_of
from morphlm.training.unseen.ending_groups import merged
from morphlm.training.unseen.speller import estimate_speller, total_weights
from morphlm_server import Server

LONGEST = 16
STRINGS = ["".join(letters) for length in range(1, LONGEST + 1) for letters in product("aá", repeat=length)]


def tiny_text(path, seed, sentences):
    rng = random.Random(seed)
    lines = (["".join(rng.choices("aá", k=rng.randint(1, 7))) for _ in range(4)] for _ in range(sentences))
    path.write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Models of a language with two letters, by kind."""
    folder = tmp_path_factory.mktemp("tiny")
    paths = {name: folder / name for name in ("plain", "min_count", "closed", "kn", "two_open", "with_closed")}
    options = {"dim": 8, "epochs": 2, "order": 3, "threads": 1, "valid": tiny_text(folder / "valid", 0, 40)}
    morphlm.train(tiny_text(folder / "a", 1, 60), paths["plain"], vocabulary="open", counts="yes", **options)
    morphlm.train(tiny_text(folder / "b", 2, 80), paths["min_count"], vocabulary="open", min_count=2, **options)
    morphlm.train(tiny_text(folder / "c", 3, 50), paths["closed"], vocabulary="closed", min_count=2, **options)
    morphlm.train_kn(tiny_text(folder / "d", 4, 30), paths["kn"], order=2)
    morphlm.mix([paths["plain"], paths["min_count"]], paths["two_open"], weights=[1, 1])
    morphlm.mix([paths["two_open"], paths["closed"], paths["kn"]], paths["with_closed"], weights=[1, 1, 1])
    with Server({"m": paths["with_closed"]}) as server:
        yield paths | {"served": server.addresses["m"]}


@pytest.mark.parametrize(
    ("kind", "history"),
    [("plain", []), ("plain", ["<s>"]), ("min_count", ["aá", "a"]), ("two_open", ["a"]), ("with_closed", ["a", "xyz"])],
)
def test_all_strings_of_up_to_16_letters_have_nearly_all_probability_and_no_more(tiny, kind, history):
    model = morphlm.load(tiny[kind])
    probabilities = 10 ** model.score_ngrams([[*history, word] for word in [*STRINGS, "</s>"]])
    assert 0.999 < probabilities.sum() <= 1 + 1e-6
    known = set(model.vocabulary())
    unseen = probabilities[[word not in known for word in STRINGS] + [False]].sum()
    assert unseen == pytest.approx(10 ** model.score_ngrams([[*history, "<unk>"]])[0], abs=1e-3)


@pytest.mark.parametrize("kind", ["plain", "with_closed"])
def test_unseen_words_are_drawn_by_their_probability(tiny, kind):
    model, draws = morphlm.load(tiny[kind]), 1500
    drawn = Counter(backend_of(model).draw_unseen([b"<s>", b"a"], seed).decode() for seed in range(draws))
    assert not any(word in model for word in drawn)
    unseen = sorted({*STRINGS[:4094]} - {*model.vocabulary()})
    *log10, novelty = model.score_ngrams([["<s>", "a", word] for word in [*unseen, "<unk>"]])
    expected, observed = Counter(), Counter()
    for word, score in zip(unseen, log10, strict=True):
        expected[cell := (len(word), word[-1], "á" in word)] += draws * 10 ** (score - novelty)
        observed[cell] += drawn[word]
    cells = [cell for cell, count in expected.items() if count > 5]
    counts = np.array([[table[cell] for cell in cells] for table in (observed, expected)])
    assert len(cells) > 4 and chisquare(*counts, sum_check=False).pvalue > 1e-3


def test_sentences_start_as_the_model_predicts(tiny):
    model = morphlm.load(tiny["plain"])
    firsts = Counter(line.partition(" ")[0] or "</s>" for line in model.sample(1200, seed=0))
    best = model.predict("", 5)
    observed = [firsts[word] for word, _ in best] + [sum(n for word, n in firsts.items() if word not in model)]
    expected = 1200 * 10 ** np.append([score for _, score in best], model.score_ngrams([["<s>", "<unk>"]]))
    assert chisquare(observed, expected, sum_check=False).pvalue > 1e-3


def test_sample_repeats_by_its_seed_wherever_the_model_is(tiny):
    lines = output_of("sample", tiny["served"], "-n", 6, "--seed", 3).splitlines()
    model = morphlm.load(tiny["with_closed"])
    assert lines == model.sample(9, seed=3)[:6] != model.sample(6, seed=4)


def test_a_model_of_characters_writes_plain_text(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", order=6, units="characters")
    words = " ".join(morphlm.load(tmp_path / "m.arpa").sample(10, seed=0)).split()
    assert "▁" not in "".join(words) and {"na", "bez", "."} & {*words}


def test_an_unseen_word_is_scored_by_its_spelling_and_its_agreement(mlm):
    model = morphlm.load(mlm)
    stems = {word[:-3] for line in invented_text(400, seed=50) for word in line.split() if word.endswith("tami")}
    stems = [stem for stem in sorted(stems) if f"{stem}ami" not in model and f"{stem}ovi" not in model]
    assert len(stems) >= 5

    def scores(preposition, spell):
        return model.score_ngrams([["<s>", "haluta", "bodůvala", preposition, spell(stem)] for stem in stems])

    assert (scores("před", "{}ami".format) > scores("před", "{}ovi".format)).all()
    assert (scores("ke", "{}ovi".format) > scores("ke", "{}ami".format)).all()
    assert (scores("před", "{}ami".format) > scores("před", lambda stem: f"{''.join(sorted(stem))}ami") + 1).all()
    assert [oov for _, _, oov in model.full_scores(f"před {stems[0]}ami <unk>")] == [False, True, False, False]
    assert "<unk>" not in dict(model.predict("před", len(model.vocabulary()) - 1))


def test_the_known_words_are_predicted_as_by_the_closed_model(corpus, sentences, tmp_path):
    for kind in ("open", "closed"):
        morphlm.train(corpus / "valid.txt", tmp_path / kind, vocabulary=kind, dim=8, epochs=1, threads=1)
    opened, closed = (morphlm.load(tmp_path / kind) for kind in ("open", "closed"))
    assert opened.evaluate(sentences).perplexity == pytest.approx(closed.evaluate(sentences).perplexity, 2e-3)
    assert closed.score("qqqq", eos=False) == closed.score("haluta" * 3, eos=False)
    assert opened.score("<unk>", eos=False) < closed.score("qqqq", eos=False) < opened.score("<unk>", eos=False) + 0.5


@pytest.mark.parametrize(
    ("options", "text"),
    [({"preset": "paper", "morphology": "none"}, "{}"), ({"units": "characters"}, "{}"), ({}, "{} <unk>")],
)
def test_some_models_are_closed_by_default(tmp_path, options, text):
    (tmp_path / "t").write_text("\n".join(map(text.format, invented_text(30, 0))), encoding="utf-8")
    assert not morphlm.train(tmp_path / "t", tmp_path / "m", dim=4, epochs=1, **options)["open_vocabulary"]
    assert not morphlm.load(tmp_path / "m").info()["open_vocabulary"]


def test_a_word_of_10_mib_costs_what_its_letters_do(mlm):
    model = morphlm.load(mlm)
    short, longer, long = (model.score("ha" * n, eos=False) for n in (1000, 2000, 5 << 20))
    assert long == pytest.approx((longer - short) / 1000 * (5 << 20), 1e-3)


def test_an_accented_letter_is_a_letter_like_any_other():
    automaton = estimate_speller(["ba", "bá", "ab", "áb"])
    (plain, accented), _ = _core.Speller(automaton.nodes, automaton.alphabet, automaton.endings).spell(
        [b"bab", "báb".encode()]
    )
    assert plain == accented


_AUTOMATON = estimate_speller(["kůň", "koně", "€", "😀a", "a"])
_SPELLER = _core.Speller(_AUTOMATON.nodes, _AUTOMATON.alphabet, _AUTOMATON.endings)


@given(
    st.lists(st.sampled_from([*(letter.encode() for letter in "ků€😀ž"), b"\xc5", b"\xed\xa0", b"\x80", b"\xf4\x90"]))
)
def test_bytes_are_cut_into_letters_as_python_cuts_them(parts):
    """Each letter outside the alphabet is replaced by another of the same length."""
    letters = b"".join(parts).decode("utf-8", "surrogateescape")
    replaced = (x if x in "ků€😀" else "\ue000" if x > "\udcff" or "\u0800" <= x < "\udc00" else "ø" for x in letters)
    ln, _ = _SPELLER.spell([b"".join(parts), "".join(replaced).encode()])
    strays = sum("\udc80" <= letter <= "\udcff" for letter in letters)
    if not any(letter > "\uffff" and letter != "😀" for letter in letters):
        assert ln[0] == pytest.approx(ln[1] - strays * 5 * np.log(2))


@pytest.mark.parametrize("field", ["children", "suffix", "letter"])
def test_a_speller_that_leads_out_of_bounds_is_refused(field):
    for at in range(1, len(_AUTOMATON.nodes) - 1):
        nodes = _AUTOMATON.nodes.copy()
        nodes[field][at] = 60_000
        with pytest.raises(ValueError, match="not an automaton"):
            _core.Speller(nodes, _AUTOMATON.alphabet, _AUTOMATON.endings)


def walked(automaton, word):
    """The cost of a word and its ending, by following the automaton. `None` is a foreign letter."""
    nodes, numbers = automaton.nodes.tolist(), {chr(code // 2): at + 1 for at, code in enumerate(automaton.alphabet)}
    node, total = len(numbers) + 2, 0
    for letter in [*map(numbers.get, word), 0]:
        while True:
            first, suffix, _, _, back_off = nodes[node]
            found = [child for child in range(first, nodes[node + 1][0]) if nodes[child][2] == letter]
            total += nodes[found[0]][3] if found else back_off
            node, was_empty = found[0] if found else suffix, node == 0
            if found or was_empty:
                break
    return total, nodes[node][1]


@pytest.mark.parametrize("least_worth", [0, 0.1])
def test_a_word_costs_what_its_walk_through_the_automaton_does(least_worth):
    known, later = (sorted({word for line in invented_text(60, seed) for word in line.split()}) for seed in (0, 1))
    automaton = estimate_speller(known, least_worth)
    words = [*later, "", "#", *("".join(known[:n]) for n in range(30)), *("#".join(later[n : n + 9]) for n in range(9))]
    ln, endings = _core.Speller(automaton.nodes, automaton.alphabet, automaton.endings).spell(map(str.encode, words))
    costs, expected = np.array([walked(automaton, word) for word in words]).T
    foreign = 9 * np.log(2) * np.array([word.count("#") for word in words])
    assert ln == pytest.approx(-costs / _core.COSTS_PER_NAT - foreign, abs=1e-9)
    assert np.array_equal(endings, expected)


def test_endings_are_grouped_by_wards_method():
    rng = np.random.default_rng(0)
    points, copies = rng.normal(size=(60, 4)), rng.integers(1, 4, 60)
    found = merged(points, copies.astype(float), 7)
    expected = fcluster(ward(points.repeat(copies, 0)), 7, "maxclust")[np.cumsum(copies) - 1]
    assert np.array_equal(found[:, None] == found, expected[:, None] == expected)


def test_a_tree_gives_its_nodes_back():
    automaton = estimate_speller(sorted({word for line in invented_text(40, 0) for word in line.split()}))
    tree = _core.speller_tree(automaton.nodes)
    assert _core.nodes_of_tree(tree).tobytes() == automaton.nodes.tobytes()
    assert len(tree) == 4 * (len(automaton.nodes) - 1)


def test_a_wrongly_written_tree_is_refused_or_safe_to_use():
    tree, refused = _core.speller_tree(_AUTOMATON.nodes), 0
    for at, bit in product(range(len(tree)), range(8)):
        changed = tree.copy()
        changed[at] ^= 1 << bit
        try:
            speller = _core.Speller(_core.nodes_of_tree(changed), _AUTOMATON.alphabet, _AUTOMATON.endings)
        except ValueError:
            refused += 1
            continue
        ln, endings = speller.spell([word.encode() for word in ("kůň", "koně€", "a😀až", "")])
        assert np.isfinite(ln).all() and (endings < _AUTOMATON.endings).all()
    assert 0 < refused < 8 * len(tree)


def test_pruning_drops_many_ngrams_and_changes_unseen_words_little():
    known, later = ({word for line in invented_text(400, seed) for word in line.split()} for seed in (0, 1))
    unseen = [word.encode() for word in later - known]

    def cost(automaton):
        ln, _ = _core.Speller(automaton.nodes, automaton.alphabet, automaton.endings).spell(unseen)
        return np.log(total_weights(automaton).sum()) - ln.mean()

    whole, pruned = estimate_speller(sorted(known), least_worth=0), estimate_speller(sorted(known))
    assert len(pruned.nodes) < 0.7 * len(whole.nodes) and pruned.endings == whole.endings
    assert cost(pruned) < 1.03 * cost(whole)


def test_mix_fits_an_open_mixture_on_unseen_words_too(tiny, tmp_path):
    valid, parts = tiny_text(tmp_path / "valid", 9, 100), [tiny["plain"], tiny["kn"]]
    fitted = morphlm.mix(parts, tmp_path / "m.mix", valid=valid)
    evaluation = morphlm.load(tmp_path / "m.mix").evaluate(valid.read_text("utf-8").splitlines())
    assert fitted["validation_perplexity"] == pytest.approx(evaluation.perplexity, 1e-4)
    assert fitted["validation_perplexity_with_oov"] == pytest.approx(evaluation.perplexity_with_oov, 1e-4)
    first, second = fitted["weights"].values()
    for factor in (0.8, 1.25):
        other = morphlm.mix(parts, tmp_path / "other.mix", valid=valid, weights=[first * factor, second])
        assert other["validation_perplexity_with_oov"] > fitted["validation_perplexity_with_oov"]


def test_weights_are_set_by_hand(tiny, tmp_path):
    parts, output = (tiny["plain"], tiny["min_count"]), tmp_path / "m.mix"
    output_of("mix", *parts, "--weights", "3, 1", "-o", output)
    mixed, *each = (10 ** morphlm.load(path).score("áááááááa", eos=False) for path in (output, *parts))
    assert mixed == pytest.approx(0.75 * each[0] + 0.25 * each[1], 1e-4)
    assert "numbers and commas" in error_of("mix", *parts, "--weights", "3;1", "-o", output)
    for weights, cause in [([1], "2 models, and 1"), ([1, 0], "above 0"), ([1, np.nan], "above 0"), (None, "--valid")]:
        with pytest.raises(morphlm.MorphlmError, match=cause):
            morphlm.mix(parts, output, weights=weights)
