"""What training will cost, from the text's size alone. The constants are fitted to the runs of benchmarks/scale.py."""

import logging
import math
import time

import numpy as np

from morphlm.cores import usable_cores
from morphlm.errors import MorphlmError
from morphlm.memory_limit import one_blas_thread, usable_memory
from morphlm.models._core import MOST_SPELT
from morphlm.models.clbl_file import NARROW_WIDTH
from morphlm.text.corpus import Corpus
from morphlm.training.cluster.connection import Connection
from morphlm.training.data.text import TrainingText
from morphlm.training.network.pairs import MOST_PAIRS
from morphlm.training.plan import Plan
from morphlm.training.recipe import Recipe

log = logging.getLogger(__name__)

_AFFIXES_A_WORD = 0.4
_TOKENS_A_PAIR = 45
_PROGRAM = 130e6  # bytes, as are those down to _WEIGHING
_A_WORD = 700  # its spelling, and which factors it has
_A_SPELT_WORD = 2200
_A_TOKEN, _A_COUNTED_TOKEN, _A_COPIED_TOKEN = 9, 22, 7
_WEIGHING = 400e6  # the counts, from some millions of tokens on
_SURELY_NEEDED = 0.75  # of the estimate, which can be too high by a quarter
_DISTINCT = 0.45  # the share of a batch's words at one position that differ
_ROW_WORK = 4500  # all that is no matrix product, as operations for each dimension
_LOGITS_OF_A_TREE = 100  # on the way to a word
_BESIDE_EPOCHS = 400_000  # operations a token
_WITH_MERGING = 2.5  # times the work, on a cluster


def announce_cost(plan: Plan, text: TrainingText, threads: int, cluster: Connection | None) -> None:
    """Says what the run needs, or refuses it."""
    corpus, recipe = text.corpus, plan.recipe
    classes = plan.classes if isinstance(plan.classes, int) else round(math.sqrt(len(corpus.words)))
    needed, of_worker = _memory(corpus, plan, classes, threads)
    needed += 0 if text.usable_valid else _A_COPIED_TOKEN * len(corpus.tokens)
    needed += cluster.workers * of_worker if cluster and cluster.is_local else 0
    usable = usable_memory()
    if _SURELY_NEEDED * needed > usable:
        raise MorphlmError(
            f"training needs about {needed / 1e9:.1f} GB of memory, and {usable / 1e9:.1f} GB can be had. "
            "Raise --min-count, lower --dim, or give less text."
        )
    cores = cluster.cores_in_all / _WITH_MERGING if cluster else min(threads, usable_cores())
    steps = recipe.epochs * _operations_a_token(recipe, len(corpus.words), classes) / cores
    seconds = len(corpus.tokens) * (steps + _BESIDE_EPOCHS) / _operations_a_second()
    epochs = "1 epoch" if recipe.epochs == 1 else f"at most {recipe.epochs} epochs"
    log.info(f"training needs about {needed / 1e9:.1f} GB of memory, and {_in_words(seconds)} for {epochs}")
    if cluster and not cluster.is_local:
        log.info(f"each of {cluster.workers} workers needs about {of_worker / 1e9:.1f} GB")


def _memory(corpus: Corpus, plan: Plan, classes: int, threads: int) -> tuple[float, float]:
    """The bytes of this process, and of a cluster's worker. The process has three peaks: while an epoch's model is
    written, while n-grams are counted, and for the speller."""
    recipe = plan.recipe
    words, tokens, dim = len(corpus.words), len(corpus.tokens), recipe.dim
    affixes = 0 if recipe.morphology == "none" else _AFFIXES_A_WORD * words
    identities = np.count_nonzero(corpus.counts >= recipe.identity_from) if affixes else words
    pairs = min(tokens / _TOKENS_A_PAIR, MOST_PAIRS, words**2) if recipe.hidden else 0
    rows = (3 if recipe.tying else 2) * (affixes + identities) + pairs
    tables, span = dim * rows * (2 if recipe.sixteen_bits else 4), dim + recipe.hidden
    dense = 4 * (4 + threads) * (recipe.order - 1) * dim * span
    batches = 4 * min(threads, 2) * recipe.batch * (recipe.order + 1) * span
    steps = dense + batches + _output_layer_memory(recipe, words, classes, threads)
    file = (words + affixes) * (dim + (NARROW_WIDTH if recipe.has_tree else dim) + 40) + pairs * (dim + 20)
    file += words * (dim + 12) if recipe.has_tree else 0  # its rows as the scorer lays them out
    learning = tables * (1 + recipe.averaged) + steps + min(recipe.epochs, 2) * file + _A_TOKEN * tokens
    counting = file + _A_COUNTED_TOKEN * tokens + _WEIGHING * min(tokens / 2e6, 1) if plan.tries_counts else 0
    spelling = file + _A_SPELT_WORD * min(words, MOST_SPELT) if plan.is_open else 0
    return _PROGRAM + _A_WORD * words + max(learning, counting, spelling), _PROGRAM + 3 * tables + steps


def _output_layer_memory(recipe: Recipe, words: int, classes: int, threads: int) -> float:
    """The words' r̃, and the gradients that wait for their step."""
    if recipe.has_tree:
        return 2.2 * 4 * words * recipe.dim
    in_class = words / classes
    waiting = threads * classes * min(in_class * recipe.accumulation, 512) * (2 * recipe.dim + in_class)
    return 0 if recipe.noise_samples else 4 * (waiting + words * recipe.dim)


def _operations_a_token(recipe: Recipe, words: int, classes: int) -> float:
    projections = 6 * min(_DISTINCT, words / recipe.batch) * sum(recipe.widths) * (recipe.dim + recipe.hidden)
    logits = _LOGITS_OF_A_TREE if recipe.has_tree else classes + (recipe.noise_samples or words / classes)
    return projections + recipe.dim * (6 * logits + _ROW_WORK)


def _operations_a_second() -> float:
    square, seconds = np.ones((256, 256), np.float32), math.inf
    with one_blas_thread():
        for _ in range(10):
            start = time.perf_counter()
            _ = square @ square
            seconds = min(seconds, time.perf_counter() - start)
    return 2 * len(square) ** 3 / seconds


def _in_words(seconds: float) -> str:
    if seconds < 90:
        return "a minute or less"
    return f"about {seconds / 60:.0f} minutes" if seconds < 2 * 3600 else f"about {seconds / 3600:,.0f} hours"
