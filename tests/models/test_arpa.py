import gzip
import lzma
import math
import os
import re
import subprocess
import textwrap
from pathlib import Path

import kenlm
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
        gzip.compress(TOY.encode()),
        lzma.compress(TOY.encode()),
    ],
    ids=[
        *("plain", "crlf", "bom", "no-last-newline", "trailing-spaces", "preamble", "padded-counts"),
        *("spaces", "indented", "cmu", "repeated-word", "gzip", "xz"),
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


def test_a_nul_does_not_end_a_sentence(arpa):
    model = morphlm.load(arpa)
    assert model.score("na\0 bez ke") == model.score_batch(["na\0 bez ke"])[0] == model.score("unseen bez ke")


def test_a_model_without_an_end_of_sentence_scores_it_as_unknown(tmp_path, caplog):
    (tmp_path / "toy.arpa").write_text(TOY.replace("-0.5\t</s>\t0\n", "").replace("1=5", "1=4"), encoding="utf-8")
    assert morphlm.load(tmp_path / "toy.arpa").score("kůň běží") == -2.25
    assert "has no </s>" in caplog.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (TOY[:100], "cut short"),
        (TOY.replace("-1\tběží", "one\tběží"), "line 10: .*one"),
        (TOY.replace("1=5", "1=4"), "line"),
        (TOY.replace("1=5", "1=6"), "line 12: .* fewer n-grams than the header says"),
        (TOY.replace("2=2", "2=99999999999"), "line 3: the file cannot hold that many"),
        (TOY.replace("2=2", "2=-1"), "line 3: the file cannot hold that many"),
        (TOY.replace("<unk>\t0", "<unk>\t0²"), "line 6: .*Expected newline"),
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


@pytest.mark.skipif("MORPHLM_KENLM" not in os.environ, reason="needs MORPHLM_KENLM, the folder of KenLM's programs")
@pytest.mark.parametrize("structure", ["probing", "trie"])
def test_a_kenlm_binary_file_is_the_same_model(arpa, sentences, tmp_path, structure):
    build = Path(os.environ["MORPHLM_KENLM"]) / "build_binary"
    subprocess.run([build, structure, arpa, tmp_path / "m.bin"], check=True, capture_output=True)
    model = morphlm.load(tmp_path / "m.bin")
    assert sorted(model.vocabulary()) == sorted(morphlm.load(arpa).vocabulary())
    assert model.score(sentences[0]) == pytest.approx(kenlm.Model(str(arpa)).score(sentences[0]))
