"""The weights being trained, and the tables that say how they make up words. src/core/training/network.h mirrors it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from morphlm.models.clbl_file import ClblTables, Floats
from morphlm.text.corpus import Corpus
from morphlm.text.factors import Factors
from morphlm.training.recipe import Recipe

Weights = dict[str, Floats]


class Network:
    def __init__(
        self, corpus: Corpus, class_of: NDArray[np.int32], factors: Factors, recipe: Recipe, seed: int
    ) -> None:
        """The corpus's words are sorted by class."""
        self.corpus, self.factors, self.recipe = corpus, factors, recipe
        self.tokens, self.end, self.class_of = corpus.tokens, corpus.end, class_of
        self.class_starts = np.searchsorted(class_of, np.arange(class_of[-1] + 2)).astype(np.int32)
        self._compose()

        counts = np.maximum(corpus.counts, 1)
        self.token_weights = (1 - recipe.discount / counts).astype(np.float32)
        self.forget_rates = np.append(recipe.forgetting / (recipe.forgetting + counts), 0).astype(np.float32)
        self.log_noise = np.log(max(recipe.noise_samples, 1) * counts / counts.sum()).astype(np.float32)
        self.output_vectors = np.empty((len(counts), recipe.dim), np.float32)

        rng = np.random.default_rng(seed)
        smoothed = counts - recipe.discount if recipe.discount else corpus.counts + 1.0
        class_mass = np.bincount(class_of, smoothed)
        positions = recipe.order - 1
        self.values: Weights = {
            "factors": rng.standard_normal((self.output.shape[1], recipe.dim), np.float32) * np.float32(recipe.spread),
            "transforms": np.tile(np.eye(recipe.dim, dtype=np.float32) / positions, (positions, 1)),
            "class_vectors": rng.normal(0, recipe.spread, (len(class_mass), recipe.dim)).astype(np.float32),
            "class_biases": np.log(class_mass / class_mass.sum()).astype(np.float32),
            "output_biases": np.log(smoothed / class_mass[class_of]).astype(np.float32),
        }
        self.squares: Weights = {n: np.full(len(v), recipe.first_squares, np.float32) for n, v in self.values.items()}

    def _compose(self) -> None:
        r = self.recipe
        counts = np.append(self.corpus.counts, 1 << 40)
        n = len(counts)
        morphs = sparse.vstack([self.factors.weights, sparse.csr_array((1, len(self.factors.names)), dtype=np.float32)]).tocsr() * r.affix_weight
        own = (counts >= r.identity_from) | (np.diff(morphs.indptr) == 0)
        identity = sparse.eye_array(n, dtype=np.float32, format="csr")[:, np.flatnonzero(own)] * r.identity_weight
        cls = sparse.csr_array((np.full(n - 1, r.class_factor, np.float32), (np.arange(n - 1), self.class_of)), shape=(n, self.class_of[-1] + 1))
        base = sparse.hstack([morphs, identity]).tocsr()
        F, W = morphs.shape[1], base.shape[1]
        eye = sparse.eye_array(W, dtype=np.float32, format="csr")
        parts_c, parts_o = [], []
        if r.untied:
            parts_c += [eye * r.untied, eye * 0]; parts_o += [eye * 0, eye * r.untied]
        if r.tied:
            parts_c += [eye * r.tied]; parts_o += [eye * r.tied]
        mc, mo = sparse.hstack(parts_c).tocsr(), sparse.hstack(parts_o).tocsr()
        mc.eliminate_zeros(); mo.eliminate_zeros()
        self.mc, self.mo = mc[:F], mo[:F]
        ctx = sparse.hstack([base @ mc, cls]); unseen = sparse.hstack([morphs @ mc[:F], cls * 0])
        def fix(m):
            m = m.tocsr().astype(np.float32); m.eliminate_zeros(); m.indptr = m.indptr.astype(np.int32); m.indices = m.indices.astype(np.int32); return m
        self.context = fix(sparse.vstack([ctx, unseen]))
        self.output = fix(sparse.hstack([base @ mo, cls * 0]).tocsr()[: n - 1])

    def state(self) -> dict[str, Weights]:
        """Everything that training changes."""
        return {"values": self.values, "squares": self.squares}

    def decay(self, share: float) -> None:
        """The steps that L2 regularisation would have taken over a share of an epoch."""
        r = self.recipe
        for name, rate in {"factors": r.rate * r.l2, "class_vectors": r.rate * r.dense_l2, "transforms": r.transform_rate * r.dense_l2}.items():
            self.values[name] *= np.exp(-rate * share / np.sqrt(self.squares[name]))[:, None]

    def tables(self, values: Weights, metadata: dict[str, Any]) -> ClblTables:
        dim, words = self.recipe.dim, self.corpus.words
        f = values["factors"]
        return ClblTables(
            words=words, counts=self.corpus.counts, class_starts=self.class_starts,
            class_vectors=values["class_vectors"], class_biases=values["class_biases"],
            output_vectors=self.output @ f, output_biases=values["output_biases"],
            context_vectors=self.context[: len(words) + 1] @ f, transforms=values["transforms"].reshape(-1, dim, dim),
            factors=self.factors.names, factor_costs=self.factors.costs,
            prefix_lengths=self.factors.prefix_lengths, suffix_lengths=self.factors.suffix_lengths,
            context_factors=self.mc @ f[: self.mc.shape[1]] * self.recipe.affix_weight, output_factors=self.mo @ f[: self.mo.shape[1]],
            unknown_tokens=float(self.corpus.counts[self.corpus.unknown]), self_normalised=self.recipe.self_normalisation > 0, metadata=metadata,
        )
