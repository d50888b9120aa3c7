"""Follows the beams of one call of `generate()` from step to step, and has the core change their scores."""

from collections.abc import Sequence

import torch

from morphlm.models.prefixes._word_scores import BeamFusion, WordScores

Ids = tuple[int, ...]


class Generation:
    """Each input has `width` rows. Only `rows` are fused, which are those of whole inputs."""

    def __init__(
        self, scores: WordScores, prompts: Sequence[Ids], width: int, rows: list[int], is_speech: bool
    ) -> None:
        self._width, self._rows, self._ids = width, rows, prompts
        self._fusion = BeamFusion(scores, [prompts[row] for row in rows], width, is_speech)

    def follow(self, ids: Sequence[Ids]) -> bool:
        """Move on to these beams. False if they do not continue the last step's, and so begin another generation."""
        last = {(row // self._width, beam): row for row, beam in reversed(list(enumerate(self._ids)))}
        continued = [(row // self._width, beam[:-1]) for row, beam in enumerate(ids)]
        if len(ids) != len(self._ids) or not all(beam in last for beam in continued):
            return False
        self._ids = ids
        position = {row: number for number, row in enumerate(self._rows)}
        parents = [position[last[continued[row]]] for row in self._rows]
        self._fusion.advance(parents, [ids[row][-1] for row in self._rows])
        return True

    def fuse(
        self, scores: torch.Tensor, weight: float, word_bonus: float, term_weight: float, candidates: int
    ) -> torch.Tensor:
        if not self._rows:
            return scores
        rows = scores[self._rows].detach().float().cpu().contiguous()
        self._fusion.fuse(rows.numpy(), weight, word_bonus, term_weight, candidates)
        result = scores.clone()
        result[self._rows] = rows.to(scores)
        return result
