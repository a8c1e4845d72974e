"""The sieve's first tier: bounds without logarithms, in float32, for a vector of tables at a time.

Counts come raw: along each SNP's axis, index 0 stands for any genotype and 1 to 3 for one copy, two
copies and no call. So every raw count with a 0 in it belongs to a smaller set, and was counted once for
many. Subtracting along each axis gives the table, on the samples that have all its genotypes.

In a search the lanes are the last SNP of the set. In a sweep they are permutations: the cell sizes are
then scalars, and LLVM lifts all that depends on them alone out of the loop.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache, reduce
from itertools import product
from operator import add, mul
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.compiled import native
from episieve.kernels.cpu.panels import LANES
from episieve.kernels.cpu.simd import F32, I32, I64, Memory, Value, Variable, arguments_of, loop
from episieve.kernels.sieve import ABSOLUTE_SLACK, RELATIVE_SLACK, STIRLING, Constants
from episieve.stats.scores import INTERACTION, K2, MI

SWEEP_LANES = 2 * LANES

Cube = dict[tuple[int, ...], Value]


class Variant(NamedTuple):
    order: int
    score: int
    binary: bool
    sweep: bool
    codes: int  # planes per SNP: 3 with missing calls, else 2
    vector: int  # lanes per vector

    @property
    def depth(self) -> int:
        """The SNPs in a pivot set."""
        return self.order if self.sweep else self.order - 1

    @property
    def block(self) -> int:
        """The counts of one group: a sum per permutation, or [moment, the lane's plane, lane]."""
        return SWEEP_LANES if self.sweep else 2 * self.codes * LANES


def _total(values: Iterable[Value]) -> Value:
    return reduce(add, values)


def _along(cube: Cube, axis: int, change: Callable[[list[Value]], list[Value]]) -> Cube:
    """Replace each line of cells along an axis."""
    lines: dict[tuple[tuple[int, ...], tuple[int, ...]], list[Value]] = {}
    for cell in sorted(cube):
        lines.setdefault((cell[:axis], cell[axis + 1 :]), []).append(cube[cell])
    return {(*a, k, *b): value for (a, b), line in lines.items() for k, value in enumerate(change(line))}


def _table(raw: Cube, order: int) -> Cube:
    for axis in range(order):
        raw = _along(raw, axis, lambda line: [line[0] - _total(line[1:]), line[1], line[2]])
    return raw


def _least_df(sizes: Cube, order: int) -> Value:
    """Each fully occupied 2 x 2 (x 2) corner on cell 0 carries an interaction contrast of its own."""
    for axis in range(order):
        sizes = _along(sizes, axis, lambda line: [line[0].at_most(line[1]), line[0].at_most(line[2])])
    return _total(size.at_most(1) for size in sizes.values())


class _Bounds:
    """The formulas, for one variant. docs/methods.md derives them."""

    def __init__(self, variant: Variant, constants: Memory) -> None:
        self.variant = variant
        self.k: Any = Constants(*(constants.load(k) for k in range(len(Constants._fields))))  # type: ignore[arg-type]

    def _mean(self, size: Value, total: Value) -> Value:
        size = size.at_least(1).to_float()
        return total / size if size.lanes else total * (size.constant(1) / size)

    def between(self, sizes: Cube, sums: Cube, upper: bool) -> Value:
        """A bound on what the cells explain: their deviance from the overall risk, or sum of squares."""
        k, terms = self.k, []
        for cell, size in sizes.items():
            excess = sums[cell].to_float()
            if not self.variant.binary:
                terms.append(excess * self._mean(size, excess))
                continue
            excess = excess - size.to_float() * k.risk
            r = self._mean(size, excess)
            t = r.at_most(k.clamp) if upper else r
            terms.append(excess * r * (k.c0 + t * (k.c1 + t * k.c2 if upper else k.c1)))
        if upper:
            return _total(terms) * (1 + RELATIVE_SLACK) + ABSOLUTE_SLACK
        return _total(terms) * (1 - RELATIVE_SLACK)

    def without_one_snp(self, sizes: Cube, sums: Cube) -> Value:
        """A lower bound on the most that the set explains with one SNP left out."""
        margins = (
            [_along(cube, axis, lambda line: [_total(line)]) for cube in (sizes, sums)]
            for axis in range(self.variant.order)
        )
        return reduce(Value.at_least, (self.between(n, s, upper=False) for n, s in margins)).at_least(0)

    def k2_gain(self, joint: Value, sizes: Cube, cases: Cube) -> Value:
        k, logs, cells = self.k, [], list(sizes)
        if self.variant.codes == 3:
            lost_cases = k.n_cases - _total(cases.values()).to_float()
            lost_controls = k.n_samples - _total(sizes.values()).to_float() - lost_cases
            joint = joint + (lost_cases * k.case_loss + lost_controls * k.control_loss) * (1 + RELATIVE_SLACK)
        for start in range(0, len(cells), 3):
            line = [(sizes[cell], cases[cell].to_float()) for cell in cells[start : start + 3]]
            prior = reduce(mul, (n.to_float() + 1 for n, _ in line))
            spread = reduce(
                mul, (self._mean(n, a) * (n.to_float() - a) * math.tau + STIRLING for n, a in line)
            )
            # A float's bits, read as a fixed-point number, never exceed its base-2 logarithm plus 127.
            logs.append((prior * (prior / spread)).bit_pattern() >> 8)
        return joint - (_total(logs) - (127 << 15) * len(logs)).to_float() * (math.log(2) / 2**15)

    def reaches(self, gain: Value, cutoff: Value, joint: Value, squares: Value) -> Value:
        if self.variant.binary:
            return gain >= cutoff
        residual = (squares - joint).at_least(0).sqrt() - self.k.error
        return gain.at_least(0).sqrt() + self.k.error >= cutoff * residual.at_least(0)


def _raw_counts(
    variant: Variant, counts: Memory, totals: Memory, blocks: list[Value], groups: list[Value]
) -> Callable[[Value], list[Cube]]:
    """Loads the scalars now, and returns what loads the raw counts of each moment at a lane."""
    scalars: list[Cube] = [{}, {}]
    vectors: list[dict[tuple[int, ...], tuple[int, int]]] = [{}, {}]
    for cell, moment in product(product(range(variant.codes + 1), repeat=variant.order), range(2)):
        pivot = cell[: variant.depth]
        subset = sum(1 << axis for axis, code in enumerate(pivot) if code)
        group = reduce(lambda number, code: number * variant.codes + code - 1, filter(None, pivot), 0)
        if moment == 0 if variant.sweep else cell[-1] == 0:
            scalars[moment][cell] = totals.load((groups[subset] + group) * 2 + moment)
        else:
            plane = 0 if variant.sweep else moment * variant.codes + cell[-1] - 1
            vectors[moment][cell] = subset, group * variant.block + plane * LANES

    def load(lane: Value) -> list[Cube]:
        return [
            known
            | {
                cell: counts.load(blocks[subset] + lane + at, variant.vector)
                for cell, (subset, at) in rest.items()
            }
            for known, rest in zip(scalars, vectors, strict=True)
        ]

    return load


def _emit(variant: Variant, arguments: list[Value]) -> Value:
    counts, totals, places, start, stop, cutoffs_at, constants, squares_at, tables_at, survivors_at = (
        arguments
    )
    builder, order, vector, subsets = start.builder, variant.order, variant.vector, 1 << variant.depth
    where = [Memory(places, I64).load(k) for k in range(2 * subsets)]
    load = _raw_counts(variant, Memory(counts, I32), Memory(totals, I32), where[:subsets], where[subsets:])
    bounds = _Bounds(variant, Memory(constants, F32))
    cutoffs, tables, survivors = Memory(cutoffs_at, F32), Memory(tables_at, I32), Memory(survivors_at, I64)
    by_df = [cutoffs.load(df * SWEEP_LANES) for df in range(2**order + 1)]
    found = Variable(start.constant(0))

    with loop(start & -vector, stop, vector) as lane:
        sizes, sums = (_table(raw, order) for raw in load(lane))
        if variant.binary and not variant.sweep:  # the moments are controls and cases
            sizes = {cell: controls + sums[cell] for cell, controls in sizes.items()}
        df = _least_df(sizes, order) if variant.score == INTERACTION else Value(builder, I32(1))
        if variant.sweep:
            cutoff = cutoffs.load(df.resized(I64) * SWEEP_LANES + lane, vector)
        else:
            cutoff = reduce(lambda low, k: by_df[k].where(df >= k, low), range(2, len(by_df)), by_df[1])
        squares = Memory(squares_at, F32).load(lane, vector)

        gain = joint = bounds.between(sizes, sums, upper=True)
        if variant.score == K2:
            gain = bounds.k2_gain(joint, sizes, sums)
        elif variant.score == MI and variant.codes == 3:
            gain = joint * bounds.k.n_samples / _total(sizes.values()).at_least(1).to_float()
        passed = bounds.reaches(gain, cutoff, joint, squares)

        with builder.if_then((passed.lane_mask() > 0).value, likely=False):
            if variant.score == INTERACTION:
                passed = bounds.reaches(joint - bounds.without_one_snp(sizes, sums), cutoff, joint, squares)
            lanes = lane.resized(I32) + lane.resized(I32).constant(list(range(vector)))
            mask = (passed & (lanes >= start.resized(I32)) & (lanes < stop.resized(I32))).lane_mask()
            with builder.if_then((mask > 0).value, likely=False):
                slot = found.get()
                for k, value in enumerate(cube[cell] for cube in (sizes, sums) for cell in sorted(cube)):
                    tables.store((slot * (2 * 3**order) + k) * vector, value.broadcast(vector))
                survivors.store(slot * 2, lane)
                survivors.store(slot * 2 + 1, mask)
                found.set(slot + 1)
    return found.get()


@intrinsic(prefer_literal=True)
def _screen(_: Any, name: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        variant = Variant._make(map(int, name.literal_value.split("_")))
        return _emit(variant, arguments_of(builder, args[1])).value

    return types.int64(name, arguments), emit


@cache
def screen(variant: Variant) -> Any:
    """The native function that screens the lanes `start` to `stop` of one pivot set.

    counts      int32: the groups' counts, `variant.block` for each
    totals      int32 [group, moment]
    places      int64 [2, subset of the pivot set]: its first count, and its first group
    cutoffs     float32 [DF, SWEEP_LANES]; a search reads column 0
    constants   float32: the fields of `Constants`
    squares     float32 [lane]: a lower bound on the sum of squares of the samples in the table
    tables      out, int32 [survivor, sizes then sums, lane of the vector]
    survivors   out, int64 [survivor, (first lane, mask of lanes)]; returns their number
    """
    name = "_".join(str(int(field)) for field in variant)

    def screen_lanes(
        counts: int, totals: int, places: int, start: int, stop: int,
        cutoffs: int, constants: int, squares: int, tables: int, survivors: int,
    ) -> int:  # fmt: skip
        return _screen(
            name, (counts, totals, places, start, stop, cutoffs, constants, squares, tables, survivors)
        )

    return native(screen_lanes, name)
