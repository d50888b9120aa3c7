"""One text, cut for each of the models that are compared on it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from morphlm.engine._loading import is_of_characters
from morphlm.errors import ModelError
from morphlm.models.backend import Backend
from morphlm.models.host import Host
from morphlm.models.mismatch import MismatchCheck, unknown_to
from morphlm.models.mixture import shared_settings
from morphlm.text.files import StrPath
from morphlm.text.options import TextOptions
from morphlm.text.sentences import decode, encode
from morphlm.text.settings import TextSettings
from morphlm.text.units import SPACE, from_pieces

log = logging.getLogger(__name__)

_MARKED_SHARE = 0.05  # of a vocabulary, above which it is one of pieces
_RESPELT_SHARE = 0.05  # of the sentences; SentencePiece's usual NFKC changes a few in any text


@dataclass(frozen=True)
class PreparedTexts:
    per_word: bool  # the models' units differ
    raw: Sequence[str]
    common: Sequence[bytes]  # in what perplexity is per: the tokens of all the models, or else words
    settings: Sequence[TextSettings]  # for each model
    prepared: Sequence[Sequence[bytes]]  # for each model

    def check_mismatch(self, names: Sequence[str], backends: Sequence[Backend], source: StrPath, refuses: bool) -> None:
        """Warns at most once. It queries the models."""
        for settings in dict.fromkeys(self.settings):
            models = zip(names, backends, self.settings, strict=True)
            alike = {name: unknown_to(backend) for name, backend, own in models if own == settings}
            check = MismatchCheck(alike, settings, source, refuses=refuses)
            check.observe(self.raw)
            if check.warned:
                return


def prepare_for(
    names: Sequence[str], backends: Sequence[Backend], text: StrPath, options: TextOptions
) -> PreparedTexts:
    """Raises ModelError unless the models can be given the same words."""
    try:
        shared = shared_settings(names, backends)
    except ModelError:
        if len({(backend.settings.units, backend.settings.pieces) for backend in backends}) == 1:
            raise
    else:
        shared = options.settings_for(shared)
        raw, tokens = options.read(text, shared)
        prepared = [tokens if each.settings or shared.has_options else _uncleaned(raw, tokens) for each in backends]
        return PreparedTexts(False, raw, tokens, [shared] * len(names), prepared)

    for_words = options.settings_for(_word_settings(names, backends))
    settings = [replace(for_words, units=each.settings.units, pieces=each.settings.pieces) for each in backends]
    raw, _ = options.read(text, for_words)
    for pieces in dict.fromkeys(own.pieces for own in settings if own.pieces):
        raw = [from_pieces(sentence, pieces) for sentence in raw]
    cuts = {own: _applied(own, raw) for own in {for_words, *settings}}
    for name, own in zip(names, settings, strict=True):
        if own.pieces:
            _warn_if_respelt(name, own.pieces, cuts[own], cuts[for_words])
    return PreparedTexts(True, raw, cuts[for_words], settings, [cuts[own] for own in settings])


def _uncleaned(raw: Sequence[str], cleaned: Sequence[bytes]) -> list[bytes]:
    """For a model that does not clean text: each sentence as it was given, unless cleaning has cut it otherwise."""
    pairs = zip(map(encode, raw), cleaned, strict=True)
    return [given if len(given.split()) == len(clean.split()) else clean for given, clean in pairs]


def _applied(settings: TextSettings, raw: Sequence[str]) -> list[bytes]:
    return [encode(settings.apply(sentence)) for sentence in raw]


def _word_settings(names: Sequence[str], backends: Sequence[Backend]) -> TextSettings:
    """What all the models do to text before they cut words into units. They follow each other as in a mixture."""
    stated = {}
    for name, backend in zip(names, backends, strict=True):
        if _was_trained_on_pieces(backend):
            raise ModelError(
                f"{name} was trained on text that was cut beforehand, so it cannot cut raw text, and cannot be "
                "compared with a model of different units. Train it on raw text, with --units."
            )
        if backend.settings.has_options:
            stated[name] = replace(backend.settings, units="words", pieces=None)
    leader = max(stated, key=lambda name: stated[name].rank)
    for name, own in stated.items():
        if not Host().can_follow(own.as_json(), stated[leader].as_json()):
            raise ModelError(
                f"{leader} and {name} were trained with different text settings, so they would not score the same "
                "words. Only --units may differ."
            )
    return stated[leader]


def _was_trained_on_pieces(backend: Backend) -> bool:
    if backend.settings.units != "words":
        return False
    if backend.units != "words":
        return True
    if not backend.listable:
        return False
    tokens = list(map(decode, backend.vocabulary))
    marked = sum(token.startswith((SPACE, "Ġ", "##")) or token.endswith("@@") for token in tokens)
    return marked > _MARKED_SHARE * len(tokens) or is_of_characters(backend.language_model)


def _warn_if_respelt(name: str, pieces: bytes, cut: Sequence[bytes], words: Sequence[bytes]) -> None:
    """A SentencePiece model has a normaliser of its own, which may fold case."""

    def letters(sentence: str) -> str:
        return "".join(sentence.replace(SPACE, "").split())

    rejoined = (from_pieces(decode(sentence), pieces) for sentence in cut)
    share = sum(letters(own) != letters(decode(given)) for own, given in zip(rejoined, words, strict=True)) / len(cut)
    if share > _RESPELT_SHARE:
        log.warning(
            f"the SentencePiece model in {name} changes the letters of {share:.0%} of the sentences, so it is not "
            "scored on the same text as the others: normalise the text as it does"
        )
