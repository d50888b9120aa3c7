"""Word vectors, and a bilingual lexicon from two sets of them. The names in `__all__` are the stable interface."""

from morphlm.embeddings.bilingual.evaluation import Precision, evaluate_lexicon
from morphlm.embeddings.bilingual.export import export_lexicon
from morphlm.embeddings.bilingual.fitting import fit_lexicon
from morphlm.embeddings.bilingual.lexicon import Lexicon
from morphlm.embeddings.bilingual.map_file import load_lexicon
from morphlm.embeddings.bilingual.plot import plot_lexicon
from morphlm.embeddings.loading import export_vectors, load_vectors
from morphlm.embeddings.similarity import Similarity, word_similarity
from morphlm.embeddings.skipgram.training import train_vectors
from morphlm.embeddings.vectors import Vectors

__all__ = [
    "Lexicon",
    "Precision",
    "Similarity",
    "Vectors",
    "evaluate_lexicon",
    "export_lexicon",
    "export_vectors",
    "fit_lexicon",
    "load_lexicon",
    "load_vectors",
    "plot_lexicon",
    "train_vectors",
    "word_similarity",
]
