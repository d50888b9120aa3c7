import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

from morphlm import MorphlmError
from morphlm.embeddings import load_lexicon

STORED = Path(__file__).parents[1] / "stored" / "lexicon-v1.map"


def test_a_stored_map_still_opens():
    """It was fitted, whitened, on five invented points in each language."""
    found = load_lexicon(STORED).translate(["horse", "dog", "cat", "hen", "fox"], 1)
    assert [ranking[0][0] for ranking in found.values()] == ["kůň", "pes", "kočka", "slepice", "liška"]


def test_a_map_gives_what_was_fitted(languages):
    assert load_lexicon(languages.map).translate(["s7", "s399"]) == languages.lexicon.translate(["s7", "s399"])


def test_damage_is_refused_or_changes_nothing(tmp_path):
    whole, expected, refused = STORED.read_bytes(), load_lexicon(STORED).translate(["dog"]), 0
    places = range(0, len(whole), 5)
    flipped = [whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :] for at in places]
    for content in [*flipped, *(whole[:at] for at in places[::20])]:
        (tmp_path / "map").write_bytes(content)
        try:
            assert load_lexicon(tmp_path / "map").translate(["dog"]) == expected
        except MorphlmError:
            refused += 1
    assert refused > len(places) / 2


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("description", np.array(json.dumps({"format": "morphlm-lexicon", "version": 2}).encode()), "version 2"),
        ("description", np.array(b"{}"), "not a MAP"),
        ("source_words", np.array([{"a pickled": "object"}]), "damaged"),
        ("target_hubness", np.zeros(2, np.float32), "damaged"),
        ("target_hubness", np.full(5, np.nan, np.float32), "damaged"),
    ],
)
def test_contents_are_checked(tmp_path, name, array, message):
    with np.load(STORED) as arrays:
        np.savez(tmp_path / "map.npz", **{**arrays, name: array})
    with pytest.raises(MorphlmError, match=message):
        load_lexicon(tmp_path / "map.npz")


@pytest.mark.parametrize(
    "header", [b"'shape': (99999999999,)}", b"'shape': (4,)}", b"'shape': ((5,)}", b"'shape': 5 5}"]
)
def test_an_arrays_header_is_not_trusted(tmp_path, header):
    with zipfile.ZipFile(STORED) as whole, zipfile.ZipFile(tmp_path / "map", "w") as damaged:
        for name in whole.namelist():
            content = whole.read(name)
            if name == "target_hubness.npy":
                content = re.sub(rb"'shape': .*} *", lambda old: header.ljust(len(old[0])), content, count=1)
            damaged.writestr(name, content)
    with pytest.raises(MorphlmError, match="damaged"):
        load_lexicon(tmp_path / "map")


def test_other_files_are_named_as_such(languages, tmp_path):
    (tmp_path / "empty").touch()
    for path, message in {
        languages.source: "not a MAP",
        tmp_path / "empty": "is empty",
        tmp_path / "x": "No such",
    }.items():
        with pytest.raises(MorphlmError, match=message):
            load_lexicon(path)
