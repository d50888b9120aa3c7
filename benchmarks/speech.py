"""Word error rate of pyctcdecode on Czech logits made from text with seeded noise.

Each model's alpha and beta are chosen on the validation text, and measured on the test text.
"""

import itertools
import logging
from collections.abc import Iterator

import numpy as np
from corpora import default_model, kneser_ney, mixture, text
from measuring import print_table
from pyctcdecode import build_ctcdecoder as without_model
from rapidfuzz.distance import Levenshtein
from scipy.special import log_softmax

from morphlm.integrations.pyctcdecode import build_ctcdecoder
from morphlm.text.sentences import read_corpus

LABELS = ["", " ", *"aábcčdďeéěfghiíjklmnňoópqrřsštťuúůvwxyýzž,."]
SENTENCES = {"valid": 60, "test": 300}
GRID = list(itertools.product([0.3, 0.5, 0.7], [3.0, 6.0, 9.0, 12.0]))
UNK_SCORE_OFFSET = -2.0  # for every model, and not tuned; pyctcdecode's default is -10


def utterances(part: str) -> list[tuple[list[str], np.ndarray]]:
    """Two frames a letter, the second of them a blank. Only letters' frames are noisy."""
    rng, made_up = np.random.default_rng(len(part)), []
    spelt = [sentence for sentence in read_corpus(text("cs", part)) if set(sentence) <= set(LABELS)]
    for number in rng.choice(len(spelt), SENTENCES[part], replace=False):
        logits = np.zeros((2 * len(spelt[number]), len(LABELS)))
        logits[::2] = rng.normal(0, 2.5, logits[::2].shape)
        logits[::2][range(len(spelt[number])), [LABELS.index(letter) for letter in spelt[number]]] += 9
        logits[1::2, 0] = 20
        made_up.append((spelt[number].split(), log_softmax(logits, 1)))
    return made_up


def error_rate(decoder, spoken: list[tuple[list[str], np.ndarray]]) -> float:
    errors = sum(Levenshtein.distance(decoder.decode(x, beam_width=25).split(), words) for words, x in spoken)
    return 100 * errors / sum(len(words) for words, _ in spoken)


def rows() -> Iterator[tuple[str, str, str]]:
    valid, test = utterances("valid"), utterances("test")
    yield "none", "", f"{error_rate(without_model(LABELS), test):.2f}"
    models = {"Kneser-Ney": kneser_ney("cs"), "morphlm": default_model("cs"), "mixture": mixture("cs")}
    for name, model in models.items():
        decoder, rates = build_ctcdecoder(LABELS, model, unk_score_offset=UNK_SCORE_OFFSET), {}
        for alpha, beta in GRID:
            decoder.reset_params(alpha=alpha, beta=beta)
            rates[alpha, beta] = error_rate(decoder, valid)
        alpha, beta = min(rates, key=rates.get)
        decoder.reset_params(alpha=alpha, beta=beta)
        yield name, f"{alpha}, {beta}", f"{error_rate(decoder, test):.2f}"


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print(f"unk_score_offset is {UNK_SCORE_OFFSET} for every model.\n")
    print_table(("model", "alpha, beta", "word error rate, %"), rows())
