"""What a listed term earns in a search over pieces or letters."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import morphlm
from morphlm.models.blank import blank_model
from morphlm.models.model import backend_of
from morphlm.models.prefixes._word_scores import BeamFusion, WordScores
from morphlm.models.prefixes.word_tables import word_tables

BYTES = [bytes([byte]) for byte in range(256)]


def bonus_under(model, spellings=BYTES):
    """A function of a text, which is written byte by byte."""
    scores = WordScores(word_tables(backend_of(model), spellings), looks_back=False)
    return lambda text, finished=True: scores.totals([list(text.encode())], finished)[0, 2]


@pytest.fixture(scope="module")
def bonus(mlm):
    return bonus_under(morphlm.load(mlm).with_terms(["Žofiqueta", "Qwerton na Xylu", "=C++", "=Wi-Fiqu", "na"]))


def test_a_term_earns_on_the_way_and_pays_back_if_it_is_left(bonus):
    earned = [bonus("Žofiqueta"[:length], finished=False) for length in range(1, 10)]
    assert earned == sorted(set(earned)) and earned[0] > 0
    assert bonus("Žofiqueta") == pytest.approx(earned[-1]) == bonus("ke „Žofiqueta“, a")
    assert [bonus(text) for text in ("Žofiq", "Žofiquetaxx", "xŽofiqueta", "Žofiq ueta")] == pytest.approx(
        [0] * 4, abs=1e-5
    )


def test_a_guessed_form_earns_too_but_less(mlm, bonus):
    form = morphlm.load(mlm).with_terms(["Žofiqueta"]).forms("Žofiqueta")[1]
    assert 0 < bonus(form) < bonus("Žofiqueta")


def test_a_common_word_earns_nothing(bonus):
    assert bonus("na") == 0


def test_the_lists_capitals_earn_most_unless_the_decoder_has_one_case(mlm, bonus):
    assert 0 < bonus("žofiqueta") < bonus("Žofiqueta") == pytest.approx(bonus("ŽOFIQUETA"))
    in_small = bonus_under(morphlm.load(mlm).with_terms(["Qwerton"]), [each.lower() for each in BYTES])
    assert in_small("qwerton") == pytest.approx(bonus_under(morphlm.load(mlm).with_terms(["Qwerton"]))("Qwerton"))


def test_a_phrase_earns_more_than_its_words_apart(bonus):
    assert bonus("Qwerton na Xylu") > bonus("Qwerton ke Xylu") > bonus("Xylu") > 0


def test_punctuation_may_be_part_of_a_term(bonus):
    assert bonus("Wi-Fiqu.") > 0 and bonus("Wi-Fi") == pytest.approx(0, abs=1e-5)


def test_strength_raises_the_bonus_and_a_long_list_lowers_it():
    others = [f"term{number}" for number in range(1000)]
    lists = (["Qwerton", *others], ["Qwerton"], ["Qwerton:10"])
    bonuses = [bonus_under(blank_model().with_terms(terms))("Qwerton") for terms in lists]
    assert 0 < bonuses[0] < bonuses[1] < bonuses[2]


def test_a_model_of_characters_has_it_too(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units="characters", order=3)
    bonus = bonus_under(morphlm.load(tmp_path / "m.arpa").with_terms(["halupita nomek"]).with_memory())
    assert bonus("halupita nomek") > bonus("halupita") > 0 == pytest.approx(bonus("halupit"), abs=1e-5)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("Žofiqueta -.,'’中"), st.lists(st.integers(1, 4), min_size=30, max_size=30))
def test_the_bonus_does_not_depend_on_the_cut(text, lengths):
    model, data = blank_model().with_terms(["Žofi", "Žofiqueta a-ta", "o'f"]), f"{text} Žofi".encode()
    pieces = [piece.tobytes() for piece in np.split(np.frombuffer(data, np.uint8), np.cumsum(lengths))]
    scores = WordScores(word_tables(backend_of(model), [*pieces, *BYTES]))
    whole = bonus_under(model)(data.decode())
    assert scores.totals([range(len(pieces))])[0, 2] == pytest.approx(whole, abs=1e-4) and whole > 0


def test_a_first_piece_that_ranks_low_is_lifted():
    spellings = [*(f" w{number}".encode() for number in range(99)), b" Qwerto"]
    scores = WordScores(word_tables(backend_of(blank_model().with_terms(["Qwertona"])), spellings))
    rows = np.tile(np.linspace(-3, -6, 100, dtype=np.float32), (2, 1))
    BeamFusion(scores, [[], []], 2).fuse(rows, 0, 0, 1, 4)
    assert rows[0].argmax() == 99


def test_a_term_may_be_the_start_of_another():
    bonus = bonus_under(blank_model().with_terms(["Qwerta", "Qwerta-Xylo"]))
    assert bonus("Qwerta-Xylo") > bonus("Qwerta-Xa") == pytest.approx(bonus("Qwerta")) and bonus("Qwerta") > 0


@pytest.mark.parametrize(("term", "written"), [("İzmirq", "İzmirq"), ("Οδυσσέας", "ΟΔΥΣΣΈΑΣ"), ("O'Qwert", "O’Qwert")])
def test_the_case_of_any_script_is_matched(term, written):
    assert bonus_under(blank_model().with_terms([term]))(written) > 0


def test_a_term_keeps_the_digits_that_the_model_loses(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", order=2, zero_digits=True)
    bonus = bonus_under(morphlm.load(tmp_path / "m.arpa").with_terms(["=Qx11", "=Qx22"]))
    assert bonus("Qx11") == bonus("Qx22") > 0 == pytest.approx(bonus("Qx00"), abs=1e-5)


def test_a_term_without_end_is_refused():
    with pytest.raises(morphlm.MorphlmError, match="more than 1000 bytes"):
        blank_model().with_terms(["a" * 50_000])


def test_raw_text_gets_the_lists_capitals(mlm):
    model = morphlm.load(mlm).with_terms(["=iŽofiq", "Na", "Ke Xylu", "=Wi-Fiqu", "=C++", "Qwerta"])
    assert model.with_capitals("A,  „ižofiq“ na wi-fiqu ke xylu c++ c\n") == "A,  „iŽofiq“ na Wi-Fiqu Ke Xylu C++ c\n"
    assert model.with_capitals("ke. xylu") == "ke. Xylu"
    assert model.with_capitals("KE NA", one_case=True) == "KE Na"
    form = model.forms("Qwerta")[1]
    assert model.with_capitals(form.lower()) == form != form.lower()


def test_without_a_model_only_whole_phrases_get_capitals():
    model = blank_model().with_terms(["The Who", "New York", "Bill"])
    assert (
        model.with_capitals("the bill for a new car, who knows new york")
        == "the bill for a new car, who knows New York"
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(["ελλάδας", "ΕΛΛΆΔΑΣ", "weiß", "weis", "sına", "sina", "ankaralı", " ", "-"])),
    st.booleans(),
)
def test_only_the_case_changes(words, one_case):
    model, text = blank_model().with_terms(["Ελλάδα | Ελλάδας", "Weis", "Sina", "Ankara | Ankaralı"]), "".join(words)
    assert model.with_capitals(text, one_case=one_case).casefold() == text.casefold()
