"""The search, stated plainly. It shares no code with the package."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import special, stats


def designs(genotypes, score):
    """The smaller and the larger model's columns, for complete SNPs x samples."""
    if score == "additive":
        smaller = np.column_stack([np.ones(genotypes.shape[1]), *genotypes])
        return smaller, np.column_stack([smaller, genotypes.prod(axis=0)])

    def terms(size):
        return np.column_stack([
            (levels == genotypes[list(snps)].T).all(axis=1)
            for snps in combinations(range(len(genotypes)), size)
            for levels in product(range(3), repeat=size)
        ]).astype(float)  # fmt: skip

    return terms(len(genotypes) - 1), terms(len(genotypes))


def logistic_deviance(design, cases, sizes):
    """Damped Newton steps until nothing more is gained."""

    def deviance(logits):
        return 2 * (cases @ np.logaddexp(0, -logits) + (sizes - cases) @ np.logaddexp(0, logits))

    logits = np.zeros(len(sizes))
    for _ in range(300):
        risk = special.expit(logits)
        root = np.sqrt(sizes * risk * (1 - risk) + 1e-14)
        step = design @ np.linalg.lstsq(design * root[:, None], (cases - sizes * risk) / root, 1e-11)[0]
        best = min((logits + step * length for length in (4, 1, 0.25, 0.01)), key=deviance)
        if deviance(best) > deviance(logits) - 1e-11:
            break
        logits = best
    return deviance(logits)


def score_set(genotypes, trait, score):
    """The columns of one set, and MERIT, which is -inf if it is left out."""
    complete = (genotypes >= 0).all(axis=0) & ~np.isnan(trait)
    binary = len(np.unique(trait[~np.isnan(trait)])) == 2
    y = (trait[complete] == np.nanmax(trait)).astype(float) if binary else trait[complete]
    if not len(y):
        return {"MERIT": -np.inf}
    cells, cell, sizes = np.unique(genotypes[:, complete], axis=1, return_inverse=True, return_counts=True)
    smaller, larger = designs(cells, score)
    df = np.linalg.matrix_rank(larger) - np.linalg.matrix_rank(smaller)
    row = {"N": len(y), "MIN_CELL": sizes.min(), "DF": df, "STAT": 0.0, "LOG10P": np.nan}
    if binary:
        cases = np.bincount(cell, y)
        counts = np.array([cases, sizes - cases])
        row["K2"] = special.gammaln(sizes + 2).sum() - special.gammaln(counts + 1).sum()
        independent = np.outer(counts.sum(axis=1), sizes) / len(y)
        row["MI"] = special.rel_entr(counts, independent).sum() / len(y) / np.log(2)
        if df:
            gain = logistic_deviance(smaller, cases, sizes) - logistic_deviance(larger, cases, sizes)
            row["STAT"] = gain if gain > 1e-8 else 0.0
            row["LOG10P"] = -stats.chi2.logsf(row["STAT"], df) / np.log(10)
    elif df and (residual_df := len(y) - np.linalg.matrix_rank(larger)):
        left = [((y - x[cell] @ np.linalg.lstsq(x[cell], y, 1e-10)[0]) ** 2).sum() for x in (smaller, larger)]
        row["STAT"] = max(left[0] - left[1], 0) / df / (left[1] / residual_df)
        row["LOG10P"] = -stats.f.logsf(row["STAT"], df, residual_df) / np.log(10)
    merit = -row["K2"] if score == "k2" else row["MI"] if score == "mi" else row["LOG10P"]
    return row | {"MERIT": -np.inf if np.isnan(merit) else merit}


def brute_force(genotypes, trait, order, score):
    """Every testable set, best first."""
    rows = [
        {f"SNP{k}": snp for k, snp in enumerate(snps, 1)} | score_set(genotypes[list(snps)], trait, score)
        for snps in combinations(range(len(genotypes)), order)
    ]
    table = pd.DataFrame(rows).query("MERIT > -inf")
    return table.sort_values("MERIT", ascending=False, kind="stable", ignore_index=True)
