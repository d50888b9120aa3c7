import os
import subprocess
import sys
from pathlib import Path

import pytest
from models.test_overwriting import assert_mapped_only_on_request, overwrite

import morphlm
from morphlm.text.mixture_file import write_mixture


@pytest.fixture
def build(kenlm, tmp_path):
    if "MORPHLM_KENLM" not in os.environ:
        pytest.skip("needs MORPHLM_KENLM, the folder of KenLM's programs")

    def binary(arpa, *options):
        command = [Path(os.environ["MORPHLM_KENLM"]) / "build_binary", *options, arpa, tmp_path / "m.bin"]
        subprocess.run(command, check=True, capture_output=True)
        return tmp_path / "m.bin"

    return binary


@pytest.mark.parametrize("structure", ["probing", "trie"])
def test_a_binary_file_is_the_same_model(build, arpa, sentences, structure):
    model, text = morphlm.load(path := build(arpa, structure)), morphlm.load(arpa)
    path.write_bytes(b"")
    assert sorted(model.vocabulary()) == sorted(text.vocabulary())
    assert model.score_batch(sentences) == pytest.approx(text.score_batch(sentences))


def test_a_word_may_end_in_unk(build, tmp_path):
    (tmp_path / "text").write_text("a x<unk> b\nb y<unk> a\n")
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa", order=2)
    assert len(morphlm.load(build(tmp_path / "m.arpa")).vocabulary()) == 6


def test_one_without_its_words_scores_and_mixes(build, arpa, tmp_path):
    path = build(arpa, "-v")
    with (tmp_path / "m.mix").open("w") as stream:
        write_mixture(stream, tmp_path / "m.mix", [str(path), str(arpa)], [1, 1])
    assert morphlm.load(tmp_path / "m.mix").score("na qq") == pytest.approx(morphlm.load(arpa).score("na qq"))
    with pytest.raises(morphlm.MorphlmError, match="without its vocabulary"):
        morphlm.load(path).vocabulary()


def test_it_keeps_its_scores_when_written_over(build, arpa, tmp_path):
    overwrite(build(arpa), arpa, tmp_path)


def test_it_is_mapped_only_on_request(build, arpa, monkeypatch):
    assert_mapped_only_on_request(build(arpa), monkeypatch)


def test_a_cut_file_gets_one_line(build, arpa):
    os.truncate(path := build(arpa), 1000)
    with pytest.raises(morphlm.MorphlmError, match=r"m.bin: KenLM cannot load it: Binary file has size 1000 .*\d$"):
        morphlm.load(path)


def test_it_loads_where_morphlm_stands_for_kenlm(build, arpa, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", morphlm)
    assert morphlm.load(build(arpa)).order == 4
    assert sys.modules["kenlm"] is morphlm


def test_without_the_package_it_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    (tmp_path / "m.bin").write_bytes(b"mmap lm http://kheafield.com/code format version 5\n\0")
    with pytest.raises(morphlm.MorphlmError, match=r"ARPA file .*pip install kenlm"):
        morphlm.load(tmp_path / "m.bin")
