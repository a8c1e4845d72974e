"""Population structure: principal components, and a check for structure that nothing corrects."""

import numpy as np
import pandas as pd

from episieve.errors import InputError
from episieve.genotypes import Genotypes, row_blocks
from episieve.qc.ld import centred, prune
from episieve.study import Study

PRUNE_R2 = 0.2
MAX_SNPS = 100_000  # more add time and next to no information on ancestry
EXTRA_VECTORS = 10
PASSES = 10

CHECK_SNPS = 1000  # from each half of the genome
CHECK_SAMPLES = 4000
MIN_INFLATION = 1.1
MIN_Z = 6


def _evenly(items: np.ndarray, most: int) -> np.ndarray:
    return items[np.linspace(0, len(items), min(most, len(items)), endpoint=False).astype(int)]


def _standardized(calls: np.ndarray) -> np.ndarray:
    """(call - 2p) / sqrt(2p(1 - p)), and 0 for a missing call (Patterson, Price and Reich 2006)."""
    values, mean = centred(calls)
    values /= np.sqrt(np.maximum(mean * (1 - mean / 2), 1e-12))
    return values


def _times_kinship(genotypes: Genotypes, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    product = np.zeros_like(vectors)
    for block in row_blocks(len(rows), genotypes.n_samples):
        values = _standardized(genotypes.calls(rows[block]))
        product += values.T @ (values @ vectors)
    return product


def principal_components(study: Study, count: int) -> np.ndarray:
    """Samples x `count`, each with variance 1 and its largest entry positive.

    Block Krylov iteration from a fixed start (Musco and Musco 2015), over the SNPs that pruning leaves.
    """
    genotypes, n = study.genotypes, study.genotypes.n_samples
    if count == 0:
        return np.empty((n, 0))
    everything = np.ones(genotypes.n_snps, bool)
    kept = prune(genotypes, study.snps["CHR"], study.snps["POS"], PRUNE_R2, everything, np.ones(n, bool))
    rows = _evenly(np.flatnonzero(kept), MAX_SNPS)
    refusal = InputError(
        f"principal_components is {count}, too many for {n} samples and the {len(rows)} SNPs that are left "
        "after pruning for LD. Ask for fewer, or give components from genome-wide data as covariates."
    )
    if count >= min(n - 1, len(rows)):
        raise refusal

    basis = images = np.empty((n, 0))
    fresh = np.random.default_rng(0).standard_normal((n, min(n, count + EXTRA_VECTORS)))
    for _ in range(PASSES):
        fresh = fresh / np.linalg.norm(fresh)
        for _ in range(2):  # the second pass removes the first one's rounding
            fresh, sizes, _ = np.linalg.svd(fresh - basis @ (basis.T @ fresh), full_matrices=False)
            fresh = fresh[:, sizes > 1e-10]
        if not fresh.size:
            break
        basis = np.hstack([basis, fresh])
        fresh = _times_kinship(genotypes, rows, fresh)
        images = np.hstack([images, fresh])
    variances, rotation = np.linalg.eigh(basis.T @ images)
    if variances[-count] <= 1e-9 * variances[-1]:
        raise refusal
    components = basis @ rotation[:, : -count - 1 : -1] * np.sqrt(n)
    return components * np.sign(components[np.abs(components).argmax(axis=0), np.arange(count)])


def _distant_halves(snps: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Two groups of SNPs that are not physically linked: other chromosomes, or the two ends of one."""
    ordered = snps.sort_values(["CHR", "POS"], kind="stable")
    rows, chromosomes = ordered.index.to_numpy(), ordered["CHR"].to_numpy()
    breaks = 1 + np.flatnonzero(chromosomes[1:] != chromosomes[:-1])
    if len(breaks):
        cut = breaks[np.abs(breaks - len(rows) / 2).argmin()]
        return rows[:cut], rows[cut:]
    return rows[: len(rows) // 3], rows[len(rows) - len(rows) // 3 :]


def unlinked_inflation(
    study: Study, design: np.ndarray | None = None, strata: np.ndarray | None = None
) -> tuple[float, float]:
    """Mean r² between unlinked SNPs as a multiple of what chance gives, and its z score.

    Relatives and subpopulations correlate SNPs across the genome, which LD blocks do not. The columns of
    `design` and the means of the `strata` are removed first.
    """
    samples = _evenly(np.arange(study.genotypes.n_samples), CHECK_SAMPLES)
    groups = np.zeros(len(samples), int) if strata is None else pd.factorize(strata[samples])[0]

    def within_strata(columns: np.ndarray) -> np.ndarray:
        return columns - pd.DataFrame(columns).groupby(groups).mean().to_numpy()[groups]

    basis = np.empty((len(samples), 0))
    if design is not None:
        basis, sizes, _ = np.linalg.svd(within_strata(design[samples]), full_matrices=False)
        basis = basis[:, sizes > 1e-6]
    freedom = len(samples) - (groups.max() + 1) - basis.shape[1]
    halves = []
    for half in _distant_halves(study.snps):
        if not len(half):
            return 1.0, 0.0
        calls = np.stack([study.genotypes.calls([row])[0, samples] for row in _evenly(half, CHECK_SNPS)])
        values = within_strata(_standardized(calls).T)
        values -= basis @ (basis.T @ values)
        norms = np.linalg.norm(values, axis=0)
        halves.append(values[:, norms > 1e-6] / norms[norms > 1e-6])
    first, second = halves
    if freedom < 10 or not first.size or not second.size:
        return 1.0, 0.0
    inflation = freedom * np.mean((first.T @ second) ** 2)
    # Under a random rotation of one half, the variance follows from the LD within each half.
    within = [max(np.mean((half.T @ half) ** 2) - 1 / freedom, 1e-12) for half in halves]
    return float(inflation), float((inflation - 1) / np.sqrt(2 * within[0] * within[1]))


def structure_warning(
    study: Study, design: np.ndarray | None = None, strata: np.ndarray | None = None
) -> str | None:
    """A message if samples look related or stratified beyond the covariates' `design` and the `strata`."""
    inflation, z = unlinked_inflation(study, design, strata)
    if inflation < MIN_INFLATION or z < MIN_Z:
        return None
    corrected = strata is not None or (design is not None and design.shape[1] > 1)
    return (
        f"The samples look related or stratified{' despite covariates and strata' if corrected else ''}: "
        f"unlinked SNPs are {inflation:.1f} times as correlated (mean r²) as chance allows. If the trait "
        "follows ancestry or family, P_PERM is too small. Raise principal_components, name the population "
        "or family in significance.strata, or remove close relatives."
    )
