"""Text that reads the same has one spelling, and the core's quick check trusts no text that cleaning changes."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphlm.engine._language_model import is_surely_clean
from morphlm.text.cleaning import clean, clean_word
from morphlm.text.sentences import encode

CLEAN = [
    "„Příliš žluťoučký kůň“ – 5 °C… €",
    "«съешь ещё», їжак",
    "ο δρόμος",
    "tiếng Việt",
    "שלום עולם",
    "شكراً، يا صديقي",
    "नमस्ते दुनिया।",
    "แม่ ไม่ ได้ ผู้",
    "我们，今日は 한국어 ▁a 🙂",
]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        (unicodedata.normalize("NFD", "kůň 한국"), "kůň 한국"),
        ("v\xa0pondělí\u202f10\u2009000\u3000a\u2028b", "v pondělí 10 000 a b"),
        ("\ufeffRe\u200bgie\xadrung\u200e\u2060", "Regierung"),
        ("e\xad\u0301", "é"),
        ("don’t don‘t donʼt don´t", "don't don't don't don't"),
        ("e\u2011mail ﬁnal", "e-mail final"),
        ("Auf\u200clage \u200dab\u200d", "Auflage ab"),
    ],
)
def test_cleaning(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize(
    "text", [*CLEAN, "کتاب\u200cها", "ب \u200c ه", "അവന്\u200d.", "👩\u200d🚀", "m² ½ ℃", "ĠhÃ´tel", "a\vb", "caf\udce9"]
)
def test_what_a_script_needs_is_kept(text):
    assert clean(text) == text


def test_a_word_stays_one_word():
    words = ["\xa0don’t", "v\xa0pondělí", "\xad", " a"]
    assert list(map(clean_word, words)) == ["don't", *words[1:]]


@pytest.mark.parametrize("text", CLEAN)
def test_the_core_knows_ordinary_text_to_be_clean(text):
    assert is_surely_clean(text.encode())


def test_the_core_trusts_no_character_that_cleaning_may_change():
    characters = [chr(code) for code in range(0x30000)]
    trusted = {character for character in characters if is_surely_clean(character.encode(errors="surrogatepass"))}
    assert all(clean(f"a{character}a") == f"a{character}a" for character in trusted)
    decomposed = (unicodedata.normalize("NFD", c) for c in characters if unicodedata.is_normalized("NFC", c))
    assert trusted.isdisjoint(mark for parts in decomposed for mark in parts[1:])
    marks = [character for character in trusted if unicodedata.combining(character)]
    pairs = [first + second for first in marks for second in marks]
    assert all(is_surely_clean(pair.encode()) == (clean(pair) == pair) for pair in pairs)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ae '\xa0\xad´’é\u0301\u0e38\u0e48ب\u200c\u200d\u200bﬁ\udcc5", max_size=6))
def test_cleaning_twice_changes_nothing(text):
    assert clean(clean(text)) == clean(text)
    assert clean(text) == text or not is_surely_clean(encode(text))
