import numpy as np
import pytest
from scipy import special, stats

from episieve.stats.tails import chi2_log10p, critical_value, f_log10p


@pytest.mark.parametrize("df", range(1, 9))
def test_chi_square_agrees_with_scipy(df):
    for statistic in (0.0, 1e-6, 0.5, 3.0, 40.0, 700.0, 1249.0, 1251.0, 1350.0):
        expected = -stats.chi2.logsf(statistic, df) / np.log(10)
        assert chi2_log10p(statistic, df) == pytest.approx(expected, 1e-11, 1e-13)


def test_chi_square_stays_finite_where_scipy_does_not():
    assert chi2_log10p(1e5, 1) == pytest.approx(
        -(np.log(2) + special.log_ndtr(-(1e5**0.5))) / np.log(10), 1e-13
    )
    assert chi2_log10p(1e5, 4) == pytest.approx((5e4 - np.log1p(5e4)) / np.log(10), 1e-13)


@pytest.mark.parametrize("residual_df", [1, 2, 9, 153, 4000, 500_000, 10**7])
@pytest.mark.parametrize("df", [1, 2, 3, 4, 8])
def test_f_agrees_with_scipy(df, residual_df):
    for f in (1e-4, 0.3, 1.0, 1.4, 3.0, 20.0, 120.0):
        expected = -stats.f.logsf(f, df, residual_df) / np.log(10)
        assert f_log10p(f * df / residual_df, df, residual_df) == pytest.approx(expected, 1e-7, 1e-7)


def test_f_stays_finite_where_scipy_does_not():
    assert f_log10p(3.0, 2, 10_000) == pytest.approx(5000 * np.log10(4), 1e-12)


@pytest.mark.parametrize("log10p", [1e-9, 0.2, 7.3, 250.0])
def test_a_critical_value_is_just_short(log10p):
    chi2, ratio = critical_value(log10p, 3, 0, 1e-3), critical_value(log10p, 3, 500, 1e-3)
    assert chi2_log10p(chi2, 3) < log10p <= chi2_log10p(chi2 * 1.002, 3)
    assert f_log10p(ratio, 3, 500) < log10p <= f_log10p(ratio * 1.002, 3, 500)
