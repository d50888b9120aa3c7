"""T5 from English to German: an untuned model inside its search, and a tuned one that rescores its beams.

Each system's output is kept in the work folder, so a second run only does what is missing.
"""

import argparse
import html
import json
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
import transformers
from measuring import WORK, chosen, data, made, print_table, save
from sacremoses import MosesDetokenizer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import morphlm
from morphlm import rescoring
from morphlm.evaluation.metrics import make_metric
from morphlm.evaluation.significance import paired_bootstrap
from morphlm.integrations.transformers import MorphLMLogitsProcessor
from morphlm.text.sentences import batches, read_corpus

T5, BEAMS, BATCH, CAPTIONS = "google-t5/t5-small", 5, 16, 300


def captions(part: str, language: str) -> list[str]:
    """Multi30k as people write, but for its lower case."""
    join = MosesDetokenizer(language).detokenize
    lines = read_corpus(data(f"parallel/multi30k/{part}.{language}.xz"))
    return [join(html.unescape(line).split()) for line in lines]


@cache
def pairs(part: str) -> tuple[list[str], list[str]]:
    """T5's inputs, shortest first, and their references."""
    both = list(zip(captions(part, "en"), captions(part, "de"), strict=True))[:CAPTIONS]
    both.sort(key=lambda pair: len(pair[0]))
    sources = ["translate English to German: " + re.sub(r"^\w", lambda found: found[0].upper(), en) for en, _ in both]
    return sources, [de for _, de in both]


def models() -> list[Path]:
    german = made("multi30k.de.txt", lambda path: save(path, captions("train", "de")))
    options = {"tokenize": "de", "lowercase": True}
    return [
        made("multi30k-de.arpa", partial(morphlm.train_kn, german, **options)),
        made("multi30k-de.mlm", partial(morphlm.train, german, threads=1, **options)),
    ]


def translated(part: str, beams: int, path: Path | None = None) -> list[Any]:
    """Each caption's beams, best first, with their scores."""

    def translate() -> Iterator[tuple[str, float]]:
        model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(T5), AutoTokenizer.from_pretrained(T5)
        options = {"num_beams": beams, "num_return_sequences": beams, "max_new_tokens": 80}
        options |= {"logits_processor": [MorphLMLogitsProcessor(path, tokenizer)] if path else []}
        for batch in batches(pairs(part)[0], BATCH):
            inputs = tokenizer(batch, padding=True, return_tensors="pt")
            output = model.generate(**inputs, **options, return_dict_in_generate=True, output_scores=True)
            texts = tokenizer.batch_decode(output.sequences, skip_special_tokens=True)
            yield from zip(texts, output.sequences_scores.tolist() if beams > 1 else [0] * len(texts), strict=True)

    name = f"t5-{part}-{beams}-{path and path.name}.json"
    return json.loads(made(name, lambda to: save(to, [json.dumps(list(translate()))])).read_text("utf-8"))


def best(part: str, beams: int, path: Path | None = None) -> list[str]:
    return [text for text, _ in translated(part, beams, path)[::beams]]


def greedy(part: str, path: Path | None) -> list[str]:
    return best(part, 1, path)


def fusion(part: str, path: Path | None) -> list[str]:
    return best(part, BEAMS, path)


def rescored(part: str, path: Path | None) -> list[str]:
    def listed(name: str) -> Path:
        entries = enumerate(translated(name, BEAMS))
        lines = (f"{number // BEAMS} ||| {text} ||| T5={score} ||| {score}" for number, (text, score) in entries)
        return save(WORK / f"t5.{name}.nbest", lines)

    if path is None:
        return best(part, BEAMS)
    files = {"dev": listed("dev"), "test": listed(part), "dev_references": save(WORK / "t5.dev.ref", pairs("dev")[1])}
    rescoring.rerank(path, **files, output=WORK / "t5.rescored", tokenize="13a", lowercase=True)
    return (WORK / "t5.rescored").read_text("utf-8").splitlines()


def compared(outputs: dict[str, list[str]], references: list[str]) -> Iterator[tuple[str, ...]]:
    """Each system's score, and its p-values against the first two."""
    bleu = make_metric("bleu", "13a", True)
    counts = [bleu.count_text(lines, [[line] for line in references]) for lines in outputs.values()]
    for place, (name, own) in enumerate(zip(outputs, counts, strict=True)):
        p = [f"{paired_bootstrap(bleu, own, counts[n]):.3f}" if n < place else "" for n in (0, 1)]
        length = len(" ".join(outputs[name]).split()) / len(" ".join(references).split())
        yield name, f"{bleu.score(own.sum(0)):.2f}", *p, f"{length:.2f}"


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--captions", choices=("dev", "test"), default="test")
    methods, options = chosen({method.__name__: method for method in (greedy, fusion, rescored)}, parser)
    for method in methods:
        outputs = {path.name if path else "none": method(options.captions, path) for path in (None, *models())}
        header = (method.__name__, "BLEU", "p against none", "p against Kneser-Ney", "words, to the references'")
        print_table(header, compared(outputs, pairs(options.captions)[1]))
