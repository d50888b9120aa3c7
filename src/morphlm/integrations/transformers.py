"""A morphlm model inside Hugging Face's `generate()`. Needs the extra `transformers`."""

import math
from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import LogitsProcessor, LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from morphlm.errors import MorphlmError
from morphlm.evaluation.metrics import MetricName
from morphlm.integrations.fusion.scoring import Fusion, Place
from morphlm.integrations.tuning import TRIALS, Tuning, search
from morphlm.models.model import Model, backend_of
from morphlm.text.files import StrPath
from morphlm.text.sentences import batches
from morphlm.text.tokenisers import Tokeniser

__all__ = ["MorphLMLogitsProcessor", "Tuning", "tune"]

_WEIGHT, _WORD_BONUS = 0.3, 0.0


class MorphLMLogitsProcessor(LogitsProcessor):  # type: ignore[misc]
    """Adds weight × (natural log probability + word_bonus × words) to each hypothesis, piece by piece.

    The model is one of words, of characters or of pieces. A word that a model of words lacks is more often a slip of
    the decoder than a new word, so it loses `unseen_penalty` nats more. At each step the decoder's best `candidates`
    for each beam are scored, and the other pieces get the lowest of those scores. Use one object in one `generate()`
    at a time.
    """

    def __init__(
        self,
        model: Model | StrPath,
        tokenizer: Any,
        weight: float = _WEIGHT,
        word_bonus: float = _WORD_BONUS,
        *,
        unseen_penalty: float = 5.0,
        candidates: int = 32,
    ) -> None:
        if not (math.isfinite(weight + word_bonus) and weight >= 0 and 0 <= unseen_penalty <= 100 and candidates >= 1):
            raise MorphlmError("weight must be 0 or more, unseen_penalty from 0 to 100, and candidates at least 1")
        self.weight, self.word_bonus, self.candidates = weight, word_bonus, candidates
        tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # a processor has one
        end = tokenizer.eos_token_id if tokenizer.eos_token_id is not None else tokenizer.sep_token_id
        model = model if isinstance(model, Model) else Model(model)
        self._again = partial(MorphLMLogitsProcessor, model, tokenizer, unseen_penalty=unseen_penalty)
        self._fusion = Fusion(backend_of(model), Tokeniser(tokenizer), end, -unseen_penalty / math.log(10))
        self._places: dict[tuple[int, ...], Place] = {}  # of the last step's beams

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, (self.weight, self.word_bonus), {"candidates": self.candidates}

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if not self.weight:
            return scores
        beams = list(map(tuple, input_ids.tolist()))
        self._places = {beam: self._place_of(beam) for beam in beams}
        best = scores.topk(min(self.candidates, scores.shape[1]), sorted=False).indices
        changes = torch.tensor(self._fusion.changes([self._places[beam] for beam in beams], best.tolist()))
        added = (self.weight * (math.log(10) * changes[..., 0] + self.word_bonus * changes[..., 1])).to(scores)
        return (scores + added.amin(1, keepdim=True)).scatter_(1, best, scores.gather(1, best) + added)

    def _place_of(self, beam: tuple[int, ...]) -> Place:
        place, pieces = (self._places[beam[:-1]], beam[-1:]) if beam[:-1] in self._places else (Place(), beam)
        for piece in pieces:
            place = self._fusion.after(place, piece)
        return place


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
    # With these, Whisper may cut its input anew for another pass.
    encode = not (options.get("return_timestamps") or isinstance(options.get("temperature"), Sequence))

    def decode(weight: float, word_bonus: float) -> list[str]:
        if not prepared:
            features = (_features(model, processor, batch, are_texts) for batch in batches(inputs, batch_size))
            prepared.extend(_encoded(model, each) if encode else each for each in features)
        fusion.weight, fusion.word_bonus = weight, word_bonus
        given = options | {"logits_processor": LogitsProcessorList([*options.get("logits_processor", []), fusion])}
        outputs = (model.generate(**deepcopy(batch), **given) for batch in prepared)  # it changes `encoder_outputs`
        return [text for output in outputs for text in processor.batch_decode(output, skip_special_tokens=True)]

    start = chosen = fusion.weight, fusion.word_bonus
    try:
        start = start if fusion.weight else (_WEIGHT, _WORD_BONUS)
        result = search(
            decode, len(inputs), references, metric or ("bleu" if are_texts else "wer"), start, trials, lowercase
        )
        chosen = result.weight, result.word_bonus
    finally:
        fusion.weight, fusion.word_bonus = chosen
    return result


def _features(model: Any, processor: Any, batch: list[Any], are_texts: bool) -> dict[str, Any]:
    if are_texts:
        features = processor(batch, padding=True, return_tensors="pt")
    else:
        extractor, batch = processor.feature_extractor, list(map(np.asarray, batch))
        if max(map(len, batch)) > (most := getattr(extractor, "n_samples", math.inf)):
            raise MorphlmError(
                f"a recording to tune on is longer than the model's {most / extractor.sampling_rate:g} seconds"
            )
        padding = {} if most < math.inf else {"padding": True}
        features = extractor(batch, sampling_rate=extractor.sampling_rate, return_tensors="pt", **padding).to(
            model.dtype
        )
    return dict(features.to(model.device))


def _encoded(model: Any, features: dict[str, Any]) -> dict[str, Any]:
    """The encoder's states, which no trial changes, and their mask."""
    with torch.no_grad():
        states = BaseModelOutput(model.get_encoder()(**features).last_hidden_state)
    return {"encoder_outputs": states} | {name: features[name] for name in features.keys() & {"attention_mask"}}
