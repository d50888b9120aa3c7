"""Fits a lexicon to two sets of vectors."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from morphlm.embeddings.bilingual.lexicon import Dictionary, Lexicon
from morphlm.embeddings.bilingual.map_file import write_lexicon
from morphlm.embeddings.bilingual.mapping import Method, Recipe, self_learn
from morphlm.embeddings.loading import load_vectors
from morphlm.embeddings.nearest_neighbours import Rows
from morphlm.embeddings.skipgram.preparation import NUMBER
from morphlm.embeddings.vectors import Vectors
from morphlm.errors import InputError, MorphlmError
from morphlm.progress import Progress, silent
from morphlm.text.files import StrPath
from morphlm.text.outputs import LEXICON, replacing
from morphlm.text.sentences import BEGIN, END, UNKNOWN

log = logging.getLogger(__name__)

_PLACEHOLDERS = {BEGIN, END, UNKNOWN, NUMBER}  # no text should get one of these as a translation
_MOST_ALIKE = 20_000
_FEW_PAIRS = 5  # for each dimension. With so few, a map of real vectors loses over ten points without self-learning.


def fit_lexicon(
    source: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    dictionary: StrPath | None = None,
    method: Method = "orthogonal",
    self_learning: bool | None = None,
    centre: bool = True,
    max_words: int | None = None,
    progress: Progress = silent,
) -> Lexicon:
    """Map the vectors of `source` and `target` into one space, and write the MAP file `output`.

    With no dictionary, self-learning starts from the words that are spelt alike. By default it also grows a
    dictionary that is small for the vectors' dimensions.
    """
    recipe = Recipe(method, centre, bool(self_learning) or dictionary is None)
    with replacing(output, inputs=[source, target, dictionary], kind=LEXICON) as draft:
        given = None if dictionary is None else Dictionary(dictionary)
        x, z = (_real_words(path, max_words, progress) for path in (source, target))
        dims = x.matrix.shape[1], z.matrix.shape[1]
        x, z = (Vectors(side.words, recipe.prepare(side.matrix, max(dims))) for side in (x, z))
        if given:
            seeds = given.rows(x, z)
            log.info(f"{len(seeds):,} of the dictionary's {len(given.pairs):,} pairs have vectors")
        else:
            seeds = _spelt_alike(x, z)
            log.info(f"starting from {len(seeds):,} words that are spelt alike")
        if given and self_learning is None and len(seeds) <= _FEW_PAIRS * min(dims):
            log.info(f"that is few for {min(dims)} dimensions, so self-learning adds more")
            recipe = replace(recipe, self_learning=True)
        lexicon = fit(x, z, recipe, seeds, given is not None, progress)
        lexicon.measure_hubness(progress)
        with draft.open("wb") as stream:
            write_lexicon(stream, lexicon)
    lexicon.path = Path(output).absolute()
    return lexicon


def fit(source: Vectors, target: Vectors, recipe: Recipe, seeds: Rows, trusted: bool, progress: Progress) -> Lexicon:
    """From prepared vectors. Seeds that are not `trusted` only start self-learning."""
    pairs = self_learn(source.matrix, target.matrix, seeds, trusted, progress) if recipe.self_learning else seeds
    maps = recipe.solve(source.matrix, target.matrix, pairs)
    return Lexicon(source, target, recipe, seeds if trusted else seeds[:0], maps)


def _real_words(path: StrPath, max_words: int | None, progress: Progress) -> Vectors:
    vectors = load_vectors(path, max_words=max_words, progress=progress)
    rows = [row for row, word in enumerate(vectors.words) if word not in _PLACEHOLDERS]
    if len(rows) < 2:
        raise InputError(path, None, "has fewer than two words")
    if len(rows) == len(vectors.words):
        return vectors
    return Vectors([vectors.words[row] for row in rows], vectors.matrix[rows])


def _spelt_alike(source: Vectors, target: Vectors) -> Rows:
    pairs = [(row, other) for row, word in enumerate(source.words) if (other := target.row(word)) is not None]
    if not pairs:
        raise MorphlmError("no word is spelt alike in the two languages, so there is no start. Give --dictionary.")
    return np.array(pairs[:_MOST_ALIKE])
