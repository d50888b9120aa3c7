"""The weights being trained, and all else that the workers read. src/core/training/network.h describes each.

Training lowers, over every token w of the text with its history h,

    Σ (1 − discount / count(w)) · (−ln P(class(w) | h) − ln P(w | h, class(w)) + α (ln Z(h))² + α (ln Z(h, class(w)))²)

where both softmaxes are of the context network's p, and α is 0 unless the model is to be self-normalised. It is an
expectation: over dropout of x, of the hidden units, of E and of p, and over rare words of h taken as unseen. Weight
decay is no part of the gradient, but is applied a few times an epoch. Without classes, noise-contrastive estimation
takes the place of the whole bracket.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from morphlm.aligned_memory import aligned_zeros
from morphlm.models.clbl_file import ClblTables, Floats
from morphlm.text.corpus import Corpus
from morphlm.text.factors import Factors
from morphlm.training.network.composition import Side, for_workers, lazy_product, table_rows
from morphlm.training.network.pairs import Pairs
from morphlm.training.network.weights import context_weights, word_weights
from morphlm.training.recipe import Recipe
from morphlm.training.rivals import rival_chances
from morphlm.training.stored.output_layer import ClassSoftmax

Weights = dict[str, NDArray[Any]]


class Network:
    def __init__(
        self, corpus: Corpus, class_of: NDArray[np.int32], factors: Factors, recipe: Recipe, seed: int
    ) -> None:
        """The corpus's words are sorted by class."""
        self.recipe, self._factors, self.end, self.class_of = recipe, factors, corpus.end, class_of
        self.class_starts = np.searchsorted(class_of, np.arange(class_of[-1] + 2)).astype(np.int32)

        self._factored = [recipe.morphology in (name, "both") for name in ("context", "output")]
        context, output = (Side.of(factors if used else None, corpus, recipe.identity_from) for used in self._factored)
        self._rows = table_rows(context, output, recipe.tying if len(set(self._factored)) == 1 else 0)
        self.context = for_workers(sparse.vstack([context.known, context.unseen]) @ self._rows[0])
        self.output = for_workers(output.known[:-1] @ self._rows[1])

        counts = np.maximum(corpus.counts, 1)
        self.rival_chances = rival_chances(counts, self.class_starts, recipe.rivals)
        self._take_text(corpus)
        self.pairs = Pairs.of(corpus, recipe.pairs_from if recipe.order > 2 else math.inf) if recipe.hidden else None

        rng = np.random.default_rng(seed)
        smoothed = counts - recipe.discount if recipe.discount else corpus.counts + 1.0
        self.weights = word_weights(recipe, self.output.shape[1], smoothed, class_of, rng)
        of_context = context_weights(recipe, len(self.pairs.words) if self.pairs else 0, rng)
        self.weights |= of_context
        self._of_context = list(of_context)

    def read(self, corpus: Corpus) -> None:
        """Goes on with another text of the same words. Workers that were made before must not be used again."""
        self._take_text(corpus)
        if self.pairs:
            self.pairs = Pairs.of(corpus, math.inf, self.pairs.words)

    def _take_text(self, corpus: Corpus) -> None:
        recipe, counts = self.recipe, np.maximum(corpus.counts, 1)
        self.corpus, self.tokens = corpus, corpus.tokens
        self.token_weights = (1 - recipe.discount / counts).astype(np.float32)
        self.forget_rates = np.append(recipe.forgetting / (recipe.forgetting + counts), 0).astype(np.float32)
        self.log_noise = np.log(max(recipe.noise_samples, 1) * counts / counts.sum()).astype(np.float32)
        # A large text takes too long to score again for the counts, so its surprises are noted on the way.
        self.surprises = np.zeros(len(self.tokens), np.uint8) if recipe.fading and not recipe.noise_samples else None

    @cached_property
    def widths(self) -> NDArray[np.int32]:
        return np.array(self.recipe.widths, np.int32)

    @cached_property
    def output_starts(self) -> NDArray[np.int32]:
        is_whole = self.rival_chances[self.class_starts[1:] - 1] == 1
        return np.append(0, np.cumsum(np.diff(self.class_starts) * is_whole)).astype(np.int32)

    @cached_property
    def output_vectors(self) -> Floats:
        return aligned_zeros(self.output_starts[-1], self.recipe.dim)

    @property
    def values(self) -> Weights:
        return {name: weight.values for name, weight in self.weights.items()}

    def state(self) -> Weights:
        """Everything that training changes."""
        parts = ((f"{name}.{part}", value) for name, w in self.weights.items() for part, value in vars(w).items())
        return {name: value for name, value in (*parts, ("surprises", self.surprises)) if isinstance(value, np.ndarray)}

    def tables(self, values: Weights, metadata: dict[str, Any]) -> ClblTables:
        """The model that `values` make. Its large tables are worked out as they are read."""
        dim, factors, table, words = self.recipe.dim, self._factors, values["factors"], len(self.class_of)
        context_factors, output_factors = (
            lazy_product(rows if used else sparse.csr_array((len(factors.names), 0)), table, len(factors.names))
            for rows, used in zip(self._rows, self._factored, strict=True)
        )
        network = {name: values[name] for name in self._of_context if name != "transforms"}
        if self.pairs:
            count = len(self.pairs.words)
            network["pair_vectors"] = lazy_product(sparse.eye_array(count), network["pair_vectors"], count)
        return ClblTables(
            words=self.corpus.words,
            counts=self.corpus.counts,
            output_layer=ClassSoftmax(self.class_starts, values["class_vectors"], values["class_biases"]),
            output_vectors=lazy_product(self.output, table, words),
            output_biases=values["output_biases"],
            context_vectors=lazy_product(self.context, table, words + 1),
            transforms=values["transforms"].reshape(self.recipe.order - 1, dim, -1),
            factors=factors.names,
            factor_costs=factors.costs,
            prefix_lengths=factors.prefix_lengths,
            suffix_lengths=factors.suffix_lengths,
            context_factors=context_factors,
            output_factors=output_factors,
            unknown_tokens=float(self.corpus.counts[self.corpus.unknown]),
            self_normalised=self.recipe.self_normalisation > 0,
            metadata=metadata,
            network=network,
            pairs=self.pairs.words if self.pairs else None,
        )
