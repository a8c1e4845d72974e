"""Particles: a set with a shuffle of the trait, moved at random while its score stays above a level.

The trait's values lie in fixed slots, sorted by stratum and then by value. A particle says for each slot
which cell of its set holds that value. Swapping two slots of a stratum gives another shuffle. No proposal
depends on the particle, so every shuffle above the level stays equally likely.
"""

import math
from typing import NamedTuple

import numpy as np

from episieve.jit.compiled import compiled, lean_inner
from episieve.nulls.permutations import INCREMENT, Shuffles, mix
from episieve.nulls.steered.merits import table_merit
from episieve.stats.design import TableDesign

MOVES = 10  # of each particle at each level
# A move swaps between these powers of 2 times as many pairs as there are samples. About a third succeed.
FEWEST_SWAPS, MOST_SWAPS = -7.5, -3.5
TIE = 1e-7  # equal tables can round differently


class Slots(NamedTuple):
    donors: np.ndarray  # the sample whose value each slot has
    values: np.ndarray
    starts: np.ndarray  # of each slot's stratum
    sizes: np.ndarray  # likewise
    binary: bool


def slots_of(null: Shuffles) -> Slots:
    donors = np.lexsort((null.deck, null.strata))
    strata = null.strata[donors]
    starts = np.searchsorted(strata, strata)
    sizes = np.searchsorted(strata, strata, "right") - starts
    return Slots(donors, null.deck[donors].astype(float), starts, sizes, null.deck.dtype == bool)


@lean_inner
def _fraction(word: np.uint64) -> float:
    return np.int64(mix(word) >> np.uint64(11)) * 2.0**-53


@lean_inner
def _uniform(state: np.ndarray) -> float:
    state[0] += INCREMENT
    return _fraction(state[0])


@lean_inner
def _extreme(slots: Slots, within: int, state: np.ndarray) -> int:
    """A slot of a stratum, the likelier the nearer it is to either end."""
    size = slots.sizes[within]
    rank = min(int((size + 1.0) ** _uniform(state)) - 1, size - 1)
    return slots.starts[within] + (rank if _uniform(state) < 0.5 else size - 1 - rank)


@lean_inner
def _draw_evenly(slots: Slots, pairs: np.ndarray, state: np.ndarray) -> None:
    """Each slot takes one step of the generator. No step waits for another, so they run side by side."""
    starts, sizes, word = slots.starts, slots.sizes, state[0]
    for k in range(len(pairs)):
        first = word + INCREMENT * np.uint64(2 * k + 1)
        a = np.uint64(np.int64(_fraction(first) * len(starts)))
        pairs[k, 0] = a
        pairs[k, 1] = starts[a] + np.int64(_fraction(first + INCREMENT) * sizes[a])
    state[0] = word + INCREMENT * np.uint64(2 * len(pairs))


@lean_inner
def _swap(
    values: np.ndarray, cells: np.ndarray, sums: np.ndarray, squares: np.ndarray, pairs: np.ndarray
) -> None:
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        first, second = cells[a], cells[b]
        gain, square_gain = values[b] - values[a], values[b] ** 2 - values[a] ** 2
        sums[first] += gain
        sums[second] -= gain
        squares[first] += square_gain
        squares[second] -= square_gain
        cells[a], cells[b] = second, first


@compiled
def tabulate(values: np.ndarray, cells: np.ndarray, tables: np.ndarray) -> None:
    """Fill zeroed [particle, (sizes, sums, squares), cell]. The last cell holds the missing calls."""
    for particle in range(len(cells)):
        for slot, value in enumerate(values):
            cell = cells[particle, slot]
            tables[particle, 0, cell] += 1
            tables[particle, 1, cell] += value
            tables[particle, 2, cell] += value * value


@compiled
def walk(
    design: TableDesign,
    slots: Slots,
    cells: np.ndarray,
    tables: np.ndarray,
    merits: np.ndarray,
    level: float,
    state: np.ndarray,
) -> None:
    """Move every particle in place. `cells` is uint8 [particle, slot], and `state` one random word."""
    n_slots = len(slots.values)
    swapped = np.empty((int(n_slots * 2**MOST_SWAPS) + 2, 2), np.uint32)
    sums, squares = np.empty(tables.shape[2]), np.empty(tables.shape[2])
    for particle in range(len(cells)):
        own, sizes = cells[particle], tables[particle, 0]
        for move in range(MOVES):
            for cell in range(len(sums)):
                sums[cell], squares[cell] = tables[particle, 1, cell], tables[particle, 2, cell]
            # A high score can rest on one extreme value in a small cell, which even swaps seldom better.
            among_extremes = not slots.binary and move % 5 == 4
            exponent = FEWEST_SWAPS + (MOST_SWAPS - FEWEST_SWAPS) * _uniform(state)
            count = 4 if among_extremes else math.ceil(n_slots * 2**exponent)
            pairs = swapped[:count]
            if among_extremes:
                for k in range(len(pairs)):
                    within = int(_uniform(state) * n_slots)
                    pairs[k, 0], pairs[k, 1] = _extreme(slots, within, state), _extreme(slots, within, state)
            else:
                _draw_evenly(slots, pairs, state)
            _swap(slots.values, own, sums, squares, pairs)
            merit = table_merit(design, slots.binary, sizes[:-1], sums[:-1], squares[:-1].sum())
            if merit > level + TIE:
                merits[particle] = merit
                for cell in range(len(sums)):
                    tables[particle, 1, cell], tables[particle, 2, cell] = sums[cell], squares[cell]
            else:
                for k in range(len(pairs) - 1, -1, -1):
                    a, b = pairs[k, 0], pairs[k, 1]
                    own[a], own[b] = own[b], own[a]


@compiled
def deal(slots: Slots, of_slots: np.ndarray, of_samples: np.ndarray, state: np.ndarray) -> np.ndarray:
    """A whole shuffle for a particle: each value goes to a random sample of its stratum and cell."""
    n_slots = len(of_slots)
    dealt, waiting = np.empty(n_slots), np.empty(n_slots, np.int64)
    n_cells = of_slots.max() + 1
    ends, left = np.empty(n_cells, np.int64), np.empty(n_cells, np.int64)
    start = 0
    while start < n_slots:
        stop = start + slots.sizes[start]
        left[:] = 0
        for slot in range(start, stop):
            left[of_slots[slot]] += 1
        end = start
        for cell in range(n_cells):
            end += left[cell]
            ends[cell] = end
        for sample in slots.donors[start:stop]:
            ends[of_samples[sample]] -= 1
            waiting[ends[of_samples[sample]]] = sample
        for slot in range(start, stop):  # `ends` now holds where each cell's samples begin
            cell = of_slots[slot]
            chosen = ends[cell] + int(_uniform(state) * left[cell])
            dealt[waiting[chosen]] = slots.values[slot]
            left[cell] -= 1
            waiting[chosen] = waiting[ends[cell] + left[cell]]
        start = stop
    return dealt
