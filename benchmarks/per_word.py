"""Czech test perplexity per word: the default model beside 6-gram Kneser-Ney over 2,000 SentencePiece pieces.

usage: per_word.py
"""

from pathlib import Path

from corpora import default_model, text
from measuring import made, print_table
from sentencepiece import SentencePieceTrainer

import morphlm
from morphlm.evaluation.comparison.formatting import figure, scope, size, speed
from morphlm.text.sentences import read_corpus

PIECES, ORDER = 2000, 6


def train_pieces(path: Path) -> None:
    options = {"vocab_size": PIECES, "character_coverage": 1.0, "num_threads": 1, "minloglevel": 2}
    sentences = read_corpus(text("cs", "train"))
    SentencePieceTrainer.train(sentence_iterator=sentences, model_prefix=str(path.with_suffix("")), **options)


def train_kneser_ney(path: Path) -> None:
    morphlm.train_kn(text("cs", "train"), path, order=ORDER, units=made(f"cs-{PIECES}.model", train_pieces))


def main() -> None:
    models = {
        f"{ORDER}-gram Kneser-Ney over {PIECES:,} pieces": made(f"cs-{PIECES}.arpa", train_kneser_ney),
        "default": default_model("cs"),
    }
    summary = morphlm.compare(list(models.values()), text("cs", "test"))
    rows = (
        (
            name,
            figure(row["perplexity"], 0),
            figure(row["ratio"], 3),
            figure(row["perplexity_with_oov"], 0),
            size(row["bytes"]),
            speed(row["tokens_per_second"]),
        )
        for name, row in zip(models, summary["models"], strict=True)
    )
    print_table(("model", "perplexity", "ratio", "over every word", "size", "words/s"), rows)
    print(f"\nPerplexity is {scope(summary)}.")


if __name__ == "__main__":
    main()
