"""How covariates enter the searched values, the refits and the permutation null."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from episieve.errors import InputError
from episieve.stats import glm
from episieve.study import Trait

MAX_CROSSED_LEVELS = 20  # a covariate with more categories is not multiplied with SNPs in refits
MAX_LEVELS = 1000
SPREAD_STEP = 0.15  # samples of one stratum differ by about this share of the standard deviation, at most


@dataclass(frozen=True)
class Adjustment:
    """A trait made ready for the search, with one value per sample of the encoded study."""

    binary: bool
    searched: np.ndarray  # 0 or 1; or the residuals, transformed
    untransformed: np.ndarray  # 0 or 1; or the residuals plus the mean, in the trait's units
    design: np.ndarray  # samples x columns: a constant, then the covariates, orthogonal with mean square 1
    n_crossed: int  # this many columns after the constant are multiplied with each SNP in refits
    notes: tuple[str, ...]

    @property
    def has_covariates(self) -> bool:
        return self.design.shape[1] > 1


def _few(labels: pd.Index) -> str:
    shown = ", ".join(f"'{label}'" for label in labels[:5])
    return shown if len(labels) <= 5 else f"{shown} and {len(labels) - 5} more"


def _columns(name: str, values: pd.Series, trait: Trait, notes: list[str]) -> np.ndarray:
    """One covariate as rows of numbers."""
    numeric = pd.api.types.is_numeric_dtype(values)
    levels = values.nunique()
    if not numeric and levels > min(MAX_LEVELS, len(values) / 2):
        raise InputError(
            f"The covariate '{name}' has {levels} categories among {len(values)} samples, too many to fit. "
            "If it is a number, remove the text from its column; otherwise merge categories or leave it out."
        )
    if trait.binary and (not numeric or levels == 2):
        risks = pd.Series(trait.values).groupby(values.to_numpy()).mean()
        for risk, kind in ((1, "cases"), (0, "controls")):
            if (risks == risk).any():
                notes.append(
                    f"The covariate '{name}' has only {kind} in {_few(risks.index[risks == risk])}. "
                    "Those samples keep their status in every permutation and add nothing to P_ADJUSTED."
                )
    if numeric:
        return values.to_numpy(float)[None]
    if levels > MAX_CROSSED_LEVELS:
        notes.append(
            f"The covariate '{name}' has {levels} categories, so P_ADJUSTED leaves out its products "
            "with the SNPs."
        )
    return pd.get_dummies(values, drop_first=True).to_numpy(float).T


def _design(trait: Trait, table: list[tuple[str, pd.Series]], notes: list[str]) -> tuple[np.ndarray, int]:
    """Gram-Schmidt in the user's order, so that of two collinear covariates the later one is dropped."""
    coded = [(name, _columns(name, values, trait, notes)) for name, values in table]
    coded.sort(key=lambda item: len(item[1]) >= MAX_CROSSED_LEVELS)
    n = len(trait.values)
    basis = np.ones((1 + sum(len(columns) for _, columns in coded), n))
    size, n_crossed = 1, 0
    for name, columns in coded:
        before = size
        for column in columns:
            left = centred = column - column.mean()
            for _ in range(2):  # the second pass removes the first one's rounding
                left = left - basis[:size] @ left @ basis[:size] / n
            if np.ptp(column) > 0 and left @ left > glm.COLLINEAR * (centred @ centred):
                basis[size] = left / left.std()
                size += 1
        if size == before:
            notes.append(f"The covariate '{name}' was dropped: it is constant or follows from the others.")
        elif size - before < len(columns):
            notes.append(f"Some categories of '{name}' follow from the other covariates and were dropped.")
        if len(columns) < MAX_CROSSED_LEVELS:
            n_crossed = size - 1
    return np.ascontiguousarray(basis[:size].T), n_crossed


def rank_normal(values: np.ndarray) -> np.ndarray:
    """Blom's normal scores; ties share their mean rank."""
    return ndtri((pd.Series(values).rank().to_numpy() - 3 / 8) / (len(values) + 1 / 4))


def adjust(
    trait: Trait,
    covariates: pd.DataFrame | None = None,
    components: np.ndarray | None = None,
    transform: str = "rank-normal",
) -> Adjustment:
    """Prepare a trait. Nothing may be missing; `components` is samples x principal components."""
    table = [] if covariates is None else [(str(name), values) for name, values in covariates.items()]
    if components is not None:
        table += [(f"PC{number}", pd.Series(values)) for number, values in enumerate(components.T, 1)]
    notes: list[str] = []
    design, n_crossed = _design(trait, table, notes)
    values = untransformed = searched = np.asarray(trait.values, float)
    if design.shape[1] > 1:
        ones = np.ones(len(values))
        predictor, deviance = glm.fit(design, values, ones, trait.binary)
        if deviance <= (1 if trait.binary else glm.COLLINEAR * len(values) * values.var()):
            raise InputError(
                f"The covariates predict the trait '{trait.name}' exactly, which leaves nothing to search. "
                "Remove the covariate that repeats the trait, or use fewer."
            )
        if not trait.binary:
            # Samples with equal traits and covariates must stay tied, whatever the order of the sums.
            left = np.round((values - predictor) / values.std(), 10) * values.std()
            untransformed = searched = left + values.mean()
    if not trait.binary and transform == "rank-normal":
        searched = rank_normal(untransformed)
    return Adjustment(trait.binary, searched, untransformed, design, n_crossed, tuple(notes))


def _covariate_strata(adjustment: Adjustment, conditioned: np.ndarray) -> list[np.ndarray]:
    """Bins of what the covariates predict: the risk, or the mean and the spread.

    The conditioned SNPs are fitted too. Otherwise the covariates would take up the part of their effects
    that follows ancestry, and samples with equal genotypes in one bin would differ in expectation.
    """
    design, y = adjustment.design, adjustment.searched
    ones = np.ones(len(y))
    genotypes = np.concatenate([conditioned == 1, conditioned == 2, conditioned < 0]).T
    joint = np.column_stack([design, genotypes - genotypes.mean(axis=0)])
    predictor = glm.fit(joint, y, ones, adjustment.binary)[0]
    expected = design @ glm.solve(joint, ones, joint.T @ predictor)[: design.shape[1]]
    # Bins of width w on a scale of unit variance leave a noncentrality of at most n w^2 / 12 to any set.
    width = 2 / np.sqrt(len(y))
    if adjustment.binary:
        return [np.round(2 * np.arcsin(np.sqrt(expit(expected))) / width)]
    distance = np.abs(y - predictor)
    spread = design @ (design.T @ distance) / distance.sum()
    return [
        np.round((expected - y.mean()) / y.std() / width),
        np.round(np.log(np.maximum(spread, SPREAD_STEP)) / SPREAD_STEP),
    ]


def permutation_strata(
    adjustment: Adjustment, strata: np.ndarray | None = None, conditioned: np.ndarray | None = None
) -> np.ndarray:
    """Codes 0, 1, ... of the groups within which the searched values are exchangeable under the null.

    `strata` holds the user's group of each sample. `conditioned` holds the calls of the `condition_on`
    SNPs, SNPs x samples; a missing call is a genotype of its own.
    """
    codes = np.zeros(len(adjustment.searched), np.int64)
    if conditioned is None:
        conditioned = np.empty((0, len(codes)), np.int8)
    factors = [*conditioned] if strata is None else [strata, *conditioned]
    if adjustment.has_covariates:
        factors += _covariate_strata(adjustment, conditioned)
    for factor in factors:
        codes = pd.factorize(codes * len(codes) + pd.factorize(factor, use_na_sentinel=False)[0])[0]
    return codes


def strata_warning(codes: np.ndarray, adjustment: Adjustment) -> str | None:
    """A message if the strata are so fine that permutations change little."""
    frozen = (pd.Series(adjustment.searched).groupby(codes).transform("nunique") == 1).mean()
    if frozen < 0.25:
        return None
    return (
        f"{frozen:.0%} of the samples lie in permutation strata where the trait does not vary, so P_PERM "
        "has little power. Use coarser strata, fewer covariates or fewer SNPs in condition_on."
    )
