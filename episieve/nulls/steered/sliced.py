"""One shuffle as planes of binary digits, so that a set's table takes a few counts of bits.

A quantitative trait is rounded to 1 part in 16,383 of its range for this. Whole numbers add up alike on every
CPU, in whatever order.
"""

from typing import NamedTuple

import numpy as np

from episieve.data.genotypes import MISSING, ONE, TWO, pack_bits
from episieve.jit.bits import popcount, trailing_zeros
from episieve.jit.compiled import lean_inner
from episieve.nulls.steered.merits import table_merit
from episieve.stats.design import CLASSES, TableDesign

DIGITS = 14
KEPT_SNPS = 256  # whose own tables are remembered, for each SNP of a pair


class Sliced(NamedTuple):
    digits: np.ndarray  # uint64 [digit, word], lowest first
    samples: np.ndarray  # uint64 [word]: all of them
    squares: np.ndarray  # of each sample's rounded value
    total: float  # of the squares
    overall: tuple[float, float]  # the size and the sum of all samples
    # Room to work in.
    classes: np.ndarray  # uint64 [SNP of a set, genotype, word]
    members: np.ndarray  # uint64 [word]
    table: np.ndarray  # [(sizes, sums), cell]
    margins: np.ndarray  # [SNP of a pair, place, (sizes, sums), plane]
    kept_rows: np.ndarray  # [SNP of a pair, place]: whose table that is, or -1


def sliced(values: np.ndarray, binary: bool, design: TableDesign) -> Sliced:
    n_digits = 1 if binary else DIGITS
    whole = np.rint((values - values.min()) / np.ptp(values) * (2**n_digits - 1)).astype(np.int16)
    digits = pack_bits(whole & (1 << np.arange(n_digits, dtype=np.int16)[:, None]) > 0)
    samples = pack_bits(np.ones((1, len(values)), bool))[0]
    squares = np.square(whole, dtype=float)
    classes = np.empty((design.order, CLASSES, len(samples)), np.uint64)
    room = classes, np.empty_like(samples), np.empty((2, design.cells))
    kept = np.empty((2, KEPT_SNPS, 2, 3)), np.full((2, KEPT_SNPS), -1)
    overall = float(len(whole)), float(whole.sum())
    return Sliced(digits, samples, squares, float(squares.sum()), overall, *room, *kept)


@lean_inner
def _tested_squares(planes: np.ndarray, rows: np.ndarray, trait: Sliced) -> float:
    squares = trait.total
    for word in range(planes.shape[2]):
        absent = np.uint64(0)
        for row in rows:
            absent |= planes[row, MISSING, word]
        while absent:
            squares -= trait.squares[64 * word + np.int64(trailing_zeros(absent))]
            absent &= absent - np.uint64(1)
    return squares


@lean_inner
def _count_members(trait: Sliced, table: np.ndarray, cell: int) -> None:
    digits, members = trait.digits, trait.members
    size = total = 0
    for word in range(len(members)):
        size += popcount(members[word])
    for digit in range(len(digits) if size else 0):
        count = 0
        for word in range(len(members)):
            count += popcount(members[word] & digits[digit, word])
        total += count << digit
    table[0, cell] = size
    table[1, cell] = total


@lean_inner
def _count_every_cell(planes: np.ndarray, rows: np.ndarray, trait: Sliced, design: TableDesign) -> None:
    classes, members = trait.classes, trait.members
    words = len(members)
    for axis, row in enumerate(rows):
        for word in range(words):
            one, two = planes[row, ONE, word], planes[row, TWO, word]
            classes[axis, 0, word] = trait.samples[word] & ~(one | two | planes[row, MISSING, word])
            classes[axis, 1, word] = one
            classes[axis, 2, word] = two
    for cell in range(trait.table.shape[1]):
        for word in range(words):
            members[word] = ~np.uint64(0)
        for axis in range(len(rows)):
            genotype = design.genotypes[cell, axis]
            for word in range(words):
                members[word] &= classes[axis, genotype, word]
        _count_members(trait, trait.table, cell)


@lean_inner
def _margin_place(planes: np.ndarray, row: int, axis: int, trait: Sliced) -> int:
    """Where one SNP's table is kept. The same few SNPs come up again and again in a cluster."""
    place = row % KEPT_SNPS
    if trait.kept_rows[axis, place] != row:
        trait.kept_rows[axis, place] = row
        for plane in ONE, TWO, MISSING:
            for word in range(len(trait.members)):
                trait.members[word] = planes[row, plane, word]
            _count_members(trait, trait.margins[axis, place], plane)
    return place


@lean_inner
def _count_carriers(planes: np.ndarray, rows: np.ndarray, trait: Sliced) -> bool:
    """A pair's table from its margins and four cells. Returns False if missing calls rule that out."""
    table = trait.table
    first = trait.margins[0, _margin_place(planes, rows[0], 0, trait)]
    second = trait.margins[1, _margin_place(planes, rows[1], 1, trait)]
    if first[0, MISSING] or second[0, MISSING]:
        return False
    for a in ONE, TWO:
        for b in ONE, TWO:
            for word in range(len(trait.members)):
                trait.members[word] = planes[rows[0], a, word] & planes[rows[1], b, word]
            _count_members(trait, table, CLASSES * (1 + a) + 1 + b)
    for moment in range(2):
        cells = table[moment]
        for plane in ONE, TWO:
            across, down = CLASSES * (1 + plane), 1 + plane
            cells[across] = first[moment, plane] - cells[across + 1] - cells[across + 2]
            cells[down] = second[moment, plane] - cells[down + CLASSES] - cells[down + 2 * CLASSES]
        cells[0] = trait.overall[moment] - first[moment, ONE] - first[moment, TWO] - cells[1] - cells[2]
    return True


@lean_inner
def merit_of(planes: np.ndarray, rows: np.ndarray, trait: Sliced, design: TableDesign) -> float:
    """The LOG10P of a set; NaN if it cannot be tested."""
    binary, squares = len(trait.digits) == 1, trait.total
    if not (len(rows) == 2 and _count_carriers(planes, rows, trait)):
        _count_every_cell(planes, rows, trait, design)
        squares = 0.0 if binary else _tested_squares(planes, rows, trait)
    return table_merit(design, binary, trait.table[0], trait.table[1], squares)
