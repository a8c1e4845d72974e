"""Column sums of one plane under every slot's list of rows."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.compiled import native
from episieve.jit.simd import I8, I16, I64, Memory, Value, arguments_of, loop, scratch
from episieve.kernels.cpu.adders import SEGMENT, sum_segment
from episieve.kernels.cpu.panels import LANES, PLANE_WORDS
from episieve.kernels.cpu.partners.counts import MOST_SOURCES


def _emit(count_bits: int, vector_bits: int, arguments: list[Value]) -> None:
    plane_at, offsets_at, bounds_at, slots, sums_at, stride, sign, n_sources, *shifts = arguments
    builder, zero, count = slots.builder, slots.constant(0), ir.IntType(count_bits)
    plane, offsets, bounds = Memory(plane_at, I64), Memory(offsets_at, I16), Memory(bounds_at, I64)
    as_bytes = scratch(builder, I8, LANES)
    words = min(PLANE_WORDS, vector_bits // 64)
    least_rows = zero.where(n_sources.equals(1) & shifts[0].equals(0), 1)  # sums in place can stay

    def deliver(target: Value, sources: list[Value]) -> None:
        for lane in range(0, LANES, 32):
            part = as_bytes.load(lane, 32).resized(count)
            before = (Memory(source, count).load(lane, 32) for source in sources)
            Memory(target, count).store(lane, sum(before, part * sign.resized(count) if sources else part))

    with loop(zero, slots, 1) as slot:
        target = sums_at + slot * stride
        first, stop = bounds.load(slot), bounds.load(slot + 1)
        for at in range(0, LANES * count_bits // 8, 64):
            Memory(target + stride, I8).prefetch(at, 2)
        with loop(first, stop.at_least(first + least_rows), SEGMENT) as start:
            sum_segment(plane, offsets, start, stop.at_most(start + SEGMENT), 1, words, as_bytes)
            opening = start.equals(first)
            sources = [target + shift.where(opening, 0) for shift in shifts]
            for number in range(MOST_SOURCES + 1):
                with builder.if_then(n_sources.where(opening, 1).equals(number).value):
                    deliver(target, sources[:number])


@intrinsic(prefer_literal=True)
def _plane_sums(_: Any, count_bits: Any, vector_bits: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        _emit(count_bits.literal_value, vector_bits.literal_value, arguments_of(builder, args[2]))
        return I64(0)

    return types.int64(count_bits, vector_bits, arguments), emit


@cache
def plane_sums(count_bits: int, vector_bits: int) -> Any:
    """The native function that adds each slot's rows of a plane, times a sign, to that slot's sums[lane].

    plane    uint64 [row, word]
    offsets  uint16: the rows' places in it, in words
    bounds   int64: where each slot's offsets start, and where the last one's end; all multiples of STEP
    stride   the bytes from one slot's sums to the next one's
    sign     of the rows; 1 if there is no source
    sources  their number and their two shifts, as `shifts_of` gives them
    """

    def add_planes(
        plane: int, offsets: int, bounds: int, slots: int, sums: int, stride: int, sign: int,
        sources: int, first_shift: int, second_shift: int,
    ) -> int:  # fmt: skip
        arguments = plane, offsets, bounds, slots, sums, stride, sign, sources, first_shift, second_shift
        return _plane_sums(count_bits, vector_bits, arguments)

    return native(add_planes, f"{count_bits}_{vector_bits}")
