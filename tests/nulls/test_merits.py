import numpy as np
import pytest

from episieve.jit.compiled import compiled
from episieve.nulls.steered.merits import UNKNOWN, _two_way_log10p, table_merit
from episieve.stats.design import named_design
from episieve.stats.scores import interaction_test


@compiled
def three_ways(design, sizes, sums, squares):
    general = interaction_test(design, False, sizes, sums, squares)[2]
    return general, table_merit(design, False, sizes, sums, squares), _two_way_log10p(sizes, sums, squares)


@pytest.mark.parametrize("noise", [1, 1e-2, 0])
@pytest.mark.parametrize("n_samples", [12, 300, 30_000])
def test_the_closed_form_is_the_general_test_whichever_cells_are_empty(n_samples, noise):
    rng, design, results = np.random.default_rng(n_samples), named_design(2, "interaction"), []
    for pattern in range(1, 2**9):
        cells = rng.choice(np.flatnonzero(pattern >> np.arange(9) & 1), n_samples)
        values = 5 + cells // 3 + rng.normal(size=9)[cells] / 10 + noise * rng.normal(size=n_samples)
        sizes, sums = 1.0 * np.bincount(cells, minlength=9), np.bincount(cells, values, 9)
        results.append(three_ways(design, sizes, sums, values @ values))
    general, ours, closed = np.array(results).T
    np.testing.assert_allclose(ours, general, rtol=1e-8, atol=1e-8)
    assert (closed != UNKNOWN).any() == (noise == 1)
