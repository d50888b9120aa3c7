"""pyctcdecode with wav2vec2 on speechocean762, which is English read by children and adults whose language is Mandarin.

The models are of spoken English. Each is tuned on recordings of the training speakers, by the package's own `tune`.
KenLM's `unk_score_offset` is tuned too.
"""

import logging
import pickle
from collections.abc import Iterator

import numpy as np
import pyctcdecode
import torch
from corpora import default_model, exported, kneser_ney
from fusion import compared, kept
from measuring import best_seconds, made, print_table
from recordings import RATE, speechocean
from transformers import AutoModelForCTC, AutoProcessor

from morphlm.integrations.pyctcdecode import build_ctcdecoder, tune

MODEL, RECORDINGS = "facebook/wav2vec2-base-960h", {"train": 200, "test": 600}
OFFSETS = (-10.0, -20.0, -5.0)  # the first is pyctcdecode's default


def logits_of(part: str) -> list[np.ndarray]:
    def compute() -> Iterator[np.ndarray]:
        model, processor = AutoModelForCTC.from_pretrained(MODEL), AutoProcessor.from_pretrained(MODEL)
        for recording in speechocean(part, RECORDINGS[part]):
            with torch.no_grad():
                yield model(**processor(recording.audio(), sampling_rate=RATE, return_tensors="pt")).logits[0].numpy()

    return pickle.loads(
        made(f"ctc-{part}.pickle", lambda path: path.write_bytes(pickle.dumps([*compute()]))).read_bytes()
    )


def tuned(decoder: pyctcdecode.BeamSearchDecoderCTC, offsets: tuple[float | None, ...]) -> dict[str, float | None]:
    logits, references, found = logits_of("train"), [r.text for r in speechocean("train", RECORDINGS["train"])], []
    for offset in offsets:
        decoder.reset_params(unk_score_offset=offset)
        result = tune(decoder, logits, references)
        found.append((result.after, result.weight, result.weight * result.word_bonus, offset))
    return dict(zip(("alpha", "beta", "unk_score_offset"), min(found)[1:], strict=True))


def main() -> None:
    vocabulary = AutoProcessor.from_pretrained(MODEL).tokenizer.get_vocab()
    labels, test = sorted(vocabulary, key=vocabulary.get), logits_of("test")
    decoders = {
        "none": pyctcdecode.build_ctcdecoder(labels),
        "Kneser-Ney, by KenLM": pyctcdecode.build_ctcdecoder(labels, str(kneser_ney("spoken"))),
        "morphlm": build_ctcdecoder(labels, default_model("spoken")),
        "exported, by KenLM": pyctcdecode.build_ctcdecoder(labels, str(exported("spoken", 10_000_000))),
    }
    for name, decoder in list(decoders.items())[1:]:
        offsets = (None,) if name == "morphlm" else OFFSETS
        parameters = kept(f"ctc-{name.split(',')[0]}", lambda d=decoder, o=offsets: tuned(d, o))
        print(f"{name}: {parameters}", flush=True)
        decoder.reset_params(**parameters)

    # Each recording is decoded once, so that no cache has met it. The decoders take turns.
    outputs, seconds = {name: [] for name in decoders}, dict.fromkeys(decoders, 0.0)
    for logits in test:
        jobs = {name: lambda n=name, x=logits: outputs[n].append(decoders[n].decode(x)) for name in decoders}
        for name, taken in best_seconds(jobs, 1).items():
            seconds[name] += taken
    rows = compared("wer", outputs, [recording.text for recording in speechocean("test", RECORDINGS["test"])])
    header = ("model", "word error rate, %", "p against none", "p against Kneser-Ney", "time, as a ratio to KenLM's")
    print_table(header, ((*row, f"{seconds[row[0]] / seconds['Kneser-Ney, by KenLM']:.2f}") for row in rows))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
