"""Counting a group's cases under each response, by adding up the rows of those cases alone.

The group is taken a block at a time. A block's rows for one code are packed, so that they stay in the
level-1 cache while all the responses add them up.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.compiled import lean, lean_inner
from episieve.jit.simd import I8, I16, I64, Memory, Variable, address_of, arguments_of, call_native, loop
from episieve.kernels.cpu.adders import STEP
from episieve.kernels.cpu.panels import LANES, PLANE_WORDS, aligned_zeros, empty_panels, fill_panel
from episieve.kernels.cpu.partners.adders import plane_sums
from episieve.kernels.cpu.partners.counts import Change, Counts, continued, in_place, panels_of, shifts_of
from episieve.kernels.cpu.partners.octets import AHEAD, OCTET, SUBSETS, find_rows, pack_rows, pick_subsets
from episieve.kernels.cpu.variant import CpuVariant

BLOCK = 704  # samples; a multiple of STEP, whose offsets in words fit in uint16
CASE = 1  # the code of a case in a panel of cases


class Cases(NamedTuple):
    panel: np.ndarray  # with the responses in its lanes
    responses: int


def cases_of(bits: np.ndarray) -> Cases:
    """From uint64 [response, word], for at most LANES responses."""
    (panel,) = empty_panels(1, bits.shape[1])
    fill_panel(np.stack([bits, np.zeros_like(bits)], axis=1), np.arange(len(bits)), False, panel)
    return Cases(panel, len(bits))


NO_CASES = Cases(np.zeros((0, 0, 0), np.uint64), 0)


class CaseRoom(NamedTuple):
    """To work on one block in."""

    plane_sums: int  # the address of the native function
    members: np.ndarray  # uint16 [subset, k]: the offsets of its samples in an octet of `packed`
    rows: np.ndarray
    subsets: np.ndarray  # uint8 [octet, response]: the cases
    offsets: np.ndarray  # of each slot's cases in `packed`
    lengths: np.ndarray  # of those lists
    bounds: np.ndarray  # between the slots' offsets
    packed: np.ndarray  # uint64 [1 + sample, word]; row 0 is empty


def case_room(variant: CpuVariant, slots: int) -> CaseRoom:
    absent = np.unpackbits(~np.arange(SUBSETS, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    return CaseRoom(
        plane_sums(variant.count_bits, 32 * variant.vector).address,
        (np.argsort(absent, axis=1, kind="stable") * PLANE_WORDS).astype(np.uint16),
        np.zeros(BLOCK + AHEAD, np.int64),
        aligned_zeros((BLOCK // OCTET, LANES), np.uint8),
        np.zeros(slots * BLOCK + 2 * STEP, np.uint16),
        np.zeros(slots, np.int64),
        np.zeros(slots + 1, np.int64),
        aligned_zeros((1 + BLOCK, PLANE_WORDS), np.uint64),
    )


@intrinsic
def _write_list(_: Any, arguments: Any) -> Any:
    """List one slot's cases among `count` samples, and the empty row STEP times. Returns their number."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        subsets_at, count, members_at, offsets_at = arguments_of(builder, args[0])
        subsets, members, offsets = Memory(subsets_at, I8), Memory(members_at, I16), Memory(offsets_at, I16)
        zero = count.constant(0)
        length = Variable(zero)
        base = Variable((zero + PLANE_WORDS).resized(I16).broadcast(OCTET))
        with loop(zero, count, OCTET) as first:
            subset = subsets.load(first * (LANES // OCTET)).resized(I64)
            offsets.store(length.get(), members.load(subset * OCTET, OCTET) + base.get())
            length.set(length.get() + subset.set_bits())
            base.set(base.get() + OCTET * PLANE_WORDS)
        offsets.store(length.get(), zero.resized(I16).broadcast(STEP))
        return length.get().value

    return types.int64(arguments), emit


@lean_inner
def _list_cases(cases: Cases, room: CaseRoom, count: int) -> None:
    """Of the block whose `count` rows have been found."""
    offsets, bounds = room.offsets, room.bounds
    for k in range(count + STEP):
        offsets[k] = (1 + k) * PLANE_WORDS if k < count else 0
    room.lengths[0] = count
    bounds[1] = count + -count % STEP
    subsets = address_of(room.subsets)
    if cases.responses:
        pick_subsets((address_of(cases.panel), address_of(room.rows), count, CASE, subsets))
    for slot in range(1, 1 + cases.responses):
        target = address_of(offsets[bounds[slot] :])
        length = _write_list((subsets + slot - 1, count, address_of(room.members), target))
        room.lengths[slot] = length
        bounds[slot + 1] = bounds[slot] + length + -length % STEP


@lean
def _add_block(
    cases: Cases,
    room: CaseRoom,
    panels: np.ndarray,
    change: Change,
    counts: Counts,
    block: np.ndarray,
    sign: int,
) -> None:
    slots = 1 + cases.responses
    find_rows(block, room.rows)
    _list_cases(cases, room, len(block))
    for slot in range(slots):
        counts.totals[slot, change.place] += sign * room.lengths[slot]
    lists = address_of(room.packed), address_of(room.offsets), address_of(room.bounds), slots
    shifts = shifts_of(change, counts)
    for panel in panels_of(change.start, change.stop):
        for code in counts.codes:
            pack_rows(
                (
                    address_of(panels[panel]),
                    address_of(room.rows),
                    len(block),
                    code,
                    address_of(room.packed[1]),
                )
            )
            sums = address_of(counts.sums[panel, 0, change.place, code - 1])
            call_native(room.plane_sums, (*lists, sums, counts.sums.strides[1], sign, *shifts))


@lean
def add_cases(cases: Cases, room: CaseRoom, panels: np.ndarray, change: Change, counts: Counts) -> None:
    """Into slot 0, and a slot for each response. `panels` is uint64 [panel, chunk, row, word]."""
    for sign, samples in (1, change.samples[: change.added]), (-1, change.samples[change.added :]):
        blocks = max(-(-len(samples) // BLOCK), 0 if in_place(change) else 1)  # sources must move
        for k in range(blocks):
            block = samples[k * len(samples) // blocks : (k + 1) * len(samples) // blocks]
            _add_block(cases, room, panels, change, counts, block, sign)
            change = continued(change)
