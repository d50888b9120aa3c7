"""`adapt`: from a .mlm file and new text to another .mlm file."""

import json
import logging
import os
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from morphlm.errors import MorphlmError
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import write_sections
from morphlm.models.mismatch import MismatchCheck, check_against_words
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths
from morphlm.text.options import TextOptions
from morphlm.text.outputs import NEURAL, replacing
from morphlm.text.scratch import naming_full_disk, scratch_folder
from morphlm.text.sentences import END, UNKNOWN, read_corpus, split_words
from morphlm.training.adapting.fine_tuning import Learner, Learnt
from morphlm.training.adapting.listed_words import listed_tokens, sentences_with
from morphlm.training.adapting.vocabulary import extend
from morphlm.training.adapting.word_list import read_word_list
from morphlm.training.data.held_out import held_out_runs, is_multiplied
from morphlm.training.data.line_index import LineIndex, Mask
from morphlm.training.options import check_range, thread_count
from morphlm.training.preparation import MOST_HELD_OUT
from morphlm.training.repeats import without_most_repeats
from morphlm.training.stored.tables import open_neural, read_stored

log = logging.getLogger(__name__)

_FEWEST_TO_HOLD_OUT = 1500  # tokens
_ENOUGH_HELD_OUT, _TOKENS_A_RUN = 6000, 1000
_RUNS_CHECKED, _TOKENS_CHECKED = 20, 250


def adapt(
    model: StrPath,
    texts: Paths | None,
    output: StrPath,
    *,
    valid: StrPath | None = None,
    words: StrPath | None = None,
    tokenize: bool | str = False,
    lowercase: bool = False,
    language: str | None = None,
    sentences: bool = False,
    field: str | None = None,
    as_is: bool = False,
    epochs: int | None = None,
    threads: int | None = None,
    seed: int = 1,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Go on training `model` on `texts`, and write it to `output`. The options are those of `morphlm adapt`; so is
    the summary returned. With `words`, there need be no texts."""
    check_range("epochs", epochs, 1, 1000)
    threads = thread_count(threads)
    options = TextOptions(
        tokenize=tokenize, lowercase=lowercase, language=language, sentences=sentences, field=field, as_is=as_is
    )
    paths = [] if texts is None else sorted(as_paths(texts), key=os.fspath)  # so that their order changes nothing
    if not paths and words is None:
        raise MorphlmError("there is nothing to adapt to. Give a TEXT, a list with --words, or both.")

    with replacing(output, inputs=[model, *paths, valid, words], kind=NEURAL) as draft, scratch_folder() as folder:
        backend = open_neural(model)
        settings, layout = options.settings_for(backend.settings), options.layout_for(backend.settings)
        raw = list(read_corpus(valid, layout=layout)) if valid is not None else []
        held: Sequence[str] = [settings.apply(sentence) for sentence in raw]
        bare = read_word_list(words) if words is not None else []
        listed = listed_tokens(bare, backend, settings)
        text = Corpus([], np.empty(0, np.int32))
        if paths:
            text = Corpus.read(paths, settings, progress, threads, layout)
            if not as_is:
                _refuse_raw(text, backend, model, paths)
        if bare and settings.units != "words":
            text = _joined(text, [settings.apply(sentence) for sentence in sentences_with(bare, backend, seed)])
            listed = []

        progress("reading the model", 0, "")
        stored = read_stored(backend)
        known = set(stored.tables.words)
        new = [word for word in dict.fromkeys([*text.words, *listed]) if word not in known]
        log.info(f"read {len(text.tokens):,} tokens; {len(new):,} words are new to the model")
        extended = extend(stored, new)
        numbers = {word: number for number, word in enumerate(extended.tables.words)}
        whole = Corpus(list(numbers), np.array([numbers[word] for word in text.words], np.int32)[text.tokens])
        is_listed = np.isin(np.arange(len(numbers)), [numbers[word] for word in listed])
        del text, known, numbers
        if valid is not None:
            check_against_words(whole.words, settings, raw, valid)

        learner = Learner(stored, extended, is_listed, whole, epochs, threads, seed, folder / "epoch.mlm", progress)
        learnt, trial = _learn(learner, held) if len(whole.tokens) else (learner.list_only(), None)
        figures = _figures(learner, trial, trial.held) if trial and not held else _figures(learner, learnt, held)
        facts = {"tokens": len(whole.tokens), "new_words": len(new), "epochs": learnt.epochs}
        metadata = _with_history(json.loads(learnt.sections["metadata"]), facts)
        sections = learnt.sections | {"metadata": json.dumps(metadata).encode()}
        if backend.is_open:
            sections |= learner.opening(learnt, trial)
        with naming_full_disk(output), draft.open("wb") as stream:
            write_sections(stream, sections)
    return facts | {"ngrams": metadata.get("ngrams", 0)} | figures


def _refuse_raw(text: Corpus, backend: ClblBackend, model: StrPath, paths: Sequence[StrPath]) -> None:
    """From raw text, a model of prepared text would learn `Kotel,` as a new word."""
    if backend.settings.units == "words":
        check = MismatchCheck.of(backend, os.fspath(model), paths[0] if len(paths) == 1 else "the text", refuses=True)
        check.is_quiet = True  # a text for adapting is meant to have new words
        starts = np.arange(0, len(text.tokens), max(len(text.tokens) // _RUNS_CHECKED, _TOKENS_CHECKED))
        runs = (text.tokens[start : start + _TOKENS_CHECKED] for start in starts)
        check.observe([sentence for run in runs for sentence in text.sentences(run)])


def _joined(text: Corpus, sentences: Sequence[str]) -> Corpus:
    words = [*text.words, END, UNKNOWN, *split_words(" ".join(sentences))]
    longer = Corpus(list(dict.fromkeys(words)), text.tokens)
    return Corpus(longer.words, np.append(text.tokens, longer.numbered(sentences)))


def _learn(learner: Learner, valid: Sequence[str]) -> tuple[Learnt, Learnt | None]:
    """The model, and the trial that went before it if there was one."""
    if fresh := without_most_repeats(learner.whole, valid):
        return learner.watched(learner.whole, fresh), None
    lines = LineIndex.of(learner.whole)
    is_held = _held_out(lines, learner.seed)
    corpus = lines.take(~is_held)
    if not (fresh := without_most_repeats(corpus, lines.sentences(is_held))):
        log.info("there is too little text to validate on, so the number of epochs is fixed")
        return learner.unwatched(), None
    log.info(f"{lines.sizes[is_held].sum():,} tokens are held out at first, and learnt afterwards")
    trial = learner.watched(corpus, fresh)
    log.info("training again, with the held-out text")
    return learner.unwatched(trial), trial


def _held_out(lines: LineIndex, seed: int) -> Mask:
    if lines.sizes[lines.is_first].sum() < _FEWEST_TO_HOLD_OUT:
        return np.zeros(len(lines), np.bool_)
    tokens = int(lines.sizes.sum())
    size = min(max(tokens // 50, _ENOUGH_HELD_OUT), tokens // 5, MOST_HELD_OUT)
    is_held = held_out_runs(lines, size, _TOKENS_A_RUN, seed)
    if is_multiplied(lines):  # a line goes with all its copies
        return np.isin(lines.original, np.flatnonzero(is_held & lines.is_first))
    return is_held


def _figures(learner: Learner, learnt: Learnt, held: Sequence[str]) -> dict[str, float | None]:
    """Sentences that the model has just learnt flatter it, so they count only in a second figure."""
    new = list(compress(held, ~LineIndex.of(learnt.corpus).has(held))) if held and len(learnt.corpus.tokens) else held
    figures = {"validation_perplexity": learner.perplexity(learnt, new) if new else None}
    if len(new) < len(held):
        figures["validation_perplexity_with_repeats"] = learner.perplexity(learnt, held)
    return figures


def _with_history(metadata: dict[str, Any], facts: dict[str, int]) -> dict[str, Any]:
    """`info` shows the `facts`, summed over every time that the model was adapted."""
    earlier = metadata["training"].get("adapted", {})
    adapted = {name: earlier.get(name, 0) + value for name, value in ({"times": 1} | facts).items()}
    return metadata | {"training": metadata["training"] | {"adapted": adapted}}
