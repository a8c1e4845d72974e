"""Summing a group's rounded values, for VALUE_LANES responses at a time, in int16 while that must hold."""

from typing import Any, NamedTuple

import numpy as np

from episieve.jit.compiled import lean, lean_inner
from episieve.jit.simd import address_of
from episieve.kernels.cpu.panels import LANES, aligned_zeros
from episieve.kernels.cpu.partners.counts import (
    Change,
    Counts,
    continued,
    in_place,
    lanes_in,
    panels_of,
    shifts_of,
)
from episieve.kernels.cpu.partners.lookups import (
    OCTETS,
    TABLE_ENTRIES,
    copy_values,
    deliver,
    look_up,
    tabulate,
)
from episieve.kernels.cpu.partners.octets import AHEAD, OCTET, find_rows, pick_subsets
from episieve.kernels.cpu.value_sums import VALUE_LANES

ROUND = OCTET * OCTETS  # samples that are looked up together
FEW_OCTETS = OCTETS // 2  # for a last round that is half empty
STRETCH = 64 * ROUND  # samples whose subsets are picked at once, for all the responses
MOST_SUM = 2**15 - 1
MOST_DIGIT = MOST_SUM // ROUND
BASE = 2 * MOST_DIGIT + 1
# In standard deviations. A finer step leaves fewer sets to refit, and fills int16 sooner.
COARSEST = 1 / 100


class Digits(NamedTuple):
    """Values to the base BASE, lowest digit first. Few samples have more than one."""

    digits: np.ndarray  # int16 [position, block, sample, response of the block]
    held: np.ndarray  # flags [position, sample]: whether any response has a digit there


def digits_of(whole: np.ndarray) -> Digits:
    """From int32 [response, sample]."""
    layers, n_samples = [], whole.shape[1]
    padded = np.pad(whole, ((0, -len(whole) % VALUE_LANES), (0, 0)))
    rest = padded.reshape(-1, VALUE_LANES, n_samples).transpose(0, 2, 1)
    while rest.any():
        rest, digit = np.divmod(rest + MOST_DIGIT, BASE)
        layers.append((digit - MOST_DIGIT).astype(np.int16))
    digits = np.ascontiguousarray(np.stack(layers))
    return Digits(digits, np.asarray(digits.any(axis=(1, 3))))


NO_DIGITS = Digits(np.zeros((0, 0, 0, VALUE_LANES), np.int16), np.zeros((0, 0), bool))


class ValueRoom(NamedTuple):
    """To work on one stretch in."""

    samples: np.ndarray
    signs: np.ndarray  # 1 for a sample that has joined the group, -1 for one that has left it
    rows: np.ndarray
    subsets: np.ndarray  # uint8 [panel, code, octet, lane]
    values: np.ndarray  # int16 [sample of a round, response]
    tables: np.ndarray  # int16 [octet of a round, subset, response]
    partial: np.ndarray  # int16 [panel, code, lane, response]; zero between two blocks
    # The sums of the negative values so far, and of the positive ones. `partial` lies between them.
    extremes: np.ndarray  # int32 [(least, most), response]


def value_room(n_codes: int, n_panels: int) -> ValueRoom:
    octets = STRETCH // OCTET + 1  # the spare one staggers the panels in the cache
    return ValueRoom(
        np.zeros(STRETCH, np.int32),
        np.zeros(STRETCH, np.int64),
        np.zeros(STRETCH + AHEAD, np.int64),
        aligned_zeros((n_panels, n_codes, octets, LANES), np.uint8),
        aligned_zeros((ROUND, VALUE_LANES), np.int16),
        aligned_zeros((OCTETS, TABLE_ENTRIES, VALUE_LANES), np.int16),
        aligned_zeros((n_panels, n_codes, LANES, VALUE_LANES), np.int16),
        np.zeros((2, VALUE_LANES), np.int32),
    )


@lean
def _empty(room: ValueRoom, change: Change, counts: Counts, slot: int, weight: int) -> None:
    """Move the partial sums to the counts, from `slot` on."""
    shifts = shifts_of(change, counts)
    for panel in panels_of(change.start, change.stop):
        start, stop = lanes_in(panel, change.start, change.stop)
        for k, code in enumerate(counts.codes):
            sums = address_of(counts.sums[panel, slot, change.place, code - 1])
            partial = address_of(room.partial[panel, k])
            deliver((partial, sums, counts.sums.strides[1], weight, start, stop, *shifts))
    for response in range(VALUE_LANES):
        total = room.extremes[0, response] + room.extremes[1, response]
        counts.totals[slot + response, change.place] += weight * total
        room.extremes[0, response] = 0
        room.extremes[1, response] = 0


@lean_inner
def _widen_extremes(room: ValueRoom, sign: int) -> bool:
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
def _add_round(room: ValueRoom, change: Change, first: int, count: int) -> None:
    """`count` samples of the stretch, from `first` on."""
    half = count <= OCTET * FEW_OCTETS
    for octet in range(FEW_OCTETS if half else OCTETS):
        tabulate((address_of(room.values[OCTET * octet]), address_of(room.tables[octet])))
    for k in range(room.partial.shape[1]):  # a rare code picks few entries, which then stay in the cache
        for panel in panels_of(change.start, change.stop):
            start, stop = lanes_in(panel, change.start, change.stop)
            subsets = address_of(room.subsets[panel, k, first // OCTET])
            arguments = address_of(room.tables), subsets, address_of(room.partial[panel, k]), start, stop
            if half:
                look_up(FEW_OCTETS, arguments)
            else:
                look_up(OCTETS, arguments)


@lean_inner
def _fill_round(room: ValueRoom, digits: np.ndarray, first: int, count: int) -> None:
    """Spare samples get zeros, so any subset will do for them."""
    for k in range(ROUND):
        sign = room.signs[first + k] if k < count else 0
        copy_values((address_of(digits[room.samples[first + k]]), sign, address_of(room.values[k])))


@lean
def _add_stretch(
    digits: np.ndarray, room: ValueRoom, change: Change, counts: Counts, taken: int, weight: int
) -> None:
    """`digits` are those of one position."""
    for block in range(len(digits)):
        slot = 1 + block * VALUE_LANES
        remaining = change
        for first in range(0, taken, ROUND):
            count = min(ROUND, taken - first)
            _fill_round(room, digits[block], first, count)
            if not _widen_extremes(room, 1):
                _widen_extremes(room, -1)
                _empty(room, remaining, counts, slot, weight)
                remaining = continued(change)
                _widen_extremes(room, 1)
            _add_round(room, change, first, count)
        _empty(room, remaining, counts, slot, weight)


@lean_inner
def _take_stretch(room: ValueRoom, held: np.ndarray, change: Change, passed: int) -> tuple[int, int]:
    """Of the samples that change, after so many. Returns how many it took, and how many are now passed."""
    taken = 0
    while taken < STRETCH and passed < len(change.samples):
        room.samples[taken] = change.samples[passed]
        room.signs[taken] = 1 if passed < change.added else -1
        taken += 1 if held[change.samples[passed]] else 0
        passed += 1
    return taken, passed


@lean
def add_values(values: Digits, room: ValueRoom, panels: np.ndarray, change: Change, counts: Counts) -> None:
    """Into the slots from 1 on. `panels` is uint64 [panel, chunk, row, word]."""
    for position in range(len(values.digits)):
        taken, passed = _take_stretch(room, values.held[position], change, 0)
        while taken or not in_place(change):
            find_rows(room.samples[:taken], room.rows)
            for panel in panels_of(change.start, change.stop):
                for k, code in enumerate(counts.codes):
                    subsets = address_of(room.subsets[panel, k])
                    pick_subsets((address_of(panels[panel]), address_of(room.rows), taken, code, subsets))
            _add_stretch(values.digits[position], room, change, counts, taken, BASE**position)
            change = continued(change)
            taken, passed = _take_stretch(room, values.held[position], change, passed)
