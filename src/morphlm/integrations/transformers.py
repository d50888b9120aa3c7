"""A morphlm model inside Hugging Face's `generate()`. Needs the extra `transformers`."""

import inspect
import math
from collections.abc import Sequence
from copy import deepcopy
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from transformers import LogitsProcessor, LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from morphlm.errors import MorphlmError
from morphlm.evaluation.metrics import MetricName
from morphlm.integrations.fusion.calling_search import calling_search
from morphlm.integrations.fusion.generation import Generation, Ids
from morphlm.integrations.fusion.whisper import WhisperCheck, is_whispers
from morphlm.integrations.tuning import TRIALS, Tuning, compass_search
from morphlm.models.model import Model, backend_of
from morphlm.models.prefixes._word_scores import LEAST_USEFUL_WEIGHT, WordScores
from morphlm.models.prefixes.word_tables import word_tables
from morphlm.text.files import StrPath
from morphlm.text.sentences import batches
from morphlm.text.subword_tokenisers import Tokeniser

__all__ = ["MorphLMLogitsProcessor", "Tuning", "tune"]

_WHISPERS_BEAMS, _WHISPERS_LOGPROB_THRESHOLD = 5, -1.0  # as in OpenAI's own program


class MorphLMLogitsProcessor(LogitsProcessor):  # type: ignore[misc]
    """Moves probability among the hypotheses of a search, by weight × (natural log probability + word_bonus × words).

    The model is one of words, of characters or of pieces. The default weight is the lower, the better the decoder knows
    the model's language. A word that a model of words lacks is more often a slip of the decoder than a new word, so it
    loses `unseen_penalty` nats more. At each step the decoder's best `candidates` for each beam are scored. A
    model's terms earn a bonus on top, piece by piece, which is times `term_weight` and not times `weight`.

    Whisper's output is left alone unless it searches with beams, and writes the model's `language`. That is a code
    such as "cs", and by default it is told from the model. Use one object in one `generate()` at a time.
    """

    def __init__(
        self,
        model: Model | StrPath,
        tokenizer: Any,
        weight: float | None = None,
        word_bonus: float = 0.0,
        *,
        term_weight: float = 1.0,
        unseen_penalty: float = 3.0,
        candidates: int = 16,
        language: str | None = None,
    ) -> None:
        are_weights = all(0 <= each < math.inf for each in (weight or 0, term_weight))
        if not (are_weights and math.isfinite(word_bonus) and 0 <= unseen_penalty <= 100 and candidates >= 1):
            raise MorphlmError("weights must be 0 or more, unseen_penalty from 0 to 100, and candidates at least 1")
        model = model if isinstance(model, Model) else Model(model)
        tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # a processor has one
        self._again = partial(
            MorphLMLogitsProcessor, model, tokenizer, unseen_penalty=unseen_penalty, language=language
        )
        tokeniser = Tokeniser(tokenizer)
        tables = word_tables(backend_of(model), tokeniser)
        self._default_weight = tables.default_weight
        self.weight = self._default_weight() if weight is None else weight
        self.word_bonus, self.term_weight, self.candidates = word_bonus, term_weight, candidates
        self._scores, self._has_terms = WordScores(tables, -unseen_penalty / math.log(10)), tables.has_terms
        self._whisper = WhisperCheck(tokeniser, cache(tables.sample), language) if is_whispers(tokeniser) else None
        self._generation: Generation | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            self._again,
            (self.weight, self.word_bonus),
            {"candidates": self.candidates, "term_weight": self.term_weight},
        )

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if not (self.weight or (self._has_terms and self.term_weight)):
            return scores
        ids = list(map(tuple, input_ids.tolist()))
        if self._generation is None or not self._generation.follow(ids):
            self._generation = self._begin(ids)
        return self._generation.fuse(scores, self.weight, self.word_bonus, self.term_weight, self.candidates)

    def _begin(self, prompts: list[Ids]) -> Generation:
        search = calling_search()
        if search is not None and self._whisper is not None:
            rows = self._whisper.rows_that_gain(prompts, search)
        else:
            rows = list(range(len(prompts)))
        width = search.width if search and len(prompts) % search.width == 0 else 1  # a search may show some beams only
        return Generation(self._scores, prompts, width, rows, is_speech=self._whisper is not None)


def tune(
    fusion: MorphLMLogitsProcessor,
    model: Any,
    processor: Any,
    inputs: Sequence[Any],
    references: Sequence[str],
    *,
    metric: MetricName | None = None,
    lowercase: bool = False,
    trials: int = TRIALS,
    batch_size: int = 8,
    **options: Any,
) -> Tuning:
    """Set the weight and word bonus of `fusion` to those under which `model` comes nearest to the references.

    `inputs` are texts for a tokenizer, or arrays of audio at the rate of a processor's feature extractor. The metric is
    BLEU for the first and word error rate for the second, unless given. `options` go to `generate()`.
    """
    if not model.config.is_encoder_decoder:
        raise MorphlmError("tuning takes a model with an encoder and a decoder, such as Whisper or T5")
    are_texts = all(isinstance(each, str) for each in inputs)
    if not (are_texts or hasattr(processor, "feature_extractor")):
        raise MorphlmError("tuning on audio takes the model's processor, and not only its tokenizer")
    prepared: list[dict[str, Any]] = []
    if fusion._whisper is not None:
        options = _with_whispers_defaults(model, options)
    # Most options of Whisper's own make it read its input again, so it must be given the input and not its encoding.
    own_options = inspect.signature(model.generate).parameters.keys() - {"language", "task", "logits_processor"}
    encode = not own_options & options.keys()

    def decode(weight: float, word_bonus: float) -> list[str]:
        if not prepared:
            features = (_features(model, processor, batch, are_texts) for batch in batches(inputs, batch_size))
            prepared.extend(_encoded(model, each) if encode else each for each in features)
        fusion.weight, fusion.word_bonus = weight, word_bonus
        given = options | {"logits_processor": LogitsProcessorList([*options.get("logits_processor", []), fusion])}
        outputs = (model.generate(**deepcopy(batch), **given) for batch in prepared)  # it changes `encoder_outputs`
        return [text for output in outputs for text in processor.batch_decode(output, skip_special_tokens=True)]

    chosen = fusion.weight, fusion.word_bonus
    try:
        start = max(fusion.weight or fusion._default_weight(), LEAST_USEFUL_WEIGHT), fusion.word_bonus
        metric = metric or ("bleu" if are_texts else "wer")
        result = compass_search(decode, len(inputs), references, metric, start, trials, lowercase)
        chosen = result.weight, result.word_bonus
    finally:
        fusion.weight, fusion.word_bonus = chosen
    return result


def _with_whispers_defaults(model: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Greedy search leaves nothing to tune, and transformers fails on the silence threshold alone."""
    defaults: dict[str, Any] = {}
    if (options.get("generation_config", model.generation_config).num_beams or 1) == 1:
        defaults["num_beams"] = _WHISPERS_BEAMS
    if options.get("no_speech_threshold") is not None:
        defaults |= {"logprob_threshold": _WHISPERS_LOGPROB_THRESHOLD, "temperature": 0.0}
    return defaults | {name: value for name, value in options.items() if value is not None}


def _features(model: Any, processor: Any, batch: list[Any], are_texts: bool) -> dict[str, Any]:
    if are_texts:
        features = processor(batch, padding=True, return_tensors="pt")
    else:
        extractor = processor.feature_extractor
        batch = list(map(np.asarray, batch))
        most = getattr(extractor, "n_samples", math.inf)
        if max(map(len, batch)) > most:
            seconds = most / extractor.sampling_rate
            raise MorphlmError(f"a recording to tune on is longer than the model's {seconds:g} seconds")
        padding = {} if most < math.inf else {"padding": True}
        features = extractor(batch, sampling_rate=extractor.sampling_rate, return_tensors="pt", **padding)
        features = features.to(model.dtype)
    return dict(features.to(model.device))


def _encoded(model: Any, features: dict[str, Any]) -> dict[str, Any]:
    """The encoder's states, which no trial changes, and their mask."""
    with torch.no_grad():
        states = BaseModelOutput(model.get_encoder()(**features).last_hidden_state)
    return {"encoder_outputs": states} | {name: features[name] for name in features.keys() & {"attention_mask"}}
