"""The sieve's first tier: bounds without logarithms, in float32, for a vector of tables at a time.

In a search the lanes are the last SNP of the set. In a sweep they are responses: the cell sizes are
then scalars, and LLVM lifts all that depends on them alone out of the loop.
"""

from functools import cache, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.compiled import native
from episieve.jit.simd import (
    F32,
    I32,
    I64,
    Memory,
    Value,
    arguments_of,
    forget_memory,
    loop,
)
from episieve.kernels.cpu.bounds import Bounds, Cube, least_df, summed, total_of
from episieve.kernels.cpu.completion import RawCounts, Shelved
from episieve.kernels.cpu.enqueuing import Enqueuer
from episieve.kernels.cpu.refine_roughly import CUTOFF, ERROR, JOINT, LANE, PIVOT, SQUARES
from episieve.kernels.cpu.variant import SWEEP_LANES, CpuVariant
from episieve.kernels.sieve import Constants
from episieve.stats.design import INTERACTION, K2, MI

UNDER = 1 - 1e-4  # covers rounding


class CutoffLine:
    """A line from a response's lowest cutoff that passes under all its others. It is cheaper than a table."""

    def __init__(self, variant: CpuVariant, cutoffs: Memory) -> None:
        self.rises = variant.score == INTERACTION
        self.lowest, *higher = (cutoffs.load(df * SWEEP_LANES) for df in range(1, 2**variant.order + 1))
        slopes = ((cutoff - self.lowest) * (UNDER / steps) for steps, cutoff in enumerate(higher, 1))
        self.slope = reduce(Value.at_most, slopes).at_least(0)

    def at(self, df: Value) -> Value:
        return self.lowest + self.slope * (df - 1).to_float() if self.rises else self.lowest


def constants_at(address: Value, response: Value, lanes: int) -> dict[str, Value]:
    """Of one response, or of so many `lanes` from it on."""
    table, fields = Memory(address, F32), enumerate(Constants._fields)
    return {name: table.load(response + field * SWEEP_LANES, lanes) for field, name in fields}


def lane_numbers(first: Value, vector: int) -> Value:
    return first.resized(I32) + first.resized(I32).constant(list(range(vector)))


def first_gain(variant: CpuVariant, bounds: Bounds, joint: Value, sizes: Cube, sums: Cube) -> Value:
    """The bound that follows from the joint deviance alone."""
    if variant.score == K2:
        return bounds.k2_gain(joint, sizes, sums, variant.codes == 3)
    if variant.score == MI and variant.codes == 3:
        return joint * bounds.k.n_samples / total_of(sizes.values()).at_least(1).to_float()
    return joint


def _emit(variant: CpuVariant, arguments: list[Value]) -> Value:
    counts, totals, places, start, stop, cutoffs_at, constants, squares_at = arguments[:8]
    pivot, queue_at, waiting = arguments[8:]
    builder, order, vector = start.builder, variant.order, variant.vector
    raw, cutoffs = RawCounts(variant, counts, totals, places), Memory(cutoffs_at, F32)
    line = CutoffLine(variant, cutoffs)
    queue = Enqueuer(variant, queue_at, waiting)
    # Beyond pairs, nearly every vector has a lane whose joint deviance passes, so a margin comes off at once.
    eager = variant.score == INTERACTION and order > 2 and not variant.sweep

    of_first_row = constants_at(constants, start.constant(0), 0)

    def shelve(lane: Value) -> Shelved:
        """The sizes, the sums, a lower bound on DF, and if `eager` the pivot's sizes and sums."""
        cubes = raw.tables(lane, order)
        df = least_df(cubes[0], order).at_least(1) if variant.score == INTERACTION else Value(builder, I32(1))
        if not eager:
            pivots = []
        elif variant.codes == 2:  # all lanes share them
            pivots = raw.tables(lane, order - 1)
        else:
            pivots = [summed(cube, order - 1) for cube in cubes]
        return Shelved([*cubes, {(): df}, *pivots], variant)

    def cutoff_at(lane: Value, df: Value) -> Value:
        if variant.sweep:
            return cutoffs.load(df.resized(I64) * SWEEP_LANES + lane, vector)
        return line.at(df)

    def screen_vector(shelved: Shelved, lane: Value) -> None:
        own = constants_at(constants, lane, vector) if variant.sweep else of_first_row
        bounds = Bounds(order, variant.binary, own)
        sizes, sums, least, *pivots = shelved.fetch(lane, vector)
        cutoff = cutoff_at(lane, least[()])
        squares = Memory(squares_at, F32).load(lane, vector)

        joint = bounds.between(sizes, sums, upper=True)
        gain = joint - bounds.margin(*pivots) if eager else first_gain(variant, bounds, joint, sizes, sums)
        passed = bounds.reaches(gain, cutoff, joint, squares)
        with builder.if_then((passed.lane_mask() > 0).value, likely=False):
            forget_memory(builder)  # tables kept for this rare path would be spilled on the common one
            if variant.score == INTERACTION and not eager:
                sizes, sums, _ = shelved.fetch(lane, vector)
                passed &= bounds.reaches(bounds.beyond_margins(joint, sizes, sums), cutoff, joint, squares)
            lanes = lane_numbers(lane, vector)
            passed &= (lanes >= start.resized(I32)) & (lanes < stop.resized(I32))
            floats = {JOINT: joint, CUTOFF: cutoff, SQUARES: squares, ERROR: bounds.k.error}
            queue.add(shelved, lane, passed.lane_mask(), {PIVOT: pivot.resized(I32), LANE: lanes} | floats)

    width = variant.counted_lanes
    with loop(start & -width, stop, width) as first:
        shelved = shelve(first)
        with loop(first.at_least(start & -vector), stop.at_most(first + width), vector) as lane:
            screen_vector(shelved, lane)
    return queue.length.get()


@intrinsic(prefer_literal=True)
def _screen(_: Any, name: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        variant = CpuVariant._make(map(int, name.literal_value.split("_")))
        return _emit(variant, arguments_of(builder, args[1])).value

    return types.int64(name, arguments), emit


@cache
def screen(variant: CpuVariant) -> Any:
    """The native function that screens the lanes `start` to `stop` of one pivot set.

    counts      the groups' counts, `variant.block` for each
    totals      int32 [group, moment]
    places      int64 [2, subset of the pivot set]: its first count, and its first group
    cutoffs     float32 [DF, SWEEP_LANES]; a search reads column 0
    constants   float32 [field of `Constants`, SWEEP_LANES]; likewise
    squares     float32 [lane]: a lower bound on the sum of squares of the samples in the table
    queue       the tables that pass are added after the `waiting` ones; returns its new length
    """
    name = "_".join(str(int(field)) for field in variant)

    def screen_lanes(
        counts: int, totals: int, places: int, start: int, stop: int,
        cutoffs: int, constants: int, squares: int, pivot: int, queue: int, waiting: int,
    ) -> int:  # fmt: skip
        return _screen(
            name, (counts, totals, places, start, stop, cutoffs, constants, squares, pivot, queue, waiting)
        )

    return native(screen_lanes, name)
