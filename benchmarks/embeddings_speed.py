"""`embed train` beside gensim's skip-gram, with the same settings and threads, from a text file to a vector file.

    python benchmarks/embeddings_speed.py [--lines N] [--threads N] [--rounds N]

Both get the same tokens: the first lines of the English novels, with no punctuation and no line twice. gensim reads
them through `corpus_file`, its quickest way. --lines 0 takes the whole text.
"""

import argparse
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from gensim.models import Word2Vec
from measuring import best_seconds, data, print_table

from morphlm.cores import usable_cores
from morphlm.embeddings import train_vectors
from morphlm.embeddings.skipgram._skipgram import NEGATIVES
from morphlm.embeddings.skipgram.training import thinning_count
from morphlm.text.sentences import read_corpus

DIM = 128
SETTINGS = {"epochs": 5, "window": 5, "min_count": 5}


def compare(folder: Path, lines: int, threads: int, rounds: int) -> None:
    sentences = islice(read_corpus(data("novels/en.txt.xz")), lines or None)
    distinct = dict.fromkeys(" ".join(w for w in line.split() if any(map(str.isalpha, w))) for line in sentences)
    text = folder / "text"
    text.write_text("\n".join(distinct), encoding="utf-8")
    tokens = sum(len(line.split()) for line in distinct)

    def gensim() -> None:
        options = {"vector_size": DIM, "negative": NEGATIVES, "sample": thinning_count(tokens) / tokens}
        model = Word2Vec(corpus_file=str(text), sg=1, workers=threads, **options, **SETTINGS)
        model.wv.save_word2vec_format(str(folder / "gensim.vec"))

    def ours() -> None:
        train_vectors(text, folder / "morphlm.vec", dim=DIM, threads=threads, **SETTINGS)

    seconds = best_seconds({"gensim": gensim, "morphlm": ours}, rounds)
    rows = ([name, f"{tokens:,}", threads, f"{s:.1f}", f"{seconds['gensim'] / s:.2f}"] for name, s in seconds.items())
    print_table(["trainer", "tokens", "threads", "seconds", "times gensim's speed"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=120_000)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--rounds", type=int, default=1)
    with TemporaryDirectory() as scratch:
        compare(Path(scratch), **vars(parser.parse_args()))
