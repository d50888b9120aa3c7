"""`adapt`: from a .mlm file and new text to another .mlm file."""

import json
import logging
from typing import Any

import numpy as np

from morphlm.cores import usable_cores
from morphlm.errors import MorphlmError
from morphlm.models.clbl_file import Sections, write_sections
from morphlm.models.mismatch import check_against_words
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths, refuse_overwrite, replacing
from morphlm.text.scratch import naming, scratch_folder
from morphlm.text.sentences import read_corpus
from morphlm.training import preparation
from morphlm.training.adapting.learning import Learner, Learnt
from morphlm.training.adapting.stored import open_neural, read_stored
from morphlm.training.adapting.vocabulary import grow
from morphlm.training.adapting.word_list import read_word_list
from morphlm.training.clbl import _MOST_DEFAULT_THREADS, _check_range
from morphlm.training.repeats import without_most_repeats

log = logging.getLogger(__name__)

_FEWEST_TO_HOLD_OUT = 1500  # tokens
_MOST_LEFT_OUT = 0.03  # if a larger share of the text was held out, it is all learnt again


def adapt(
    model: StrPath,
    texts: Paths | None,
    output: StrPath,
    *,
    valid: StrPath | None = None,
    words: StrPath | None = None,
    epochs: int | None = None,
    threads: int | None = None,
    seed: int = 1,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Go on training `model` on `texts`, and write it to `output`. The options are those of `morphlm adapt`; so is
    the summary returned. With `words`, there need be no texts."""
    _check_range("epochs", epochs, 1, 1000)
    _check_range("threads", threads, 1, 256)
    paths = [] if texts is None else as_paths(texts)
    if not paths and words is None:
        raise MorphlmError("there is nothing to adapt to. Give a TEXT, a list with --words, or both.")
    refuse_overwrite(output, model, *paths, valid, words)
    backend = open_neural(model)
    settings = backend.settings

    with replacing(output) as draft, scratch_folder() as folder:
        raw = list(read_corpus(valid)) if valid is not None else []
        held = [settings.apply(sentence) for sentence in raw]
        listed = read_word_list(words, settings) if words is not None else []
        if listed and settings.units != "words":
            log.warning(f"{model} is a model of {settings.units}, so a list can only add {settings.units} to it")
        text = Corpus.read(paths, settings, progress) if paths else Corpus([], np.empty(0, np.int32))

        progress("reading the model", 0, "")
        stored = read_stored(backend)
        known = set(stored.tables.words)
        new = [word for word in dict.fromkeys([*text.words, *listed]) if word not in known]
        log.info(f"read {len(text.tokens):,} tokens; {len(new):,} words are new to the model")
        grown = grow(stored, new)
        numbers = {word: number for number, word in enumerate(grown.tables.words)}
        whole = Corpus(list(numbers), np.array([numbers[word] for word in text.words], np.int32)[text.tokens])
        is_listed = np.isin(np.arange(len(numbers)), [numbers[word] for word in listed])
        del text, known, numbers
        if valid is not None:
            check_against_words(whole.words, settings, raw, valid)

        threads = threads or min(usable_cores(), _MOST_DEFAULT_THREADS)
        learner = Learner(stored, grown, is_listed, len(whole.tokens), epochs, threads, seed, progress)
        corpus, scratch = whole, folder / "epoch.mlm"
        if valid is None and len(whole.tokens) >= _FEWEST_TO_HOLD_OUT:
            corpus, held = preparation.hold_out(whole)
        if not paths:
            learnt = learner.list_only()
        elif fresh := without_most_repeats(corpus, held):
            learnt = learner.watched(corpus, fresh, scratch)
        else:
            log.info("there is too little text to validate on, so the number of epochs is fixed")
            corpus, held = whole, held if valid is not None else []
            learnt = learner.unwatched(whole)
        facts = {"tokens": len(whole.tokens), "new_words": len(new), "epochs": learnt.epochs}
        sections = _finished(learner, learnt, facts)
        perplexity = learner.validation(corpus, held, scratch).perplexity(sections) if held else None
        if len(corpus.tokens) < (1 - _MOST_LEFT_OUT) * len(whole.tokens):
            log.info("training again, with the held-out text")
            sections = _finished(learner, learner.unwatched(whole, learnt), facts)
        with naming(output), draft.open("wb") as stream:
            write_sections(stream, sections)
    return facts | {"ngrams": json.loads(sections["metadata"]).get("ngrams", 0), "validation_perplexity": perplexity}


def _finished(learner: Learner, learnt: Learnt, facts: dict[str, int]) -> Sections:
    """With the counts, and with the stored model's description, to which the `facts` are added."""
    metadata = learner.stored.tables.metadata
    earlier = metadata["training"].get("adapted", {})
    adapted = {name: earlier.get(name, 0) + value for name, value in ({"times": 1} | facts).items()}
    metadata = metadata | {"training": metadata["training"] | {"adapted": adapted}}
    sections = learnt.sections | {"unigrams": np.log10(learnt.unigram).astype(np.float32)}
    if ngrams := learner.counts(learnt):
        table = ngrams.table()
        sections["ngrams"], metadata["ngrams"] = table.section, table.ngrams
    return sections | {"metadata": json.dumps(metadata).encode()}
