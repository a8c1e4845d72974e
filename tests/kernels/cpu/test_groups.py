"""The changes that lead from one pivot's groups to the next one's, applied to plain vectors of samples."""

import numpy as np
import pytest
from numba import njit

from episieve.data.genotypes import Genotypes
from episieve.kernels.cpu.members import resembles_previous
from episieve.kernels.cpu.partners.counts import NOWHERE
from episieve.kernels.cpu.partners.groups import Pivots, begin, carry_over, count_anew, groups_for
from episieve.paper.simulate import simulate_genotypes
from tests.kernels.cpu.nominating import varied_neighbours


@njit(_nrt=False)
def apply(change, at_places):
    for counts in at_places.T:
        total = 0
        for source in change.sources:
            total += 0 if source == NOWHERE else counts[source]
        counts[change.place] = total
    for k, sample in enumerate(change.samples):
        at_places[change.place, sample] += 1 if k < change.added else -1
    return len(change.samples)


@njit(_nrt=False)
def advance(groups, pivots, pivot, at_places):
    if pivot == 0:
        apply(begin(groups, pivots), at_places)
    work = 0
    for group in range(1, 4):
        if pivots.carried[pivot, group - 1]:
            work += apply(carry_over(groups, pivots, pivot, group), at_places)
        else:
            for change in count_anew(groups, pivots, pivot, group):
                work += apply(change, at_places)
    return work


def follow(calls, groups):
    """Checks every group of every pivot. Returns how many samples were counted for them."""
    planes, snps = Genotypes.from_calls(calls).planes, np.arange(len(calls))
    pivots = Pivots(planes, snps, resembles_previous(planes, snps, 1), np.zeros_like(snps), 1)
    at_places = np.full((7, calls.shape[1]), 99)
    work = 0
    for pivot in snps:
        work += advance(groups, pivots, pivot, at_places)
        expected = [np.ones(calls.shape[1]), *(calls[pivot] == call for call in (1, 2, -1))]
        np.testing.assert_array_equal(at_places[groups.places], expected)
    return work


@pytest.mark.parametrize("n_samples", [1, 500, 1001, 9000])
def test_each_group_ends_up_at_its_place_tile_after_tile(n_samples):
    rng = np.random.default_rng(n_samples)
    groups = groups_for(3, n_samples)
    for n_snps in 1, 2, 150, 31:
        follow(varied_neighbours(rng, n_snps, n_samples, 0.2), groups)


def test_unrelated_snps_spare_each_other_over_a_quarter_of_their_carriers():
    """A group with the share s of the samples inherits s / (1 + s) of its own: a third, and a fifth."""
    calls = simulate_genotypes(np.random.default_rng(1), np.full(200, 0.5), 4000)
    spared = 1 - follow(calls, groups_for(3, 4000)) / np.count_nonzero(calls)
    assert spared == pytest.approx((0.5 / 3 + 0.25 / 5) / 0.75, abs=0.01)
