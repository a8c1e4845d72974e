"""What a back end nominates at fixed cutoffs, and SNPs to try it on."""

import numpy as np

from episieve.data.genotypes import Genotypes
from episieve.data.responses import Responses, standardise
from episieve.data.space import space_of
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.backend import CpuBackend
from episieve.paper.simulate import simulate_genotypes, with_missing
from episieve.stats.design import named_design


def varied_neighbours(rng, n_snps, n_samples, missing):
    """Each SNP may be rare or common, have missing calls or none, and nearly repeat the one before."""
    calls = simulate_genotypes(rng, rng.choice([0.003, 0.1, 0.4, 0.5], n_snps), n_samples)
    calls = np.where(rng.random((n_snps, 1)) < 0.7, with_missing(rng, calls, missing), calls)
    for snp in np.flatnonzero(rng.random(n_snps - 1) < 0.25) + 1:
        calls[snp] = np.where(rng.random(n_samples) < 0.97, calls[snp - 1], calls[snp])
    return calls


def nominated(calls, rows, order, score, binary, floors, opener=CpuBackend, as_given=False):
    genotypes = Genotypes.from_calls(calls)
    if not isinstance(rows, Responses):
        rows = Responses.of(np.array([standardise(row, binary) for row in rows]))
    space = space_of(genotypes, order)
    if as_given:
        space.rows.sort()
    opened = opener(KernelInput.of(genotypes, space, named_design(order, score), rows, np.array(floors)))
    found = [
        (*sorted(space.rows[candidate[:-1]]), candidate[-1])
        for tile in space.whole.split(opened.sides)
        for batch in opened.nominate(tile)
        for candidate in batch
    ]
    assert len(found) == len(set(found))
    return set(found)
