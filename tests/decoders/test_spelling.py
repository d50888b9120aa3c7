"""A decoder's words get the model's case, digits and Unicode form, as in Python."""

import random

import pytest
from c_library import BOS

import morphlm
from morphlm.text.sentences import encode
from morphlm_server import Server

WORDS = ["KŮŇ", "KU\u030aN\u030c", "İki", "IŞIK", "ΔΡΌΜΟΣ", "B52", "٤٢", "don’t", "Don´t", "ﬁn", "a,b."]
WORDS += ["Regie\xadrung", "\xa0Les", "Auf\u200clage", "کتاب\u200cها", "e\u2011mail"]
OPTIONS = [
    {},
    {"lowercase": True, "zero_digits": True},
    {"lowercase": True, "language": "tr"},
    {"lowercase": True, "keep_bytes": True},
]


@pytest.fixture
def trained(tmp_path):
    """A model in which each word has a probability of its own."""

    def train(words, **options):
        lines = [word for count, word in enumerate(words, 1) for _ in range(count)]
        (tmp_path / "text").write_text("\n".join(lines), encoding="utf-8")
        morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa", order=2, **options)
        return tmp_path / "m.arpa"

    return train


def scores_of(join, words):
    scores = [join(BOS, encode(word), "</s>")[1] for word in words]
    assert not any(score.oov for score in scores)
    return [score.log10 for score in scores]


@pytest.mark.parametrize("options", OPTIONS)
def test_a_word_scores_as_in_python(library, trained, options):
    path = trained(WORDS, **options)
    assert scores_of(library.search(path), WORDS) == pytest.approx(morphlm.load(path).score_batch(WORDS), abs=1e-4)


def test_every_character_is_cleaned_as_in_python(library, trained):
    codes = [*range(0x7F, 0xB8), 0x2BC, 0x61C, 0x1680, *range(0x2000, 0x2072), 0x3000, *range(0xFB00, 0xFB08), 0xFEFF]
    rng, letters = random.Random(0), "aI.´\u200c\u200d\xad\u0301ب"
    words = [f"{code}{chr(code)}" for code in [*codes, 0xFF07]]
    words += ["".join(rng.choices(letters, k=3)) + rng.choice("aب\u200c") for _ in range(100)]
    words = [word for word in words if word.strip("\xad")]
    path = trained(words, lowercase=True)
    assert scores_of(library.search(path), words) == pytest.approx(morphlm.load(path).score_batch(words), abs=1e-4)


def test_a_served_model_and_a_mixture_respell_too(served, trained, arpa, tmp_path):
    path = trained(WORDS, lowercase=True, zero_digits=True)
    morphlm.mix([arpa, path], mixed := tmp_path / "m.mix", weights=[1, 1])
    assert scores_of(served.search(mixed), WORDS) == pytest.approx(morphlm.load(mixed).score_batch(WORDS), abs=1e-4)
    with Server({"m": path}) as server:
        assert scores_of(served.search(server.addresses["m"]), WORDS) == scores_of(served.search(path), WORDS)


def test_nothing_is_cut_and_no_word_becomes_a_marker(library, trained):
    join = library.search(trained(["a", "b", ",", "caf"], tokenize=True, lowercase=True))
    words = ["A", "a,", "a\xa0b", "\xad", "</S>", b"CAF\xe9"]
    assert [join(word)[1].oov for word in words] == [0, 1, 1, 1, 1, 1]


def test_a_part_that_does_not_clean_is_asked_in_its_own_spelling(library, trained, mlm, tmp_path):
    words = ["don't", "Regie\xadrung", "don’t", "ku\u030an\u030c", "Regierung"]
    morphlm.mix([trained(words, keep_bytes=True), mlm], mixed := tmp_path / "m.mix", weights=[1, 1])
    assert scores_of(library.search(mixed), words) == pytest.approx(morphlm.load(mixed).score_batch(words), abs=1e-4)
