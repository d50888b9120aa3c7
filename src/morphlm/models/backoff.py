"""An ARPA file, in the core's table."""

from morphlm.models._calls import ArpaWordScorer, WordScorer, arpa_table
from morphlm.models.backend import CoreBackend


class ArpaBackend(CoreBackend):
    def word_scorer(self) -> WordScorer:
        return ArpaWordScorer(self)

    def table(self) -> tuple[list[bytes], bytes]:
        """Its words by id, and the block of src/core/backoff/ngram_table.h."""
        spellings, slots = arpa_table(self.language_model)
        return spellings.split(b"\n"), slots
