"""ARPA and KenLM binary files, queried through the `kenlm` package."""

import logging
import os
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import kenlm
import numpy as np
from numpy.typing import NDArray

from morphlm.models import arpa
from morphlm.models.backend import Backend, Ngram, TokenScores
from morphlm.models.kenlm_api import Config
from morphlm.text.files import StrPath

log = logging.getLogger(__name__)

_NO_SUCH_WORD = b"\xff\x1f"  # stands for a word that KenLM would split or cut, and so cannot know


def _load(path: StrPath, config: Config, add_end: bool = False) -> Any:
    options = kenlm.Config()
    for name, value in asdict(config).items():
        setattr(options, name, value)
    with arpa.readable_by_kenlm(path, add_end) as readable:
        try:
            return kenlm.Model(os.fsencode(readable), options)
        except (OSError, UnicodeDecodeError) as error:
            if add_end or "is missing </s>" not in str(error):
                raise arpa.explain(path, readable, error) from None
    log.warning(f"{path} has no </s>, so the end of a sentence is scored like an unknown word")
    return _load(path, config, add_end=True)


def _whole(sentence: bytes) -> bytes:
    """KenLM would stop reading at a NUL byte."""
    return sentence.replace(b"\0", _NO_SUCH_WORD)


class KenlmBackend(Backend):
    def __init__(self, path: StrPath, head: bytes, config: Config | None = None) -> None:
        self._path = Path(path).absolute()
        self.settings = arpa.read_settings(path, head)
        self._model = _load(path, config or Config())
        self.order = self._model.order

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        entries: list[tuple[float, int, bool]] = []
        ends = []
        for sentence in sentences:
            start = len(entries)
            entries.extend(self._model.full_scores(_whole(sentence), bos, eos))
            if b"<unk>" in sentence:  # an ordinary token here, where KenLM flags it as unknown
                for at, word in enumerate(sentence.split(), start):
                    entries[at] = (*entries[at][:2], entries[at][2] and word != b"<unk>")
            ends.append(len(entries))
        table = np.array(entries, np.float32).reshape(-1, 3)
        return TokenScores(table[:, 0].copy(), table[:, 2].astype(np.bool_), np.array(ends, np.int64))

    def totals(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> NDArray[np.float64]:
        return np.array([self._model.score(_whole(sentence), bos, eos) for sentence in sentences], np.float64)

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        log10, oov = np.empty(len(ngrams), np.float32), np.empty(len(ngrams), np.bool_)
        for i, ngram in enumerate(ngrams):
            words = (
                word if word.split() == [word] and 0 not in word else _NO_SUCH_WORD for word in ngram[-self.order :]
            )
            *_, (log10[i], _, unknown) = self._model.full_scores(b" ".join(words), False, False)
            oov[i] = unknown and ngram[-1] != b"<unk>"
        return TokenScores(log10, oov, np.arange(1, len(ngrams) + 1))

    def read_vocabulary(self) -> list[bytes]:
        special = (b"<unk>", b"</s>", b"<s>", b"<UNK>")
        return [*special[:2], *dict.fromkeys(word for word in arpa.read_words(self._path) if word not in special)]

    def info(self) -> dict[str, Any]:
        sizes = {"order": self.order, "vocabulary_size": len(self.vocabulary)}
        return {"kind": "back-off n-gram", **sizes, "text": asdict(self.settings)}

    def full_scores(self, sentence: bytes, bos: bool, eos: bool) -> Iterator[tuple[float, int, bool]]:
        yield from self._model.full_scores(_whole(sentence), bos, eos)

    def start(self, bos: bool) -> Hashable:
        state: Hashable = kenlm.State()
        (self._model.BeginSentenceWrite if bos else self._model.NullContextWrite)(state)
        return state

    def advance(self, state: Hashable, word: bytes) -> tuple[float, int, bool, Hashable]:
        after = kenlm.State()
        result = self._model.BaseFullScore(state or kenlm.State(), word.decode(errors="replace"), after)
        return result.log_prob, result.ngram_length, result.oov, after
