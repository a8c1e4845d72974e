"""The sieve's formulas on a vector of tables in float32. docs/methods.md derives them."""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import product
from operator import add, and_, mul
from types import SimpleNamespace

from episieve.jit.simd import ROUGH_ERROR, Value
from episieve.kernels.sieve import ABSOLUTE_SLACK, RELATIVE_SLACK, STIRLING
from episieve.stats.design import CLASSES

Cell = tuple[int, ...]
Cube = dict[Cell, Value]

# A few rounds of fitting in float32 are off the model by about 1e-6 in each cell. These cover
# what that does to the loss.
FIT_SLACK = 4e-8  # per sample
BACKFIT_SLACK = 1e-6  # per unit of the sum of squares between cells
# While each term keeps this mean square, the product's direction is good to 1e-3. With 1% of the sum of
# squares itself, PRODUCT_SLACK times that between cells then covers the error.
WELL_CONDITIONED, PRODUCT_SLACK = 2e-3, 2e-4
TINY = 1e-30
CHAINS = 3  # of additions, which then wait less for each other


def total_of(values: Iterable[Value]) -> Value:
    return reduce(add, values)


def _lines(cube: Cube, axis: int) -> list[list[Cell]]:
    """The groups of cells that differ along one axis alone."""
    lines: dict[Cell, list[Cell]] = {}
    for cell in sorted(cube):
        lines.setdefault(cell[:axis] + cell[axis + 1 :], []).append(cell)
    return list(lines.values())


def _along(cube: Cube, axis: int, change: Callable[[list[Value]], list[Value]]) -> Cube:
    """Replace each line of cells by one that is no longer."""
    changed = ((line, change([cube[cell] for cell in line])) for line in _lines(cube, axis))
    return {cell: value for line, values in changed for cell, value in zip(line, values, strict=False)}


def _floats(cube: Cube) -> Cube:
    return {cell: value.to_float() for cell, value in cube.items()}


def table_of(raw: Callable[[Cell], Value], order: int, codes: tuple[int, ...]) -> Cube:
    """From raw counts, which are asked for one slice at a time so that few are held at once."""
    if not order:
        return {(): raw(())}

    def slice_at(code: int) -> Cube:
        return table_of(lambda cell: raw((*cell, code)), order - 1, codes)

    common = slice_at(0)
    table: Cube = {}
    for code in reversed(codes):
        counted = slice_at(code)
        common = {cell: common[cell] - counted[cell] for cell in common}
        if code < CLASSES:
            table |= {(*cell, code): value for cell, value in counted.items()}
    table |= {(*cell, 0): value for cell, value in common.items()}
    return dict(sorted(table.items()))


def summed(cube: Cube, axis: int) -> Cube:
    return _along(cube, axis, lambda line: [total_of(line)])


def least_df(sizes: Cube, order: int) -> Value:
    """Each fully occupied 2 x 2 (x 2) corner on cell 0 carries an interaction contrast of its own."""
    for axis in range(order):
        sizes = _along(sizes, axis, lambda line: [line[0].at_most(other) for other in line[1:]])
    return total_of(size.at_most(1) for size in sizes.values())


class Bounds:
    def __init__(self, order: int, binary: bool, constants: dict[str, Value]) -> None:
        """`constants` holds the fields of `sieve.Constants` that are used: scalars, or one for each lane."""
        self.order = order
        self.binary = binary
        self.k = SimpleNamespace(**constants)

    def _mean(self, size: Value, total: Value) -> Value:
        size = size.to_float().at_least(1)
        return total / size if size.lanes else total * (size.constant(1) / size)

    def _excess(self, size: Value, total: Value) -> Value:
        return total.to_float() - size.to_float() * self.k.risk if self.binary else total.to_float()

    def between(self, sizes: Cube, sums: Cube, upper: bool) -> Value:
        """A bound on what the cells explain: their deviance from the overall risk, or sum of squares."""
        k, terms = self.k, []
        for cell, size in sizes.items():
            excess = self._excess(size, sums[cell])
            r = excess.over_roughly(size.to_float().at_least(1))
            t = r.at_most(k.clamp) if upper else r
            terms.append(
                excess * r * (k.c0 + t * (k.c1 + t * k.c2 if upper else k.c1)) if self.binary else excess * r
            )
        slack = RELATIVE_SLACK + 4 * ROUGH_ERROR  # a term moves by less than four times as much as its r
        return total_of(terms) * (1 + slack) + ABSOLUTE_SLACK if upper else total_of(terms) * (1 - slack)

    def between_by_inverses(self, sizes: Cube, inverses: Cube, sums: Cube) -> Value:
        """The upper bound of `between` in fewer steps, for constants that all lanes share.

        The parabola is written c2 ((t - vertex)² + depth). Its depth is never less than 0.9 c0 / c2, so
        nothing cancels.
        """
        k, terms = self.k, []
        for cell, size in sizes.items():
            excess = self._excess(size, sums[cell])
            r = excess * inverses[cell]
            term = excess * r
            if self.binary:
                vertex = k.c1 / k.c2 * -0.5
                depth = k.c0 / k.c2 - vertex * vertex
                distance = r.at_most_by_bits(k.clamp) - vertex
                term *= distance * distance + depth
            terms.append(term)
        total = total_of(total_of(terms[first::CHAINS]) for first in range(CHAINS))
        widened = 1 + RELATIVE_SLACK
        return total * (k.c2 * widened if self.binary else widened) + ABSOLUTE_SLACK

    def margin(self, sizes: Cube, sums: Cube) -> Value:
        """A lower bound on what a table of fewer SNPs explains."""
        return self.between(sizes, sums, upper=False).at_least(0)

    def beyond_margins(self, joint: Value, sizes: Cube, sums: Cube) -> Value:
        """A bound on what the cells explain and no table of fewer SNPs does."""
        margins = (self.margin(summed(sizes, axis), summed(sums, axis)) for axis in range(self.order))
        return joint - reduce(Value.at_least, margins)

    def starting_fits(self, sizes: Cube, sums: Cube) -> list[Cube]:
        """The fitted cases and controls, or the sums that are left to fit."""
        return [_floats(sizes), _floats(sizes)] if self.binary else [_floats(sums)]

    def after_a_round(self, sizes: Cube, sums: Cube, joint: Value, fits: list[Cube]) -> Value:
        """Improve `fits` by proportional fitting or backfitting, and bound what they leave unexplained.

        Any factor or shift for a whole line keeps a fit in its model, so rough ones will do.
        """
        n, s = _floats(sizes), _floats(sums)
        lines = [line for axis in range(self.order) for line in _lines(n, axis)]
        if not self.binary:
            (rest,) = fits
            for line in lines:
                size = total_of(n[cell] for cell in line).at_least(1)
                mean = total_of(rest[cell] for cell in line).over_roughly(size)
                rest |= {cell: rest[cell] - mean * n[cell] for cell in line}
            left = total_of(rest[cell] * rest[cell] / n[cell].at_least(1) for cell in n)
            return left * (1 + RELATIVE_SLACK) + joint * BACKFIT_SLACK
        classes, terms = (s, {cell: n[cell] - s[cell] for cell in n}), []
        for line, (observed, fit) in product(lines, zip(classes, fits, strict=True)):
            fitted = total_of(fit[cell] for cell in line).at_least(TINY)
            scale = total_of(observed[cell] for cell in line).over_roughly(fitted)
            fit |= {cell: fit[cell] * scale for cell in line}
        for cell in n:
            scale = n[cell].over_roughly((fits[0][cell] + fits[1][cell]).at_least(TINY))
            for observed, fit in zip(classes, fits, strict=True):
                fit[cell] *= scale
                excess = observed[cell] - fit[cell]
                u = excess / fit[cell].at_least(TINY)
                t = u.at_most(0.25)  # the parabola is lowest there, and the true factor goes on falling
                terms.append(excess * u * (t * (t * (2 / 3) - 1 / 3) + 1))
        return total_of(terms) * (1 + RELATIVE_SLACK) + (self.k.n_samples * FIT_SLACK + ABSOLUTE_SLACK)

    def product_term(self, sizes: Cube, sums: Cube, joint: Value) -> Value:
        """A bound on the sum of squares of the additive product, by Gram-Schmidt on the cells."""
        n = [size.to_float() for size in sizes.values()]
        least = total_of(n).at_least(1) * WELL_CONDITIONED
        basis: list[tuple[list[Value], Value]] = []
        for powers in product(range(2), repeat=2):
            term = [least.constant(math.prod(map(pow, cell, powers))) for cell in sizes]
            for earlier, norm in basis:
                overlap = total_of(w * e * t for w, e, t in zip(n, earlier, term, strict=True)) / norm
                term = [t - overlap * e for e, t in zip(earlier, term, strict=True)]
            basis.append((term, total_of(w * t * t for w, t in zip(n, term, strict=True)).at_least(least)))
        along = total_of(t * sums[cell].to_float() for t, cell in zip(term, sizes, strict=True))
        trusted = reduce(and_, (norm > least for _, norm in basis))
        return (along * along / basis[-1][1] * 1.01 + joint * PRODUCT_SLACK).where(trusted, joint)

    def k2_gain(self, joint: Value, sizes: Cube, cases: Cube, missing: bool) -> Value:
        k, logs, cells = self.k, [], list(sizes)
        if missing:
            lost_cases = k.n_cases - total_of(cases.values()).to_float()
            lost_controls = k.n_samples - total_of(sizes.values()).to_float() - lost_cases
            joint = joint + (lost_cases * k.case_loss + lost_controls * k.control_loss) * (1 + RELATIVE_SLACK)
        for start in range(0, len(cells), 3):
            line = [(sizes[cell], cases[cell].to_float()) for cell in cells[start : start + 3]]
            prior = reduce(mul, (n.to_float() + 1 for n, _ in line))
            spread = reduce(
                mul, (self._mean(n, a) * (n.to_float() - a) * math.tau + STIRLING for n, a in line)
            )
            # A float's bits, read as a fixed-point number, never exceed its base-2 logarithm plus 127.
            # That holds for an overflow too, which millions of samples can cause.
            logs.append((prior * (prior / spread)).bit_pattern() >> 8)
        return joint - (total_of(logs) - (127 << 15) * len(logs)).to_float() * (math.log(2) / 2**15)

    def reaches(self, gain: Value, cutoff: Value, joint: Value, squares: Value) -> Value:
        if self.binary:
            return gain >= cutoff
        residual = (squares - joint).at_least(0).sqrt() - self.k.error
        needed = (cutoff * residual.at_least(0) - self.k.error).at_least(0)
        return gain.at_least(0) >= needed * needed
