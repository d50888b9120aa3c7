"""A model that knows no word, for a user who has terms and no model."""

from pathlib import Path

from morphlm.models.model import Model


def blank_model() -> Model:
    """Its default weight in a recogniser is 0. It guesses no forms."""
    return Model(Path(__file__).with_name("blank.arpa"))
