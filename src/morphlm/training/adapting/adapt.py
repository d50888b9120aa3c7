"""`adapt`: from a .mlm file and new text to another .mlm file."""

import json
import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from morphlm.errors import MorphlmError
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import write_sections
from morphlm.models.mismatch import MismatchCheck, check_against_words
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths
from morphlm.text.numbering import number_text
from morphlm.text.options import TextOptions
from morphlm.text.outputs import NEURAL, replacing
from morphlm.text.scratch import naming, scratch_folder
from morphlm.text.sentences import END, UNKNOWN, read_corpus, split_words
from morphlm.training.adapting.learning import Learner, Learnt
from morphlm.training.adapting.listed import listed_tokens, sentences_with
from morphlm.training.adapting.vocabulary import grow
from morphlm.training.adapting.word_list import read_word_list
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
            text = Corpus(*number_text(paths, settings, progress, threads, layout))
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
        grown = grow(stored, new)
        numbers = {word: number for number, word in enumerate(grown.tables.words)}
        whole = Corpus(list(numbers), np.array([numbers[word] for word in text.words], np.int32)[text.tokens])
        is_listed = np.isin(np.arange(len(numbers)), [numbers[word] for word in listed])
        del text, known, numbers
        if valid is not None:
            check_against_words(whole.words, settings, raw, valid)

        learner = Learner(stored, grown, is_listed, whole, epochs, threads, seed, folder / "epoch.mlm", progress)
        learnt, trial = _learn(learner, held) if len(whole.tokens) else (learner.list_only(), None)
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
    if corpus is whole:
        return learnt, None
    log.info("training again, with the held-out text")
    return learner.unwatched(learnt), learnt


def _with_history(metadata: dict[str, Any], facts: dict[str, int]) -> dict[str, Any]:
    """`info` shows the `facts`, summed over every time that the model was adapted."""
    earlier = metadata["training"].get("adapted", {})
    adapted = {name: earlier.get(name, 0) + value for name, value in ({"times": 1} | facts).items()}
    return metadata | {"training": metadata["training"] | {"adapted": adapted}}
