"""A table's LOG10P for the climbs, which ask for millions. The commonest test has a closed form."""

import numpy as np

from episieve.jit.compiled import lean_inner
from episieve.stats.design import CLASSES, INTERACTION, TableDesign
from episieve.stats.scores import interaction_test
from episieve.stats.tails import f_log10p

UNKNOWN = -1.0
LEAST_SHARE = 0.01  # of the sum of squares. The differences below are too inexact for a smaller residual


@lean_inner
def _two_way_log10p(sizes: np.ndarray, sums: np.ndarray, squares: float) -> float:
    """The F test of a pair's interaction, if cell 0 and all others of the genotypes present are occupied.

    The rows' means are taken out, which leaves two equations for the effects of the last two columns.
    """
    rows = columns = 0
    for column in range(CLASSES):
        if sizes[column] > 0:
            columns += 1
    samples = between = within_rows = 0.0
    left_one = left_two = one_one = one_two = two_two = 0.0
    for first in range(0, CLASSES**2, CLASSES):
        size = sizes[first] + sizes[first + 1] + sizes[first + 2]
        if size == 0:
            continue
        mean = (sums[first] + sums[first + 1] + sums[first + 2]) / size
        for column in range(CLASSES):
            count, total = sizes[first + column], sums[first + column]
            if (count > 0) != (sizes[column] > 0):
                return UNKNOWN
            between += total**2 / max(count, 1.0)
            within_rows += (total - count * mean) ** 2 / max(count, 1.0)
        one, two = sizes[first + 1], sizes[first + 2]
        left_one += sums[first + 1] - one * mean
        left_two += sums[first + 2] - two * mean
        one_one += one * (size - one) / size
        one_two -= one * two / size
        two_two += two * (size - two) / size
        samples += size
        rows += 1
    df = (rows - 1) * (columns - 1)
    residual_df = int(samples) - rows * columns
    residual = squares - between
    if sizes[0] == 0 or df == 0 or residual_df == 0 or residual <= LEAST_SHARE * squares:
        return UNKNOWN
    tested = within_rows
    if sizes[1] > 0:
        tested -= left_one**2 / one_one
        left_two -= left_one * one_two / one_one
        two_two -= one_two**2 / one_one
    if sizes[2] > 0:
        tested -= left_two**2 / two_two
    return f_log10p(tested / residual, df, residual_df)


@lean_inner
def table_merit(
    design: TableDesign, binary: bool, sizes: np.ndarray, sums: np.ndarray, squares: float
) -> float:
    """As `interaction_test` gives it; NaN if the table cannot be tested."""
    if not binary and design.order == 2 and design.score == INTERACTION:
        merit = _two_way_log10p(sizes, sums, squares)
        if merit != UNKNOWN:
            return merit
    return interaction_test(design, binary, sizes, sums, squares)[2]
