"""`train`: from text files to a .mlm file."""

import json
import logging
import os
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from morphlm.errors import MorphlmError
from morphlm.models import _core
from morphlm.models.clbl_file import Sections, write_sections
from morphlm.models.mismatch import check_against_words
from morphlm.progress import Progress, silent
from morphlm.text.classes import read_classes
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths
from morphlm.text.outputs import NEURAL, check_output, replacing
from morphlm.text.scratch import naming, scratch_folder
from morphlm.text.segmentation import read_segmentation
from morphlm.text.sentences import read_corpus
from morphlm.text.settings import text_settings
from morphlm.training import preparation
from morphlm.training.checkpoint import Run, checkpoint_path, start_run
from morphlm.training.cluster.connection import MAX_WORKERS, connect
from morphlm.training.counts.table import CountsTable, fit_counts
from morphlm.training.fitting import fit
from morphlm.training.network import Network
from morphlm.training.options import check_choice, check_range, thread_count
from morphlm.training.plan import announce
from morphlm.training.recipe import NOISE_SAMPLES, SELF_NORMALISATION, at_scale, choose_recipe
from morphlm.training.repeats import without_most_repeats
from morphlm.training.threads import Threads
from morphlm.training.trainer import Trainer
from morphlm.training.unit_statistics import unit_of
from morphlm.training.unseen.opening import opening_sections
from morphlm.training.validation import Validation

log = logging.getLogger(__name__)

Preset = Literal["default", "paper"]
NetworkKind = Literal["auto", "linear", "deep"]
Counts = Literal["auto", "yes", "no"]
Vocabulary = Literal["auto", "open", "closed"]
Morphology = Literal["both", "context", "output", "none"]

_NCE_VALIDATION = 400  # sentences; without classes, each token costs a pass over the vocabulary
_EPOCHS_UNWATCHED = 4  # with too little new text to tell when learning by heart begins
_MOST_UNKNOWN = 0.005  # of the tokens
_LEAST_GAIN_OF_COUNTS = 0.01  # in validation perplexity


def train(
    texts: Paths,
    output: StrPath,
    *,
    valid: StrPath | None = None,
    preset: Preset = "default",
    network: NetworkKind = "auto",
    counts: Counts = "auto",
    vocabulary: Vocabulary = "auto",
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
    language: str | None = None,
    units: StrPath = "words",
    ray: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train a model and write it to `output`. The options are those of `morphlm train`; so is the summary returned."""
    check_choice("preset", preset, get_args(Preset))
    check_choice("network", network, get_args(NetworkKind))
    check_choice("counts", counts, get_args(Counts))
    check_choice("vocabulary", vocabulary, get_args(Vocabulary))
    check_choice("morphology", morphology, get_args(Morphology))
    check_range("order", order, 2, _core.MAX_ORDER)
    check_range("dim", dim, 1, _core.MAX_DIM)
    check_range("epochs", epochs, 1, 1000)
    check_range("workers", workers, 1, MAX_WORKERS)
    if workers and not ray:
        raise MorphlmError("--workers needs --ray. On one machine, use --threads.")
    threads_given, threads = threads, thread_count(threads)
    class_file = classes if isinstance(classes, str | os.PathLike) and classes != "none" else None
    check_range("classes", classes if isinstance(classes, int) else None, 1, preparation.MAX_CLASSES)
    if segmentation is not None and morphology == "none":
        raise MorphlmError("a segmentation is of no use with --morphology none")
    if self_normalise and classes == "none":
        raise MorphlmError("--self-normalise needs word classes")
    paths, settings = as_paths(texts), text_settings(tokenize, lowercase, zero_digits, language=language, units=units)
    inputs = [*paths, valid, segmentation, class_file, units if settings.pieces else None]
    checkpoint = checkpoint_path(output)
    check_output(checkpoint, inputs=inputs)
    if checkpoint.exists() and not resume:
        log.warning(f"{checkpoint} holds an unfinished run, which this one will replace. --resume goes on from it.")
    plain = preset == "paper" or classes == "none" or self_normalise  # the paper's models, and those meant to be quick
    network = network if network != "auto" else "linear" if plain else "deep"
    is_counted = counts == "yes" or (counts == "auto" and not plain)
    connecting = connect(ray, workers, threads_given) if ray else nullcontext()

    with replacing(output, inputs=inputs, kind=NEURAL) as draft, scratch_folder() as folder, connecting as cluster:
        raw = list(read_corpus(valid)) if valid is not None else []
        held = [settings.apply(sentence) for sentence in raw]
        morphs = read_segmentation(segmentation, segmentation_encoding) if segmentation is not None else None
        class_map = read_classes(class_file) if class_file is not None else None
        corpus = Corpus.read(paths, settings, progress, threads)

        chosen = {name: value for name, value in {"order": order, "dim": dim, "epochs": epochs}.items() if value}
        if (unit := unit_of(corpus, settings.units != "words")) != "words":
            log.info(f"the tokens are {unit}")
        recipe = choose_recipe(preset, len(corpus.tokens), unit, network)
        if preset == "default" and not self_normalise:
            recipe = at_scale(recipe, len(corpus.tokens), len(corpus.words), unit, epochs)
        recipe = replace(
            recipe,
            morphology=morphology,
            noise_samples=NOISE_SAMPLES if classes == "none" else 0,
            self_normalisation=SELF_NORMALISATION if self_normalise else 0,
            **chosen,  # type: ignore[arg-type]
        )
        if vocabulary == "auto":
            vocabulary = "closed" if preset == "paper" or unit != "words" or _is_closed(corpus) else "open"
        corpus = preparation.choose_vocabulary(corpus, min_count, recipe, seed)
        log.info(f"read {len(corpus.tokens):,} tokens; the vocabulary has {len(corpus.words):,} words")
        if segmentation is not None and morphs is not None:
            preparation.check_coverage(segmentation, morphs, corpus, "stay whole")
        if class_file is not None and class_map is not None:
            preparation.check_coverage(class_file, class_map, corpus, "get classes of their own")
        if valid is not None:
            check_against_words(corpus.words, settings, raw, valid)
        else:
            corpus, held = preparation.hold_out(corpus)
        fresh = without_most_repeats(corpus, held)
        if not (fresh or epochs or preset == "paper"):
            recipe = replace(recipe, epochs=min(recipe.epochs, _EPOCHS_UNWATCHED))
        wanted = 1 if classes == "none" else classes if isinstance(classes, int) else class_map
        class_count = wanted if isinstance(wanted, int) else None
        announce(corpus, recipe, class_count, is_counted, vocabulary == "open", threads, cluster)
        corpus, class_of = preparation.choose_classes(corpus, wanted, recipe, progress, threads)
        factors = preparation.choose_factors(corpus.words, morphs, recipe, seed, progress)
        model = Network(corpus, class_of, factors, recipe, seed)

        facts = {"preset": preset, "tokens": len(corpus.tokens), "min_count": min_count, "seed": seed, "unit": unit}
        metadata = {"kind": recipe.kind, "text": settings.stored(), "training": facts}
        measured = held or corpus.sentences(corpus.tokens[: preparation.MOST_HELD_OUT])
        measured = measured[:_NCE_VALIDATION] if recipe.noise_samples else measured
        validation = Validation(measured, corpus, folder / "epoch.mlm")
        with cluster.crew(model) if cluster else nullcontext(Threads(model, threads)) as crew:
            trainer = Trainer(model, crew, seed)
            run = start_run(model, trainer, f"{metadata} {held}", checkpoint if resume else None)
            fit(model, trainer, validation, run, metadata, checkpoint, progress)
        surprises, traffic = model.surprises, {"bytes_sent": crew.bytes_sent} if not isinstance(crew, Threads) else {}
        del model, factors, crew, trainer

        sections, perplexity, ngrams = run.best, min(run.perplexities), 0
        if is_counted:
            table = fit_counts(validation.open(run.best), corpus, fresh, progress, threads=threads, surprises=surprises)
            sections, perplexity, ngrams = _add_counts(run, table, validation, counts == "yes")
        summary = {
            "kind": recipe.kind,
            "network": recipe.network,
            "ngrams": ngrams,
            "open_vocabulary": vocabulary == "open",
            "epochs": int(np.argmin(run.perplexities)) + 1,
            "validation_perplexity": perplexity,
            **traffic,
        }
        if self_normalise:
            summary["log10_z"] = validation.log_z(sections)
        if vocabulary == "open":
            sections = sections | opening_sections(validation.open(sections), corpus, fresh, progress=progress)
        with naming(output), draft.open("wb") as stream:
            write_sections(stream, sections)
    checkpoint.unlink(missing_ok=True)
    return summary


def _is_closed(corpus: Corpus) -> bool:
    """Whether the text's rare words have been replaced already. Such `<unk>`s are to be predicted like any token."""
    if closed := bool(corpus.counts[corpus.unknown] > _MOST_UNKNOWN * len(corpus.tokens)):
        log.info("the text has its own <unk> for rare words, so the vocabulary is closed")
    return closed


def _add_counts(run: Run, table: CountsTable, validation: Validation, always: bool) -> tuple[Sections, float, int]:
    """The best network with its counts, or alone if they do not pay; its perplexity; and the number of n-grams."""
    alone = min(run.perplexities)
    metadata = json.loads(bytes(run.best["metadata"])) | {"ngrams": table.ngrams}
    sections = run.best | {"ngrams": table.section, "metadata": json.dumps(metadata).encode()}
    perplexity = validation.perplexity(sections)
    if not always and perplexity > (1 - _LEAST_GAIN_OF_COUNTS) * alone:
        log.info(f"counts would only bring validation perplexity to {perplexity:.4g}, and are left out")
        return run.best, alone, 0
    log.info(f"{table.ngrams:,} counted n-grams bring validation perplexity to {perplexity:.4g}")
    return sections, perplexity, table.ngrams
