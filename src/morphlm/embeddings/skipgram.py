"""Skip-gram with word vectors on the unit sphere (Xing et al. 2015). src/core/embeddings takes the steps."""

import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from morphlm.cores import usable_cores
from morphlm.embeddings import _skipgram
from morphlm.embeddings.preparation import PreparedText, prepare
from morphlm.embeddings.search import Floats, normalise
from morphlm.embeddings.vector_files import MAX_DIM, vector_writer
from morphlm.embeddings.vectors import Vectors
from morphlm.errors import MorphlmError
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths, refuse_overwrite
from morphlm.text.settings import text_settings

log = logging.getLogger(__name__)

SAMPLE = 1e-4  # words with a larger share of the text are thinned out
_LEAST_THINNED = 500  # occurrences; a small text has none to spare
_NOISE_POWER = 0.75
_PLAIN_RATE = 0.04
_WORD_RATE, _CONTEXT_RATE = 0.008, 0.2  # the latter for a word that is seen 1,000 times an epoch
_POLE = 10
_SHARPENING, _SHARPENING_WORDS = 0.3, 10_000
_TOKENS_A_CALL, _LEAST_CALLS = 100_000, 10


class SkipGram:
    """The tables, and all else that the core reads.

    Only the word table is held to the sphere. The context vectors grow freely, and so learn the scale of the logits.
    """

    def __init__(self, text: PreparedText, dim: int, window: int, unit: bool, rng: np.random.Generator) -> None:
        self.tokens, self.row_of, self.dim, self.window, self.normalise = text.tokens, text.row_of, dim, window, unit
        rarity = max(SAMPLE * text.counts.sum(), _LEAST_THINNED) / text.counts
        kept = np.minimum(1, np.sqrt(rarity) + rarity)
        self.keep_rates = np.append(kept, 0).astype(np.float32)[text.row_of]

        noise = text.counts**_NOISE_POWER
        draws = np.ceil(noise * (128 * len(noise) + 2**16) / noise.sum()).astype(np.intp)
        self.noise = np.repeat(np.arange(len(noise), dtype=np.int32), draws)
        rng.shuffle(self.noise)

        self.words, self.contexts = _table(len(kept), dim), _table(len(kept), dim)
        self.words[:, :dim] = normalise(rng.standard_normal((len(kept), dim), np.float32))
        if unit:
            # The sphere has no origin to start from, and a rare word never forgets a random start. So all words start
            # near one pole.
            self.words[:, 0] += _POLE
            normalise(self.words)
            word_rate, context_rates = _WORD_RATE, _CONTEXT_RATE * (kept * text.counts / 1000) ** -0.25
        else:
            self.words *= 0.1
            word_rate, context_rates = _PLAIN_RATE, np.full(len(kept), _PLAIN_RATE)
        self.word_rates = np.full(len(kept), word_rate, np.float32)
        self.context_rates = (context_rates * min(1, 5 / window)).astype(np.float32)  # a step sums over a window

    def vectors(self) -> Floats:
        """The baseline's are its word table. Otherwise each is halfway between a word's two directions, sharpened."""
        words, contexts = self.words[:, : self.dim], self.contexts[:, : self.dim]
        if not self.normalise:
            return np.ascontiguousarray(words)
        return _sharpen(normalise(words + normalise(contexts.copy())))


def _table(rows: int, dim: int) -> Floats:
    """Zeros, with each row starting a cache line."""
    width = dim + -dim % _skipgram.ROW_STEP
    memory = np.zeros(rows * width + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: rows * width].reshape(rows, width)


def _sharpen(vectors: Floats) -> Floats:
    """Stretch the axes along which frequent words differ most: the weak ones hold mostly noise."""
    frequent = vectors[:_SHARPENING_WORDS] - vectors.mean(0)
    variances, axes = np.linalg.eigh(frequent.T @ frequent)
    stretch = np.clip(variances / max(np.median(variances), 1e-9), 0.1, 3) ** _SHARPENING
    return normalise(vectors @ (axes * stretch @ axes.T))


def train_vectors(
    texts: Paths,
    output: StrPath,
    *,
    dim: int = 128,
    epochs: int = 5,
    window: int = 5,
    min_count: int = 5,
    normalise: bool = True,
    threads: int | None = None,
    seed: int = 1,
    tokenize: bool | str = False,
    lowercase: bool = False,
    progress: Progress = silent,
) -> Vectors:
    """Train word vectors and write them to `output`. With one thread, the result depends on the seed alone."""
    threads = usable_cores() if threads is None else threads
    limits = {"dim": (dim, 2, MAX_DIM), "window": (window, 1, _skipgram.MAX_WINDOW), "epochs": (epochs, 1, 10_000)}
    for name, (value, least, most) in (limits | {"threads": (threads, 1, 1024)}).items():
        if not least <= value <= most:
            raise MorphlmError(f"{name} is {value}, and must be from {least} to {most}")
    paths = as_paths(texts)
    refuse_overwrite(output, *paths)
    with vector_writer(output) as write:
        text = prepare(Corpus.read(paths, text_settings(tokenize, lowercase, False), progress), max(min_count, 1))
        log.info(
            f"{len(text.words):,} words, in {text.counts.sum():,} tokens of {len(text.sentences):,} distinct lines"
        )
        rng = np.random.default_rng(seed)
        model = SkipGram(text, dim, window, normalise, rng)
        _run_epochs(model, text, epochs, threads, rng, progress)
        vectors = Vectors(text.words, model.vectors())
        write(vectors)
    return vectors


def _run_epochs(
    model: SkipGram, text: PreparedText, epochs: int, threads: int, rng: np.random.Generator, progress: Progress
) -> None:
    """The sentences come in a new order each epoch, and the rates fall in a straight line to 0."""
    calls = min(len(text.sentences), max(len(text.tokens) // _TOKENS_A_CALL, _LEAST_CALLS))
    pool = ThreadPoolExecutor(threads)
    try:
        for epoch in range(epochs):
            pieces = np.array_split(text.sentences[rng.permutation(len(text.sentences))], calls)
            shares = (epoch + np.arange(calls) / calls) / epochs
            steps = pool.map(_skipgram.learn, [model] * calls, pieces, 1 - shares, rng.integers(1 << 63, size=calls))
            for _, share in zip(steps, shares, strict=True):
                progress("training", share, f"epoch {epoch + 1} of {epochs}")
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the epoch
