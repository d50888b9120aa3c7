"""CTC decoders on the output of wav2vec2, with models of spoken English.

speechocean762 is English read by children and adults whose language is Mandarin. Recordings of its training speakers
tune each decoder. MORPHLM_KENLM names KenLM's programs, which build the peers' binary model.
"""

import argparse
import json
import logging
import math
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from corpora import default_model, kneser_ney, probing
from measuring import chosen, made, peer, print_table
from recordings import RATE, speechocean, synthesised

import morphlm
from morphlm.evaluation.metrics import make_metric
from morphlm.evaluation.significance import paired_bootstrap
from morphlm.evaluation.word_errors import ListedWords, word_errors
from morphlm.integrations.tuning import compass_search
from morphlm.text.term_list import terms_of

RECOGNISER, FRAMES_A_SECOND = "facebook/wav2vec2-base-960h", 50
SETS = {
    "train": partial(speechocean, "train", 200),
    "test": partial(speechocean, "test", 600),
    "clean": partial(synthesised, "test", 100),
}
WER = make_metric("wer", "13a", False)

Decode = Callable[[np.ndarray], str]


def recognised(name: str, sounds: Callable[[], Iterable[np.ndarray]]) -> list[np.ndarray]:
    def compute() -> Iterator[np.ndarray]:
        import torch
        from transformers import AutoModelForCTC, AutoProcessor

        model, processor = AutoModelForCTC.from_pretrained(RECOGNISER), AutoProcessor.from_pretrained(RECOGNISER)
        for sound in sounds():
            with torch.no_grad():
                yield model(**processor(sound, sampling_rate=RATE, return_tensors="pt")).logits[0].numpy()

    path = made(f"ctc-{name}.pickle", lambda path: path.write_bytes(pickle.dumps([*compute()])))
    return pickle.loads(path.read_bytes())


@cache
def logits_and_texts(name: str) -> tuple[list[np.ndarray], list[str]]:
    recordings = SETS[name]()
    return recognised(name, lambda: (each.audio() for each in recordings)), [each.text for each in recordings]


def kept(name: str, compute: Callable[[], Any]) -> Any:
    return json.loads(made(f"ctc-{name}.json", lambda path: path.write_text(json.dumps(compute()))).read_text())


def labels() -> list[str]:
    def read() -> list[str]:
        from transformers import AutoTokenizer

        vocabulary = AutoTokenizer.from_pretrained(RECOGNISER).get_vocab()
        return sorted(vocabulary, key=vocabulary.get)

    return kept("labels", read)


def errors(outputs: Sequence[str], texts: Sequence[str]) -> np.ndarray:
    return WER.count_text(list(outputs), [[text] for text in texts])


def rate(outputs: Sequence[str], texts: Sequence[str]) -> float:
    return float(WER.score(errors(outputs, texts).sum(0)))


def tuned(name: str, make: Callable[..., Decode], trials: int, *variants: dict[str, Any]) -> dict[str, Any]:
    """The weight and word bonus of `make`, by the package's own search, and then the best of its other options."""
    logits, texts = logits_and_texts("train")

    def decoded(weight: float, word_bonus: float, **options: Any) -> list[str]:
        if not weight:  # which is no candidate here
            return [""] * len(logits)
        return list(map(make(weight=weight, word_bonus=word_bonus, **options), logits))

    def search() -> dict[str, Any]:
        result = compass_search(decoded, len(logits), texts, "wer", (1.0, 1.0), trials)
        best = {"weight": result.weight, "word_bonus": result.word_bonus}
        rates = [result.after, *(rate(decoded(**best, **variant), texts) for variant in variants)]
        return best | [{}, *variants][np.argmin(rates)]

    options = kept(f"tuned-{name}", search)
    print(f"{name}: {options}", file=sys.stderr)
    return options


@cache
def kneser_ney_model() -> morphlm.Model:
    return morphlm.load(kneser_ney("spoken"))


def kenlm_and_words() -> tuple[str, list[str]]:
    binary = probing(peer("MORPHLM_KENLM") or sys.exit(1), kneser_ney("spoken"))
    return str(binary), kept("words", lambda: sorted({*kneser_ney_model().vocabulary()} - {"</s>", "<unk>"}))


def ours(model: morphlm.Model | None = None, **options: Any) -> Decode:
    """The default model is loaded anew, so that its cache is empty."""
    return morphlm.CtcDecoder(labels(), model or default_model("spoken"), **options).decode


def pyctcdecode_with(is_kenlm: bool) -> Callable[..., Decode]:
    import pyctcdecode

    from morphlm.integrations.pyctcdecode import build_ctcdecoder

    if is_kenlm:
        decoder = pyctcdecode.build_ctcdecoder(labels(), *kenlm_and_words())
    else:
        decoder = build_ctcdecoder(labels(), default_model("spoken"))

    def make(weight: float, word_bonus: float, **options: float) -> Decode:
        decoder.reset_params(alpha=float(weight), beta=float(weight * word_bonus), **options)
        return decoder.decode

    return make


def flashlight() -> Callable[..., Decode]:
    """Its lexicon decoder, set up as torchaudio does, and by default with torchaudio's beam."""
    from flashlight.lib.text import decoder as fl
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    (binary, words), letters = kenlm_and_words(), labels()
    space, blank = letters.index("|"), letters.index("<pad>")
    model, trie = KenLM(binary, Dictionary([*words, "<unk>"])), fl.Trie(len(letters), space)
    start = model.start(False)
    for number, word in enumerate(words):
        trie.insert([*map(letters.index, word), space], number, model.score(start, number)[1])
    trie.smear(fl.SmearingMode.MAX)

    def make(weight: float, word_bonus: float, beam: int = 50, margin: float = 50, log_add: bool = False) -> Decode:
        scores = weight * math.log(10), weight * word_bonus, -math.inf, 0
        options = fl.LexiconDecoderOptions(beam, len(letters), margin, *scores, log_add, fl.CriterionType.CTC)
        decoder = fl.LexiconDecoder(options, trie, model, space, blank, len(words), [], False)

        def decode(logits: np.ndarray) -> str:
            best = max(decoder.decode(logits.ctypes.data, *logits.shape), key=lambda found: found.score)
            return " ".join(words[number] for number in best.words if number >= 0)

        return decode

    return make


def decoders() -> Iterator[tuple[str, Decode]]:
    """The first is the unit of time."""
    offsets = ({"unk_score_offset": offset} for offset in (-5.0, -20.0))
    options = {"unk_score_offset": -10.0} | tuned("pyctcdecode", make := pyctcdecode_with(True), 9, *offsets)
    yield "pyctcdecode, KenLM, tuned", make(**options)
    options = tuned("adapter", pyctcdecode_with(False), 7)
    yield "pyctcdecode, morphlm, tuned", pyctcdecode_with(False)(**options)
    options = tuned("flashlight", make := flashlight(), 16, {"log_add": True})
    for beam, margin in ((10, 12), (50, 12), (50, 50), (200, 15)):
        yield f"flashlight, KenLM, tuned, beam {beam}, threshold {margin}", make(**options, beam=beam, margin=margin)
    yield "ours, no model", morphlm.CtcDecoder(labels()).decode
    make = partial(ours, kneser_ney_model())
    yield "ours, Kneser-Ney", make()
    yield "ours, Kneser-Ney, tuned", make(**tuned("kneser-ney", make, 16))
    yield "ours, morphlm", ours()
    options = tuned("morphlm", ours, 16)
    yield "ours, morphlm, tuned", ours(**options)
    for beam in (8, 16, 256):
        yield f"ours, morphlm, tuned, beam {beam}", ours(**options, beam=beam)


def compared() -> None:
    """Each recording is decoded once, so that no cache has met it. The decoders take turns."""
    (logits, texts), systems = logits_and_texts("test"), dict(decoders())
    outputs, seconds = {name: [] for name in systems}, dict.fromkeys(systems, 0.0)
    for start in range(0, len(logits), 20):
        for name, decode in systems.items():
            before = time.process_time()
            outputs[name] += map(decode, logits[start : start + 20])
            seconds[name] += time.process_time() - before
    counts, unit = {name: errors(outputs[name], texts) for name in systems}, next(iter(seconds.values()))
    rows = (
        (
            name,
            f"{rate(outputs[name], texts):.2f}",
            f"{paired_bootstrap(WER, counts[name], counts['ours, morphlm, tuned']):.3f}",
            f"{1000 * seconds[name] / len(logits):.2f}",
            f"{seconds[name] / unit:.3f}",
        )
        for name in systems
    )
    print_table(("decoder", "word errors, %", "p against ours, tuned", "CPU ms a recording", "as a ratio"), rows)


def noises() -> Iterator[np.ndarray]:
    """Silence, hiss, rumble and hum, of two lengths."""
    for seconds in (2, 10):
        hiss = np.random.default_rng(seconds).normal(0, 0.01, seconds * RATE)
        hum = np.sin(np.arange(len(hiss)) * (2 * np.pi * 50 / RATE)) / 10 + hiss / 10
        yield from (np.zeros_like(hiss), hiss, np.convolve(hiss, np.ones(100) / 10, "same"), hum)


def ten_minutes(name: str) -> tuple[list[np.ndarray], list[str]]:
    """The frames of one recording after another, as one matrix. If they run out, they come again."""
    logits, texts = (each * 2 for each in logits_and_texts(name))
    count = np.searchsorted(np.cumsum([*map(len, logits)]), 600 * FRAMES_A_SECOND) + 1
    return [np.concatenate(logits[:count])], [" ".join(texts[:count])]


def unharmed() -> None:
    """With no option."""
    systems = [morphlm.CtcDecoder(labels()).decode, ours(kneser_ney_model()), ours()]
    inputs = {
        "clean English": logits_and_texts("clean"),
        "ten minutes of clean English": ten_minutes("clean"),
        "ten minutes of speechocean762": ten_minutes("test"),
        "silence and noise": (recognised("noises", noises), []),
    }

    def cell(decode: Decode, logits: list[np.ndarray], texts: list[str]) -> str:
        outputs = list(map(decode, logits))
        words = f"{len(' '.join(outputs).split())} words"
        return f"{rate(outputs, texts):.2f}% in {words}" if texts else words

    rows = (
        (name, len(" ".join(texts).split()), *(cell(decode, logits, texts) for decode in systems))
        for name, (logits, texts) in inputs.items()
    )
    print_table(("input", "words said", "no model", "Kneser-Ney", "morphlm"), rows)


def listed() -> None:
    """The 50 words of the transcripts that the model finds least likely, alone and among rare ones not said."""
    (logits, texts), model = logits_and_texts("test"), morphlm.load(default_model("spoken"))
    said = sorted({word for text in texts for word in text.split() if word.isalpha()})
    rarest = [said[number] for number in np.argsort(model.score_ngrams([word] for word in said))[:50]]
    rare = {word for word, log10 in zip(model.vocabulary(), model.next_scores([[]])[0], strict=True) if log10 < -5.5}
    unsaid = random.Random(0).sample(sorted(filter(str.isalpha, rare - {*said})), 950)

    def row(terms: list[str]) -> tuple[object, ...]:
        outputs = list(map(ours(model.with_terms(terms) if terms else model), logits))
        found = word_errors(outputs, texts, listed=ListedWords(terms_of(rarest), None))
        return len(terms), *(f"{found[kind]['errors']} in {found[kind]['words']}" for kind in ("terms", "other"))

    print_table(("terms", "errors on the 50", "errors on other words"), map(row, ([], rarest, rarest + unsaid)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (compared, unharmed, listed)}
    for part in chosen(parts, argparse.ArgumentParser(description=__doc__))[0]:
        part()
