"""Files that releases wrote, with the scores that they gave then. Every later release must give the same."""

import json
from pathlib import Path

import pytest

import morphlm

STORED = Path(__file__).parents[1] / "stored"
RECORD = json.loads((STORED / "scores.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "name", sorted(path.name for path in STORED.glob("*.*") if path.suffix not in (".json", ".map"))
)
def test_a_stored_model_keeps_its_scores(name):
    model, scores = morphlm.load(STORED / name), RECORD[name]["scores"]
    assert model.score_batch(scores) == pytest.approx(list(scores.values()), abs=0.002)
    assert len(model.vocabulary()) == RECORD[name]["vocabulary_size"]
