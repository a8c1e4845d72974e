import pytest

from episieve.scan import estimate
from tests.cases import awkward_study
from tests.scan.test_permutations import scan_of


@pytest.mark.parametrize("permutations", [None, 1, 30])
@pytest.mark.parametrize(("order", "n_snps"), [(2, 2), (3, 3), (2, 41), (3, 47), (3, 91)])
def test_samples_stop_growing_at_the_size_of_the_search(monkeypatch, order, n_snps, permutations):
    sizes, sample = [], estimate._sample

    def counted(space, size, *rest):
        sizes.append(size)
        assert len(sizes) < 12
        return sample(space, size, *rest)

    monkeypatch.setattr(estimate, "_sample", counted)
    monkeypatch.setattr(estimate, "TIMED_SECONDS", float("inf"))
    scan = scan_of(*awkward_study("plain", n_snps, True), order, "interaction")
    assert estimate.expected_seconds(scan, permutations) > 0
    assert sizes[-1] == max(64, scan.space.whole.n_sets)
