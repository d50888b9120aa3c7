"""A model with a memory of the document, which src/core/engine/memory scores."""

from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

from morphlm.engine._memory import Document, WordFacts
from morphlm.errors import ModelError
from morphlm.models.backend import Backend
from morphlm.models.derived import DerivedBackend

_word_facts = WeakKeyDictionary[Backend, tuple[list[bytes], WordFacts]]()  # with the vocabulary that they are of


class MemoryBackend(DerivedBackend):
    def __init__(self, base: Backend, document: Document | None = None) -> None:
        """The document is empty unless one is given."""
        self.document = document or Document(_facts_of(base))
        super().__init__(self.document.added_to(base.language_model), base)

    @property
    def revision(self) -> int:
        return self.document.revision

    def remember(self, sentence: bytes) -> None:
        self.document.remember(sentence)

    def reading(self, parts: Iterable[list[bytes]]) -> Iterator[list[bytes]]:
        """Remembers each part's sentences once the caller has had them. A blank part starts a new document."""
        for sentences in parts:
            yield sentences
            for sentence in sentences:
                self.remember(sentence)
            if not any(map(bytes.strip, sentences)):
                self.document.restore([], 0, 0)

    def unlisted_words(self) -> list[bytes]:
        return sorted({*self.base.unlisted_words(), *self.document.unseen_words()})

    def one_version(self) -> Backend:
        return self if self.is_in_core else MemoryBackend(self.base.one_version(), self.document)


def _facts_of(base: Backend) -> WordFacts:
    if not base.listable:
        raise ModelError("a memory needs the model's words, and this KenLM binary was built without them")
    words, known = base.vocabulary, _word_facts.get(base)
    if known is None or known[0] is not words:
        known = _word_facts[base] = words, WordFacts(base.language_model)
    return known[1]
