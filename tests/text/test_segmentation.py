import pytest
from support import shared

import morphlm
from morphlm.errors import InputError
from morphlm.models.loading import open_clbl
from morphlm.text.segmentation import read_segmentation


@pytest.mark.parametrize(
    "text",
    [
        "# Output from Morfessor\n3 un + king + ly\n1 bon + bon\n7 20 + 00\n2 fox\n",
        "3\tun/PRE + king/STM + ly/SUF\n1\tbon/STM + bon/SUF\n7\t20/ZZZ + 00/SUF\n2\tfox/STM\n",
        "un king ly\nbon bon\n\n20 00\nfox\n",
        "\ufeffunkingly\tun king ly\r\nbonbon\tbon bon\r\n2000\t20 00\r\nfox\tfox\r\n",
        "unkingly un + king + ly\nbonbon bon + bon\n2000 20 + 00\nfox\n",
        "unkingly un king ly, unking ly\nbonbon bon bon, bonbon\n2000 20 00\nfox fox, fo x\n",
    ],
    ids=["morfessor", "flatcat", "plain", "named", "named-with-plus", "annotations"],
)
def test_each_layout_gives_the_same_morphs(tmp_path, text):
    (tmp_path / "morphs").write_text(text, encoding="utf-8")
    expected = {
        "unkingly": ["<un", "=king", ">ly"],
        "bonbon": ["=bon", ">bon"],
        "2000": ["=20", ">00"],
        "fox": ["=fox"],
    }
    assert read_segmentation(tmp_path / "morphs") == expected


def test_a_line_out_of_layout_is_refused(tmp_path):
    (tmp_path / "morphs").write_text("1 c + + + +\n2 fox + es\nhen + s\n")
    with pytest.raises(InputError, match="line 3: expected a count"):
        read_segmentation(tmp_path / "morphs")


@pytest.mark.parametrize(("name", "word"), [("baseline", "hyllyissä"), ("catmap", "aamuyöllä")])
def test_morfessors_own_files_are_read_once_their_encoding_is_named(name, word):
    path = shared(f"cases/public/morfessor/{name}.fi.latin1.gz")
    with pytest.raises(InputError, match=r"line \d+: is not UTF-8"):
        read_segmentation(path)
    assert read_segmentation(path, "latin-1")[word] == [f"={word[:-3]}", f">{word[-3:]}"]


def test_the_core_segments_unseen_words_into_known_morphs(tmp_path, caplog):
    (tmp_path / "text").write_text("unkind kingly kůňům fox\n", encoding="utf-8")
    (tmp_path / "morphs").write_text("un kind\nking ly\nkůň ům\n", encoding="utf-8")
    morphlm.train(tmp_path / "text", tmp_path / "m.mlm", segmentation=tmp_path / "morphs", epochs=1)
    assert "lacks 1 of the text's 4 words" in caplog.text
    core = open_clbl(tmp_path / "m.mlm").core
    names = bytes(core.section("factors")).decode().split()
    for word, expected in {"unkingly": "<un =king >ly", "foxům": "=fox >ům", "unzzzly": "<un >ly", "zzz": ""}.items():
        assert {names[row] for row in core.factors(word.encode())[0]} == set(expected.split())


def test_a_segmentation_of_another_text_is_refused(corpus, tmp_path):
    (tmp_path / "morphs").write_text("un kind\n")
    with pytest.raises(InputError, match="none of the text's words"):
        morphlm.train(corpus / "valid.txt", tmp_path / "m.mlm", segmentation=tmp_path / "morphs")


def test_a_header_is_no_word(tmp_path):
    (tmp_path / "morphs").write_text("word\tsegmentation\nfoxes\tfox es\nhens\then s\n")
    assert read_segmentation(tmp_path / "morphs").keys() == {"foxes", "hens"}
