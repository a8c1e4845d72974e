"""Counting a group's cases under each response, by adding up the rows of those cases alone."""

from typing import NamedTuple

import numpy as np

from episieve.jit.compiled import lean
from episieve.jit.simd import address_of, call_native, prefetch
from episieve.kernels.cpu.adders import LENGTH, RUN_FIELDS, START, STEP, WEIGHTS
from episieve.kernels.cpu.lists import LIST_ROOM, select_words, write_list
from episieve.kernels.cpu.panels import CHUNK_WORDS, LANES, aligned_zeros
from episieve.kernels.cpu.partners.counts import NOBODY, SIGNS, Change, Counts


class Cases(NamedTuple):
    bits: np.ndarray  # uint64 [slot, word], padded to whole chunks; slot 0 has every sample
    column_sums: int  # the address of the native function
    # Room to work in, for one chunk.
    selected: np.ndarray
    offsets: np.ndarray
    runs: np.ndarray  # int32 [slot, (JOINED, LEFT), field]


def cases_of(bits: np.ndarray, column_sums: int) -> Cases:
    padded = np.pad(bits, ((0, 0), (0, -bits.shape[1] % CHUNK_WORDS)))
    offsets = np.zeros(len(bits) * LIST_ROOM + LIST_ROOM, np.uint16)
    runs = np.zeros((len(bits), len(SIGNS), RUN_FIELDS), np.int32)
    runs[:, :, WEIGHTS] = SIGNS
    return Cases(padded, column_sums, aligned_zeros((CHUNK_WORDS,), np.uint64), offsets, runs)


@lean
def _list_cases(cases: Cases, change: Change, chunk: int, totals: np.ndarray) -> None:
    bits, _, selected, offsets, runs = cases
    first, start = 8 * CHUNK_WORDS * chunk, 0
    nobody = address_of(change.samples[NOBODY])
    for slot in range(len(bits)):
        flags = address_of(bits[slot]) + first
        for way in range(1 if change.fresh else 2):
            samples = address_of(change.samples[way]) + first
            occupied = select_words((samples, nobody, flags, nobody, address_of(selected), CHUNK_WORDS))
            end = write_list(selected, occupied, offsets, start)
            runs[slot, way, START] = start // STEP
            runs[slot, way, LENGTH] = end - start
            totals[slot, change.group] += SIGNS[way] * (end - start)
            start = end + (STEP - 1) & -STEP


@lean
def add_cases(cases: Cases, panels: np.ndarray, change: Change, counts: Counts) -> None:
    """`panels` is uint64 [panel, chunk, row, word]."""
    n_runs = 1 if change.fresh else 2
    for chunk in range(panels.shape[1]):
        _list_cases(cases, change, chunk, counts.totals)
        fresh = int(change.fresh and chunk == 0)
        for panel in range(change.start // LANES, -(-change.stop // LANES)):
            start = max(0, change.start - panel * LANES)
            stop = min(LANES, change.stop - panel * LANES)
            for slot in range(len(cases.bits)):
                sums = address_of(counts.sums[panel, slot, change.group])
                prefetch(sums + counts.sums.strides[1], counts.sums.shape[3])
                arguments = (
                    address_of(panels[panel, chunk]), address_of(cases.offsets),
                    address_of(cases.runs[slot]), n_runs,
                    sums, fresh, 1, start, stop,
                )  # fmt: skip
                call_native(cases.column_sums, arguments)
