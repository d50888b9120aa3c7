"""Every number that shapes training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    order: int = 4
    dim: int = 100
    morphology: str = "both"
    prefix_lengths: tuple[int, ...] = (3, 4, 5, 6, 8)
    suffix_lengths: tuple[int, ...] = (1, 2, 3, 4)
    affix_from: int = 2
    identity_from: int = 3
    identity_weight: float = 1
    affix_weight: float = 1
    class_factor: float = 0
    tied: float = 0
    untied: float = 1
    clustered_from: int = 0
    group_suffix: int = 4
    group_size: int = 10
    class_size_penalty: float = 0
    class_scale: float = 1
    discount: float = 0
    forgetting: float = 0
    batch: int = 5000
    rate: float = 0.08
    transform_rate: float = 0.02
    first_squares: float = 0.01
    l2: float = 1
    dense_l2: float = 1
    spread: float = 0.01
    context_dropout: float = 0.3
    prediction_dropout: float = 0.2
    patience: float = 0.125
    snapshots: int = 6
    noise_samples: int = 0
    self_normalisation: float = 0
    unknown_singletons: float = 0
    morfessor: bool = False
    epochs: int = 8
    least_gain: float = 0.003

    @property
    def kind(self) -> str:
        """The model's name in Botha & Blunsom (2014)."""
        marks = {"both": "++", "context": "+c", "output": "+o", "none": ""}
        return ("LBL" if self.noise_samples else "CLBL") + marks[self.morphology]


def choose_recipe(preset: str, tokens: int) -> Recipe:
    return Recipe(batch=min(max(tokens // 200, 32), 4000), clustered_from=4)
