"""`train`: from text files to a .mlm file."""

import hashlib
import logging
import os
import tempfile
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from morphlm.cores import usable_cores
from morphlm.errors import MorphlmError
from morphlm.models import _core
from morphlm.progress import Progress, silent
from morphlm.text.classes import read_classes
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths, refuse_overwrite, replacing
from morphlm.text.segmentation import read_segmentation
from morphlm.text.sentences import read_corpus
from morphlm.text.settings import text_settings
from morphlm.training import preparation
from morphlm.training.checkpoint import Run, checkpoint_path, restore_checkpoint, save_checkpoint
from morphlm.training.fitting import Validation, fit
from morphlm.training.network import Network
from morphlm.training.recipe import choose_recipe
from morphlm.training.trainer import Trainer

log = logging.getLogger(__name__)

Preset = Literal["default", "paper"]
Morphology = Literal["both", "context", "output", "none"]

_MOST_DEFAULT_THREADS = 8  # each thread's updates go stale while the others' land
_NOISE_SAMPLES = 25
_NCE_VALIDATION = 400  # sentences; without classes, each token costs a pass over the vocabulary
_SELF_NORMALISATION = 0.1


def train(
    texts: Paths,
    output: StrPath,
    *,
    valid: StrPath | None = None,
    preset: Preset = "default",
    order: int | None = None,
    dim: int | None = None,
    morphology: Morphology = "both",
    segmentation: StrPath | None = None,
    segmentation_encoding: str = "utf-8",
    classes: int | StrPath | None = None,
    min_count: int = 1,
    epochs: int | None = None,
    threads: int | None = None,
    seed: int = 1,
    self_normalise: bool = False,
    resume: bool = False,
    tokenize: bool | str = False,
    lowercase: bool = False,
    zero_digits: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train a model and write it to `output`. The options are those of `morphlm train`; so is the summary returned."""
    _check_choice("preset", preset, get_args(Preset))
    _check_choice("morphology", morphology, get_args(Morphology))
    _check_range("order", order, 2, _core.MAX_ORDER)
    _check_range("dim", dim, 1, _core.MAX_DIM)
    _check_range("epochs", epochs, 1, 1000)
    _check_range("threads", threads, 1, 256)
    class_file = classes if isinstance(classes, str | os.PathLike) and classes != "none" else None
    _check_range("classes", classes if isinstance(classes, int) else None, 1, preparation.MAX_CLASSES)
    if segmentation is not None and morphology == "none":
        raise MorphlmError("a segmentation is of no use with --morphology none")
    if self_normalise and classes == "none":
        raise MorphlmError("--self-normalise needs word classes")
    paths, settings = as_paths(texts), text_settings(tokenize, lowercase, zero_digits)
    refuse_overwrite(output, *paths, valid, segmentation, class_file)

    with replacing(output) as draft, tempfile.TemporaryDirectory(prefix="morphlm-") as folder:
        held = [settings.apply(sentence) for sentence in read_corpus(valid)] if valid is not None else []
        morphs = read_segmentation(segmentation, segmentation_encoding) if segmentation is not None else None
        class_map = read_classes(class_file) if class_file is not None else None
        corpus = Corpus.read(paths, settings, progress)

        chosen = {name: value for name, value in {"order": order, "dim": dim, "epochs": epochs}.items() if value}
        recipe = replace(
            choose_recipe(preset, len(corpus.tokens)),
            morphology=morphology,
            noise_samples=_NOISE_SAMPLES if classes == "none" else 0,
            self_normalisation=_SELF_NORMALISATION if self_normalise else 0,
            **chosen,  # type: ignore[arg-type]
        )
        corpus = preparation.choose_vocabulary(corpus, min_count, recipe, seed)
        log.info(f"read {len(corpus.tokens):,} tokens; the vocabulary has {len(corpus.words):,} words")
        if segmentation is not None and morphs is not None:
            preparation.check_coverage(segmentation, morphs, corpus, "stay whole")
        if class_file is not None and class_map is not None:
            preparation.check_coverage(class_file, class_map, corpus, "get classes of their own")
        if not held:
            corpus, held = preparation.hold_out(corpus)
        wanted = 1 if classes == "none" else classes if isinstance(classes, int) else class_map
        corpus, class_of = preparation.choose_classes(corpus, wanted, recipe, progress)
        factors = preparation.choose_factors(corpus.words, morphs, recipe, seed, progress)
        network = Network(corpus, class_of, factors, recipe, seed)

        facts = {"preset": preset, "tokens": len(corpus.tokens), "min_count": min_count, "seed": seed}
        metadata = {"kind": recipe.kind, "text": asdict(settings), "training": facts}
        checkpoint = checkpoint_path(output)
        run = _start(network, f"{metadata} {held}", checkpoint if resume else None)
        trainer = Trainer(network, threads or min(usable_cores(), _MOST_DEFAULT_THREADS), seed)
        validation = Validation(held[:_NCE_VALIDATION] if recipe.noise_samples else held, corpus)
        scratch, save = Path(folder) / "epoch.mlm", partial(save_checkpoint, checkpoint, run, network)
        fit(network, trainer, validation, run, metadata, scratch, save, progress)

        best = int(np.argmin(run.perplexities))
        summary = {"kind": recipe.kind, "epochs": best + 1, "validation_perplexity": run.perplexities[best]}
        if self_normalise:
            scratch.write_bytes(run.best)
            summary["log10_z"] = validation.log_z(scratch)
        draft.write_bytes(run.best)
    checkpoint.unlink(missing_ok=True)
    return summary


def _start(network: Network, options: str, checkpoint: Path | None) -> Run:
    digest = hashlib.sha256(f"{options} {replace(network.recipe, epochs=0)} {network.corpus.words}".encode())
    for table in (network.tokens, network.class_of, network.context.indices, network.output.indices):
        digest.update(table.data)
    if checkpoint is None:
        return Run(digest.hexdigest())
    if not checkpoint.exists():
        log.warning(f"there is no {checkpoint} to resume from: starting anew")
        return Run(digest.hexdigest())
    run = restore_checkpoint(checkpoint, digest.hexdigest(), network)
    log.info(f"resuming after epoch {len(run.perplexities)}")
    return run


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise MorphlmError(f"{name} is {value!r}, and must be one of {', '.join(choices)}")


def _check_range(name: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not least <= value <= most:
        raise MorphlmError(f"{name} is {value}, and must be from {least} to {most}")
