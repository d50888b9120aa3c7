"""A morphlm model in faster-whisper, which shows only finished hypotheses. Needs the extra `faster-whisper`."""

import copy
import math
from collections.abc import Sequence
from functools import cache, partial
from itertools import groupby, takewhile
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from morphlm.errors import MorphlmError, check_range
from morphlm.integrations.fusion.drafts import Drafts
from morphlm.integrations.fusion.near_words import NearWords
from morphlm.integrations.fusion.whisper import WhisperCheck, is_looping
from morphlm.integrations.fusion.word_choices import Chooser, WordChoices, hear_swaps
from morphlm.integrations.fusion.written_words import Pieces
from morphlm.models.blank import blank_model
from morphlm.models.model import Model, backend_of
from morphlm.models.prefixes._word_scores import LEAST_USEFUL_WEIGHT, UNSEEN_PENALTY, WordScores
from morphlm.models.prefixes.word_tables import word_tables
from morphlm.models.terms.backend import lists_in
from morphlm.text.files import StrPath
from morphlm.text.sentences import decode
from morphlm.text.subword_tokenisers import Tokeniser
from morphlm.text.term_list import Terms, given_terms

__all__ = ["rescored"]

Whisper = TypeVar("Whisper")

_DRAWING = {"beam_size": 1, "patience": 1, "sampling_topk": 5, "sampling_temperature": 0.7}
_SPARE_PIECES = 15  # by which a draw may be longer than the best beam
_MOST_LISTED = 150  # pieces of terms in a prompt
_ALIGNED_FRAMES = 8  # few, as only the probabilities are wanted of an alignment
_LEAST_PROBABILITY = 1e-12


def rescored(
    whisper: Whisper,
    model: Model | StrPath | None = None,
    *,
    terms: StrPath | Terms | None = None,
    weight: float | None = None,
    word_bonus: float = 0.0,
    term_weight: float = 1.0,
    draws: int = 8,
    language: str | None = None,
) -> Whisper:
    """A `WhisperModel` like `whisper`, which is unchanged, whose words are mended by `model` and its terms.

    In each place the model and Whisper choose among the words of the finished beams, those of `draws` more hypotheses
    that are sampled with the terms as their prompt, and known words that are spelt alike. The other arguments are
    those of `MorphLMLogitsProcessor`.
    """
    fused: Any = copy.copy(whisper)
    if not hasattr(fused, "hf_tokenizer"):
        raise MorphlmError("expected faster-whisper's WhisperModel. Give the result to a BatchedInferencePipeline.")
    if model is None and terms is None:
        raise MorphlmError("expected a model, terms, or both")
    if not (all(0 <= each < math.inf for each in (weight or 0, term_weight)) and math.isfinite(word_bonus)):
        raise MorphlmError("weights must be 0 or more")
    check_range("draws", draws, 0, 100)
    model = blank_model() if model is None else model if isinstance(model, Model) else Model(model)
    if terms is not None:
        model = model.with_terms(given_terms(terms))
    plain = fused.model.plain if isinstance(fused.model, _Engine) else fused.model
    fused.model = _Engine(plain, fused.hf_tokenizer, model, (weight, word_bonus, term_weight), draws, language)

    def get_prompt(tokenizer: Any, previous_tokens: Pieces, *arguments: Any, **options: Any) -> Any:
        drafted = fused.model.drafts.restored(previous_tokens)
        return type(fused).get_prompt(fused, tokenizer, drafted, *arguments, **options)

    fused.get_prompt = get_prompt
    return fused  # type: ignore[no-any-return]


def _near_words(model: Model, terms_only: bool) -> NearWords:
    lists = lists_in(backend_of(model))
    added = {decode(word) for listed in lists for word in listed.vocabulary[len(listed.base.vocabulary) :]}
    written = (word for listed in lists for term in listed.terms for word in term.text.split())
    names = [word for word in written if word.istitle() and word.lower() in added]
    return NearWords(sorted(added) if terms_only else model.vocabulary(), names)


class _Result(NamedTuple):
    sequences_ids: list[list[int]]
    scores: list[float]
    no_speech_prob: float


class _Engine:
    """Stands in for CTranslate2's Whisper, of which it changes only `generate`."""

    def __init__(
        self,
        plain: Any,
        tokenizer: Any,
        model: Model,
        weights: tuple[float | None, float, float],
        draws: int,
        language: str | None,
    ) -> None:
        self.plain, self._tokenizer, self._model, self._draws = plain, tokenizer, model, draws
        tokeniser = Tokeniser(tokenizer)
        tables = word_tables(backend_of(model), tokeniser)
        sample = cache(tables.sample)
        weight, word_bonus, term_weight = weights
        if weight is None:
            weight = tables.default_weight()
            weight = weight if weight >= LEAST_USEFUL_WEIGHT else 0  # which would not pay for the draws
        self._has_terms = tables.has_terms and term_weight > 0
        scores = WordScores(tables, -UNSEEN_PENALTY / math.log(10), looks_back=False)
        near = _near_words(model, terms_only=not weight) if tables.is_of_words else NearWords((), ())
        self._chooser = Chooser(scores, tokeniser.spellings, self._pieces, near, weight, word_bonus, term_weight)
        self._check, self._lock = WhisperCheck(tokeniser, sample, language), Lock()
        self._start, self._previous, self._end = (
            tokenizer.token_to_id(f"<|{name}|>") for name in ("startoftranscript", "startofprev", "endoftext")
        )
        self.drafts = Drafts(self._end)
        self._listed = self._prompt_of_terms() if self._has_terms else []

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "plain"), name)

    def generate(self, features: Any, prompts: Sequence[Pieces], **options: Any) -> list[Any]:
        with self._lock:
            has_a_say = bool(self._chooser.weight or self._has_terms)
            suited = [has_a_say and self._check.suits(prompt) for prompt in prompts]
        if not any(suited):
            return list(self.plain.generate(features, prompts, **options))
        is_second_try = "num_hypotheses" in options  # at a higher temperature, which has draws of its own
        finished = max(round(options.get("beam_size", 5) * min(options.get("patience", 1), 1)), 1)
        results = list(self.plain.generate(features, prompts, **{"num_hypotheses": finished} | options))
        texts = [self._text(result.sequences_ids[0]) for result in results]
        rows = [row for row, text in enumerate(texts) if suited[row] and text.strip() and not is_looping(text)]
        if not rows:
            return results
        others = [result.sequences_ids[1:] for result in results]
        if self._draws and not is_second_try:
            longest = max(len(results[row].sequences_ids[0]) for row in rows)
            for own, drawn in zip(others, self._drawn(features, prompts, longest, options), strict=True):
                own += drawn.sequences_ids
        with self._lock:
            choices = [WordChoices(self._chooser, results[row].sequences_ids[0], others[row]) for row in rows]
        hear_swaps(choices, partial(self._heard, features, prompts, rows))
        for row, each in zip(rows, choices, strict=True):
            results[row] = self._with_text(results[row], each.mended(), options.get("length_penalty", 1))
        return results

    def _heard(
        self, features: Any, prompts: Sequence[Pieces], rows: list[int], texts: list[list[int]]
    ) -> list[list[float]]:
        """The engine takes a text for every window of the batch, and one start with the language and the task."""
        prompt, text_of = prompts[rows[0]], dict(zip(rows, texts, strict=True))
        tags = takewhile(lambda piece: self._end < piece < self._previous, prompt[prompt.index(self._start) :])
        batch = [text_of.get(row, texts[0]) for row in range(len(prompts))]
        found = self.plain.align(features, [*tags], batch, _ALIGNED_FRAMES, median_filter_width=1)
        return [[math.log(each + _LEAST_PROBABILITY) for each in found[row].text_token_probs] for row in rows]

    def _drawn(self, features: Any, prompts: Sequence[Pieces], longest: int, options: dict[str, Any]) -> Any:
        limit, wanted = options.get("max_length", 448), longest + _SPARE_PIECES
        prompts = [self._with_terms(prompt, limit - wanted) for prompt in prompts]
        most = min(limit, max(2 * wanted, len(prompts[0]) + wanted))  # CTranslate2 writes at most half of it
        drawing = _DRAWING | {"num_hypotheses": self._draws, "max_length": most}
        return self.plain.generate(features, prompts, **options | drawing)

    def _with_terms(self, prompt: Pieces, room: int) -> Pieces:
        """The terms go before the text so far, whose start gives way to them."""
        start = prompt.index(self._start)
        room -= 1 + len(self._listed) + len(prompt) - start
        if not self._listed or room < 0:
            return prompt
        return [self._previous, *self._listed, *prompt[max(start - room, min(start, 1)) :]]

    def _prompt_of_terms(self) -> list[int]:
        """The strongest, as many as fit."""
        terms = [term for listed in lists_in(backend_of(self._model)) for term in listed.terms]
        pieces: list[int] = []
        for term in sorted(terms, key=lambda term: -term.strength):
            own = self._pieces(f" {term.text},")
            if len(pieces) + len(own) > _MOST_LISTED:
                break
            pieces += [piece for piece in own if piece < self._end]
        return [*pieces[:-1], *self._pieces(".")] if pieces else []

    def _with_text(self, result: Any, pieces: list[int], length_penalty: float) -> _Result:
        """It keeps the mean score of the best beam, by which faster-whisper skips a window or tries it again."""
        best = result.sequences_ids[0]
        if self._has_terms:
            runs = groupby(pieces, lambda piece: piece < self._end)
            pieces = [piece for is_text, run in runs for piece in (self._capitalised([*run]) if is_text else run)]
        self.drafts.add(best, pieces)
        scale = (len(best) / len(pieces)) ** length_penalty * (len(pieces) + 1) / (len(best) + 1)
        return _Result([pieces], [scale * score for score in result.scores[:1]], result.no_speech_prob)

    def _capitalised(self, pieces: list[int]) -> list[int]:
        text = self._text(pieces)
        shown = self._model.with_capitals(text)
        return pieces if shown == text else self._pieces(shown)

    def _text(self, pieces: Pieces) -> str:
        return str(self._tokenizer.decode([piece for piece in pieces if piece < self._end]))

    def _pieces(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
