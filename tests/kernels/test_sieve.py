"""The inequalities that the sieve rests on."""

import numpy as np
import pytest
from scipy import special, stats

from episieve.data.responses import Responses
from episieve.kernels.sieve import STIRLING, Constants, _of_cases, sieve_constants


@pytest.mark.parametrize("n_cases", [1, 7, 100, 1000, 2500, 4000, 4999, 5000])
def test_a_cells_deviance_lies_between_the_two_polynomials(n_cases):
    k = Constants(*sieve_constants(Responses.of((np.arange(10_000) < n_cases)[None]), 10_000)[0])
    share = np.concatenate([np.linspace(0, 1, 20_001), np.linspace(0, min(1, 5 * k.risk), 2001)])
    deviance = 2 * (special.rel_entr(share, k.risk) + special.rel_entr(1 - share, 1 - k.risk))
    r = share - k.risk
    t = np.minimum(r, k.clamp)
    assert (r**2 * (k.c0 + k.c1 * r) <= deviance + 1e-12).all()
    assert (r**2 * (k.c0 + k.c1 * t + k.c2 * t**2) >= deviance - 1e-12).all()


@pytest.mark.parametrize("n_samples", [2, 3, 100, 4097, 10**7])
def test_the_parabola_loses_no_digits_as_a_completed_square(n_samples):
    """`Bounds.between_by_inverses` rests on both of these."""
    for n_cases in np.unique(np.geomspace(1, n_samples // 2, 200).round()):
        k = _of_cases(int(n_cases), n_samples)
        assert k.c0 / k.c2 - (k.c1 / k.c2 / 2) ** 2 > 0.9 * k.c0 / k.c2 > 0
        assert k.clamp > 0


@pytest.mark.parametrize("n", [*range(1, 40), 1000, 10**5, 10**6])
def test_the_bound_on_binomial_coefficients(n):
    k = np.arange(n + 1)
    exact = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    entropy = n * (special.entr(k / n) + special.entr(1 - k / n))
    assert (exact >= entropy - np.log(STIRLING + 2 * np.pi * k * (n - k) / n) / 2 - 1e-8).all()


@pytest.mark.parametrize("df", [1, 2, 4, 8, 16])
@pytest.mark.parametrize("n_samples", [25, 400, 50_000])
def test_the_critical_ratio_rises_at_least_as_fast_as_samples_are_lost(n_samples, df):
    def critical_ratio(residual_df):
        return stats.f.isf([[0.999], [0.5], [1e-3], [1e-9]], df, residual_df) * df / residual_df

    in_table = np.linspace(df + 2, n_samples, 50).round()
    assert (critical_ratio(in_table - df - 1) >= critical_ratio(n_samples - 1) * n_samples / in_table).all()
