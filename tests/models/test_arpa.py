import gzip
import lzma
import math
import os
import re
import sys
import textwrap
import threading

import pytest
from support import shared
from text.mutation import fuzz

import morphlm

TOY = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-1.5\t<unk>\t0
-99\t<s>\t-0.25
-0.5\t</s>\t0
-0.75\tkůň\t-0.125
-1\tběží\t0

\\2-grams:
-0.25\t<s> kůň
-0.5\tkůň běží

\\end\\
"""


@pytest.mark.parametrize(
    "saved",
    [
        TOY.encode(),
        TOY.replace("\n", "\r\n").encode(),
        TOY.encode("utf-8-sig"),
        TOY.rstrip().encode(),
        TOY.replace("\n", " \n").encode(),
        f"\nMade by some toolkit\n\n{TOY}\n\n".encode(),
        TOY.replace("ngram 1=", "ngram  1=      ").encode(),
        TOY.replace("\t", " ").encode(),
        textwrap.indent(TOY, "  ").encode(),
        re.sub(r"(?m)^(-\S+)\t", r"\1 ", TOY).encode(),
        TOY.replace("1=5", "1=6").replace("-1\tb", "-3\tkůň\t0\n-1\tb").encode(),
        TOY.replace("-0.75", "-7.5E-1").replace("\t0\n", "\t+0.\n").replace("-0.125", "-.125" + "0" * 30).encode(),
        gzip.compress(TOY.encode()),
        lzma.compress(TOY.encode()),
    ],
    ids=[
        *("plain", "crlf", "bom", "no-last-newline", "trailing-spaces", "preamble", "padded-counts"),
        *("spaces", "indented", "cmu", "repeated-word", "numbers", "gzip", "xz"),
    ],
)
def test_an_arpa_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "toy.arpa").write_bytes(saved)
    model = morphlm.load(tmp_path / "toy.arpa")
    assert model.score("kůň běží") == -1.25
    assert model.score("běží pes") == -3.25
    assert sorted(model.vocabulary()) == ["</s>", "<unk>", "běží", "kůň"]


def test_words_in_another_encoding_are_pointed_out(tmp_path, caplog):
    (tmp_path / "toy.arpa").write_text(TOY, encoding="iso8859-2")
    morphlm.load(tmp_path / "toy.arpa")
    assert "line 9: is not UTF-8" in caplog.text


def test_an_entry_broken_over_two_lines_is_named(tmp_path):
    (tmp_path / "toy.arpa").write_text(TOY.replace("-1\tb", "-1\t\nb"), encoding="utf-8")
    with pytest.raises(morphlm.MorphlmError, match="line 10: expected a probability and a word"):
        morphlm.load(tmp_path / "toy.arpa").vocabulary()


@pytest.mark.parametrize(
    ("text", "log10", "warning"),
    [
        (TOY, -1.25, None),
        (TOY.replace("-0.25\t<s>", "1e-7\t<s>"), -1, None),
        (TOY.replace("-0.25\t<s>", "0.02\t<s>"), -1, "line 13: a log probability is above 0"),
        (
            TOY.replace("1=5", "1=6").replace("-0.5\t</s>", "-inf\t</s>\n-0.5\t</s>"),
            -math.inf,
            "line 9: '</s>' is listed twice",
        ),
        (TOY.replace("1=5", "1=4").replace("-99\t<s>\t-0.25\n", ""), -1.25, "has no <s>"),
        (TOY.replace("1=5", "1=4").replace("-1.5\t<unk>\t0\n", ""), -1.25, "has no <unk>"),
        (TOY.replace("1=5", "1=4").replace("-0.5\t</s>\t0\n", ""), -2.25, "has no </s>"),
        (TOY.replace("ngram 2=2\n", "").partition("\\2")[0] + "\\end\\", -2.25, None),
    ],
    ids=["plain", "rounded-up", "above-0", "end-twice", "no-start", "no-unk", "no-end", "order-1"],
)
def test_an_odd_file_is_read_with_at_most_one_warning(tmp_path, caplog, capfd, text, log10, warning):
    (tmp_path / "toy.arpa").write_text(text, encoding="utf-8")
    assert morphlm.load(tmp_path / "toy.arpa").score("kůň běží") == log10
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_it_may_come_from_a_pipe(arpa, sentences, tmp_path, pack):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[pack(arpa.read_bytes())], daemon=True).start()
    model, stored = morphlm.load(pipe), morphlm.load(arpa)
    assert model.vocabulary() == stored.vocabulary()
    assert model.score_batch(sentences).tolist() == stored.score_batch(sentences).tolist()


def test_the_file_is_not_needed_after_loading(tmp_path):
    (tmp_path / "toy.arpa").write_text(TOY, encoding="utf-8")
    model = morphlm.load(tmp_path / "toy.arpa")
    (tmp_path / "toy.arpa").write_text(TOY.replace("kůň", "pes"), encoding="utf-8")
    assert model.predict("", 1) == [("kůň", -0.25)]


def test_morphlm_may_stand_for_kenlm(arpa, monkeypatch):
    expected = morphlm.load(arpa).score("na .")
    monkeypatch.setitem(sys.modules, "kenlm", morphlm)
    assert morphlm.Model(arpa).score("na .") == expected


def test_a_nul_does_not_end_a_sentence(engine, arpa):
    model = morphlm.load(arpa)
    assert model.score("na\0 bez ke") == model.score_batch(["na\0 bez ke"])[0] == model.score("unseen bez ke")
    assert "na\0" not in model and model.BaseFullScore(morphlm.State(), "na\0", morphlm.State()).oov


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (TOY[:100], "cut short"),
        (TOY.replace("-1\tběží", "one\tběží"), "line 10: .*one"),
        (TOY.replace("1=5", "1=4"), "line 10: .* more n-grams than the header"),
        (TOY.replace("1=5", "1=6"), "line 12: .* fewer n-grams than the header says"),
        (TOY.replace("2=2", "2=99999999999"), "line 3: .* above the limit"),
        (TOY.replace("2=2", "2=1999999990"), "line 16: .* fewer n-grams than the header says: 2, not"),
        (TOY.replace("2=2", "2=-1"), "line 3: expected 'ngram 2=COUNT'"),
        (TOY.replace("-0.75", "nan"), "line 9: expected a log probability"),
        (TOY.replace("-0.75", "-0,75"), "line 9: expected a log probability"),
        (TOY.replace("-0.125", "-inf"), "line 9: .* cannot be a back-off weight"),
        (TOY.replace("kůň běží", "kůň stojí"), "line 14: 'stojí' is not among the 1-grams"),
        (TOY.replace("\n", "\r"), "CR alone"),
        (TOY + TOY, "line 17: text follows"),
        (f"iARPA\n{TOY}", "line 1: .*iARPA.*compile-lm"),
        (f"qARPA 2 256 256\n{TOY}", "line 1: .*qARPA.*compile-lm"),
        (TOY.replace("<unk>\t0", "<unk>\t0²"), "line 6: expected a back-off weight"),
        *((f"# morphlm text settings: {bad}\n{TOY}", "line 1") for bad in ('{"lowercase": "no"}', '{"tokenize": 5}')),
        pytest.param(f"# morphlm text settings: {'[' * 5000}\n{TOY}", "line 1", id="nested"),
    ],
)
def test_a_bad_arpa_file_gets_one_plain_line(tmp_path, text, reason):
    (tmp_path / "toy.arpa").write_text(text, encoding="utf-8")
    with pytest.raises(morphlm.MorphlmError, match=reason) as caught:
        morphlm.load(tmp_path / "toy.arpa")
    assert "\n" not in str(caught.value) and "threw" not in str(caught.value) and ".cc" not in str(caught.value)


@pytest.mark.parametrize("comment", ["", '# morphlm text settings: {"lowercase": true, "tokenize": null}\n'])
def test_a_damaged_file_gives_scores_or_is_refused(tmp_path, comment):
    def check(path):
        model = morphlm.load(path)
        assert not math.isnan(model.score("kůň běží pes"))
        assert len(set(model.vocabulary())) == model.info()["vocabulary_size"] < 9

    fuzz(check, tmp_path / "toy.arpa", comment + TOY)


def test_other_tools_files_load():
    for path in shared("cases/public/arpa").iterdir():
        model = morphlm.load(path)
        best, log10 = model.predict("", 1)[0]
        assert model.score(best, eos=False) == pytest.approx(log10) and -3 < log10 < 0
