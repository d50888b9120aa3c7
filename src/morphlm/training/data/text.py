"""Reads all that a new model is trained on."""

import logging
from collections.abc import Collection

import numpy as np

from morphlm.errors import InputError
from morphlm.models.mismatch import check_against_words
from morphlm.text.auto_units import choose_units
from morphlm.text.classes import read_classes
from morphlm.text.corpus import Corpus
from morphlm.text.detection.training_text import advise_on_raw_text
from morphlm.text.files import StrPath
from morphlm.text.line_layout import Layout
from morphlm.text.segmentation import read_segmentation
from morphlm.text.sentences import END, UNKNOWN, read_corpus
from morphlm.text.settings import TextSettings, text_settings
from morphlm.training.data.held_out import without_most_repeats
from morphlm.training.data.line_index import LineIndex
from morphlm.training.data.token_unit import unit_of
from morphlm.training.options import NewModelOptions, TrainOptions

log = logging.getLogger(__name__)


def choose_settings(options: NewModelOptions) -> tuple[TextSettings, Layout]:
    """How the text is prepared, which the model remembers; and where the sentences are in its files."""
    layout, tokenize, language = options.layout_for(TextSettings()), options.tokenize, options.language
    units = choose_units(options.units, options.paths, layout, tokenize, language)
    settings = text_settings(
        tokenize, options.lowercase, options.zero_digits, language=language, units=units, keep_bytes=options.keep_bytes
    )
    return settings, layout


def read_tokens(options: NewModelOptions, settings: TextSettings, layout: Layout) -> Corpus:
    corpus = Corpus.read(options.paths, settings, options.progress, options.thread_count, layout)
    if not options.as_is:
        advise_on_raw_text(corpus.words, corpus.tokens, settings)
    return corpus


class TrainingText:
    """The text, its validation text, and the files that describe its words. The small files are read first."""

    def __init__(self, options: TrainOptions) -> None:
        self._options = options
        self.settings, layout = choose_settings(options)
        self._raw_valid = [] if options.valid is None else list(read_corpus(options.valid, layout=layout))
        self.valid = [self.settings.apply(sentence) for sentence in self._raw_valid]
        self.morphs = None
        if options.segmentation is not None:
            self.morphs = read_segmentation(options.segmentation, options.segmentation_encoding)
        self.class_names = None if options.class_file is None else read_classes(options.class_file)
        self.lines = LineIndex(read_tokens(options, self.settings, layout))
        self.unit = unit_of(self.lines, self.settings.units != "words")
        self.usable_valid = without_most_repeats(self.corpus, self.valid)  # the sentences that training goes by
        if options.valid is not None and not self.usable_valid:
            log.info(
                f"{options.valid} has too little that is not also in the training text, so training does not go by it"
            )

    @property
    def corpus(self) -> Corpus:
        return self.lines.corpus

    def limit_vocabulary(self, share_of_singletons: float) -> None:
        """Words below the least count become `<unk>`, and so does this share of those that occur once."""
        options, counts = self._options, self.corpus.counts
        by_chance = np.random.default_rng(options.seed).random(len(counts)) < share_of_singletons
        pruned = self.corpus.prune((counts < options.min_count) | (by_chance & (counts == 1)))
        self.lines.corpus = pruned  # lines that differed still count as different
        log.info(f"read {len(pruned.tokens):,} tokens; the vocabulary has {len(pruned.words):,} {self.unit}")
        self._check_coverage(options.segmentation, self.morphs, "stay whole")
        self._check_coverage(options.class_file, self.class_names, "get classes of their own")
        if options.valid is not None:
            check_against_words(pruned.words, self.settings, self._raw_valid, options.valid)

    def _check_coverage(self, path: StrPath | None, listed: Collection[str] | None, otherwise: str) -> None:
        if path is None or listed is None:
            return
        words = set(self.corpus.words) - {END, UNKNOWN}
        missing = sum(word not in listed for word in words)
        if missing == len(words):
            raise InputError(path, None, "has none of the text's words. Is it cased and tokenised in the same way?")
        if missing:
            log.warning(f"{path} lacks {missing:,} of the text's {len(words):,} words, which {otherwise}")
