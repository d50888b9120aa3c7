"""Of two beams that differ in a word and then go on alike, a search of speech keeps the better."""

from itertools import zip_longest

import numpy as np
import pytest

import morphlm
from morphlm.models.model import backend_of
from morphlm.models.prefixes._word_scores import BeamFusion, WordScores, WordTables

PIECES = [" ", " to", " je", " pes", " p", "es", "s", " a", " ne", " jiné", " nekonečně", "."]


@pytest.fixture
def survivors(tmp_path):
    (tmp_path / "t.txt").write_text("to je pes a ne jiné\n" * 9 + "nekonečně\n", "utf-8")
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa")
    backend = backend_of(morphlm.load(tmp_path / "m.arpa"))
    scores = WordScores(WordTables(backend.language_model, backend.settings, [piece.encode() for piece in PIECES]))

    def search(*texts, is_speech=True, doubted=None):
        """Whether each beam is still in the search after these pieces, of which the decoder may doubt one."""
        fusion, own = BeamFusion(scores, [[], []], 2, is_speech), np.full((2, len(PIECES)), -1, np.float32)
        own[:, [piece == doubted for piece in PIECES]] = -20
        for step, pieces in enumerate(zip_longest(*(text.split("|") for text in texts), fillvalue=".")):
            fusion.fuse(own.copy(), 0.3, 0, 1, 16)
            fusion.advance([0, 1] if step else [0, 0], [*map(PIECES.index, pieces)])
        fusion.fuse(own, 0.3, 0, 1, 16)
        return (own.max(1) > -1000).tolist()

    return search


def test_the_worse_wording_goes_whether_it_is_ahead_or_behind(survivors):
    assert survivors(" to| je| pes| a| ne", " to| je| p|s| a| ne") == [True, False]
    assert survivors(" to| je| ne| a| ne| jiné", " to| je| p|es| a| ne") == [False, True]


def test_the_decoder_has_its_say(survivors):
    assert survivors(" to| je| pes| a| ne", " to| je| p|s| a| ne", doubted=" pes") == [False, True]


@pytest.mark.parametrize(
    "other",
    [
        " to| je| p|s| a",  # one word is too few
        " to| je| nekonečně| nekonečně| a| ne",  # it may be at another place in the speech
        " to| je| pes| a| ne| a| ne",  # it says the words again
    ],
)
def test_beams_that_have_not_met_both_stay(survivors, other):
    assert survivors(" to| je| pes| a| ne", other) == [True, True]


def test_translations_are_not_settled(survivors):
    assert survivors(" to| je| pes| a| ne", " to| je| p|s| a| ne", is_speech=False) == [True, True]
