"""Whisper's beam search, set up so that a language model gains most from it."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from transformers import GenerationConfig, GenerationMixin, LogitsProcessorList, WhisperTimeStampLogitsProcessor
from transformers.modeling_outputs import BaseModelOutput

BEAMS = 5


class WhisperSearch:
    """It takes the network over. Whisper's own `generate()` would encode a clip again for each search."""

    def __init__(self, network: Any, start: int, end: int, no_timestamps: int) -> None:
        self._network, self._end, self.first_timestamp = network, end, no_timestamps + 1
        self._never = [*(network.generation_config.suppress_tokens or ()), *range(end + 1, no_timestamps)]
        self._config = network.generation_config = GenerationConfig(
            num_beams=BEAMS, bos_token_id=start, eos_token_id=end, pad_token_id=end
        )
        self._rules = GenerationConfig(no_timestamps_token_id=no_timestamps, eos_token_id=end)
        self._rules.max_initial_timestamp_index = 50  # a second, and a clip's speech starts within that
        self._attentions = []
        for layer in network.model.decoder.layers:
            layer.encoder_attn = _SharedAttention(layer.encoder_attn)
            self._attentions.append(layer.encoder_attn)

    def next_scores(self, states: torch.Tensor, piece: int) -> torch.Tensor:
        """The log probabilities of what follows one first piece, for each clip."""
        ids = torch.full((len(states), 1), piece, device=states.device)
        logits = self._network(encoder_outputs=self._attending_to(states), decoder_input_ids=ids).logits
        return logits[:, 0].float().log_softmax(1)

    def best(
        self, states: torch.Tensor, prompts: Sequence[Sequence[int]], most: int, processors: Sequence[Any]
    ) -> list[list[int]]:
        """At most `most` pieces for each clip, which end with Whisper's last one unless they were cut short."""
        ids = torch.tensor(prompts, device=states.device)
        length = ids.shape[1]
        rules = WhisperTimeStampLogitsProcessor(self._rules, begin_index=length)
        self._config.max_length = min(length + most, self._network.config.max_target_positions)
        written = GenerationMixin.generate(
            self._network,
            encoder_outputs=self._attending_to(states),
            decoder_input_ids=ids,
            attention_mask=torch.ones_like(ids[:, :1]),
            logits_processor=LogitsProcessorList([self._without_symbols, rules, self._one_timestamp, *processors]),
        )
        rows: list[list[int]] = written[:, length:].tolist()
        return [row[: row.index(self._end) + 1] if self._end in row else row for row in rows]

    def _attending_to(self, states: torch.Tensor) -> Any:
        """Returns a stand-in, as `generate()` would copy the states for each beam."""
        for attention in self._attentions:
            attention.attend_to(states)
        return BaseModelOutput(states[:, :1])

    def _without_symbols(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        scores[:, self._never] = -math.inf
        return scores

    def _one_timestamp(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """The best timestamp stands for all. Or the beams would have the same words, at times that differ by a hair."""
        times = scores[:, self.first_timestamp :]
        best, total = times.argmax(1, keepdim=True), times.logsumexp(1, keepdim=True)
        times.fill_(-math.inf).scatter_(1, best, total)
        return scores


class _SharedAttention(torch.nn.Module):  # type: ignore[misc]
    """The decoder's attention to the sound, with one copy of the keys and values for all the beams of a clip."""

    def __init__(self, plain: Any) -> None:
        super().__init__()
        self._plain = plain
        self._states = self._keys = self._values = torch.empty(0)

    def attend_to(self, states: torch.Tensor) -> None:
        if states is not self._states:
            self._states = states
            self._keys, self._values = (
                self._heads(each(states)).contiguous() for each in (self._plain.k_proj, self._plain.v_proj)
            )

    def forward(self, hidden_states: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, None]:
        queries = self._heads(self._plain.q_proj(hidden_states))
        mixed = torch.nn.functional.scaled_dot_product_attention(queries, self._keys, self._values)
        return self._plain.out_proj(mixed.transpose(1, 2).reshape(hidden_states.shape)), None

    def _heads(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors.reshape(len(self._states), -1, self._plain.num_heads, self._plain.head_dim).transpose(1, 2)
