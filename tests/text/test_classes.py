import pytest
from support import shared

import morphlm
from morphlm.errors import InputError
from morphlm.models.clbl_file import CLASS
from morphlm.models.loading import open_clbl
from morphlm.text.classes import read_classes
from morphlm.training.network.output_layer import read_output_layer


@pytest.mark.parametrize(
    "text",
    ["00\tred\t2\n00\told\t1\n01\tfox\t2\n01\then\t1\n", "\ufeffred\t7\r\nfox\t2\r\n\r\nhen\t2\r\nold\t7\r\nowl 9"],
    ids=["brown", "mkcls"],
)
def test_a_model_has_the_classes_of_the_file(tmp_path, text, caplog):
    (tmp_path / "text").write_text("red fox\nred hen\nold fox ran\n")
    (tmp_path / "classes").write_text(text, encoding="utf-8")
    morphlm.train(tmp_path / "text", tmp_path / "m.mlm", classes=tmp_path / "classes", epochs=1)
    backend = open_clbl(tmp_path / "m.mlm")
    tree = read_output_layer(backend).tree
    members = [[backend.vocabulary[w] for w in node.all_words()] for node in tree.branches() if node.kind == CLASS]
    assert [set(words) for words in members[:2]] == [{b"red", b"old"}, {b"fox", b"hen"}]
    assert "lacks 1 of the text's 5 words" in caplog.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("red 1\nfox\n", "line 2: expected"),
        ("1 red\n1 old\n", "line 2: '1' is in two classes"),
        (";KategProblem:cats: 2   words: 2\n0:$,\n", r"line 1: .*\.cats"),
        ("\n", "is empty"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, reason):
    (tmp_path / "classes").write_text(text)
    with pytest.raises(InputError, match=reason):
        read_classes(tmp_path / "classes")


@pytest.mark.parametrize(
    ("name", "words"),
    [("brown.en.paths", 70096), ("brown.toy.paths", 5), ("joshua.class.map", 5140), ("mkcls.en.classes", 155)],
)
def test_other_tools_files_are_read(name, words):
    assert len(read_classes(shared(f"cases/public/classes/{name}"))) == words


@pytest.mark.parametrize(
    "text",
    [
        "word class\nword 1\nfox 1\n",
        "Wort\tKlasse\nword\t1\nfox\t1\n",
        "token cluster\nword N\nfox N\n",
        "bits word count\n1 word 7\n1 fox 2\n",
        "word class\nfox class\n",
    ],
)
def test_a_header_is_no_entry(tmp_path, text):
    (tmp_path / "classes").write_text(text)
    classes = read_classes(tmp_path / "classes")
    assert classes.keys() == {"word", "fox"} and classes["word"] == classes["fox"]
