"""A training text is read alike whatever the length of its lines."""

import pytest

from morphlm.errors import InputError
from morphlm.text import line_parts, numbering
from morphlm.text.corpus import Corpus
from morphlm.text.settings import TextSettings, text_settings


def tokens_of(path, settings, processes=1):
    corpus = Corpus.read([path], settings, processes=processes)
    return [corpus.words[token] for token in corpus.tokens]


@pytest.mark.parametrize("options", [{}, {"tokenize": True}, {"units": "characters"}])
@pytest.mark.parametrize("size", [16, 17, 23, 40])
def test_parts_give_the_tokens_of_whole_lines(tmp_path, monkeypatch, options, size):
    settings = text_settings(**{"tokenize": False, "lowercase": False, "zero_digits": False} | options)
    lines = ["kůň atd. a  žába,\t" * 9 + "我们" * 30 + " x", "", "a", "sixteen letters.", "b " * 8]
    (tmp_path / "text").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    expected = [token for line in lines if line for token in [*settings.apply(line).split(), "</s>"]]
    monkeypatch.setattr(line_parts, "PART_BYTES", size)
    assert tokens_of(tmp_path / "text", settings) == expected


@pytest.mark.parametrize("options", [{}, {"tokenize": True}, {"units": "characters"}])
def test_several_processes_read_what_one_line_at_a_time_gives(tmp_path, monkeypatch, options):
    settings = text_settings(**{"tokenize": False, "lowercase": True, "zero_digits": False} | options)
    lines = ["", " ", *(f" Kůň{n % 7}, a  žába{n}." * (n % 4) for n in range(60)), "", ""]
    (tmp_path / "text").write_text("\n".join(lines), encoding="utf-8")
    expected = [token for line in lines if line.strip() for token in [*settings.apply(line).split(), "</s>"]]
    monkeypatch.setattr(line_parts, "PART_BYTES", 24)
    monkeypatch.setattr(numbering, "_LINES_AT_ONCE", 2)
    assert tokens_of(tmp_path / "text", settings, 2) == expected


def test_a_fault_far_into_a_text_has_its_line_number(tmp_path, monkeypatch):
    monkeypatch.setattr(numbering, "_LINES_AT_ONCE", 10)
    (tmp_path / "text").write_bytes(b"a b\n" * 500 + b"k\xf9\xf2\n")
    with pytest.raises(InputError, match="line 501: is not UTF-8"):
        tokens_of(tmp_path / "text", TextSettings(), 2)


def test_a_line_may_be_longer_than_the_limit_and_a_word_may_not(tmp_path, monkeypatch):
    monkeypatch.setattr(line_parts, "PART_BYTES", 100)
    monkeypatch.setattr(line_parts, "MAX_LINE_BYTES", 1000)
    (tmp_path / "text").write_text("ab " * 1000 + "\n" + "x" * 2000)
    assert len(tokens_of(tmp_path / "text", text_settings(False, False, False, units="characters"))) == 5001
    with pytest.raises(InputError, match="line 2: has no space"):
        tokens_of(tmp_path / "text", TextSettings())
