import gzip
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import output_of, shared

from morphlm import MorphlmError
from morphlm.embeddings import Vectors, export_vectors, load_vectors
from morphlm.embeddings.vector_files import write_vectors

WORDS, MATRIX = ["kůň", "\xa0", "7"], [[1, -2.5], [0.125, 0], [3, 4]]
ROWS = "kůň 1 -2.5\n\xa0 1.25e-1 0\n7 3 4\n"


def binary(end=b"\n", header=b"3 2\n"):
    return header + b"".join(
        w.encode() + b" " + struct.pack("<2f", *r) + end for w, r in zip(WORDS, MATRIX, strict=True)
    )


def load(folder, content, **options):
    (folder / "v").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_vectors(folder / "v", **options)


LAYOUTS = {
    "word2vec": "3 2\n" + ROWS,
    "glove": ROWS,
    "fasttext": "3 2\n" + ROWS.replace("\n", " \n"),
    "windows": "\ufeff3 2\r\n" + ROWS.replace("\n", "\r\n"),
    "tabs and blank lines": "\n3\t2\n\n" + ROWS.replace(" ", "\t").replace("\n", "\n\n"),
    "no last line end": ROWS.rstrip(),
    "a repeated word and a phrase": "5 2\n" + ROWS + "kůň 9 9\n. . . 9 9\n",
    "gzip": gzip.compress(ROWS.encode()),
    "binary": binary(),
    "binary with no line ends": binary(b""),
    "binary gzip": gzip.compress(binary()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_vectors(tmp_path, layout):
    vectors = load(tmp_path, LAYOUTS[layout])
    assert (vectors.words, vectors.matrix.tolist()) == (WORDS, MATRIX)
    assert load(tmp_path, LAYOUTS[layout], max_words=2).words == WORDS[:2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("3 2\na 1 2\nb 3 4\n", "says 3 vectors, but it holds 2"),
        ("2 2\n" + ROWS, "says 2 vectors, but it holds 3"),
        (binary(header=b"4 2\n"), "says 4 vectors, but it holds 3"),
        (binary()[:-4], "cut short or damaged after 2 of 3"),
        (binary().replace("ů".encode(), b"\xf9").replace(b"\xc2", b""), "word 1 is not UTF-8"),
        pytest.param((ROWS * 30).encode() + b"\xe9 1 2\n" * 11, "line 91: is not UTF-8 .* 11 cannot", id="many"),
        ("2 3\nкот 1 2\nпёс 1 2 3\n", "line 2: expected a word and 3 numbers, found 2"),
        ("a 1 2\nb 1 2 3\n", "line 2: expected a word and 2 numbers, found 3"),
        ("a 1 2\nb\n", "line 2: .* found 'b'"),
        ("a 1 2\nb 1,5 2\n", "line 2: .* found '1,5'"),
        ("a 1 2\nb 1,5 2 3\n", "line 2: .* found '1,5'"),
        ("a 1 2\nb nan 2\n", "line 2: .* NaN"),
        pytest.param("a 1 2\nb " + "1" * 500_000 + "x 2\n", "line 2: .* found '111", id="a long field"),
        ("a 1 1e60\n", "line 1: .* past"),
        ("Some plain text\n", "line 1: .* found 'plain'"),
        ("1 2\ncafé 1 2\n".encode("latin-1"), "line 2: is not UTF-8"),
        ("9000000000 300\n", "the limits are"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "is a fastText model"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(MorphlmError, match=message):
        load(tmp_path, content)


UNUSABLE = {
    "a word cut within a character": (b"k\xc5", [1, 2], "not UTF-8"),
    "no word": (b"", [0.5, 2], "has no word"),
    "nan": (b"x", [np.nan, 2], "'x' holds NaN"),
    "too few numbers": (b"x", [1], "found 1"),
    "too many numbers": (b"x", [1, 2, 3], "found 3"),
}


@pytest.mark.parametrize("place", [0, 2, 3])
@pytest.mark.parametrize(
    ("layout", "fault"),
    [(layout, fault) for layout in ("text", "glove") for fault in UNUSABLE]
    + [("binary", fault) for fault in list(UNUSABLE)[:3]],
)
def test_one_unusable_entry_is_skipped_and_shown(tmp_path, caplog, layout, fault, place):
    rows = [(word.encode(), vector) for word, vector in zip(WORDS, MATRIX, strict=True)]
    rows.insert(place, UNUSABLE[fault][:2])
    pack = (lambda row: struct.pack("<2f", *row)) if layout == "binary" else lambda r: " ".join(map(str, r)).encode()
    vectors = load(tmp_path, b"4 2\n" * (layout != "glove") + b"".join(w + b" " + pack(r) + b"\n" for w, r in rows))
    assert (vectors.words, vectors.matrix.tolist()) == (WORDS, MATRIX)
    assert "skipped 1 unusable" in caplog.text and UNUSABLE[fault][2] in caplog.text


def test_a_byte_order_mark_can_be_a_word(tmp_path):
    assert load(tmp_path, "2 2\na 1 2\n\ufeff 3 4\n").vector("\ufeff").tolist() == [3, 4]


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.vec.gz", "v.bin.gz"])
def test_gensim_loads_what_we_write(keyed_vectors, tmp_path, name):
    load(tmp_path, ROWS)
    export_vectors(tmp_path / "v", tmp_path / name)
    theirs = keyed_vectors.load_word2vec_format(str(tmp_path / name), binary="bin" in name)
    assert (theirs.index_to_key, theirs.vectors.tolist()) == (WORDS, MATRIX)


def test_a_binary_file_of_many_blocks_from_gensim(keyed_vectors, tmp_path):
    theirs = keyed_vectors(300)
    theirs.add_vectors([f"w{n}" for n in range(2000)], np.random.default_rng(0).normal(size=(2000, 300)))
    theirs.save_word2vec_format(str(tmp_path / "v"), binary=True)
    assert (load_vectors(tmp_path / "v").matrix == theirs.vectors).all()


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.text('a1.é#\xa0\u2028\x85"', min_size=1, max_size=4), min_size=3, max_size=3, unique=True),
    arrays(np.float32, (3, 4), elements=st.floats(-1e6, 1e6, width=32, allow_subnormal=False)),
    st.sampled_from(["v.vec", "v.bin"]),
)
def test_vectors_survive_writing_and_reading(tmp_path_factory, words, matrix, name):
    path = tmp_path_factory.getbasetemp() / name
    with path.open("w", encoding="utf-8") as stream:
        write_vectors(stream, path, Vectors(words, matrix))
    assert load_vectors(path).words == words
    np.testing.assert_allclose(load_vectors(path).matrix, matrix, rtol=1e-6)


def test_vectors_come_through_a_pipe():
    assert output_of("embed", "neighbours", "-", "7", "-k", 1, stdin=ROWS) == "7\t\xa0\t0.6000\n"


@pytest.mark.parametrize(
    "name", ["fasttext.en.vec", "fasttext.ru.vec", "glove.txt", "word2vec.bin", "word2vec.en.txt", "word2vec.it.txt"]
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # gensim leaves a file with no header open
def test_other_tools_files_read_as_in_gensim(keyed_vectors, name):
    path = shared(f"cases/public/vectors/{name}")
    theirs = keyed_vectors.load_word2vec_format(str(path), binary="bin" in name, no_header="glove" in name)
    ours = load_vectors(path)
    assert ours.words == theirs.index_to_key
    np.testing.assert_allclose(ours.matrix, theirs.vectors, rtol=1e-6)
