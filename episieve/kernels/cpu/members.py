"""Lists of the samples in each cell of the pivot sets, as the rows of a panel to add up.

A group is one cell of one set in which every SNP is off its common genotype: it has one copy, two, or
(if there are three `codes`) no call. The empty set has one group, of everyone. A group has a list for
each chunk of samples and each mask; masks split the samples by their trait.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.bits import popcount, trailing_zeros
from episieve.compiled import compiled, inner
from episieve.kernels.cpu.adders import STEP
from episieve.kernels.cpu.panels import CHUNK_WORDS
from episieve.kernels.cpu.simd import I16, Memory, address_of, arguments_of

SET_BITS = np.array([[*np.flatnonzero(byte >> np.arange(8) & 1), *[0] * 8][:8] for byte in range(256)])


class Masks(NamedTuple):
    """Moment m of a group is the sum, over the masks of that moment, of weight x samples in the mask.

    Masks are sorted by moment, and the first of each has weight 1.
    """

    bits: np.ndarray  # uint64 [mask, word]
    moments: np.ndarray
    weights: np.ndarray


class Members(NamedTuple):
    offsets: np.ndarray  # uint16: all lists, each padded to a multiple of STEP
    bounds: np.ndarray  # where list (group x chunks + chunk) x masks + mask starts
    totals: np.ndarray  # int32 [group, moment]


@intrinsic
def _store_eight(_: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        target, source, base = arguments_of(builder, args[0])
        Memory(target, I16).store(0, Memory(source, I16).load(0, 8) + base.resized(I16))

    return types.void(arguments), emit


@inner
def _intersect(planes: np.ndarray, groups: np.ndarray, group: int, cell: np.ndarray) -> None:
    for word in range(len(cell)):
        cell[word] = ~np.uint64(0)
    for axis in range(groups.shape[1]):
        snp, plane = groups[group, axis, 0], groups[group, axis, 1]
        if snp >= 0:
            for word in range(len(cell)):
                cell[word] &= planes[snp, plane, word]


@compiled
def _measure(
    planes: np.ndarray, groups: np.ndarray, masks: Masks, lengths: np.ndarray, totals: np.ndarray
) -> None:
    words, bits = planes.shape[2], masks.bits
    cell, at = np.empty(words, np.uint64), 0
    for group in range(len(groups)):
        _intersect(planes, groups, group, cell)
        for first in range(0, words, CHUNK_WORDS):
            for mask in range(len(bits)):
                length = 0
                for word in range(np.uint64(first), np.uint64(min(first + CHUNK_WORDS, words))):
                    length += popcount(cell[word] & bits[mask, word])
                lengths[at] = length
                totals[group, masks.moments[mask]] += masks.weights[mask] * length
                at += 1


@compiled
def _write_lists(
    planes: np.ndarray,
    groups: np.ndarray,
    bits: np.ndarray,
    bounds: np.ndarray,
    table: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """Both inner loops write past the end of a list, to spare branches that cannot be predicted."""
    words, width = planes.shape[2], np.int64(table[2, 0])
    cell, at, target, source = np.empty(words, np.uint64), 0, address_of(offsets), address_of(table)
    for group in range(len(groups)):
        _intersect(planes, groups, group, cell)
        for first in range(0, words, CHUNK_WORDS):
            span = min(CHUNK_WORDS, words - first)
            for mask in range(len(bits)):
                end, stop = bounds[at], bounds[at + 1]
                dense = stop - end > 3 * span
                at += 1
                for word in range(span if stop > end else 0):
                    present = cell[np.uint64(first + word)] & bits[mask, np.uint64(first + word)]
                    base = (1 + 64 * word) * width
                    if dense:
                        for k in range(8):
                            byte = present >> np.uint64(8 * k) & np.uint64(255)
                            _store_eight(
                                (target + 2 * end, source + 16 * np.int64(byte), base + 8 * k * width)
                            )
                            end += popcount(byte)
                    else:
                        cursor = end
                        end += popcount(present)
                        while True:
                            for k in range(4):
                                offsets[np.uint64(cursor + k)] = base + trailing_zeros(present) * width
                                present &= present - np.uint64(1)
                            cursor += 4
                            if cursor >= end:
                                break
                for k in range(STEP):
                    offsets[np.uint64(end + k)] = 0


def list_members(planes: np.ndarray, groups: np.ndarray, masks: Masks, width: int) -> Members:
    """`groups` is [group, axis, (row of `planes` or -1, plane)]; `width` is a panel's row in words."""
    chunks = -(-planes.shape[2] // CHUNK_WORDS)
    bounds = np.zeros(1 + len(groups) * chunks * len(masks.bits), np.int64)
    totals = np.zeros((len(groups), 2), np.int32)
    _measure(planes, groups, masks, bounds[1:], totals)
    bounds = np.cumsum(bounds + (STEP - 1) & -STEP)
    offsets = np.empty(bounds[-1] + STEP, np.uint16)
    _write_lists(planes, groups, masks.bits, bounds, (SET_BITS * width).astype(np.uint16), offsets)
    return Members(offsets, bounds, totals)
