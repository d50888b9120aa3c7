"""Rescoring and evaluation of any system's output. The names in `__all__` are the stable interface."""

from morphlm.rescoring.adding import add_features
from morphlm.rescoring.choosing import best
from morphlm.rescoring.evaluation import bleu, multi_bleu
from morphlm.rescoring.lattices.rescoring import rescore_lattices
from morphlm.rescoring.reranking import rerank
from morphlm.rescoring.tuning import Tuning, tune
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
