from dataclasses import replace

import numpy as np
import pytest

from episieve.data.responses import standardise
from episieve.nulls.permutations import Shuffles
from episieve.paper.simulate import simulate_genotypes
from episieve.paper.trials import scan_of_calls
from episieve.scan.each import best_of_each


def traits_of(rng, calls, binary):
    """Unlike in their cases or their shape. The last has too few values for many sets to reach the start."""
    n = calls.shape[1]
    planted = 1.0 * (calls[3] > 0) * (calls[8] > 0)
    if binary:
        return [1.0 * (rng.random(n) < risk) for risk in (0.5, 0.2 + 0.4 * planted, 0.9, 0.3, 0.01)]
    return [rng.normal(size=n), rng.exponential(size=n) + planted, rng.poisson(1, n) * 1.0, np.eye(n)[0]]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(("threads", "n_snps"), [(1, 70), (2, 70), (2, 400)])
def test_one_sweep_keeps_what_each_trait_keeps_alone(binary, threads, n_snps):
    rng = np.random.default_rng(3)
    calls = simulate_genotypes(rng, rng.uniform(0.1, 0.5, n_snps), 500)
    calls[rng.random(calls.shape) < 0.01] = -1
    traits = traits_of(rng, calls, binary)
    scan = replace(scan_of_calls(calls, traits[0], 2, "interaction"), threads=threads)
    rows = np.array([standardise(trait, binary) for trait in traits])
    for row, (sets, merits) in zip(rows, best_of_each(scan, rows, 40), strict=True):
        alone = replace(scan, null=Shuffles.of(row)).best_sets(40)
        assert len(sets) == 40
        np.testing.assert_array_equal(sets, alone[0])
        np.testing.assert_array_equal(merits, alone[1])
