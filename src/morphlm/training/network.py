"""The weights being trained, and all else that the workers read. src/core/training/network.h describes each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from morphlm.aligned_memory import aligned_zeros
from morphlm.models.clbl_file import ClblTables, Floats
from morphlm.text.corpus import Corpus
from morphlm.text.factors import Factors
from morphlm.training.composition import Side, for_workers, table_rows
from morphlm.training.recipe import Recipe

Weights = dict[str, Floats]

_FIRST_SQUARES = 0.01  # where AdaGrad's accumulators start


class Network:
    def __init__(
        self, corpus: Corpus, class_of: NDArray[np.int32], factors: Factors, recipe: Recipe, seed: int
    ) -> None:
        """The corpus's words are sorted by class."""
        self.corpus, self.recipe, self._factors = corpus, recipe, factors
        self.tokens, self.end, self.class_of = corpus.tokens, corpus.end, class_of
        self.class_starts = np.searchsorted(class_of, np.arange(class_of[-1] + 2)).astype(np.int32)

        self._factored = [recipe.morphology in (name, "both") for name in ("context", "output")]
        context, output = (Side.of(factors if used else None, corpus, recipe.identity_from) for used in self._factored)
        self._rows = table_rows(context, output, recipe.tying if len(set(self._factored)) == 1 else 0)
        self.context = for_workers(sparse.vstack([context.known, context.unseen]) @ self._rows[0])
        self.output = for_workers(output.known[:-1] @ self._rows[1])

        counts = np.maximum(corpus.counts, 1)
        self.token_weights = (1 - recipe.discount / counts).astype(np.float32)
        self.forget_rates = np.append(recipe.forgetting / (recipe.forgetting + counts), 0).astype(np.float32)
        self.log_noise = np.log(max(recipe.noise_samples, 1) * counts / counts.sum()).astype(np.float32)
        self.output_vectors = aligned_zeros(len(counts), recipe.dim)

        rng, dim, positions = np.random.default_rng(seed), recipe.dim, recipe.order - 1
        smoothed = counts - recipe.discount if recipe.discount else corpus.counts + 1.0
        class_mass = np.bincount(class_of, smoothed)
        table = rng.standard_normal(dtype=np.float32, out=aligned_zeros(self.output.shape[1], dim))
        table *= recipe.spread
        self.values: Weights = {
            "factors": table,
            "transforms": np.tile(np.eye(dim, dtype=np.float32) / positions, (positions, 1)),
            "class_vectors": rng.normal(0, recipe.spread, (len(class_mass), dim)).astype(np.float32),
            "class_biases": np.log(class_mass / class_mass.sum()).astype(np.float32),
            "output_biases": np.log(smoothed / class_mass[class_of]).astype(np.float32),
        }
        self.squares: Weights = {name: np.full(len(v), _FIRST_SQUARES, np.float32) for name, v in self.values.items()}

    def state(self) -> dict[str, Weights]:
        """Everything that training changes."""
        return {"values": self.values, "squares": self.squares}

    def decay(self, share: float) -> None:
        """The steps that L2 regularisation would have taken over a share of an epoch, all at once."""
        recipe = self.recipe
        for name, rate in {
            "factors": recipe.rate,
            "class_vectors": recipe.rate,
            "transforms": recipe.transform_rate,
        }.items():
            self.values[name] *= np.exp(-rate * recipe.l2 * share / np.sqrt(self.squares[name]))[:, None]

    def tables(self, values: Weights, metadata: dict[str, Any]) -> ClblTables:
        """The model that `values` make."""
        dim, factors, table = self.recipe.dim, self._factors, values["factors"]
        context_factors, output_factors = (
            rows[: len(factors.names)] @ table if used else np.zeros((len(factors.names), dim), np.float32)
            for rows, used in zip(self._rows, self._factored, strict=True)
        )
        return ClblTables(
            words=self.corpus.words,
            counts=self.corpus.counts,
            class_starts=self.class_starts,
            class_vectors=values["class_vectors"],
            class_biases=values["class_biases"],
            output_vectors=self.output @ table,
            output_biases=values["output_biases"],
            context_vectors=self.context[: len(self.class_of) + 1] @ table,
            transforms=values["transforms"].reshape(-1, dim, dim),
            factors=factors.names,
            factor_costs=factors.costs,
            prefix_lengths=factors.prefix_lengths,
            suffix_lengths=factors.suffix_lengths,
            context_factors=context_factors,
            output_factors=output_factors,
            unknown_tokens=float(self.corpus.counts[self.corpus.unknown]),
            self_normalised=self.recipe.self_normalisation > 0,
            metadata=metadata,
        )
