import numpy as np

from morphlm.models.loading import open_clbl
from morphlm.text.factors import affix_factors
from morphlm.training.recipe import choose_recipe


def test_affixes_are_kept_if_shared_and_are_weighted_by_their_number():
    factors = affix_factors(["kůň", "kůl", "tůň", "a", "</s>"], [2], [1, 2])
    weights = [
        dict(zip(np.array(factors.names)[row > 0], row[row > 0], strict=True)) for row in factors.weights.toarray()
    ]
    third, half = np.float32(3**-0.5), np.float32(2**-0.5)
    assert weights == [{"<ků": third, ">ň": third, ">ůň": third}, {"<ků": 1}, {">ň": half, ">ůň": half}, {}, {}]


def test_the_core_finds_the_affixes_that_training_used(mlm):
    backend, recipe = open_clbl(mlm), choose_recipe("default", 20000)
    words = [word.decode() for word in backend.vocabulary]
    factors = affix_factors(words, recipe.prefix_lengths, recipe.suffix_lengths)
    for word, row in zip(words, factors.weights.toarray(), strict=True):
        rows, weight = backend.core.factors(word.encode())
        assert sorted(rows) == np.flatnonzero(row).tolist()
        np.testing.assert_allclose(row[rows], weight, rtol=1e-6)
