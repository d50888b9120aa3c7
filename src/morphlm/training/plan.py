"""What to train, from the options and the text."""

import logging
from dataclasses import dataclass
from typing import Any

from morphlm.training.data.held_out import is_phrase_list, lines_to_learn
from morphlm.training.data.line_index import Mask
from morphlm.training.data.text import TrainingText
from morphlm.training.network.output_layer import Classes
from morphlm.training.options import TrainOptions
from morphlm.training.recipe import Recipe, recipe_for

log = logging.getLogger(__name__)

_MOST_UNKNOWN = 0.005  # of the tokens


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    classes: Classes
    learnt: Mask  # the lines that the network learns. Any others are copies, which the counts take.
    tries_counts: bool
    is_open: bool
    metadata: dict[str, Any]


def make_plan(text: TrainingText, options: TrainOptions) -> Plan:
    """Also limits the text's vocabulary, in which the recipe has a say."""
    tries_counts = options.counts == "yes" or (options.counts == "auto" and not options.is_basic)
    learnt = lines_to_learn(text.lines, tries_counts and not text.usable_valid)
    tokens = int(text.lines.sizes[learnt].sum())
    recipe = recipe_for(options, text.unit, tokens, len(text.corpus.words), is_phrase_list(text.lines))
    is_open = _is_open(text, options)
    text.limit_vocabulary(recipe.unknown_singletons)

    facts: dict[str, Any] = {"preset": options.preset, "tokens": len(text.corpus.tokens)}
    facts |= {"min_count": options.min_count, "seed": options.seed, "unit": text.unit}
    metadata = {"kind": recipe.kind, "text": text.settings.stored(), "training": facts}
    return Plan(recipe, _classes(text, options), learnt, tries_counts, is_open, metadata)


def _classes(text: TrainingText, options: TrainOptions) -> Classes:
    if options.classes == "none":
        return 1
    return options.classes if isinstance(options.classes, int) else text.class_names


def _is_open(text: TrainingText, options: TrainOptions) -> bool:
    if options.vocabulary != "auto":
        return options.vocabulary == "open"
    if options.preset == "paper" or text.unit != "words":
        return False
    corpus = text.corpus
    if corpus.counts[corpus.unknown] > _MOST_UNKNOWN * len(corpus.tokens):  # they are to be predicted like any token
        log.info("the text has its own <unk> for rare words, so the vocabulary is closed")
        return False
    return True
