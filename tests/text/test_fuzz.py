"""Damaged texts, classes and segmentations are read to whole words, or refused."""

import gzip

import pytest
from text.mutation import fuzz

from morphlm.text.classes import read_classes
from morphlm.text.segmentation import read_segmentation
from morphlm.text.sentences import read_corpus, split_words

TEXT = "<s> kůň běží </s>\n\nred fox\n".encode()


@pytest.mark.parametrize("sample", [TEXT, gzip.compress(TEXT, mtime=0)], ids=["plain", "gzip"])
def test_texts(sample, tmp_path):
    def check(path):
        assert all({"<s>", "</s>"}.isdisjoint(split_words(line)) and "\0" not in line for line in read_corpus(path))

    fuzz(check, tmp_path / "text", sample)


@pytest.mark.parametrize("sample", ["00\tred\t2\n01\tkůň\t1\n", "red 7\nkůň 2\n"], ids=["brown", "mkcls"])
def test_classes(sample, tmp_path):
    def check(path):
        classes = read_classes(path)
        assert classes and split_words(" ".join(classes)) == list(classes)

    fuzz(check, tmp_path / "classes", sample)


@pytest.mark.parametrize(
    "sample",
    [
        "# Morfessor\n3 un/PRE + king*2/STM\n1 ků + ň\n2 fox\n",
        "unkind un kind\nfoxes fox + es\nhen\n",
        "un kind\nfox\n",
    ],
    ids=["counted", "named", "plain"],
)
def test_segmentations(sample, tmp_path):
    def check(path):
        for word, morphs in read_segmentation(path).items():
            assert word and morphs and all(len(morph) > 1 and morph[0] in "<=>" for morph in morphs)

    fuzz(check, tmp_path / "morphs", sample)
