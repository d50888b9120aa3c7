"""Models inside Hugging Face's generate(): Whisper on Czech speech, and T5 from English to German.

Weights are tuned on other data than the test's, by the package's own `tune`; later training seeds take the first's.
Each system's weights and output are kept in the work folder, so a second run only does what is missing.
"""

import argparse
import html
import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
import transformers
from corpora import SEEDS, text
from measuring import WORK, chosen, data, made, print_table, save
from recordings import RATE, fillets
from sacremoses import MosesDetokenizer, MosesTokenizer
from transformers import AutoModelForSeq2SeqLM, AutoProcessor, AutoTokenizer, WhisperForConditionalGeneration
from transformers.modeling_outputs import BaseModelOutput

import morphlm
from morphlm import rescoring
from morphlm.evaluation.metrics import make_metric
from morphlm.evaluation.significance import paired_bootstrap
from morphlm.integrations.transformers import MorphLMLogitsProcessor, Tuning, tune
from morphlm.integrations.tuning import plain_words
from morphlm.text.sentences import batches, read_corpus

WHISPER, T5, BEAMS, BATCH, TRIALS = "openai/whisper-base", "google-t5/t5-small", 5, 6, 9
TRANSCRIBE = {"language": "cs", "task": "transcribe", "num_beams": BEAMS, "max_new_tokens": 80}
TRANSCRIBE |= {"length_penalty": 0.0, "early_stopping": True}  # or a loop of words has the best mean score
TRANSLATE = {"num_beams": BEAMS, "max_new_tokens": 80}


def kept(name: str, make: Callable[[], Any]) -> Any:
    return json.loads(made(f"{name}.json", lambda path: save(path, [json.dumps(make())])).read_text("utf-8"))


def seeded(stem: str, corpus: Path, **options: Any) -> list[Path]:
    train = partial(morphlm.train, corpus, threads=1, **options)
    return [made(f"{stem}{f'-seed{seed}' * (seed > 1)}.mlm", partial(train, seed=seed)) for seed in SEEDS]


def pieces_model(name: str, tokenizer: Any, lines: Callable[[], Iterable[str]]) -> Path:
    """6-gram Kneser-Ney of the tokeniser's own pieces."""

    def train(path: Path) -> None:
        cut = (" ".join(tokenizer.tokenize(f" {line}")) for line in lines())
        morphlm.train_kn(save(WORK / f"{name}.txt", cut), path, order=6)

    return made(f"{name}.arpa", train)


def compared(metric: str, outputs: dict[str, list[str]], references: Sequence[str]) -> Iterable[tuple[str, ...]]:
    """Each system's score, and its p-values against the first two."""
    measure, tidy = make_metric(metric, "13a", True), plain_words if metric == "wer" else str
    targets = [[tidy(line)] for line in references]
    counts = [measure.count_text(list(map(tidy, lines)), targets) for lines in outputs.values()]
    for place, (name, own) in enumerate(zip(outputs, counts, strict=True)):
        p = [f"{paired_bootstrap(measure, own, counts[n]):.3f}" if n < place else "" for n in (0, 1)]
        yield name, f"{measure.score(own.sum(0)):.2f}", *p


def czech_text(part: str) -> Path:
    """The news of lm/cs and the game's training levels, in the form of the first: tokenised and in lower case."""
    cut = MosesTokenizer("cs").tokenize
    game = (cut(line.text, escape=False, return_str=True).lower() for line in fillets(part))
    return made(
        f"fillets.{part}.txt",
        lambda path: save(path, chain(read_corpus(text("cs", part)) if part == "train" else (), game)),
    )


@cache
def czech_models() -> tuple[list[Path], list[Path]]:
    def joined() -> Iterable[str]:
        return map(MosesDetokenizer("cs").detokenize, map(str.split, read_corpus(czech_text("train"))))

    kneser_ney = pieces_model("fillets-pieces", AutoTokenizer.from_pretrained(WHISPER), joined)
    return [kneser_ney], seeded("fillets", czech_text("train"), valid=czech_text("valid"))


def fused(
    system: str, paths: list[Path], tokenizer: Any, tuning: Callable[..., Any], decode: Callable[..., Any]
) -> dict[str, Any]:
    """What `decode` gives with each of the models, by its file's name."""
    tuned = kept(
        f"{system}-{paths[0].name}-weights", lambda: asdict(tuning(MorphLMLogitsProcessor(paths[0], tokenizer)))
    )
    print(f"{paths[0].name}: {tuned}", flush=True)

    def output(path: Path) -> Any:
        return decode(MorphLMLogitsProcessor(path, tokenizer, tuned["weight"], tuned["word_bonus"]))

    return {path.name: kept(f"{system}-{path.name}", partial(output, path)) for path in paths}


def share_between_beams(model: Any) -> None:
    """All beams of a recording attend to the same keys and values. Keeping one copy is the same arithmetic, and saves
    most of the time. `overhead` does without this."""

    def attend(
        plain: Callable[..., Any], hidden_states: torch.Tensor, key_value_states: torch.Tensor, **options: Any
    ) -> Any:
        queries = hidden_states.reshape(len(hidden_states) // BEAMS, -1, hidden_states.shape[2])
        return plain(queries, key_value_states=key_value_states[::BEAMS], **options)[0].view_as(hidden_states), None

    for layer in model.model.decoder.layers:
        layer.encoder_attn.forward = partial(attend, layer.encoder_attn.forward)
    model._reorder_cache = lambda cache, order: cache.self_attention_cache.reorder_cache(order) or cache


def whisper() -> None:
    model, processor = WhisperForConditionalGeneration.from_pretrained(WHISPER), AutoProcessor.from_pretrained(WHISPER)
    share_between_beams(model)
    valid, test = (sorted(fillets(part), key=lambda line: len(line.audio())) for part in ("valid", "test"))

    def encoded(path: Path) -> None:
        features = (processor(line.audio(), sampling_rate=RATE, return_tensors="pt") for line in test)
        with torch.no_grad():
            torch.save(torch.cat([model.get_encoder()(**each)[0] for each in features]), path)

    def transcribed(*fusion: MorphLMLogitsProcessor) -> list[str]:
        options = TRANSCRIBE | {"logits_processor": list(fusion)}
        parts = torch.load(made("whisper-test.pt", encoded)).split(BATCH)
        outputs = (model.generate(encoder_outputs=BaseModelOutput(states), **options) for states in parts)
        return [line for output in outputs for line in processor.batch_decode(output, skip_special_tokens=True)]

    def tuning(fusion: MorphLMLogitsProcessor) -> Tuning:
        audio, texts = [line.audio() for line in valid], [line.text for line in valid]
        return tune(fusion, model, processor, audio, texts, trials=TRIALS, batch_size=BATCH, **TRANSCRIBE)

    outputs = {"none": kept("whisper-none", transcribed)}
    for paths in czech_models():
        outputs |= fused("whisper", paths, processor, tuning, transcribed)
    print(f"{len(valid)} lines tune, and {len(test)} test")
    header = ("model", "word error rate, %", "p against none", "p against Kneser-Ney")
    print_table(header, compared("wer", outputs, [line.text for line in test]))


def overhead() -> None:
    """The three take turns on each recording. The processor's own time is counted too, as outputs differ in length."""
    model, processor = WhisperForConditionalGeneration.from_pretrained(WHISPER), AutoProcessor.from_pretrained(WHISPER)
    seconds, inside, changed = dict.fromkeys(("none", "weight 0", "fusion"), 0.0), 0.0, 0

    class Timed(MorphLMLogitsProcessor):
        def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            nonlocal inside
            start, result = time.perf_counter(), super().__call__(input_ids, scores)
            inside += time.perf_counter() - start
            return result

    _, (path, *_) = czech_models()
    systems = [[], [MorphLMLogitsProcessor(path, processor, weight=0)], [Timed(path, processor)]]
    for line in (lines := fillets("test")[::16]):
        features, outputs = processor(line.audio(), sampling_rate=RATE, return_tensors="pt"), []
        for name, processors in zip(seconds, systems, strict=True):
            start = time.perf_counter()
            outputs.append(model.generate(**features, logits_processor=list(processors), **TRANSCRIBE).tolist())
            seconds[name] += time.perf_counter() - start
        changed += outputs[0] != outputs[1]
    print_table(("", "seconds", "ratio"), ((n, f"{s:.1f}", f"{s / seconds['none']:.3f}") for n, s in seconds.items()))
    print(f"The processor adds {inside / (seconds['fusion'] - inside):.1%} to the rest of its own run.")
    print(f"At weight 0, {changed} of {len(lines)} outputs changed.")


def captions(part: str, language: str) -> list[str]:
    """Multi30k as people write, but for its lower case."""
    join = MosesDetokenizer(language).detokenize
    lines = read_corpus(data(f"parallel/multi30k/{part}.{language}.xz"))
    return [join(html.unescape(line).split()) for line in lines]


def t5() -> None:
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(T5), AutoTokenizer.from_pretrained(T5)
    sources, references = {}, {}
    for part, count in (("dev", 300), ("test", None)):
        pairs = sorted(
            zip(captions(part, "en")[:count], captions(part, "de")[:count], strict=True), key=lambda p: len(p[0])
        )
        sources[part] = [
            "translate English to German: " + re.sub(r"^\w", lambda m: m[0].upper(), en) for en, _ in pairs
        ]
        references[part] = [de for _, de in pairs]
    german = made("multi30k.de.txt", lambda path: save(path, captions("train", "de")))
    options = {"tokenize": "de", "lowercase": True}
    kneser_ney = [made("multi30k-de.arpa", lambda path: morphlm.train_kn(german, path, **options))]
    neural = seeded("multi30k-de", german, **options)

    def beams(part: str, *fusion: MorphLMLogitsProcessor) -> list[tuple[str, float]]:
        more = {"num_return_sequences": BEAMS, "return_dict_in_generate": True, "output_scores": True}
        found = []
        for batch in batches(sources[part], 16):
            inputs = tokenizer(batch, padding=True, return_tensors="pt")
            output = model.generate(**inputs, logits_processor=list(fusion), **TRANSLATE, **more)
            texts = tokenizer.batch_decode(output.sequences, skip_special_tokens=True)
            found += zip(texts, output.sequences_scores.tolist(), strict=True)
        return found

    lists = {part: kept(f"t5-{part}", lambda part=part: beams(part)) for part in sources}
    files = {
        part: save(
            WORK / f"t5.{part}.nbest", (f"{n // BEAMS} ||| {t} ||| T5={s} ||| {s}" for n, (t, s) in enumerate(found))
        )
        for part, found in lists.items()
    }

    def tuning(fusion: MorphLMLogitsProcessor) -> Tuning:
        arguments = fusion, model, tokenizer, sources["dev"], references["dev"]
        return tune(*arguments, lowercase=True, trials=TRIALS, batch_size=16, **TRANSLATE)

    def rescored(path: Path) -> list[str]:
        targets, output = save(WORK / "t5.dev.ref", references["dev"]), WORK / "t5.rescored"
        rescoring.rerank(path, **files, dev_references=targets, output=output, tokenize="13a", lowercase=True)
        return output.read_text("utf-8").splitlines()

    searched = {"none": lists["test"]}
    for paths in (kneser_ney, neural):
        searched |= fused("t5", paths, tokenizer, tuning, partial(beams, "test"))
    best = {name: [line for line, _ in found[::BEAMS]] for name, found in searched.items()}
    reranked = {"none": best["none"]} | {path.name: rescored(path) for path in kneser_ney + neural}
    for method, outputs in (("fusion", best), ("rescoring", reranked)):
        header = (method, "BLEU", "p against none", "p against Kneser-Ney")
        print_table(header, compared("bleu", outputs, references["test"]))


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    logging.getLogger("morphlm.integrations").addHandler(logging.StreamHandler())
    logging.getLogger("morphlm.integrations").setLevel(logging.INFO)
    parts = {part.__name__: part for part in (whisper, overhead, t5)}
    for part in chosen(parts, argparse.ArgumentParser(description=__doc__))[0]:
        part()
