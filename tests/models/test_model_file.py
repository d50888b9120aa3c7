import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_tables, save

import morphlm
from morphlm.models import clbl_file
from morphlm.models.loading import open_clbl


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return save(random_tables(0, words=30, classes=4), tmp_path_factory.mktemp("file") / "good.mlm")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:5], "cut short"),
        (lambda data: data[:100], "cut short"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data + data, "other data follows"),
        (lambda data: b"red fox\n", "is not a model"),
        (lambda data: b"\x89PNG\r\n\x1a\n" + data, "is not a model"),
        (lambda data: data[:8] + struct.pack("=I", 99) + data[12:], "format version 99"),
        (lambda data: data[:12] + data[12:16][::-1] + data[16:], "other byte order"),
        (lambda data: data.replace(b"w12\n", b"w21\n"), "'words' fails its checksum"),
        (gzip.compress, "Decompress it"),
    ],
)
def test_a_spoilt_file_is_refused_by_name(good, tmp_path, spoil, reason):
    path = tmp_path / "bad.mlm"
    path.write_bytes(spoil(good.read_bytes()))
    with pytest.raises(morphlm.MorphlmError, match=reason) as caught:
        morphlm.load(path)
    assert str(caught.value).startswith(f"{path}: ") and isinstance(caught.value, OSError)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(OSError, match="No such file"):
        morphlm.load(tmp_path / "none.mlm")
    with pytest.raises(OSError, match="not a regular file"):
        morphlm.load(tmp_path)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data())
def test_a_changed_byte_is_refused_or_is_padding(good, data):
    contents = bytearray(good.read_bytes())
    contents[data.draw(st.integers(0, len(contents) - 1))] ^= data.draw(st.integers(1, 255))
    good.with_name("changed.mlm").write_bytes(contents)
    try:
        changed = morphlm.load(good.with_name("changed.mlm"))
    except morphlm.MorphlmError:
        return
    assert changed.predict("w1 w917", 99) == morphlm.load(good).predict("w1 w917", 99)


@pytest.fixture(scope="module", params=["linear", "deep", "tree"])
def sound(request, good):
    """A file's sections, and sentences for it."""
    if request.param == "linear":
        return clbl_file.sections_of(random_tables(0, words=30)), ["w1 w917 kůň w3", "w27"]
    if request.param == "tree":
        tables = random_tables(0, dim=40, words=30, hidden=32, children=4, wide=10)
        return clbl_file.sections_of(tables), ["w1 w917 kůň w3", " ".join(tables.words)]
    stored = Path(__file__).parents[1] / "stored" / "deep-v2.mlm"
    names = [*clbl_file.sections_of(random_tables(0, words=30, hidden=32)), "ngrams"]
    backend = open_clbl(stored)
    words = b" ".join(backend.vocabulary[:40]).decode()
    return {name: bytes(backend.core.section(name)) for name in names if backend.core.has(name)}, [words, "kůň"]


def test_a_tree_must_have_as_many_parents_as_the_shape_says(tmp_path):
    """`shrink` copies the shape, and would write a file that cannot be unpacked."""
    sections = clbl_file.sections_of(random_tables(0, words=30, children=4))
    shape = np.frombuffer(bytes(sections["shape"]), clbl_file.SHAPE).copy()
    shape["classes"] -= 1
    with (tmp_path / "m.mlm").open("wb") as stream:
        clbl_file.write_sections(stream, sections | {"shape": shape.tobytes()})
    with pytest.raises(morphlm.MorphlmError, match="damaged"):
        morphlm.load(tmp_path / "m.mlm")


@settings(max_examples=400, derandomize=True, deadline=None)
@given(data=st.data())
def test_a_wrongly_written_file_is_refused_or_safe_to_use(good, sound, data):
    """Its checksums hold, so only the checks of its contents stand between it and the scorer."""
    sections, sentences = {name: bytearray(bytes(part)) for name, part in sound[0].items()}, sound[1]
    name = data.draw(st.sampled_from(sorted(sections)))
    at = data.draw(st.integers(0, max(len(sections[name]) - 4, 0)))
    sections[name][at : at + data.draw(st.sampled_from([4, 4, 4, 0, 8]))] = data.draw(st.binary(min_size=4, max_size=4))
    with good.with_name("wrong.mlm").open("wb") as stream:
        clbl_file.write_sections(stream, sections)
    try:
        model = morphlm.load(good.with_name("wrong.mlm"))
        scores = [*model.score_batch(sentences), *(log10 for _, log10 in model.predict("w2", 99))]
        model.info()
    except morphlm.MorphlmError:
        return
    assert np.isfinite(scores).all()
