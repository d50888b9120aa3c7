import bz2
import gzip
import lzma

import pytest

from morphlm.errors import InputError
from morphlm.text import files
from morphlm.text.outputs import write_text
from morphlm.text.sentences import read_corpus, read_texts, split_words

TEXT = "kůň běží\nred fox\n"


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace(" ", "\t").encode(),
        TEXT.replace("\n", " \n\n \t\n").encode(),
        TEXT.rstrip().encode(),
        "<s> kůň běží </s>\nred fox </s>\n".encode(),
        *(module.compress(TEXT.encode()) for module in (gzip, bz2, lzma)),
    ],
    ids=["bom", "crlf", "tabs", "blank-lines", "no-last-newline", "markers", "gzip", "bzip2", "xz"],
)
def test_a_text_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "text").write_bytes(saved)
    assert [split_words(line) for line in read_corpus(tmp_path / "text")] == [["kůň", "běží"], ["red", "fox"]]


def test_only_a_line_feed_ends_a_line(tmp_path):
    (tmp_path / "text").write_bytes("a\u2028b\x0cc\rd\n\n<s>\ne\n".encode())
    assert [split_words(line) for [line] in read_texts(tmp_path / "text")] == [["a\u2028b", "c", "d"], [], [], ["e"]]


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"fine\ncaf\xe9\n", r"line 2: is not UTF-8 \(byte 0xe9\)"),
        (TEXT.encode("utf-16"), "line 1: .*UTF-16"),
        (b"red fox\rold hen\r", "line 1: .*CR alone"),
        (b"red fox\nold </s> <s> hen\n", "line 2: .*inside a sentence"),
        (b"\n\\data\\\nngram 1=3\n", "is a language model"),
        (files.MODEL_MAGIC + bytes(9), "is a language model"),
        *((module.compress(TEXT.encode() * 99)[:-9], "cut short") for module in (gzip, bz2, lzma)),
        (gzip.compress(TEXT.encode())[:10] + b"\xff" * 30, "decompress"),
        (b"fine\n" + b"x" * 2000, "line 2: is longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_text_is_refused_with_its_cause(tmp_path, monkeypatch, saved, reason):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1000)
    (tmp_path / "text").write_bytes(saved)
    with pytest.raises(InputError, match=reason) as caught:
        list(read_corpus(tmp_path / "text"))
    assert str(caught.value).startswith(str(tmp_path / "text"))


def test_an_output_is_written_whole_or_not_at_all(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(ZeroDivisionError), write_text(tmp_path / "out", inputs=()) as stream:
        stream.write("half")
        stream.write(str(1 / 0))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
