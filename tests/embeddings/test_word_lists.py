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


@pytest.mark.parametrize("remarks", [("pet", "farm"), ("a pet", "on a farm"), ("# a pet", "")])
@pytest.mark.parametrize("separator", "\t,; ")
def test_a_column_of_remarks_is_left_out_and_shown(saved, caplog, separator, remarks):
    def table(*rows):
        return saved("".join(f"{separator.join([*row, remark])}\n" for row, remark in zip(rows, remarks, strict=True)))

    pairs = [("dog", "perro"), ("horse", "kůň")]
    assert read_dictionary(table(*pairs)) == pairs
    assert read_rated_pairs(table(("a", "b", "7.5"), ("c", "d", "3"))) == [("a", "b", 7.5), ("c", "d", 3)]
    assert "only the first 2 fields" in caplog.text and "only the first 3 fields" in caplog.text


def test_a_remark_does_not_stand_in_for_a_missing_translation(saved, caplog):
    assert read_dictionary(saved("dog,perro,pet\nhen,,unsure\n")) == [("dog", "perro")]
    assert "skipped 1 line(s)" in caplog.text


@pytest.mark.parametrize("header", ["source target", "English\tEspañol", "en es", "src_word tgt_word", "# animals"])
def test_a_dictionarys_header_is_dropped_and_shown(saved, caplog, header):
    with caplog.at_level("INFO"):
        assert read_dictionary(saved(f"{header}\ndog perro\n")) == [("dog", "perro")]
    assert "for a header" in caplog.text


@pytest.mark.parametrize(("first", "doubt"), [("source fuente", False), ("no no", False), ("Wort Bedeutung", True)])
def test_a_first_entry_is_kept_with_a_warning_if_in_doubt(saved, caplog, first, doubt):
    assert read_dictionary(saved(f"{first}\ndog perro\n")) == [tuple(first.split()), ("dog", "perro")]
    assert ("If it is a header" in caplog.text) == doubt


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
        (read_dictionary, "dog = perro\ncat = gato\n", "line 1: expected a word and its translation"),
        (read_dictionary, "a dog\tun perro\na cat\tun gato\n", "line 1: expected a word and its translation"),
        (read_rated_pairs, "cat dog 7\nsun moon high\n", "line 2: expected two words and a rating"),
        (read_rated_pairs, "cat dog 7\nsun moon nan\n", "line 2"),
        (read_rated_pairs, "cat dog 7.5\nsun moon 1,200\n", "line 2: '1,200' has another decimal mark"),
        (read_rated_pairs, "a b pos sim\ncat dog N 7\nsun moon N 3\n", "line 2: .* in that order"),
        (read_rated_pairs, "cat,dog,7,5\nsun,moon,3,5\n", "line 1: has two numbers"),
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
