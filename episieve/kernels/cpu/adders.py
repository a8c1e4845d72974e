"""Column sums of chosen rows of a panel, by carry-save adders (the Harley-Seal scheme).

A sum is kept bit-sliced: vector d holds binary digit d of every lane. Adding a row costs four and a half
logical instructions per vector, or two with AVX-512, whatever the number of lanes in it.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from episieve.compiled import native
from episieve.kernels.cpu.panels import LANES, PLANE_WORDS
from episieve.kernels.cpu.simd import (
    I8,
    I16,
    I32,
    I64,
    TERNARY_LOGIC,
    VECTOR_BITS,
    Memory,
    Value,
    Variable,
    arguments_of,
    loop,
)

STEP = 16  # rows per turn of the loop; lists are padded to it
SEGMENT = 240  # rows whose sum fits in a byte


# Two bits to add, x and y. Without ternary logic they are held as (x, x ^ y), which saves instructions.
Pair = tuple[Value, Value]


def _pair(x: Value, y: Value) -> Pair:
    return (x, y) if TERNARY_LOGIC else (x, x ^ y)


def _add_pair(digit: Value, pair: Pair) -> tuple[Value, Value]:
    """The new digit and the carry."""
    x, other = pair
    if TERNARY_LOGIC:
        name = f"llvm.x86.avx512.pternlog.q.{64 * x.lanes}"
        odd, majority = (digit.call(name, x.value, other.value, I32(table)) for table in (0x96, 0xE8))
        return odd, majority
    total = digit ^ other
    return total, total ^ (other | x ^ digit)


def _add_two_pairs(digit: Value, first: Pair, second: Pair) -> tuple[Value, Pair]:
    """The new digit and both carries. Eight gates do it, as Demenkov et al. (2010) found."""
    middle, carry = _add_pair(digit, first)
    if TERNARY_LOGIC:
        total, next_carry = _add_pair(middle, second)
        return total, (carry, next_carry)
    (x, differ), (y, next_differ) = first, second
    return middle ^ next_differ, (carry, (differ | x ^ digit) ^ (y ^ middle) & (next_differ ^ -1))


def _add_rows(rows: Iterator[list[Value]], digits: list[list[Value]], level: int) -> list[Pair]:
    """Add 2^(level + 1) rows into the digits below `level`. Returns each piece's two carries out of them."""
    if level == 0:
        return list(map(_pair, next(rows), next(rows)))
    first, second = _add_rows(rows, digits, level - 1), _add_rows(rows, digits, level - 1)
    carries = []
    for piece, a, b in zip(digits, first, second, strict=True):
        piece[level - 1], pair = _add_two_pairs(piece[level - 1], a, b)
        carries.append(pair)
    return carries


def _to_bytes(digits: list[Value]) -> list[Value]:
    """Transpose 8 x 8 squares of bits: byte j of vector k becomes the sum of bit 8j + k."""
    for shift, mask in (4, 0x0F0F0F0F0F0F0F0F), (2, 0x3333333333333333), (1, 0x5555555555555555):
        for low in (k for k in range(8) if not k & shift):
            swap = (digits[low] >> shift ^ digits[low + shift]) & mask
            digits[low], digits[low + shift] = digits[low] ^ swap << shift, digits[low + shift] ^ swap
    return digits


def _emit(planes: int, vector_bits: int, arguments: list[Value]) -> None:
    panel_at, members_at, count, sums_at, weight, fresh = arguments
    builder, width, zero = count.builder, planes * PLANE_WORDS, count.constant(0)
    panel, members, sums = Memory(panel_at, I64), Memory(members_at, I16), Memory(sums_at, I32)
    pieces = [(at, min(vector_bits // 64, width - at)) for at in range(0, width, vector_bits // 64)]
    scratch = cgutils.alloca_once(builder, ir.ArrayType(I8, 64 * width))
    scratch.align = 64
    as_bytes = Memory(Value(builder, builder.ptrtoint(scratch, I64)), I8)

    with loop(zero, count.at_least(1), SEGMENT) as start:
        state = [[Variable(zero.broadcast(words)) for _ in range(8)] for _, words in pieces]
        with loop(start, count.at_most(start + SEGMENT), STEP) as k:
            offsets = (members.load(k + row).resized(I64) for row in range(STEP))
            rows = ([panel.load(offset + at, words) for at, words in pieces] for offset in offsets)
            digits = [[digit.get() for digit in piece[:4]] for piece in state]
            for piece, low, pair in zip(state, digits, _add_rows(rows, digits, 3), strict=True):
                low[3], carry = _add_pair(low[3], pair)
                for variable, digit in zip(piece, low, strict=False):
                    variable.set(digit)
                for variable in piece[4:]:
                    digit = variable.get()
                    variable.set(digit ^ carry)
                    carry = digit & carry
        for piece, (at, _) in zip(state, pieces, strict=True):
            for bit, vector in enumerate(_to_bytes([digit.get() for digit in piece])):
                as_bytes.store(8 * (bit * width + at), vector)

        with builder.if_else(((fresh > 0) & (start < 1)).value) as branches:
            for branch, overwrite in zip(branches, (True, False), strict=True):
                with branch, loop(zero, zero + 8, 1) as row:
                    for plane in range(planes):
                        part = as_bytes.load(row * (8 * width) + 32 * plane, 32).resized(I32)
                        lane = row * 32 + plane * LANES
                        sums.store(
                            lane, part if overwrite else sums.load(lane, 32) + part * weight.resized(I32)
                        )


@intrinsic(prefer_literal=True)
def _column_sums(_: Any, planes: Any, vector_bits: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        _emit(planes.literal_value, vector_bits.literal_value, arguments_of(builder, args[2]))
        return I64(0)

    return types.int64(planes, vector_bits, arguments), emit


@cache
def column_sums(planes: int, vector_bits: int = VECTOR_BITS) -> Any:
    """The native function that adds `weight` times the sum of `count` rows to int32 sums[plane, lane].

    `members` are the rows' uint16 offsets in words. If `fresh`, the sums are overwritten, with weight 1.
    """

    def add_rows(panel: int, members: int, count: int, sums: int, weight: int, fresh: int) -> int:
        return _column_sums(planes, vector_bits, (panel, members, count, sums, weight, fresh))

    return native(add_rows, f"{planes}_{vector_bits}")
