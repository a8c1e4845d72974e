"""Sums of values by looking them up: the method of the Four Russians (Arlazarov et al. 1970).

For an octet, which is eight samples, a table holds the sums of all 256 subsets. A partner's bits for those
samples make one byte, which picks its sum. An entry has the int16 sums of VALUE_LANES responses.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.simd import I8, I16, I32, I64, VECTOR_BITS, Memory, Value, arguments_of, loop, transposed
from episieve.kernels.cpu.panels import LANES, PLANE_WORDS
from episieve.kernels.cpu.value_sums import VALUE_LANES

OCTET = 8
SUBSETS = 1 << OCTET
# Small subsets are the commonest. Spare entries keep those of different octets from one set of the cache.
TABLE_ENTRIES = SUBSETS + 13
OCTETS = 8  # whose tables are in use at once, and should stay in the level-2 cache
SQUARE = 8  # lanes and responses that change places together


@intrinsic
def copy_values(_: Any, arguments: Any) -> Any:
    """Copy one sample's values, times a factor."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        source, factor, target = arguments_of(builder, args[0])
        Memory(target, I16).store(0, Memory(source, I16).load(0, VALUE_LANES) * factor.resized(I16))

    return types.void(arguments), emit


@intrinsic
def tabulate(_: Any, arguments: Any) -> Any:
    """Fill table[subset, response] from an octet's values[sample, response]."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        values_at, table_at = arguments_of(builder, args[0])
        values, table, zero = Memory(values_at, I16), Memory(table_at, I16), table_at.constant(0)
        rows = [values.load(sample * VALUE_LANES, VALUE_LANES) for sample in range(OCTET)]
        # Each sample doubles the table. The first two stay in registers, so most entries need no load.
        few = [rows[0] & 0, rows[0], rows[1], rows[0] + rows[1]]
        for subset, entry in enumerate(few):
            table.store(subset * VALUE_LANES, entry)
        for sample in range(2, OCTET):
            size = VALUE_LANES << sample
            with loop(zero, zero + size, len(few) * VALUE_LANES) as at:
                base = table.load(at, VALUE_LANES) + rows[sample]
                for subset, entry in enumerate(few):
                    table.store(at + (size + subset * VALUE_LANES), base + entry)

    return types.void(arguments), emit


@intrinsic
def pick_subsets(_: Any, arguments: Any) -> Any:
    """Fill uint8 subsets[lane] from the rows of a panel at an octet's `offsets`, for one code.

    The same rows of the next panel are asked for.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        panel_at, next_at, offsets_at, code, subsets_at = arguments_of(builder, args[0])
        panel, offsets = Memory(panel_at, I64), Memory(offsets_at, I64)
        # A code's two bits are those of the panel's two planes.
        flips = [(code >> plane & 1) - 1 for plane in range(2)]
        rows = []
        for sample in range(OCTET):
            offset = offsets.load(sample)
            Memory(next_at, I64).prefetch(offset, 2)
            one, two = (panel.load(offset + plane * PLANE_WORDS, PLANE_WORDS) for plane in range(2))
            rows.append((one ^ flips[0]) & (two ^ flips[1]))
        for bit, vector in enumerate(transposed(rows, 1)):
            Memory(subsets_at, I64).store(bit * PLANE_WORDS, vector)

    return types.void(arguments), emit


@intrinsic(prefer_literal=True)
def look_up(_: Any, octets: Any, arguments: Any) -> Any:
    """Add tables[octet, subsets[octet, lane]] of so many octets to int16 partial[lane, response]."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        tables_at, subsets_at, partial_at, start, stop = arguments_of(builder, args[1])
        tables, subsets, partial = Memory(tables_at, I16), Memory(subsets_at, I8), Memory(partial_at, I16)
        with loop(start, stop, 1) as lane:
            total = partial.load(lane * VALUE_LANES, VALUE_LANES)
            for octet in range(octets.literal_value):
                subset = subsets.load(lane + octet * LANES).resized(I64)
                total += tables.load((subset + octet * TABLE_ENTRIES) * VALUE_LANES, VALUE_LANES)
            partial.store(lane * VALUE_LANES, total)

    return types.void(octets, arguments), emit


def _turned(vectors: list[Value]) -> list[Value]:
    """Transpose each square that SQUARE vectors make, side by side."""
    half = SQUARE // 2
    width = vectors[0].lanes
    for _ in range(SQUARE.bit_length() - 1):
        places = [
            [at + start + k // 2 + width * (k % 2) for at in range(0, width, SQUARE) for k in range(SQUARE)]
            for start in (0, half)
        ]
        vectors = [vectors[k].mixed(vectors[k + half], woven) for k in range(half) for woven in places]
    return vectors


@intrinsic
def deliver(_: Any, arguments: Any) -> Any:
    """Move partial[lane, response], times a weight, to int32 sums[response, lane], and leave zeros.

    The sums of two responses lie `stride` bytes apart. If they are `fresh`, they are overwritten.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        partial_at, sums_at, stride, weight, fresh, start, stop = arguments_of(builder, args[0])
        partial, zero, width = Memory(partial_at, I16), start.constant(0), min(VECTOR_BITS, 256) // 16
        with builder.if_else((fresh > 0).value) as branches:
            for branch, adding in zip(branches, (False, True), strict=True):
                with (
                    branch,
                    loop(zero, zero + VALUE_LANES, width) as first,
                    loop(start & -SQUARE, stop, SQUARE) as lane,
                ):
                    places = [(lane + k) * VALUE_LANES + first for k in range(SQUARE)]
                    vectors = [partial.load(at, width) for at in places]
                    for at, vector in zip(places, vectors, strict=True):
                        partial.store(at, vector & 0)
                    for k, vector in enumerate(_turned(vectors)):
                        for square in range(0, width, SQUARE):
                            sums = Memory(sums_at + (first + (square + k)) * stride, I32)
                            part = vector.part(square, SQUARE).sign_extended(I32) * weight.resized(I32)
                            sums.store(lane, part + sums.load(lane, SQUARE) if adding else part)

    return types.void(arguments), emit
