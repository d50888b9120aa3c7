"""Perplexity on held-out sentences. Only words seen in training count, as in the headline perplexity."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats
from morphlm.models.perplexity import perplexity_of
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import encode
from morphlm.training.data.line_index import LineIndex, Mask
from morphlm.training.runs import Runs
from morphlm.training.workspace import Workspace

MOST_WITHOUT_CLASSES = 400  # sentences, as each token then costs a pass over the vocabulary


class Validation:
    def __init__(self, sentences: Sequence[str], corpus: Corpus, known: Mask | None = None) -> None:
        """The `known` words are those that occur in `corpus`, unless the model has had other text too."""
        known = corpus.counts > 0 if known is None else known
        self.sentences, self.corpus, self.tokens = sentences, corpus, corpus.numbered(sentences)
        self.is_known = (self.tokens >= 0) & known[self.tokens]

    def scores(self, model: ClblBackend) -> Floats:
        return np.asarray(model.score_sentences(list(map(encode, self.sentences))).log10[self.is_known])

    def is_repeat(self) -> Mask:
        """For each score, whether its sentence is also in the training text."""
        is_end = self.tokens == self.corpus.end
        sentence_of = np.cumsum(is_end) - is_end
        return np.asarray(LineIndex(self.corpus).has(self.sentences)[sentence_of[self.is_known]])


def perplexity_of_all(scores: Sequence[Floats]) -> float:
    log10 = np.concatenate(scores)
    return perplexity_of(float(log10.sum(dtype=np.float64)), len(log10))


def figures_of(measured: Iterable[tuple[ClblBackend, Validation]]) -> dict[str, Any]:
    """Sentences that are also in the training text flatter a model, so they count only in a second figure."""
    new, repeats = [np.empty(0, np.float32)], [np.empty(0, np.float32)]
    for model, validation in measured:
        scores, is_repeat = validation.scores(model), validation.is_repeat()
        new.append(scores[~is_repeat])
        repeats.append(scores[is_repeat])
    figures = {"validation_perplexity": perplexity_of_all(new) if any(map(len, new)) else None}
    if any(map(len, repeats)):
        figures["validation_perplexity_with_repeats"] = perplexity_of_all(new + repeats)
    return figures


def figures_of_runs(runs: Runs, valid: Sequence[str], workspace: Workspace) -> dict[str, Any]:
    """Of the final model on the sentences `valid`; or with none, of each trial on those that it held out."""
    judged = [replace(runs.final, held=valid)] if valid else runs.trials
    measured = []
    for run in judged:
        model = workspace.open(run.sections)
        has_one_wide_softmax = not model.has_tree and model.shape["classes"] == 1
        held = run.held[:MOST_WITHOUT_CLASSES] if has_one_wide_softmax else run.held
        measured.append((model, Validation(held, run.counted)))
    figures = figures_of(measured)
    if judged and measured[0][0].shape["self_normalised"]:  # how far its scores are off without the normalisers
        validation = Validation(judged[0].held, judged[0].counted)
        unnormalised = workspace.open(judged[0].sections, normalise=False)
        gaps = validation.scores(unnormalised) - validation.scores(measured[0][0])
        figures["log10_z"] = {"mean": float(gaps.mean()), "deviation": float(gaps.std())}
    return figures
