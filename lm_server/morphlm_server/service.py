"""What each call of morphlm.v1.LanguageModel answers, from the one snapshot that the request selects."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import grpc
import numpy as np

import morphlm.v1.language_model_pb2 as messages
from morphlm.client.protocol import MAX_BATCH, MAX_DRAWS, split_into_messages
from morphlm.models.backend import UNKNOWN, TokenScores
from morphlm_server.refusal import Refusal
from morphlm_server.snapshot import Snapshot

_UNSEEN = b" "  # in no vocabulary, as it separates words
_FILE_CHUNK_BYTES = 1 << 20


def describe(model: Snapshot, request: messages.ModelRequest) -> messages.Description:
    settings = model.backend.settings
    text = messages.TextSettings(
        tokenize=settings.tokenize,
        lowercase=settings.lowercase,
        zero_digits=settings.zero_digits,
        stored_json=json.dumps(settings.stored()) if settings.revision > 1 else None,
    )
    return messages.Description(
        model=model.name,
        order=model.backend.order,
        text=text,
        info_json=model.info_json,
        open_vocabulary=model.backend.is_open,
    )


def score_sentences(model: Snapshot, request: messages.SentencesRequest) -> messages.SentenceScores:
    if request.sentences and request.prepared:
        raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "give `sentences` or `prepared`, not both")
    _check_batch(len(request.sentences) + len(request.prepared))
    _check_revision(model, request.prepared, request.text_revision)
    backend, bos, eos = model.backend, not request.no_bos, not request.no_eos
    sentences = request.prepared[:] or backend.prepare_all(request.sentences)
    if not (request.tokens or request.ngram_lengths):
        return messages.SentenceScores(log10=backend.totals(sentences, bos, eos).tolist())
    if request.ngram_lengths:
        rows = [list(backend.full_scores(sentence, bos, eos)) for sentence in sentences]
        log10, lengths, oov = np.array([token for row in rows for token in row]).reshape(-1, 3).T
        scores = TokenScores(log10, oov.astype(np.bool_), np.cumsum([len(row) for row in rows], dtype=np.int64))
    else:
        scores, lengths = backend.score_sentences(sentences, bos, eos), np.empty(0)
    return messages.SentenceScores(
        log10=scores.sum_by_item(scores.log10).tolist(),
        token_counts=np.diff(scores.ends, prepend=0).tolist(),
        token_log10=scores.log10.tolist(),
        token_oov=scores.oov.tolist(),
        ngram_lengths=lengths.astype(int).tolist(),
    )


def score_ngrams(model: Snapshot, request: messages.NgramsRequest) -> messages.NgramScores:
    _check_batch(len(request.lengths))
    words, lengths = tuple(request.words[:]), request.lengths[:]  # tuples of bytes cost the garbage collector least
    if 0 in lengths or sum(lengths) != len(words):
        raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "`lengths` must be above 0 and add up to the number of `words`")
    if request.unk_as_word:
        scores = model.backend.score_joined(words, lengths)
    else:
        scores = model.backend.score_shares(words, lengths, list(dict.fromkeys(request.besides)))
    return messages.NgramScores(log10=scores.log10.tolist(), oov=scores.oov.nonzero()[0].tolist())


def score_vocabulary(model: Snapshot, request: messages.HistoryRequest) -> messages.VocabularyScores:
    _check_listable(model)
    _check_revision(model, request.words, request.text_revision)
    _, [log10] = model.backend.distributions([request.words[-model.backend.order :]])
    return messages.VocabularyScores(log10=log10.tolist())


def draw_unseen(model: Snapshot, request: messages.DrawRequest) -> messages.DrawnWord:
    return messages.DrawnWord(word=model.backend.draw_unseen(request.words[-model.backend.order :], request.seed))


def draw_words(model: Snapshot, request: messages.DrawWordsRequest) -> messages.DrawnWords:
    _check_listable(model)
    words, lengths, seeds = request.words[:], request.lengths[:], request.seeds[:]
    if len(seeds) > MAX_DRAWS:
        raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, f"{len(seeds)} draws are above the limit of {MAX_DRAWS}")
    if sum(lengths) != len(words) or len(lengths) != len(seeds):
        raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "`lengths` must add up to the `words`, and match the `seeds`")
    histories = [words[start:stop] for start, stop in pairwise(accumulate(lengths, initial=0))]
    return messages.DrawnWords(words=model.backend.draw(histories, seeds))


def read_vocabulary(model: Snapshot, request: messages.ModelRequest) -> Iterator[messages.VocabularyChunk]:
    _check_listable(model)
    typical = UNKNOWN if model.backend.is_open else _UNSEEN
    for words in split_into_messages(model.backend.vocabulary):
        unseen, *log10 = model.backend.score_ngrams([(word,) for word in (typical, *words)]).log10.tolist()
        yield messages.VocabularyChunk(words=words, log10=log10, unseen_log10=unseen)


def pull(model: Snapshot, request: messages.ModelRequest) -> Iterator[messages.FileChunk]:
    descriptors = [part.descriptor for part, _ in model.parts if part.descriptor is not None]
    if len(descriptors) < len(model.parts):
        raise Refusal(grpc.StatusCode.FAILED_PRECONDITION, "this model is, or includes, one on another server")
    sizes = [os.fstat(descriptor).st_size for descriptor in descriptors]
    for (part, weight), descriptor, size in zip(model.parts, descriptors, sizes, strict=True):
        for offset in range(0, size, _FILE_CHUNK_BYTES):
            end = messages.FileEnd(sha256=part.digest, weight=weight) if offset + _FILE_CHUNK_BYTES >= size else None
            data = os.pread(descriptor, _FILE_CHUNK_BYTES, offset)
            yield messages.FileChunk(data=data, end=end, total_bytes=sum(sizes))


ANSWERS: dict[str, Callable[[Snapshot, Any], Any]] = {
    "Describe": describe,
    "ScoreSentences": score_sentences,
    "ScoreNgrams": score_ngrams,
    "StreamNgrams": score_ngrams,
    "ScoreVocabulary": score_vocabulary,
    "DrawUnseen": draw_unseen,
    "DrawWords": draw_words,
    "ReadVocabulary": read_vocabulary,
    "Pull": pull,
}


def _check_batch(size: int) -> None:
    if size > MAX_BATCH:
        raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, f"a batch of {size} is above the limit of {MAX_BATCH}")


def _check_revision(model: Snapshot, prepared: Sequence[bytes], text_revision: int) -> None:
    """Text that was prepared by older rules may have other tokens than the model knows, and would score wrongly."""
    given, needed = max(text_revision, 1), model.backend.settings.revision
    if prepared and given < needed:
        raise Refusal(
            grpc.StatusCode.FAILED_PRECONDITION,
            f"the client prepared its text by revision {given} of the text settings, and the model has revision "
            f"{needed}. Upgrade morphlm and load the model again. In a client of your own, send plain `sentences`, or "
            "follow `text.stored_json` and name its revision in `text_revision`.",
        )


def _check_listable(model: Snapshot) -> None:
    if not model.backend.listable:
        raise Refusal(grpc.StatusCode.FAILED_PRECONDITION, "this model was built without its vocabulary")
