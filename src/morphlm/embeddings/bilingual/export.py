"""Writes translations as a dictionary, a Moses phrase table or a cdec grammar."""

import logging
import re
from collections.abc import Iterator
from typing import Literal, get_args

import numpy as np

from morphlm.embeddings.bilingual.lexicon import Lexicon, Retrieval
from morphlm.embeddings.vectors import Ranking
from morphlm.errors import check_choice
from morphlm.progress import Progress, silent
from morphlm.text.files import Paths, StrPath, as_paths, read_lines
from morphlm.text.moses_escapes import escape, unescape
from morphlm.text.outputs import write_text
from morphlm.text.sentences import batches, read_corpus, split_words

log = logging.getLogger(__name__)

Format = Literal["dictionary", "moses", "cdec"]

_WORDS_AT_ONCE = 2048
_SHARPNESS = 20  # of the softmax that turns scores into Moses's probabilities
_CDEC_SYNTAX = re.compile(r"\[.+\]|.*\|\|\|.*")  # a non-terminal or a separator; cdec has no escapes
_LABEL = re.compile(r"\[[^\[\]]+\]")


def export_lexicon(
    lexicon: Lexicon,
    output: StrPath,
    *,
    format: Format = "dictionary",
    text: StrPath | None = None,
    known: Paths = (),
    k: int | None = None,
    min_score: float | None = None,
    retrieval: Retrieval = "csls",
    progress: Progress = silent,
) -> int:
    """Write translations of the words of `text`, or of all source words, and return how many words got one.

    Words that a `known` text, phrase table or grammar covers are left out. k is 1 for a dictionary, and otherwise 5.
    """
    check_choice("format", format, get_args(Format))
    if k is None:
        k = 1 if format == "dictionary" else 5
    known = as_paths(known)
    with write_text(output, inputs=[lexicon.path, text, *known]) as stream:
        covered = {unescape(word) for path in known for word in _known_words(path)}
        words = lexicon.source.words if text is None else (w for line in read_corpus(text) for w in split_words(line))
        wanted = [word for word in dict.fromkeys(words) if unescape(word) not in covered]
        spelling = {word: found for word in wanted if (found := _spelling(lexicon, word))}
        written = 0
        for number, batch in enumerate(batches(spelling, _WORDS_AT_ONCE)):
            progress("translating", number * _WORDS_AT_ONCE / len(spelling), "")
            rankings = lexicon.translate([spelling[word] for word in batch], k, retrieval=retrieval)
            for word in batch:
                ranking = [pair for pair in rankings[spelling[word]] if min_score is None or pair[1] >= min_score]
                lines = list(_lines(format, word, ranking)) if ranking else []
                stream.writelines(lines)
                written += bool(lines)
    log.info(f"translated {written:,} of {len(wanted):,} words; {len(wanted) - len(spelling):,} have no vector")
    return written


def _known_words(path: StrPath) -> Iterator[str]:
    """All words of a text. Of rules, the words that have one to themselves: a decoder passes the others through."""
    for _, line in read_lines(path):
        fields = [split_words(field) for field in line.split("|||")]
        if len(fields) < 3:
            yield from split_words(line)
            continue
        source = fields[1] if len(fields[0]) == 1 and _LABEL.fullmatch(fields[0][0]) else fields[0]
        if len(source) == 1 or (len(source) == 2 and source is fields[0] and _LABEL.fullmatch(source[1])):
            yield source[0]


def _spelling(lexicon: Lexicon, word: str) -> str | None:
    """The word as the vectors have it: either text may be the one with Moses's escapes."""
    return next((form for form in (word, unescape(word), escape(word)) if lexicon.source.row(form) is not None), None)


def _lines(format: Format, word: str, ranking: Ranking) -> Iterator[str]:
    if format == "dictionary":
        yield from (f"{word}\t{translation}\n" for translation, _ in ranking)
    elif format == "moses":
        weights = np.exp([_SHARPNESS * (score - ranking[0][1]) for _, score in ranking])
        for (translation, _), probability in zip(ranking, weights / weights.sum(), strict=True):
            yield f"{escape(word)} ||| {escape(translation)} ||| {probability:.6g} ||| 0-0\n"
    else:
        for translation, score in ranking:
            if not _CDEC_SYNTAX.fullmatch(word) and not _CDEC_SYNTAX.fullmatch(translation):
                yield f"[X] ||| {word} ||| {translation} ||| Lexicon=1 LexiconScore={score:.4f} ||| 0-0\n"
