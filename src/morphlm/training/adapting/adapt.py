"""`adapt`: from a .mlm file and new text to another .mlm file."""

import json
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from morphlm.errors import MorphlmError
from morphlm.models.clbl_file import write_sections
from morphlm.models.mismatch import check_against_words
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths
from morphlm.text.outputs import NEURAL, replacing
from morphlm.text.scratch import naming, scratch_folder
from morphlm.text.sentences import read_corpus
from morphlm.training.adapting.learning import Learner, Learnt
from morphlm.training.adapting.vocabulary import grow
from morphlm.training.adapting.word_list import read_word_list
from morphlm.training.options import check_range, thread_count
from morphlm.training.preparation import MOST_HELD_OUT
from morphlm.training.repeats import without_most_repeats
from morphlm.training.stored.tables import open_neural, read_stored

log = logging.getLogger(__name__)

_FEWEST_TO_HOLD_OUT = 1500  # tokens
_ENOUGH_HELD_OUT, _TOKENS_A_RUN = 6000, 1000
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
    check_range("epochs", epochs, 1, 1000)
    threads = thread_count(threads)
    paths = [] if texts is None else as_paths(texts)
    if not paths and words is None:
        raise MorphlmError("there is nothing to adapt to. Give a TEXT, a list with --words, or both.")

    with replacing(output, inputs=[model, *paths, valid, words], kind=NEURAL) as draft, scratch_folder() as folder:
        backend = open_neural(model)
        settings = backend.settings
        raw = list(read_corpus(valid)) if valid is not None else []
        held: Sequence[str] = [settings.apply(sentence) for sentence in raw]
        listed = read_word_list(words, settings) if words is not None else []
        if listed and settings.units != "words":
            log.warning(f"{model} is a model of {settings.units}, so a list can only add {settings.units} to it")
        text = Corpus.read(paths, settings, progress, threads) if paths else Corpus([], np.empty(0, np.int32))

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

        learner = Learner(stored, grown, is_listed, whole, epochs, threads, seed, folder / "epoch.mlm", progress)
        learnt, trial = _learn(learner, held) if paths else (learner.list_only(), None)
        held = held or (trial or learnt).held
        perplexity = learner.perplexity(trial or learnt, held) if held else None
        facts = {"tokens": len(whole.tokens), "new_words": len(new), "epochs": learnt.epochs}
        metadata = _with_history(json.loads(learnt.sections["metadata"]), facts)
        sections = learnt.sections | {"metadata": json.dumps(metadata).encode()}
        if backend.is_open:
            sections |= learner.opening(learnt, trial)
        with naming(output), draft.open("wb") as stream:
            write_sections(stream, sections)
    return facts | {"ngrams": metadata.get("ngrams", 0), "validation_perplexity": perplexity}


def _learn(learner: Learner, held: Sequence[str]) -> tuple[Learnt, Learnt | None]:
    """The model, and the trial that went before it if there was one."""
    corpus = whole = learner.whole
    if not held and len(whole.tokens) >= _FEWEST_TO_HOLD_OUT:
        size = min(max(len(whole.tokens) // 50, _ENOUGH_HELD_OUT), len(whole.tokens) // 5, MOST_HELD_OUT)
        corpus, held = whole.hold_out(size, max(size // _TOKENS_A_RUN, 1))
        log.info(f"no validation text was given: {len(whole.tokens) - len(corpus.tokens):,} tokens are held out")
    if not (fresh := without_most_repeats(corpus, held)):
        log.info("there is too little text to validate on, so the number of epochs is fixed")
        return learner.unwatched(), None
    learnt = learner.watched(corpus, fresh)
    if len(corpus.tokens) >= (1 - _MOST_LEFT_OUT) * len(whole.tokens):
        return learnt, None
    log.info("training again, with the held-out text")
    return learner.unwatched(learnt), learnt


def _with_history(metadata: dict[str, Any], facts: dict[str, int]) -> dict[str, Any]:
    """`info` shows the `facts`, summed over every time that the model was adapted."""
    earlier = metadata["training"].get("adapted", {})
    adapted = {name: earlier.get(name, 0) + value for name, value in ({"times": 1} | facts).items()}
    return metadata | {"training": metadata["training"] | {"adapted": adapted}}
