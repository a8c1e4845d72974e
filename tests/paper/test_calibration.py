"""A small seeded version of the calibration study."""

import pytest
from scipy import stats

from episieve.io.importing import import_study
from episieve.io.store import load_study
from episieve.paper.calibration import PLANTED, SCENARIOS, measure

STUDIES = 150
MOST = stats.binom.ppf(0.999, STUDIES, 0.05) / STUDIES
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}


@pytest.mark.parametrize(
    "name",
    [
        "no effect",
        "main effect, odds ratio 1.5",
        "odds ratio 3, conditioned on",
        "1 case to 9 controls",
        "rare alleles",
    ],
)
def test_the_family_wise_error_is_within_sampling_error_of_alpha(name):
    assert 0 < measure(BY_NAME[name], STUDIES, 1)["PERMUTATION"] <= MOST


def test_the_family_wise_error_holds_in_real_ld(data, tmp_path):
    import_study([str(data / "mice/mice")], tmp_path)
    assert 0 < measure(BY_NAME["real LD (mice)"], STUDIES, 1, load_study(tmp_path))["PERMUTATION"] <= MOST


def test_a_pair_with_the_conditioned_snp_is_still_found():
    assert measure(PLANTED, 30, 1)["PERMUTATION"] > 0.5
