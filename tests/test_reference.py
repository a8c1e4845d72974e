"""The brute-force reference against libraries that we did not write."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

from tests.cases import awkward_study
from tests.reference import score_set

FORMULAS = {
    (2, "interaction"): ("C(a) + C(b)", "C(cell)"),
    (3, "interaction"): ("(C(a) + C(b) + C(c)) ** 2", "C(cell)"),
    (2, "additive"): ("a + b", "a * b"),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["plain", "missing", "inbred", "dominance beside ld"])
@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(("order", "score"), FORMULAS)
def test_the_reference_agrees_with_statsmodels(order, score, binary, kind):
    calls, trait = awkward_study(kind, 3, binary, n_samples=1500)
    frame = pd.DataFrame(dict(zip("abc", calls[:order], strict=False), y=trait))
    frame = frame[(calls[:order] >= 0).all(axis=0)]
    frame["cell"] = frame.groupby(list("abc"[:order])).ngroup()
    ours = score_set(calls[:order], trait, score)
    if binary:
        family = sm.families.Binomial()
        smaller, larger = (
            smf.glm(f"y ~ {terms}", frame, family=family).fit(wls_method="pinv")
            for terms in FORMULAS[order, score]
        )
        statistic, df = smaller.deviance - larger.deviance, larger.df_model - smaller.df_model
        p = stats.chi2.sf(statistic, df)
    else:
        smaller, larger = (smf.ols(f"y ~ {terms}", frame).fit() for terms in FORMULAS[order, score])
        statistic, p, df = larger.compare_f_test(smaller)
    assert (ours["N"], ours["DF"]) == (len(frame), df)
    if df:
        assert ours["STAT"] == pytest.approx(statistic, abs=1e-5)
        assert ours["LOG10P"] == pytest.approx(-np.log10(p), abs=1e-4)


def test_the_reference_k2_and_mutual_information_agree_with_scipy():
    calls, trait = awkward_study("plain", 2, True)
    table = pd.crosstab([calls[0], calls[1]], trait).to_numpy()
    ours = score_set(calls, trait, "k2")
    sizes = table.sum(axis=1)
    # K2 is minus the log probability of the labels when each cell's risk has a uniform prior.
    counts = stats.betabinom.logpmf(table[:, 1], sizes, 1, 1)
    arrangements = stats.binom.logpmf(table[:, 1], sizes, 0.5) + sizes * np.log(2)
    assert ours["K2"] == pytest.approx((arrangements - counts).sum())
    g = stats.chi2_contingency(table, lambda_="log-likelihood").statistic
    assert ours["MI"] == pytest.approx(g / (2 * len(trait) * np.log(2)))
