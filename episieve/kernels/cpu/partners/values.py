"""Summing a group's rounded values, for VALUE_LANES responses at a time, in int16 while that must hold."""

from typing import Any, NamedTuple

import numpy as np

from episieve.data.genotypes import pack_bits
from episieve.jit.bits import trailing_zeros
from episieve.jit.compiled import lean, lean_inner
from episieve.jit.simd import address_of
from episieve.kernels.cpu.panels import CHUNK_WORDS, LANES, ROW_WORDS, aligned_zeros
from episieve.kernels.cpu.partners.counts import JOINED, LEFT, Change, Counts
from episieve.kernels.cpu.partners.lookups import (
    OCTET,
    OCTETS,
    TABLE_ENTRIES,
    copy_values,
    deliver,
    look_up,
    pick_subsets,
    tabulate,
)
from episieve.kernels.cpu.value_sums import VALUE_LANES

ROUND = OCTET * OCTETS  # samples that are looked up together
FEW_OCTETS = OCTETS // 2  # for a last round that is half empty
MOST_SUM = 2**15 - 1
MOST_DIGIT = MOST_SUM // ROUND
BASE = 2 * MOST_DIGIT + 1
# In standard deviations. A finer step leaves fewer sets to refit, and fills int16 sooner.
STEP = 1 / 80


class Digits(NamedTuple):
    """Values to the base BASE, lowest digit first. Few samples have more than one."""

    digits: np.ndarray  # int16 [block, digit, sample, response of the block]
    holders: np.ndarray  # uint64 [block, digit, word]: the samples that have it under any of those responses


def digits_of(whole: np.ndarray) -> Digits:
    """From int32 [response, sample]."""
    layers, n_samples = [], whole.shape[1]
    padded = np.pad(whole, ((0, -len(whole) % VALUE_LANES), (0, 0)))
    rest = padded.reshape(-1, VALUE_LANES, n_samples).transpose(0, 2, 1)
    while rest.any():
        rest, digit = np.divmod(rest + MOST_DIGIT, BASE)
        layers.append((digit - MOST_DIGIT).astype(np.int16))
    digits = np.ascontiguousarray(np.stack(layers, axis=1))
    return Digits(digits, np.array([pack_bits(block.any(axis=2)) for block in digits]))


NO_DIGITS = Digits(np.zeros((0, 0, 0, VALUE_LANES), np.int16), np.zeros((0, 0, 0), np.uint64))


class Room(NamedTuple):
    codes: np.ndarray  # that the partners have
    values: np.ndarray  # int16 [sample of a round, response]
    offsets: np.ndarray  # of those samples' rows in a panel
    tables: np.ndarray  # int16 [octet, subset, response]
    subsets: np.ndarray  # uint8 [octet, lane]
    partial: np.ndarray  # int16 [panel, code, lane, response]; zero between two groups
    extremes: np.ndarray  # int32 [(least, most), response]: what `partial` can hold by now


def room_for(codes: tuple[int, ...], n_panels: int) -> Room:
    return Room(
        np.array(codes),
        aligned_zeros((ROUND, VALUE_LANES), np.int16),
        np.zeros(ROUND, np.int64),
        aligned_zeros((OCTETS, TABLE_ENTRIES, VALUE_LANES), np.int16),
        aligned_zeros((OCTETS, LANES), np.uint8),
        aligned_zeros((n_panels, len(codes), LANES, VALUE_LANES), np.int16),
        np.zeros((2, VALUE_LANES), np.int32),
    )


@lean_inner
def _lanes_of(change: Change, panel: int) -> tuple[int, int]:
    return max(0, change.start - panel * LANES), min(LANES, change.stop - panel * LANES)


@lean
def _empty(room: Room, change: Change, counts: Counts, slot: int, weight: int, fresh: bool) -> None:
    """Move the partial sums to the counts, from `slot` on."""
    for panel in range(change.start // LANES, -(-change.stop // LANES)):
        start, stop = _lanes_of(change, panel)
        for k, code in enumerate(room.codes):
            sums = address_of(counts.sums[panel, slot, change.group]) + 4 * LANES * (code - 1)
            partial = address_of(room.partial[panel, k])
            deliver((partial, sums, counts.sums.strides[1], weight, int(fresh), start, stop))
    for response in range(VALUE_LANES):
        total = room.extremes[0, response] + room.extremes[1, response]
        counts.totals[slot + response, change.group] += weight * total
        room.extremes[0, response] = 0
        room.extremes[1, response] = 0


@lean_inner
def _widen_extremes(room: Room, sign: int) -> bool:
    """Add the round's values to the extremes, or take them off again. Returns whether int16 holds those."""
    least, most = room.extremes[0], room.extremes[1]
    for sample in range(ROUND):
        for response in range(VALUE_LANES):
            value: Any = np.int32(room.values[sample, response])
            least[response] += sign * min(value, 0)
            most[response] += sign * max(value, 0)
    widest = 0
    for response in range(VALUE_LANES):
        widest = max(widest, -least[response], most[response])
    return widest <= MOST_SUM


@lean
def _add_round(room: Room, panels: np.ndarray, change: Change, samples: int) -> None:
    half = samples <= OCTET * FEW_OCTETS
    octets = FEW_OCTETS if half else OCTETS
    tables, subsets = address_of(room.tables), address_of(room.subsets)
    for octet in range(octets):
        tabulate((address_of(room.values[OCTET * octet]), address_of(room.tables[octet])))
    for k, code in enumerate(room.codes):  # a rare code picks few entries, which then stay in the cache
        for panel in range(change.start // LANES, -(-change.stop // LANES)):
            start, stop = _lanes_of(change, panel)
            rows = address_of(panels[panel])
            for octet in range(octets):
                offsets = address_of(room.offsets) + 8 * OCTET * octet
                pick_subsets((rows, rows + panels.strides[0], offsets, code, subsets + LANES * octet))
            arguments = tables, subsets, address_of(room.partial[panel, k]), start, stop
            if half:
                look_up(FEW_OCTETS, arguments)
            else:
                look_up(OCTETS, arguments)


@lean_inner
def _gather(
    room: Room, values: np.ndarray, holders: np.ndarray, change: Change, sample: int
) -> tuple[int, int]:
    """Fill a round with the samples that change, from `sample` on. Returns their number, and the next one."""
    taken = 0
    joined, left = change.samples[JOINED], change.samples[LEFT]
    while taken < ROUND and sample < 64 * len(holders):
        word = sample >> 6
        rest = ((joined[word] | left[word]) & holders[word]) >> np.uint64(sample & 63)
        if not rest:
            sample = 64 * (word + 1)
            continue
        sample += trailing_zeros(rest)
        sign = -1 if left[word] >> np.uint64(sample & 63) & np.uint64(1) else 1
        copy_values((address_of(values[sample]), sign, address_of(room.values[taken])))
        room.offsets[taken] = (sample + 1 + word // CHUNK_WORDS) * ROW_WORDS
        taken += 1
        sample += 1
    for spare in range(taken, ROUND):
        room.offsets[spare] = 0
        copy_values((address_of(room.values[spare]), 0, address_of(room.values[spare])))
    return taken, sample


@lean
def add_values(values: Digits, room: Room, panels: np.ndarray, change: Change, counts: Counts) -> None:
    """Into the slots from 1 on. `panels` is uint64 [panel, chunk, row, word]."""
    for block in range(len(values.digits)):
        slot, fresh = 1 + block * VALUE_LANES, change.fresh
        for place in range(values.digits.shape[1]):
            digits, holders, weight = values.digits[block, place], values.holders[block, place], BASE**place
            taken, sample = _gather(room, digits, holders, change, 0)
            waiting = fresh or taken > 0
            while taken:
                if not _widen_extremes(room, 1):
                    _widen_extremes(room, -1)
                    _empty(room, change, counts, slot, weight, fresh)
                    fresh = False
                    _widen_extremes(room, 1)
                _add_round(room, panels, change, taken)
                taken, sample = _gather(room, digits, holders, change, sample)
            if waiting:
                _empty(room, change, counts, slot, weight, fresh)
                fresh = False
