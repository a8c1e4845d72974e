"""The sieve's first tier, for one pivot and a panel of its partners.

What follows from the cells' sizes alone is put on a shelf once, and then serves every response.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.compiled import native
from episieve.jit.simd import F32, I8, I32, I64, Memory, Value, arguments_of, forget_memory, loop
from episieve.kernels.cpu.bounds import Bounds, Cell, Cube, least_df, table_of
from episieve.kernels.cpu.completion import Shelved
from episieve.kernels.cpu.enqueuing import Enqueuer
from episieve.kernels.cpu.panels import LANES
from episieve.kernels.cpu.partners.counts import slot_bytes
from episieve.kernels.cpu.refine_roughly import CUTOFF, ERROR, JOINT, LANE, PIVOT, SQUARES
from episieve.kernels.cpu.screen import CutoffLine, constants_at, first_gain, lane_numbers
from episieve.kernels.cpu.variant import CpuVariant
from episieve.stats.design import CLASSES, INTERACTION

# The shelf's rows of LANES floats: the size of each cell, the inverse of each size, and a lower bound on DF.
# A size is exact as a float, since MAX_SAMPLES is below 2^24.
SHELF_ROWS = 2 * CLASSES**2 + 1


class _Shelf:
    def __init__(self, variant: CpuVariant, address: Value) -> None:
        self.vector = variant.vector
        self.rows = Memory(address, F32)
        classes = [code for code in (0, *variant.counted) if code < CLASSES]
        self.starts = {cell: 2 * k * LANES for k, cell in enumerate(product(classes, repeat=2))}
        self.df_start = (SHELF_ROWS - 1) * LANES

    def put(self, lane: Value, sizes: Cube) -> None:
        for cell, at in self.starts.items():
            size = sizes[cell].to_float()
            self.rows.store(lane + at, size)
            self.rows.store(lane + (at + LANES), size.constant(1) / size.at_least(1))
        self.rows.store(lane + self.df_start, least_df(sizes, 2).at_least(1).to_float())

    def sizes(self, lane: Value) -> Cube:
        return {cell: self.rows.load(lane + at, self.vector) for cell, at in self.starts.items()}

    def inverses(self, lane: Value) -> Cube:
        return {cell: self.rows.load(lane + (at + LANES), self.vector) for cell, at in self.starts.items()}

    def df(self, lane: Value) -> Value:
        return self.rows.load(lane + self.df_start, self.vector)


class _Slot:
    """The counts of one slot, with each group at its place."""

    def __init__(self, variant: CpuVariant, sums: Value, totals: Value, places: Value) -> None:
        self.variant = variant
        place_bytes = variant.codes * LANES * variant.count_bits // 8
        at = {0: sums.constant(0)} | {group: Memory(places, I64).load(group) for group in variant.counted}
        self.totals = {group: Memory(totals, I32).load(place) for group, place in at.items()}
        self.sums = {group: sums + place * place_bytes for group, place in at.items()}

    def tables(self, lane: Value) -> Cube:
        variant = self.variant

        def raw(cell: Cell) -> Value:
            group, code = cell
            if not code:
                return self.totals[group]
            sums = Memory(self.sums[group], ir.IntType(variant.count_bits))
            return sums.load(lane + (code - 1) * LANES, variant.vector).sign_extended(I32)

        return table_of(raw, 2, variant.counted)

    def prefetch_next(self, lane: Value) -> None:
        """One vector's share of the next slot."""
        variant = self.variant
        lane_bytes = variant.codes * variant.count_bits // 8
        for sums, at in product(self.sums.values(), range(0, variant.vector * lane_bytes, 64)):
            Memory(sums + slot_bytes(variant), I8).prefetch(lane * lane_bytes + at, 2)


def _emit_shelving(variant: CpuVariant, arguments: list[Value]) -> Value:
    sums, totals, places, start, stop, shelf = arguments
    slot = _Slot(variant, sums, totals, places)
    with loop(start & -variant.vector, stop, variant.vector) as lane:
        _Shelf(variant, shelf).put(lane, slot.tables(lane))
    return start


def _emit_screen(variant: CpuVariant, arguments: list[Value]) -> Value:
    counted, totals, places, start, stop, shelf_at, cutoffs, constants, lost = arguments[:9]
    response, first_pair, queue_at, waiting = arguments[9:]
    builder, vector = start.builder, variant.vector
    slot, shelf = _Slot(variant, counted, totals, places), _Shelf(variant, shelf_at)
    line = CutoffLine(variant, Memory(cutoffs + response * 4, F32))
    bounds = Bounds(2, variant.binary, constants_at(constants, response, 0))
    widened = variant._replace(count_bits=32)
    queue = Enqueuer(widened, queue_at, waiting)

    with loop(start & -vector, stop, vector) as lane:
        slot.prefetch_next(lane)
        sizes, sums, cutoff = shelf.sizes(lane), slot.tables(lane), line.at(shelf.df(lane))
        squares = bounds.k.squares
        if variant.codes == 3 and not variant.binary:
            squares = squares - Memory(lost, F32).load(lane, vector)
        joint = bounds.between_by_inverses(sizes, shelf.inverses(lane), sums)
        passed = bounds.reaches(first_gain(variant, bounds, joint, sizes, sums), cutoff, joint, squares)
        with builder.if_then((passed.lane_mask() > 0).value, likely=False):
            forget_memory(builder)  # tables kept for this rare path would be spilled on the common one
            sizes = {cell: size.to_integer() for cell, size in shelf.sizes(lane).items()}
            sums = slot.tables(lane)
            if variant.score == INTERACTION:
                passed &= bounds.reaches(bounds.beyond_margins(joint, sizes, sums), cutoff, joint, squares)
            lanes = lane_numbers(lane, vector)
            passed &= (lanes >= start.resized(I32)) & (lanes < stop.resized(I32))
            names = {PIVOT: lanes + first_pair.resized(I32), LANE: response.resized(I32)}
            floats = {JOINT: joint, CUTOFF: cutoff, SQUARES: squares, ERROR: bounds.k.error}
            queue.add(Shelved([sizes, sums], widened), lane, passed.lane_mask(), names | floats)
    return queue.length.get()


def _intrinsic_of(emit_body: Callable[[CpuVariant, list[Value]], Value]) -> Any:
    def typed(_: Any, name: Any, arguments: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            variant = CpuVariant._make(map(int, name.literal_value.split("_")))
            return emit_body(variant, arguments_of(builder, args[1])).value

        return types.int64(name, arguments), emit

    return intrinsic(prefer_literal=True)(typed)


_shelve = _intrinsic_of(_emit_shelving)
_screen = _intrinsic_of(_emit_screen)


@cache
def shelve(variant: CpuVariant) -> Any:
    """The native function that fills the lanes `start` to `stop` of a shelf, from the counts of slot 0."""
    name = "_".join(str(int(field)) for field in variant)

    def shelve_sizes(sums: int, totals: int, places: int, start: int, stop: int, shelf: int) -> int:
        return _shelve(name, (sums, totals, places, start, stop, shelf))

    return native(shelve_sizes, name)


@cache
def screen(variant: CpuVariant) -> Any:
    """The native function that screens those lanes under one response, from the counts of its slot.

    places      int64: of each group
    cutoffs     float32 [DF, SWEEP_LANES], of which it reads the column `response`
    constants   float32 [field of `Constants`, SWEEP_LANES]; `squares` is at most that of the pivot's calls
    lost        float32 [lane]: the response's sum of squares over the partner's missing calls
    first_pair  the number of the pair in lane 0. The queue's PIVOT is the pair, and its LANE the response
    queue       the tables that pass are added after the `waiting` ones; returns its new length
    """
    name = "_".join(str(int(field)) for field in variant)

    def screen_partners(
        sums: int, totals: int, places: int, start: int, stop: int, shelf: int, cutoffs: int, constants: int,
        lost: int, response: int, first_pair: int, queue: int, waiting: int,
    ) -> int:  # fmt: skip
        counts = sums, totals, places, start, stop, shelf
        return _screen(name, (*counts, cutoffs, constants, lost, response, first_pair, queue, waiting))

    return native(screen_partners, name)
