"""Text settings: every script, every unit, and the first revision as it was."""

import json
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphlm.text.settings import TextSettings, text_settings

ZWNJ, ZWJ = "\u200c", "\u200d"


@pytest.mark.parametrize(
    ("language", "raw", "cut"),
    [
        ("th", "แม่ ไม่ ได้ ซื้อ น้ำ", None),
        ("fa", f"کتاب{ZWNJ}ها، خوب", f"کتاب{ZWNJ}ها ، خوب"),
        ("si", f"ශ්{ZWJ}රී ලංකා!", f"ශ්{ZWJ}රී ලංකා !"),
        ("my", "မြန်မာ့ ဘာသာ", None),
        ("km", "ភាសាខ្មែរ ប៉ុន្តែ", None),
        ("yo", "ẹ́kọ́, ọ̀rọ̀.", "ẹ́kọ́ , ọ̀rọ̀ ."),
        ("ru", "за\u0301мок.", "за\u0301мок ."),
        ("en", "한국어 말 ꭰꭱ", None),
        ("de", "Sil\u00adbe", "Silbe"),
        ("en", f"a❤\ufe0fb 👩🏽{ZWJ}🚀🇨🇿🇩🇪", f"a ❤\ufe0f b 👩🏽{ZWJ}🚀 🇨🇿 🇩🇪"),
        ("en", "\u02aca \u01c3 x\ue000y <unk>, ไม่", "\u02aca \u01c3 x \ue000 y <unk> , ไม่"),
        ("cs", unicodedata.normalize("NFD", "Příliš žluťoučký kůň."), "Příliš žluťoučký kůň ."),
    ],
)
def test_words_stay_whole(language, raw, cut):
    assert text_settings(language, False, False).apply(raw).split() == (cut or raw).split()


@pytest.mark.parametrize(
    ("language", "raw", "cut"),
    [
        ("en", "I don’t, ‘Bob’s’ 1990’s", "I don 't , ' Bob 's ' 1990 's"),
        ("fr", "l’homme qu’il 'voit' là", "l' homme qu' il ' voit ' là"),
        ("uk", "м’ясо, п'ять і сімʼя", "м'ясо , п'ять і сім'я"),
        ("en", "м’ясо", "м'ясо"),
        ("tr", "İstanbul’da 1990'da 'ev'", "İstanbul'da 1990'da ' ev '"),
        ("uz", "O‘zbek", "O'zbek"),
        ("nl", "auto’s.", "auto's ."),
        ("ko", "'안녕'이라고", "' 안녕 ' 이라고"),
    ],
)
def test_an_apostrophe_stays_in_its_word_unless_it_marks_a_clitic(language, raw, cut):
    chosen = text_settings(language, False, False)
    assert chosen.apply(raw) == chosen.apply(cut) == cut


@pytest.mark.parametrize(
    ("language", "raw", "cut"),
    [
        ("cs", "Je to pravda. Muž spí.", "je to pravda . muž spí ."),
        ("cs", "Dne 5. května 2020. Bylo jich 5.", "dne 5. května 2020 . bylo jich 5 ."),
        ("cs", "Přišel MUDr. Novák, tzv. expert atd.", "přišel mudr. novák , tzv. expert atd."),
        ("en", "Mr. J. Smith of the U.S. took No. 5. So did I.", "mr. j. smith of the u.s. took no. 5 . so did i ."),
        ("de", "Am 3. Mai kam Dr. Meier. Er ging...", "am 3. mai kam dr. meier . er ging ..."),
        ("el", "Ο δρόμος. Τέλος", None),
    ],
)
def test_lower_cased_tokens_do_not_depend_on_case(language, raw, cut):
    chosen = text_settings(language, True, False)
    assert chosen.apply(raw) == chosen.apply(raw.lower()) == chosen.apply(raw.upper()) == (cut or "ο δρόμος . τέλος")


def test_every_combining_mark_stays_with_its_letter():
    marks = [chr(code) for code in range(0x20000) if unicodedata.category(chr(code))[0] == "M"]
    assert len(text_settings(True, False, False).apply(" ".join(f"x{mark}y," for mark in marks)).split()) == 2 * len(
        marks
    )


@pytest.mark.parametrize("options", [{"tokenize": "tr"}, {"language": "tr"}, {"language": "az-Latn"}])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_turkic_casing(options, form):
    chosen = text_settings(**{"tokenize": False, "lowercase": True, "zero_digits": False} | options)
    assert chosen.apply(unicodedata.normalize(form, "İki IŞIK")) == "iki ışık"


def test_other_languages_keep_their_i():
    assert text_settings(False, True, False, language="cs").apply("I") == "i"
    assert not text_settings(False, False, False, language="tr").has_options


def test_the_first_revision_cuts_as_it_did():
    old = TextSettings.from_stored(b'{"tokenize": "th", "lowercase": true, "zero_digits": false}')
    assert len(old.apply("แม่ ไม่ ได้ ซื้อ น้ำ").split()) == 12
    assert old.apply("İki IŞIK") == "i\u0307ki işik"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(f"aZIİé.,' -1\u0301\u0e48ม한我❤\ufe0f\u212b\u02ac\ue000{ZWJ}{ZWNJ}", max_size=8))
def test_tokenising_loses_nothing(raw):
    cut = text_settings("en", True, False).apply(raw)
    letters = (re.sub(f"[ {ZWJ}{ZWNJ}]", "", unicodedata.normalize("NFD", text)) for text in (cut, raw.lower()))
    assert len({"".join(sorted(text)) for text in letters}) == 1


def test_characters():
    chosen = text_settings(False, True, False, units="characters")
    assert chosen.apply(" Ku\u030an\u030c \t我们 <unk>\r") == "k ů ň ▁ 我 们 ▁ <unk>"


def test_pieces_are_those_of_sentencepiece_and_survive_storing(pieces, sentences):
    from sentencepiece import SentencePieceProcessor

    chosen = text_settings(False, False, False, units=pieces)
    restored = TextSettings.from_stored(chosen.as_json())
    assert restored == chosen and len(json.dumps(chosen.summary())) < 300
    for sentence in [*sentences[:20], "neznámé 我"]:
        expected = " ".join(SentencePieceProcessor(model_file=str(pieces)).encode(sentence, out_type=str))
        assert restored.apply(sentence) == restored.apply(expected) == expected
    assert restored.apply("caf\udce9").startswith("▁")
