"""Rescoring and evaluation of any system's output. The names in `__all__` are the stable interface."""

from morphlm.rescoring.evaluation.bleu import bleu, multi_bleu
from morphlm.rescoring.lattices.rescore import rescore_lattices
from morphlm.rescoring.nbest.add import add_features
from morphlm.rescoring.nbest.best import best
from morphlm.rescoring.nbest.rerank import rerank
from morphlm.rescoring.tuning.tune import Tuning, tune
from morphlm.rescoring.weights import read_weights, write_weights

__all__ = [
    "Tuning",
    "add_features",
    "best",
    "bleu",
    "multi_bleu",
    "read_weights",
    "rerank",
    "rescore_lattices",
    "tune",
    "write_weights",
]
