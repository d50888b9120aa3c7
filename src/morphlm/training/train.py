"""`train`: from text files to a .mlm file."""

import logging
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Literal, get_args

from morphlm.errors import MorphlmError
from morphlm.models import _core
from morphlm.models.clbl_file import write_sections
from morphlm.models.mismatch import check_against_words
from morphlm.progress import Progress, silent
from morphlm.text.auto_units import choose_units
from morphlm.text.classes import read_classes
from morphlm.text.corpus import Corpus
from morphlm.text.detection.training_text import advise_on_raw_text
from morphlm.text.files import Paths, StrPath, as_paths
from morphlm.text.line_layout import text_layout
from morphlm.text.outputs import NEURAL, replacing
from morphlm.text.scratch import naming_full_disk, scratch_folder
from morphlm.text.segmentation import read_segmentation
from morphlm.text.sentences import read_corpus
from morphlm.text.settings import named_language, text_settings
from morphlm.training import preparation
from morphlm.training.cluster.connection import MAX_WORKERS, connect
from morphlm.training.data.held_out import is_phrase_list, lines_to_learn
from morphlm.training.data.line_index import LineIndex
from morphlm.training.data.token_unit import Unit, unit_of
from morphlm.training.finishing import Finisher
from morphlm.training.options import check_choice, check_range, thread_count
from morphlm.training.plan import announce
from morphlm.training.recipe import Asked, recipe_for
from morphlm.training.repeats import without_most_repeats
from morphlm.training.sgd.checkpoint import Checkpoint
from morphlm.training.sgd.runs import Teacher

log = logging.getLogger(__name__)

Preset = Literal["default", "paper"]
NetworkKind = Literal["auto", "linear", "deep"]
Counts = Literal["auto", "yes", "no"]
Vocabulary = Literal["auto", "open", "closed"]
Morphology = Literal["both", "context", "output", "none"]

_MOST_UNKNOWN = 0.005  # of the tokens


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
    units: StrPath = "auto",
    keep_bytes: bool = False,
    sentences: bool = False,
    field: str | None = None,
    as_is: bool = False,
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
    paths = sorted(as_paths(texts), key=os.fspath)  # so that their order changes nothing
    layout = text_layout(field, sentences, named_language(tokenize, language), as_is)
    units = choose_units(units, paths, layout, tokenize, language)
    settings = text_settings(tokenize, lowercase, zero_digits, language=language, units=units, keep_bytes=keep_bytes)
    inputs = [*paths, valid, segmentation, class_file, units if settings.pieces else None]
    checkpoint = Checkpoint.beside(output, inputs, resume)
    plain = preset == "paper" or classes == "none" or self_normalise  # the paper's models, and those meant to be quick
    network = network if network != "auto" else "linear" if plain else "deep"
    is_counted = counts == "yes" or (counts == "auto" and not plain)
    asked = Asked(preset, network, morphology, classes != "none", self_normalise, order, dim, epochs)
    connecting = connect(ray, workers, threads_given) if ray else nullcontext()

    with replacing(output, inputs=inputs, kind=NEURAL) as draft, scratch_folder() as folder, connecting as cluster:
        raw = list(read_corpus(valid, layout=layout)) if valid is not None else []
        held = [settings.apply(sentence) for sentence in raw]
        morphs = read_segmentation(segmentation, segmentation_encoding) if segmentation is not None else None
        class_map = read_classes(class_file) if class_file is not None else None
        lines = LineIndex.of(Corpus.read(paths, settings, progress, threads, layout))
        if not as_is:
            advise_on_raw_text(lines.corpus.words, lines.corpus.tokens, settings)

        fresh = _usable(valid, held, lines)
        learnt = lines_to_learn(lines, is_counted and not fresh)
        unit = unit_of(lines, settings.units != "words")
        recipe = recipe_for(asked, unit, int(lines.sizes[learnt].sum()), len(lines.corpus.words), is_phrase_list(lines))
        is_open = _is_open(vocabulary, preset, unit, lines.corpus)
        corpus = preparation.choose_vocabulary(lines.corpus, min_count, recipe, seed)
        lines = replace(lines, corpus=corpus)
        log.info(f"read {len(corpus.tokens):,} tokens; the vocabulary has {len(corpus.words):,} {unit}")
        preparation.check_coverage(segmentation, morphs, corpus, "stay whole")
        preparation.check_coverage(class_file, class_map, corpus, "get classes of their own")
        if valid is not None:
            check_against_words(corpus.words, settings, raw, valid)
        wanted = 1 if classes == "none" else classes if isinstance(classes, int) else class_map
        class_count = wanted if isinstance(wanted, int) else None
        announce(corpus, recipe, class_count, is_counted, is_open, not fresh, threads, cluster)
        morphs = preparation.choose_morphs(corpus.words, morphs, recipe, seed, progress)

        facts = {"preset": preset, "tokens": len(corpus.tokens), "min_count": min_count, "seed": seed, "unit": unit}
        metadata = {"kind": recipe.kind, "text": settings.stored(), "training": facts}
        scratch = folder / "epoch.mlm"
        teacher = Teacher(recipe, wanted, morphs, metadata, seed, threads, cluster, checkpoint, scratch, progress)
        outcome = teacher.with_validation(lines, fresh) if fresh else teacher.without_validation(lines, learnt)

        finisher = Finisher(scratch, threads, progress)
        if is_counted:
            outcome = finisher.with_counts(outcome, always=counts == "yes")
        figures = finisher.figures(outcome, held)
        sections = outcome.final.sections | (finisher.opening(outcome) if is_open else {})
        with naming_full_disk(output), draft.open("wb") as stream:
            write_sections(stream, sections)
    checkpoint.remove()
    summary = {"kind": recipe.kind, "network": recipe.network, "ngrams": outcome.final.ngrams}
    summary |= {"open_vocabulary": is_open, "epochs": outcome.epochs, **figures}
    return summary | ({"bytes_sent": teacher.bytes_sent} if ray else {})


def _usable(valid: StrPath | None, held: Sequence[str], lines: LineIndex) -> list[str]:
    """The sentences of the validation text that training can go by."""
    fresh = without_most_repeats(lines.corpus, held)
    if valid is not None and not fresh:
        log.info(f"{valid} has too little that is not also in the training text, so training does not go by it")
    return fresh


def _is_open(vocabulary: Vocabulary, preset: Preset, unit: Unit, corpus: Corpus) -> bool:
    if vocabulary != "auto":
        return vocabulary == "open"
    if preset == "paper" or unit != "words":
        return False
    if corpus.counts[corpus.unknown] > _MOST_UNKNOWN * len(corpus.tokens):  # they are to be predicted like any token
        log.info("the text has its own <unk> for rare words, so the vocabulary is closed")
        return False
    return True
