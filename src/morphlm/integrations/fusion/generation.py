"""Follows the beams of one call of `generate()` from step to step, and changes their scores."""

from collections.abc import Sequence

import torch

from morphlm.integrations.fusion.beams import IMPOSSIBLE, BeamFusion

Ids = tuple[int, ...]


class Generation:
    """Each input has `width` rows. Only `rows` are fused, which are those of whole inputs."""

    def __init__(self, fusion: BeamFusion, prompts: Sequence[Ids], width: int, rows: list[int]) -> None:
        self._fusion, self._width, self._rows = fusion, width, rows
        self._ids = prompts
        self._beams = [fusion.start(prompts[row], is_copy=row % width > 0) for row in rows]
        self._own = self._given = self._loans = torch.empty(0)  # of each piece at the last step, in those rows

    def follow(self, ids: Sequence[Ids]) -> bool:
        """Move on to these beams. False if they do not continue the last step's, and so begin another generation."""
        last = {(row // self._width, beam): row for row, beam in reversed(list(enumerate(self._ids)))}
        continued = [(row // self._width, beam[:-1]) for row, beam in enumerate(ids)]
        if len(ids) != len(self._ids) or not all(beam in last for beam in continued):
            return False
        self._ids = ids
        if self._rows:
            position = {row: number for number, row in enumerate(self._rows)}
            parents = [position[last[continued[row]]] for row in self._rows]
            pieces = [ids[row][-1] for row in self._rows]
            tables = self._given, self._own, self._loans
            scores = (table[parents, pieces].clamp(min=IMPOSSIBLE).tolist() for table in tables)
            self._beams = list(map(self._fusion.extended, [self._beams[row] for row in parents], pieces, *scores))
        return True

    def fuse(self, scores: torch.Tensor, candidates: int, weight: float, word_bonus: float) -> torch.Tensor:
        """The best `candidates` of each row get their own additions, and the other pieces the lowest of those."""
        if not self._rows:
            return scores
        own = scores[self._rows].float()
        normalisers = own.logsumexp(1, keepdim=True) if self._width == 1 else 0  # only beam search has normalised
        own -= normalisers
        best, pieces = own.topk(min(candidates, own.shape[1]), sorted=False)
        log_probabilities = best.clamp(min=IMPOSSIBLE).cpu().double().numpy()
        arguments = self._beams, self._width, pieces.cpu().numpy(), log_probabilities, weight, word_bonus
        added, loop_costs, loans = (torch.from_numpy(each).to(own) for each in self._fusion.step(*arguments))
        self._given = (own + (added - loans).amin(1, keepdim=True)).scatter_(1, pieces, best + added)
        self._own = own.scatter_(1, pieces, best - loop_costs)
        self._loans = torch.zeros_like(own).scatter_(1, pieces, loans)
        result = scores.clone()
        result[self._rows] = (self._given + normalisers).to(scores)
        return result
