"""What a back end nominates at fixed cutoffs."""

import numpy as np

from episieve.data.genotypes import Genotypes
from episieve.data.responses import Responses, standardise
from episieve.data.space import space_of
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.backend import CpuBackend
from episieve.stats.design import named_design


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
