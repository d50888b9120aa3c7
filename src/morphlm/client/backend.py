"""A model on a server. Each result comes from one version of it, however many calls that takes."""

import json
import logging
import zlib
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

import morphlm.v1.language_model_pb2 as messages
from morphlm.client.connection import Connection
from morphlm.client.protocol import MAX_DRAWS, MAX_REQUEST_BYTES, split_into_messages, split_ngrams
from morphlm.engine._language_model import is_surely_clean
from morphlm.engine._loading import check_settings
from morphlm.errors import ModelError, MorphlmError
from morphlm.models.backend import UNKNOWN, Backend, Ngram, PythonBackend, TokenScores, joined
from morphlm.text.cleaning import clean
from morphlm.text.sentences import decode
from morphlm.text.settings import REVISION, TextSettings

log = logging.getLogger(__name__)

_TRIES_FOR_A_VERSION = 16  # during a replacement only some replicas have it, and each try goes to the next
_RESTARTS = 4


class RemoteBackend(PythonBackend):
    """Takes answers only from `version` or, with `follow`, from the server's current one. `Connection` has `given`."""

    def __init__(self, address: str, *, given: bool, follow: bool = False) -> None:
        self._follows = follow
        try:
            self._connection = Connection(address, given=given)
            self._model = self._connection.address.model
            description = self.describe()
        except MorphlmError as error:
            raise ModelError(str(error)) from None
        self._model, self.version, self.order = description.model, description.version, description.order
        self.settings, self.is_open = _settings_of(description), description.open_vocabulary
        self._served_settings = self.settings  # without the options that a user may add
        self._known_versions = {self.version: (self.order, self.is_open)}
        self.listable = bool(description.info_json)
        self.fingerprint = 0 if follow else zlib.crc32(self.version.encode())
        self._words: tuple[str, list[bytes]] = ("", [])

    def describe(self) -> messages.Description:
        """The server's current version."""
        request = messages.ModelRequest(model=self._model)
        return cast(messages.Description, self._connection.call("Describe", request))

    def one_version(self) -> Backend:
        if not self._follows:
            return self
        [description] = self._ask("Describe", [messages.ModelRequest()])
        held = copy(self)
        held._follows, held.version = False, description.version
        return held

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        answers = self._ask_sentences(sentences, bos, eos, tokens=True)
        ends = np.cumsum(_joined(answers, "token_counts", np.int64))
        return TokenScores(_joined(answers, "token_log10", np.float32), _joined(answers, "token_oov", np.bool_), ends)

    def totals(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> NDArray[np.float64]:
        return _joined(self._ask_sentences(sentences, bos, eos), "log10", np.float64)

    def full_scores(self, sentence: bytes, bos: bool, eos: bool) -> Iterator[tuple[float, int, bool]]:
        [answer] = self._ask_sentences([sentence], bos, eos, ngram_lengths=True)
        yield from zip(answer.token_log10, answer.ngram_lengths, answer.token_oov, strict=True)

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        return self._ask_ngrams(*joined(ngrams), unk_as_word=True)

    def score_shares(self, words: Sequence[bytes], lengths: Sequence[int], besides: Ngram = ()) -> TokenScores:
        return super().score_shares(words, lengths, besides) if besides else self._ask_ngrams(words, lengths)

    def novelty(self, histories: Sequence[Ngram], besides: Ngram = ()) -> NDArray[np.float32]:
        """If `besides` takes several messages, each takes its share off the whole."""
        ngrams = joined([(*history, UNKNOWN) for history in histories])
        parts = [self._ask_ngrams(*ngrams, besides=run).log10 for run in split_into_messages(besides)]
        if len(parts) == 1:
            return parts[0]
        whole = 10.0 ** self._ask_ngrams(*ngrams).log10.astype(np.float64)
        left = whole - (whole - 10.0 ** np.array(parts, np.float64)).sum(0)
        return np.asarray(np.log10(np.maximum(left, 1e-9 * whole)), np.float32)

    def draw(self, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        if not seeds:
            return []
        requests = []
        for start in range(0, len(seeds), MAX_DRAWS):
            run = slice(start, start + MAX_DRAWS)
            words, lengths = joined(histories[run])
            requests.append(messages.DrawWordsRequest(words=words, lengths=lengths, seeds=seeds[run]))
        return [word for answer in self._ask("DrawWords", requests) for word in answer.words]

    def draw_unseen(self, history: Ngram, seed: int) -> bytes | None:
        if not self.is_open:
            return None
        [answer] = self._ask("DrawUnseen", [messages.DrawRequest(words=history, seed=seed)])
        return cast(bytes, answer.word) or None

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        if not histories:
            words = self.vocabulary
            return words, np.empty((0, len(words)), np.float32)
        version, revision = "", self._revision_of(chain.from_iterable(histories))
        for _ in range(_RESTARTS):
            requests = [messages.HistoryRequest(words=history, text_revision=revision) for history in histories]
            answers = self._ask("ScoreVocabulary", requests, version)
            version, words = self._words_of(answers[0].version)
            if version == answers[0].version:
                return words, _joined(answers, "log10", np.float32).reshape(len(answers), -1)
        raise self._version_gone()

    @property
    def vocabulary(self) -> list[bytes]:
        """Not cached here, as the model may be replaced."""
        if self._follows:
            return self._words_of(self.describe().version)[1]
        for _ in range(_TRIES_FOR_A_VERSION):
            version, words = self._words_of(self.version)
            if version == self.version:
                return words
        raise self._version_gone()

    def info(self) -> dict[str, Any]:
        [answer] = self._ask("Describe", [messages.ModelRequest()])
        served = {"server": str(self._connection.address), "name": answer.model, "version": answer.version}
        return {"order": answer.order, **json.loads(answer.info_json or "{}"), **served}

    def _words_of(self, version: str) -> tuple[str, list[bytes]]:
        """A version and its words: the one asked for, if the server still has it."""
        known = self._words  # which another thread may replace
        if known[0] != version:
            request = messages.ModelRequest(model=self._model, version=version)
            chunks: list[messages.VocabularyChunk] = self._connection.call("ReadVocabulary", request, list)
            known = chunks[0].version, [word for chunk in chunks for word in chunk.words]
            self._words = known
        return known

    def _ask_ngrams(self, words: Sequence[bytes], lengths: Sequence[int], **wanted: Any) -> TokenScores:
        runs = split_ngrams(words, lengths)
        requests = [messages.NgramsRequest(words=run, lengths=sizes, **wanted) for run, sizes in runs]
        answers = self._ask("ScoreNgrams", requests)
        oov, start = np.zeros(len(lengths), np.bool_), 0
        for answer in answers:
            if answer.oov:
                oov[start:][np.asarray(answer.oov, np.intp)] = True
            start += len(answer.log10)
        return TokenScores(_joined(answers, "log10", np.float32), oov, np.arange(1, len(lengths) + 1))

    def _ask_sentences(self, sentences: Sequence[bytes], bos: bool, eos: bool, **wanted: Any) -> list[Any]:
        wanted["text_revision"] = self._revision_of(sentences)
        requests = [
            messages.SentencesRequest(prepared=run, no_bos=not bos, no_eos=not eos, **wanted)
            for run in split_into_messages(sentences)
        ]
        return self._ask("ScoreSentences", requests)

    def _revision_of(self, prepared: Iterable[bytes]) -> int:
        """A model that takes text as it is may be replaced by one that cleans it. Clean text suits both."""
        if not self.settings and all(map(_is_clean, prepared)):
            return REVISION
        return self.settings.revision

    def _ask(self, method: str, requests: Sequence[Any], preferred: str = "") -> list[Any]:
        """An answer to each request, all of one version. If that version goes away meanwhile, all are asked again."""
        for _ in range(_RESTARTS):
            version = preferred if self._follows else self.version
            preferred = ""
            answers = []
            for request in requests:
                if (answer := self._answer_of(version, method, request)) is None:
                    break
                version = answer.version
                answers.append(answer)
            else:
                if version in self._known_versions or self._accept_version(version):
                    self.order, self.is_open = self._known_versions[version]  # replicas of two versions may take turns
                    return answers
        raise self._version_gone()

    def _answer_of(self, version: str, method: str, request: Any) -> Any:
        """None if `version` is gone. Any version may answer if it is empty."""
        request.model, request.version = self._model, version
        if request.ByteSize() > MAX_REQUEST_BYTES:
            limit = f"a sentence or n-gram is longer than a server's limit of {MAX_REQUEST_BYTES >> 20} MiB"
            raise MorphlmError(f"{self._connection.address}: {limit}")
        for _ in range(_TRIES_FOR_A_VERSION):
            answer = self._connection.call(method, request)
            if version in ("", answer.version):
                return answer
        return None

    def _accept_version(self, version: str) -> bool:
        """Check that a new version can stand in for the one that was loaded. False if it is already gone."""
        if (description := self._answer_of(version, "Describe", messages.ModelRequest())) is None:
            return False
        if not _settings_of(description).can_replace(self._served_settings):
            raise MorphlmError(f"{self._connection.address}: now has other text settings. Load it again.")
        log.warning("%s: the model was replaced, and version %s now answers", self._connection.address, version)
        self._known_versions[version] = description.order, description.open_vocabulary
        return True

    def _version_gone(self) -> MorphlmError:
        reason = "the model was replaced before one version had answered all. Run the job again."
        return MorphlmError(f"{self._connection.address}: {reason}")


def _is_clean(text: bytes) -> bool:
    return is_surely_clean(text) or clean(decode(text)) == decode(text)


def _settings_of(description: messages.Description) -> TextSettings:
    text = description.text
    if not text.stored_json:
        return TextSettings(text.tokenize or None, text.lowercase, text.zero_digits)
    check_settings(text.stored_json.encode(), f"the served model {description.model}")
    return TextSettings.from_stored(text.stored_json.encode())


def _joined(answers: Iterable[Any], field: str, dtype: type[np.generic]) -> NDArray[Any]:
    parts = [np.array(getattr(answer, field), dtype) for answer in answers]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
