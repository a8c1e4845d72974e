"""Column sums of chosen rows of a panel, by carry-save adders (the Harley-Seal scheme).

A sum is kept bit-sliced: vector d holds binary digit d of every lane. Adding a row costs four and a half
logical instructions per vector, or two with AVX-512, whatever the number of lanes in it.
"""

from collections.abc import Callable, Iterator
from functools import cache
from operator import and_
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.compiled import native
from episieve.jit.simd import (
    I8,
    I16,
    I32,
    I64,
    TERNARY_LOGIC,
    Memory,
    Value,
    Variable,
    arguments_of,
    each_bit,
    forget_memory,
    loop,
    scratch,
    transposed,
)
from episieve.kernels.cpu.panels import LANES, PLANE_WORDS, ROW_WORDS

STEP = 16  # rows per turn of the loop; lists are padded to it
SEGMENT = 240  # rows whose sum fits in a byte
AHEAD = 512  # entries of the lists that are fetched before their turn

# Truth tables. The carry comes from the two bits and the new digit, so that no register is copied.
ODD, CARRY = 0x96, 0xD4

# A run is a list of rows, whose sum counts towards each of a group's two moments with a weight.
START, LENGTH, WEIGHTS = range(3)  # its int32 fields; START is in units of STEP
RUN_FIELDS = WEIGHTS + 2


class Adder(NamedTuple):
    planes: int  # 3 with missing calls, else 2
    absent: int  # 1 more than a plane that is known to be empty, or 0
    count_bits: int
    vector_bits: int


# Two bits to add, x and y. Without ternary logic they are held as (x, x ^ y), which saves instructions.
Pair = tuple[Value, Value]


def _pair(x: Value, y: Value) -> Pair:
    return (x, y) if TERNARY_LOGIC else (x, x ^ y)


def _add_pair(digit: Value, pair: Pair) -> tuple[Value, Value]:
    """The new digit and the carry."""
    x, other = pair
    if TERNARY_LOGIC:
        odd = digit.ternary(x, other, ODD)
        return odd, x.ternary(other, odd, CARRY)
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


def _row(panel: Memory, offset: Value, planes: int, words: int) -> list[Value]:
    """A row in vectors of at most `words`. A third plane, of missing calls, is where both others are set."""
    row = [panel.load(offset + at, words) for at in range(0, min(planes * PLANE_WORDS, ROW_WORDS), words)]
    if planes == 3:
        halves = row if len(row) > 1 else [row[0].part(at, PLANE_WORDS) for at in (0, PLANE_WORDS)]
        row += map(and_, halves, halves[len(halves) // 2 :])
    return row


def sum_segment(
    panel: Memory, offsets: Memory, start: Value, stop: Value, planes: int, words: int, as_bytes: Memory
) -> None:
    """Sum at most SEGMENT rows into bytes [32 lanes, plane, lane]."""
    width = planes * PLANE_WORDS
    pieces = [(at, min(words, width - at)) for at in range(0, width, words)]
    state = [[Variable(start.constant(0).broadcast(size)) for _ in range(8)] for _, size in pieces]
    with loop(start, stop, STEP) as k:
        offsets.prefetch(k + AHEAD)
        rows = (_row(panel, offsets.load(k + row).resized(I64), planes, words) for row in range(STEP))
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
        # Byte j of vector k becomes the sum of bit 8j + k.
        for bit, vector in enumerate(transposed([digit.get() for digit in piece], 1)):
            as_bytes.store(8 * (bit * width + at), vector)
    forget_memory(start.builder)  # bytes widen more cheaply from memory than from registers


def _emit(adder: Adder, arguments: list[Value]) -> None:
    planes, absent, count_bits, vector_bits = adder
    panel_at, offsets_at, runs_at, n_runs, sums_at, fresh, _, first_lane, stop_lane = arguments
    builder, zero = n_runs.builder, n_runs.constant(0)
    panel, offsets = Memory(panel_at, I64), Memory(offsets_at, I16)
    runs, sums = Memory(runs_at, I32), Memory(sums_at, ir.IntType(count_bits))
    as_bytes, unwritten = scratch(builder, I8, planes * LANES), Variable(fresh)

    def deliver(moment: Value, combine: Callable[[Value, Value], Value]) -> None:
        with loop(first_lane & -32, stop_lane, 32) as lane:
            parts = [as_bytes.load(lane * planes + 32 * plane, 32) for plane in range(planes)]
            if planes == 3:
                parts[:2] = (part - parts[2] for part in parts[:2])
            for plane, part in enumerate(parts):
                if plane + 1 == absent:
                    continue
                at = moment * (planes * LANES) + lane + plane * LANES
                sums.store(at, combine(part.resized(sums.element), sums.load(at, 32)))

    def add(moment: Value, weight: Value) -> None:
        with builder.if_else(((unwritten.get() >> moment & 1) > 0).value) as (overwriting, adding):
            with overwriting:
                by_weight(moment, weight, lambda part, _: part)
            with adding:
                by_weight(moment, weight, lambda part, before: before + part)
        unwritten.set(unwritten.get() & (moment + 1 ^ -1))

    def by_weight(moment: Value, weight: Value, combine: Callable[[Value, Value], Value]) -> None:
        with builder.if_else(weight.equals(1).value) as (once, weighted):
            with once:
                deliver(moment, combine)
            with weighted, builder.if_else(((weight + 2**15 >> 16).equals(0)).value) as (small, large):
                with small:  # a product of 16-bit numbers takes one instruction less
                    short = weight.resized(I16).sign_extended(sums.element)
                    deliver(moment, lambda part, before: combine(part * short, before))
                with large:
                    deliver(moment, lambda part, before: combine(part * weight.resized(sums.element), before))

    with loop(zero, n_runs * RUN_FIELDS, RUN_FIELDS) as run:
        first = runs.load(run + START).resized(I64) * STEP
        stop = first + runs.load(run + LENGTH).resized(I64)
        with loop(first, stop, SEGMENT) as start:
            end = stop.at_most(start + SEGMENT)
            sum_segment(panel, offsets, start, end, planes, vector_bits // 64, as_bytes)
            for row in range(STEP):
                panel.prefetch(offsets.load((end + (STEP - 1) & -STEP) + row).resized(I64))
            with loop(zero, zero + 2, 1) as moment:
                weight = runs.load(run + WEIGHTS + moment)
                with builder.if_then(builder.not_(weight.equals(0).value)):
                    add(moment, weight)
    with each_bit(unwritten.get()) as moment:
        deliver(moment, lambda part, _: part & 0)


@intrinsic(prefer_literal=True)
def _column_sums(_: Any, name: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        _emit(Adder._make(map(int, name.literal_value.split("_"))), arguments_of(builder, args[1]))
        return I64(0)

    return types.int64(name, arguments), emit


@cache
def column_sums(adder: Adder) -> Any:
    """The native function that adds some runs of a panel's rows to sums[moment, plane, lane].

    offsets     uint16: the rows' places in the panel, in words
    fresh       a bit for each moment whose sums are to be overwritten
    scale       a further weight, which is 1 for a panel of bits
    start, stop the lanes that are needed; the others' sums are left undefined
    """
    name = "_".join(map(str, adder))

    def add_rows(
        panel: int, offsets: int, runs: int, n_runs: int, sums: int,
        fresh: int, scale: int, start: int, stop: int,
    ) -> int:  # fmt: skip
        return _column_sums(name, (panel, offsets, runs, n_runs, sums, fresh, scale, start, stop))

    return native(add_rows, name)
