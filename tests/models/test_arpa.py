import gzip
import lzma
import os
import subprocess
from pathlib import Path

import kenlm
import pytest
from support import shared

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
        gzip.compress(TOY.encode()),
        lzma.compress(TOY.encode()),
    ],
    ids=["plain", "crlf", "bom", "no-last-newline", "trailing-spaces", "preamble", "padded-counts", "gzip", "xz"],
)
def test_an_arpa_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "toy.arpa").write_bytes(saved)
    model = morphlm.load(tmp_path / "toy.arpa")
    assert model.score("kůň běží") == -1.25
    assert model.score("běží pes") == -3.25
    assert sorted(model.vocabulary()) == ["</s>", "<unk>", "běží", "kůň"]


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
    ],
)
def test_a_bad_arpa_file_gets_one_plain_line(tmp_path, text, reason):
    (tmp_path / "toy.arpa").write_text(text, encoding="utf-8")
    with pytest.raises(morphlm.MorphlmError, match=reason) as caught:
        morphlm.load(tmp_path / "toy.arpa")
    assert "\n" not in str(caught.value) and "threw" not in str(caught.value) and ".cc" not in str(caught.value)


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
