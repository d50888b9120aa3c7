"""From texts and options to an untrained network and its validation text."""

import logging
from collections.abc import Collection, Sequence

import numpy as np

from morphlm.errors import InputError
from morphlm.progress import Progress
from morphlm.text.corpus import Corpus
from morphlm.text.files import StrPath
from morphlm.text.segmentation import Segmentation, find_morphs
from morphlm.training.recipe import Recipe

log = logging.getLogger(__name__)

MAX_CLASSES = 5000
MOST_HELD_OUT = 50_000  # tokens


def choose_vocabulary(corpus: Corpus, min_count: int, recipe: Recipe, seed: int) -> Corpus:
    by_chance = np.random.default_rng(seed).random(len(corpus.words)) < recipe.unknown_singletons
    return corpus.prune((corpus.counts < min_count) | (by_chance & (corpus.counts == 1)))


def check_coverage(path: StrPath | None, listed: Collection[str] | None, corpus: Corpus, otherwise: str) -> None:
    """Tell the user how far a file of segmentations or classes fits the text, if one was given."""
    if path is None or listed is None:
        return
    words = {*corpus.words} - {corpus.words[corpus.end], corpus.words[corpus.unknown]}
    missing = sum(word not in listed for word in words)
    if missing == len(words):
        raise InputError(path, None, "has none of the text's words. Is it cased and tokenised in the same way?")
    if missing:
        log.warning(f"{path} lacks {missing:,} of the text's {len(words):,} words, which {otherwise}")


def choose_morphs(
    words: Sequence[str], given: Segmentation | None, recipe: Recipe, seed: int, progress: Progress
) -> Segmentation | None:
    """None stands for affixes."""
    if given is not None or not recipe.morfessor or recipe.morphology == "none":
        return given
    progress("finding morphs", 0, "Morfessor takes minutes")
    return find_morphs(sorted(words), seed)
