"""The exact score of a table, in float64. Every number that ranks a set comes from here."""

import math

import numpy as np

from episieve.jit.compiled import allocating, inner
from episieve.stats.design import ADDITIVE, TableDesign
from episieve.stats.fits import independent_terms, least_squares, logistic_deviance, saturated_loss
from episieve.stats.tables import occupied_cells
from episieve.stats.tails import chi2_log10p, f_log10p


@inner
def k2(sizes: np.ndarray, cases: np.ndarray) -> float:
    total = 0.0
    for cell in range(len(sizes)):
        size, count = sizes[cell], cases[cell]
        total += math.lgamma(size + 2) - (math.lgamma(count + 1) + math.lgamma(size - count + 1))
    return total


@inner
def mutual_information(sizes: np.ndarray, cases: np.ndarray) -> float:
    samples = all_cases = within = 0.0
    for cell in range(len(sizes)):
        samples += sizes[cell]
        all_cases += cases[cell]
        within += saturated_loss(sizes[cell], cases[cell])
    return max(0.0, saturated_loss(samples, all_cases) - within) / (2 * math.log(2) * max(samples, 1.0))


@inner
def _likelihood_ratio(design: TableDesign, sizes: np.ndarray, cases: np.ndarray) -> tuple[float, int, float]:
    smaller = design.smaller
    keep, rank = independent_terms(smaller, sizes)
    df, rest = occupied_cells(sizes) - rank, 0.0
    if design.score == ADDITIVE:
        keep_larger, rank_larger = independent_terms(design.larger, sizes)
        df, rest = rank_larger - rank, logistic_deviance(design.larger, keep_larger, sizes, cases)
    if df == 0:
        return 0.0, 0, math.nan
    statistic = logistic_deviance(smaller, keep, sizes, cases) - rest
    if statistic < 1e-8:  # rounding must not rank sets that all fit perfectly
        statistic = 0.0
    return statistic, df, chi2_log10p(statistic, df)


@inner
def _f_test(
    design: TableDesign, sizes: np.ndarray, sums: np.ndarray, squares: float
) -> tuple[float, int, float]:
    smaller = design.smaller
    keep, rank = independent_terms(smaller, sizes)
    fitted = least_squares(smaller, keep, sizes, sums)
    if design.score == ADDITIVE:
        keep_larger, rank_larger = independent_terms(design.larger, sizes)
        larger = least_squares(design.larger, keep_larger, sizes, sums)
    else:
        rank_larger, larger = occupied_cells(sizes), np.zeros(len(sizes))
        for cell in range(len(sizes)):
            larger[cell] = sums[cell] / max(sizes[cell], 1.0)
    samples, tested, residual = 0.0, 0.0, squares
    for cell in range(len(sizes)):
        samples += sizes[cell]
        tested += sizes[cell] * (larger[cell] - fitted[cell]) ** 2
        residual -= larger[cell] * sums[cell]
    df, residual_df = rank_larger - rank, int(samples) - rank_larger
    if df == 0 or residual_df == 0:
        return 0.0, 0, math.nan
    # A perfect fit leaves only rounding in either sum.
    ratio = tested / max(residual, 1e-12 * squares) if tested > 1e-18 * squares else 0.0
    return ratio * residual_df / df, df, f_log10p(ratio, df, residual_df)


@allocating
def interaction_test(
    design: TableDesign, binary: bool, sizes: np.ndarray, sums: np.ndarray, squares: float
) -> tuple[float, int, float]:
    """STAT, DF and LOG10P; DF is 0 for an untestable set. `squares` is the sum of squared trait values."""
    if binary:
        return _likelihood_ratio(design, sizes, sums)
    return _f_test(design, sizes, sums, squares)


def nested_log10p(gain: float, df: int, deviance: float = 0, residual_df: int | None = None) -> float:
    """The same test for a refit: chi-square, or F where the remaining deviance has `residual_df`."""
    if df == 0 or gain <= 0:
        return 0.0
    if residual_df is None:
        return chi2_log10p(gain, df)
    return f_log10p(gain / max(deviance, 1e-30 * gain), df, residual_df) if residual_df > 0 else math.nan
