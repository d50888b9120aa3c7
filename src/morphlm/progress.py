"""How long jobs report. Notes and warnings go through `logging`, under the name `morphlm`."""

from collections.abc import Callable

Progress = Callable[[str, float, str], None]
"""Called with the stage's name, the share of it that is done, and a short status."""


def silent(stage: str, share: float, status: str) -> None:
    """The Progress that shows nothing."""
