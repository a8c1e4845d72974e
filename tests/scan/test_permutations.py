import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from episieve.kernels import device
from episieve.kernels.cpu import choice
from episieve.nulls.permutations import permutation_indices
from episieve.paper.trials import scan_of_calls
from tests.cases import SEARCHES, all_merits, awkward_study
from tests.reference import brute_force


def scan_of(calls, trait, order, score, strata=None):
    return replace(scan_of_calls(calls, trait, order, score, strata), threads=2)


@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize(("order", "score", "binary"), SEARCHES)
def test_swept_maxima_equal_separate_brute_force_searches(order, score, binary, stratified):
    calls, trait = awkward_study("main effects", 5, binary)
    strata = calls[0] if stratified else np.zeros(len(trait))
    maxima = scan_of(calls, trait, order, score, strata).null_maxima(5, 7)
    permuted = trait[permutation_indices(7, range(5), strata)]
    expected = [brute_force(calls, labels, order, score)["MERIT"][0] for labels in permuted]
    np.testing.assert_allclose(maxima, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "n_samples", "permutations"),
    [("plain", 100, 2049), ("heavy missing", None, 530), ("unbalanced", None, 40), ("missing", 9001, 30)],
)
@pytest.mark.parametrize(("order", "score", "binary"), SEARCHES)
def test_swept_maxima_are_exact_across_panels_batches_and_chunks(
    order, score, binary, kind, n_samples, permutations
):
    calls, trait = awkward_study(kind, 70 if order == 2 else 18, binary, n_samples=n_samples)
    strata = np.arange(len(trait)) % 3
    maxima = scan_of(calls, trait, order, score, strata).null_maxima(permutations, 1)
    for number in {0, permutations // 2, permutations - 2, permutations - 1}:
        labels = trait[permutation_indices(1, range(number, number + 1), strata)[0]]
        assert maxima[number] == pytest.approx(all_merits(calls, labels, order, score)[1].max(), 1e-11)


@pytest.mark.parametrize(("binary", "permutations"), [(True, 5), (True, 515), (False, 3)])
def test_a_few_permutations_are_searched_one_by_one_with_the_same_maxima(monkeypatch, binary, permutations):
    scan = scan_of(*awkward_study("missing", 40, binary), 2, "interaction")
    swept, sizes, opened = scan.null_maxima(permutations, 1), [], choice.open_cpu
    monkeypatch.setattr(choice, "SEARCH_OVERHEAD", 0)  # as in a large study
    monkeypatch.setattr(device, "open_cpu", lambda given: sizes.append(len(given.responses)) or opened(given))
    np.testing.assert_array_equal(scan.null_maxima(permutations, 1), swept)
    assert sizes == [512] * (permutations // 512) + [1] * (permutations % 512)


def test_permutations_are_uniform_within_strata():
    strata = np.array([5, 2, 5, 2, 2, 9])
    donors = permutation_indices(3, range(24_000), strata)
    assert (strata[donors] == strata).all()
    counts = Counter(map(bytes, donors))
    assert len(counts) == 2 * 6 and stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_permutation_depends_on_its_seed_and_number_alone():
    strata = np.arange(50) % 2
    donors = permutation_indices(1, range(30), strata)
    assert (permutation_indices(1, range(20, 30), 7 - strata) == donors[20:]).all()
    assert not set(map(bytes, donors)) & set(map(bytes, permutation_indices(2, range(30), strata)))


def test_memory_does_not_grow_with_permutations_times_sets():
    def peak(n_snps, permutations):
        scan = scan_of(*awkward_study("plain", n_snps, True, n_samples=200), 2, "interaction")
        tracemalloc.start()
        scan.null_maxima(permutations, 1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(40, 2048)  # compiles the sweep
    assert peak(400, 6144) < 1.5 * peak(200, 2048)
