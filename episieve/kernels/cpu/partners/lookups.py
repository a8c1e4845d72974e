"""Sums of values by looking them up: the method of the Four Russians (Arlazarov et al. 1970).

For an octet, a table holds the sums of all 256 subsets. A partner's bits for those eight samples make one
byte, which picks its sum. An entry has the int16 sums of VALUE_LANES responses.
"""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.simd import I8, I16, I32, I64, VECTOR_BITS, Memory, Value, arguments_of, loop
from episieve.kernels.cpu.panels import LANES
from episieve.kernels.cpu.partners.counts import MOST_SOURCES
from episieve.kernels.cpu.partners.octets import OCTET, SUBSETS
from episieve.kernels.cpu.value_sums import VALUE_LANES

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

    The sums of two responses lie `stride` bytes apart. The sources are as `shifts_of` gives them.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        partial_at, sums_at, stride, weight, start, stop, n_sources, *shifts = arguments_of(builder, args[0])
        partial, zero, width = Memory(partial_at, I16), start.constant(0), min(VECTOR_BITS, 256) // 16
        for number in range(MOST_SOURCES + 1):
            with (
                builder.if_then(n_sources.equals(number).value),
                loop(zero, zero + VALUE_LANES, width) as first,
                loop(start & -SQUARE, stop, SQUARE) as lane,
            ):
                places = [(lane + k) * VALUE_LANES + first for k in range(SQUARE)]
                vectors = [partial.load(at, width) for at in places]
                for at, vector in zip(places, vectors, strict=True):
                    partial.store(at, vector & 0)
                for (k, vector), square in product(enumerate(_turned(vectors)), range(0, width, SQUARE)):
                    target = sums_at + (first + (square + k)) * stride
                    part = vector.part(square, SQUARE).sign_extended(I32) * weight.resized(I32)
                    before = (Memory(target + shift, I32).load(lane, SQUARE) for shift in shifts[:number])
                    Memory(target, I32).store(lane, sum(before, part))

    return types.void(arguments), emit
