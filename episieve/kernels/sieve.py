"""What every back end's sieve is given: constants for its bounds, and the cutoffs that they must reach.

A sieve may drop a set only if an upper bound on its gain is below the cutoff. The gain is, by score:

    interaction, additive   the likelihood-ratio statistic; for a quantitative trait, the square root of
                            the tested sum of squares over the residual one
    k2                      null_loss - 2 K2
    mi                      2 ln(2) n_samples MI

docs/methods.md derives the bounds.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from episieve.data.genotypes import row_blocks
from episieve.data.responses import Responses
from episieve.jit.compiled import compiled
from episieve.stats.design import (
    K2,
    MI,
    TableDesign,
)
from episieve.stats.tails import critical_value

MAX_DF = 16

# Bounds in float32 are widened by these, which cover its rounding up to the limit on samples.
RELATIVE_SLACK, ABSOLUTE_SLACK = 2e-4, 0.01

# ln C(n, k) >= n H(k / n) - ln(STIRLING + 2 pi k (n - k) / n) / 2, for all 0 <= k <= n.
STIRLING = 1.11


class Constants(NamedTuple):
    """Those of one row. With r = cases / size - risk, a cell's deviance from `risk` lies between

        size r² (c0 + c1 r)    and    size r² (c0 + c1 t + c2 t²), where t = min(r, clamp).

    A quantitative trait is rounded to whole multiples of `step`, which is the unit of `squares` and `error`.
    """

    n_samples: float
    n_cases: float = 0.0
    risk: float = 0.0
    c0: float = 0.0
    c1: float = 0.0
    c2: float = 0.0
    clamp: float = 0.0
    case_loss: float = 0.0  # -2 ln(risk)
    control_loss: float = 0.0  # -2 ln(1 - risk)
    step: float = 0.0
    squares: float = 0.0  # the sum of the squared rounded values
    error: float = 0.0  # the length of the vector of rounding errors


CONSTANTS = np.dtype([(name, float) for name in Constants._fields])


@register_jitable
def null_loss(constants: Any) -> Any:
    """Of one record of CONSTANTS, or of each in an array."""
    controls = constants["n_samples"] - constants["n_cases"]
    return constants["n_cases"] * constants["case_loss"] + controls * constants["control_loss"]


def _of_values(values: np.ndarray, coarsest: float) -> np.ndarray:
    n_samples = values.shape[1]
    constants = np.zeros(len(values), CONSTANTS)
    constants["n_samples"] = n_samples
    # Rounding errors then have a length of at most about half a standard deviation, and sums fit in int32.
    unit = max(min(math.sqrt(3 / n_samples), coarsest), n_samples / 2**30)
    for rows in row_blocks(*values.shape):
        step = unit * np.sqrt(np.square(values[rows]).mean(axis=1))
        scaled = values[rows] / step[:, None]
        whole = np.rint(scaled)
        constants["step"][rows] = step
        constants["squares"][rows] = np.square(whole).sum(axis=1)
        constants["error"][rows] = np.linalg.norm(whole - scaled, axis=1) * (1 + RELATIVE_SLACK) + 1e-3
    return constants


def _of_cases(n_cases: int, n_samples: int) -> Constants:
    p = float(np.float32(n_cases / n_samples))
    q = 1 - p
    c0, c1 = 1 / p + 1 / q, (1 / q**2 - 1 / p**2) / 3
    at_no_cases, at_all_cases = -2 * math.log1p(-p) / p**2, -2 * math.log(p) / q**2
    # What the true factor has beyond c0 + c1 r, over r², is convex in r, and so greatest at r = -p or q.
    c2 = max((at_no_cases - c0 + c1 * p) / p**2, (at_all_cases - c0 - c1 * q) / q**2)
    # The true factor is convex too, so once the parabola has passed its value at r = q it can stay flat.
    clamp = (math.sqrt(max(0.0, c1**2 - 4 * c2 * (c0 - at_all_cases))) - c1) / (2 * c2)
    return Constants(
        float(n_samples), float(n_cases), p, c0, c1, c2, clamp, -2 * math.log(p), -2 * math.log(q)
    )


def sieve_constants(responses: Responses, n_samples: int, coarsest: float = math.inf) -> np.ndarray:
    """A record of CONSTANTS for each row. `coarsest` limits the step, in standard deviations."""
    if not responses.binary:
        return _of_values(responses.values, coarsest)
    counts, which = np.unique(np.bitwise_count(responses.cases).sum(axis=1), return_inverse=True)
    return np.array([_of_cases(int(count), n_samples) for count in counts], CONSTANTS)[which]


def as_floats(constants: np.ndarray) -> np.ndarray:
    """float64 [row, field]."""
    return constants.view(float).reshape(len(constants), -1)


@compiled
def _test_cutoffs(floors: np.ndarray, residual_df: int, cutoffs: np.ndarray) -> None:
    for df in range(1, len(cutoffs)):
        for k in range(len(floors)):
            cutoffs[df, k] = critical_value(floors[k], df, residual_df, 1e-3)


def cutoffs_for(floors: np.ndarray, design: TableDesign, constants: np.ndarray) -> np.ndarray:
    """float32 [DF, row]: a gain below which a set cannot have the merit `floors[row]`.

    Cutoffs rise with DF, so a sieve may use any lower bound on DF. Row 0 repeats row 1.
    """
    cutoffs = np.zeros((MAX_DF + 1, len(floors)))
    if design.score == K2:
        cutoffs[:] = null_loss(constants) * (1 - 1e-12) + 2 * floors
    elif design.score == MI:
        cutoffs[:] = 2 * math.log(2) * constants["n_samples"] * floors
    else:
        # The critical ratio falls as the residual DF rises, so the largest possible one is safe.
        residual_df = int(constants["n_samples"][0]) - 1 if constants["step"][0] else 0
        _test_cutoffs(np.array(floors, float), residual_df, cutoffs[: 2**design.order + 1])
        cutoffs = np.minimum(np.sqrt(cutoffs) if residual_df else cutoffs, 1e15)
        cutoffs[0] = cutoffs[1]
    return np.nextafter(cutoffs.astype(np.float32), np.float32(-np.inf))
