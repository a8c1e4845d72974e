"""What is counted for one pivot, and the samples that it is counted over.

A group is the samples with one code of the pivot: one copy, two, or no call. Group 0 is everyone. A slot
holds one quantity of every group: slot 0 its samples, and each later slot a response's cases or values.
Everyone is counted at place 0 of a slot. The other groups each have two places, and are at one of them.
"""

import math
from typing import NamedTuple

import numpy as np

from episieve.jit.compiled import lean_inner
from episieve.kernels.cpu.panels import LANES, aligned_zeros
from episieve.kernels.cpu.variant import CpuVariant

NOWHERE = -1  # no place
MOST_SOURCES = 2
SPARE_BYTES = 64  # between slots, so that they do not all compete for a few sets of the cache


class Counts(NamedTuple):
    codes: np.ndarray  # that occur
    sums: np.ndarray  # bytes [panel, slot, place, the partner's code - 1, those of LANES counts]
    totals: np.ndarray  # int32 [slot, place]: whatever the partner's call


def _slot_shape(variant: CpuVariant) -> tuple[int, int, int]:
    return 1 + 2 * variant.codes, variant.codes, LANES * variant.count_bits // 8


def slot_bytes(variant: CpuVariant) -> int:
    return math.prod(_slot_shape(variant)) + SPARE_BYTES


def counts_for(variant: CpuVariant, n_panels: int, slots: int) -> Counts:
    spaced = aligned_zeros((n_panels, slots, slot_bytes(variant)), np.uint8)
    sums = spaced[:, :, :-SPARE_BYTES].reshape(n_panels, slots, *_slot_shape(variant))
    return Counts(np.array(variant.counted), sums, np.zeros(sums.shape[1:3], np.int32))


class Change(NamedTuple):
    """Makes the counts at a place from those at its sources, and from some samples."""

    place: int
    sources: tuple[int, int]  # places, or NOWHERE
    samples: np.ndarray  # int32: those to add, then those to subtract
    added: int
    start: int  # the lanes that are needed
    stop: int


@lean_inner
def in_place(change: Change) -> bool:
    return change.sources == (change.place, NOWHERE)


@lean_inner
def continued(change: Change) -> Change:
    """What a change is once a part of its samples has been counted."""
    sources = change.place, NOWHERE
    return Change(change.place, sources, change.samples, change.added, change.start, change.stop)


@lean_inner
def shifts_of(change: Change, counts: Counts) -> tuple[int, int, int]:
    """The number of sources, and the bytes from the sums at the place to those at each."""
    first, second = change.sources
    if first == NOWHERE:
        first, second = second, first
    number = 0 if first == NOWHERE else 1 if second == NOWHERE else 2
    stride = counts.sums.strides[2]
    return number, (first - change.place) * stride, (second - change.place) * stride


@lean_inner
def panels_of(start: int, stop: int) -> range:
    """The panels that have any of those lanes."""
    return range(start // LANES, -(-stop // LANES))


@lean_inner
def lanes_in(panel: int, start: int, stop: int) -> tuple[int, int]:
    return max(0, start - panel * LANES), min(LANES, stop - panel * LANES)
