import pytest
from support import shared

from morphlm import MorphlmError
from morphlm.embeddings.word_lists import read_dictionary, read_rated_pairs


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "list").write_bytes(content.encode())
        return tmp_path / "list"

    return save


@pytest.mark.parametrize(
    "content",
    [
        "dog perro\nhorse kůň\n",
        "\ufeffdog\tperro\r\n\r\nhorse\tkůň\t\r\n",
        "dog\tperro\n  horse   kůň\ndog perro",
        "dog, perro\nhorse, kůň\n",
        '"dog";"perro";\n;;\n"horse";"kůň";\n',
    ],
)
def test_dictionary_layouts(saved, caplog, content):
    assert read_dictionary(saved(content)) == [("dog", "perro"), ("horse", "kůň")]
    assert not caplog.text


def test_punctuation_can_be_a_word_of_a_dictionary(saved):
    assert read_dictionary(saved('dog\tperro\n"\t«\n,\t,\n')) == [("dog", "perro"), ('"', "«"), (",", ",")]


def test_unusable_dictionary_lines_are_counted_and_shown(saved, caplog):
    assert len(read_dictionary(saved("dog perro\nice cream helado\nalone\nhot dog\tperrito\ncat gato\n"))) == 2
    assert "skipped 3 line(s)" in caplog.text and "line 2 'ice cream helado'" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "cat dog 7.5\nsun moon 3\n",
        "# ratings\nWord 1\tWord 2\tHuman (mean)\r\ncat\tdog\t\t7.5\r\n\r\nsun\tmoon\t3\r\n",
        "word1,word2,sim\ncat,dog,7.5\nsun,moon,3\n",
        "cat;dog;7,5\nsun;moon;3\n",
        "cat dog 7,5\nsun\tmoon\t3\n",
    ],
)
def test_rated_pair_layouts(saved, content):
    assert read_rated_pairs(saved(content)) == [("cat", "dog", 7.5), ("sun", "moon", 3)]


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_dictionary, "\n\n", "is empty"),
        (read_dictionary, "dog perro 0.9\n", "line 1: expected a word and its translation"),
        (read_rated_pairs, "cat dog 7\nsun moon high\n", "line 2: expected two words and a rating"),
        (read_rated_pairs, "cat dog 7\nsun moon nan\n", "line 2"),
        (read_rated_pairs, "cat dog 7.5\nsun moon 1,200\n", "line 2: '1,200' has another decimal mark"),
        (read_rated_pairs, "cat dog N 7\n", "no other column"),
    ],
)
def test_faulty_lists_are_refused(saved, read, content, message):
    with pytest.raises(MorphlmError, match=message):
        read(saved(content))


def test_what_was_taken_for_a_header_is_shown(saved, caplog):
    with caplog.at_level("INFO"):
        assert read_rated_pairs(saved("cat dog n/a\nsun moon 3\n")) == [("sun", "moon", 3)]
    assert "line 1 'cat dog n/a'" in caplog.text


def test_the_published_similarity_sets_are_read_whole():
    for path in shared("data/similarity").iterdir():
        assert len(read_rated_pairs(path)) == len(path.read_bytes().splitlines()) - (path.suffix == ".csv"), path
