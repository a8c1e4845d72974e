"""Emptying the queue of screened tables: those that pass the finer bounds too become candidates."""

from typing import NamedTuple

import numpy as np

from episieve.jit.bits import trailing_zeros
from episieve.jit.compiled import lean_inner
from episieve.jit.simd import address_of, call_native
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.panels import aligned_zeros
from episieve.kernels.cpu.refine import SIZES, SUMS, WORK_ROWS, interaction_may_reach, score_may_reach
from episieve.kernels.cpu.refine_roughly import CAPACITY, LANE, PIVOT, QUEUED, SQUARES, TABLE, refine_roughly
from episieve.kernels.cpu.variant import CpuVariant
from episieve.stats.design import INTERACTION, TableDesign

QUOTA = 256  # candidates after which the search gets a chance to raise the cutoffs


class Refinery(NamedTuple):
    """One thread's queue, and what it takes to drain it."""

    refine_roughly: int  # the address of the native function
    design: TableDesign
    n_samples: int
    sweep: bool  # whether a table's LANE is its response
    queue: np.ndarray  # as `refine_roughly` describes it
    passed: np.ndarray  # int64 [block of the queue]: masks of lanes
    table: np.ndarray  # float64, as `refine` works on it
    candidates: np.ndarray  # int64 [candidate, (PIVOT, LANE)]


def refinery_for(problem: KernelInput, variant: CpuVariant, tables: int) -> Refinery:
    """At most so many `tables` are screened between two looks at the QUOTA."""
    return Refinery(
        refine_roughly(variant.queue).address,
        problem.design,
        problem.genotypes.n_samples,
        variant.sweep,
        aligned_zeros((variant.queue.fields, CAPACITY), np.int32),
        np.empty(CAPACITY // variant.vector, np.int64),
        np.empty((WORK_ROWS, problem.design.cells)),
        np.empty((QUOTA + QUEUED + tables, 2), np.int64),
    )


@lean_inner
def drain(refinery: Refinery, constants: np.ndarray, cutoffs: np.ndarray, length: int, found: int) -> int:
    """Refine the first `length` tables of the queue. Returns the new number of candidates."""
    queue, passed, candidates = refinery.queue, refinery.passed, refinery.candidates
    design, work = refinery.design, refinery.table
    cells = len(design.genotypes)
    vector = queue.shape[1] // len(passed)
    call_native(refinery.refine_roughly, (address_of(queue), length, refinery.n_samples, address_of(passed)))
    for block in range((length + vector - 1) // vector):
        mask = passed[block]
        while mask:
            k = block * vector + trailing_zeros(np.uint64(mask))
            mask &= mask - 1
            for cell in range(cells):
                work[SIZES, cell] = queue[TABLE + cell, k]
                work[SUMS, cell] = queue[TABLE + cells + cell, k]
            lane, squares = queue[LANE, k], np.int32(queue[SQUARES, k]).view(np.float32)
            row = lane if refinery.sweep else 0
            record, total = constants[row], np.float64(squares)
            if design.score == INTERACTION:
                reaches = interaction_may_reach(work, design, record, total, cutoffs[:, row])
            else:
                reaches = score_may_reach(work, cells, design.score, record, total, cutoffs[1, row])
            if reaches:
                candidates[found, 0], candidates[found, 1] = queue[PIVOT, k], lane
                found += 1
    return found
