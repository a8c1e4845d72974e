"""The loop over a tile's pivots: count the groups of each under some responses, screen, and refine."""

from typing import NamedTuple

import numpy as np

from episieve.jit.compiled import lean, lean_inner
from episieve.jit.simd import address_of, call_native
from episieve.kernels.cpu.draining import QUOTA, Refinery, drain
from episieve.kernels.cpu.panels import LANES
from episieve.kernels.cpu.partners.cases import Cases, add_cases
from episieve.kernels.cpu.partners.counts import JOINED, LEFT, Change, Counts
from episieve.kernels.cpu.partners.values import Digits, Room, add_values
from episieve.kernels.cpu.refine_roughly import QUEUED
from episieve.kernels.sieve import RELATIVE_SLACK, Constants

SQUARES = Constants._fields.index("squares")


class LoadedTile(NamedTuple):
    planes: np.ndarray  # of all SNPs
    pivots: np.ndarray  # their rows of `planes`
    carried: np.ndarray  # flags [pivot, plane]: whether the group is counted from that of the pivot before
    first_lanes: np.ndarray  # of each pivot
    n_lanes: int
    panels: np.ndarray  # uint64 [panel, chunk, row, word]


class Turn(NamedTuple):
    """Responses that are swept over a tile together."""

    cases: Cases  # has only slot 0 if they are quantitative
    values: Digits  # has no digits if they are not
    cutoffs: np.ndarray  # float32 [DF, response]
    constants: np.ndarray  # a record for each
    constants32: np.ndarray  # float32 [field, response]
    # Sums of squares over missing calls, or zeros.
    lost_by_pivots: np.ndarray  # float64 [pivot, response]
    lost_by_partners: np.ndarray  # float32 [response, lane]


class Workspace(NamedTuple):
    shelve: int  # addresses of the native functions
    screen: int
    shelf: np.ndarray
    samples: np.ndarray  # of a `Change`
    counts: Counts
    room: Room
    refinery: Refinery


@lean
def _count(tile: LoadedTile, turn: Turn, workspace: Workspace, change: Change) -> None:
    counts = workspace.counts
    for slot in range(len(counts.totals) if change.fresh else 0):
        counts.totals[slot, change.group] = 0
    add_cases(turn.cases, tile.panels, change, counts)
    add_values(turn.values, workspace.room, tile.panels, change, counts)


@lean_inner
def _count_everyone(tile: LoadedTile, turn: Turn, workspace: Workspace) -> None:
    samples = workspace.samples
    for word in range(samples.shape[1]):
        samples[JOINED, word] = turn.cases.bits[0, word]
        samples[LEFT, word] = 0
    _count(tile, turn, workspace, Change(samples, 0, True, tile.first_lanes[0], tile.n_lanes))


@lean_inner
def _count_groups(tile: LoadedTile, turn: Turn, workspace: Workspace, pivot: int) -> None:
    samples = workspace.samples
    for code in workspace.room.codes:
        fresh = not tile.carried[pivot, code - 1]
        own = tile.planes[tile.pivots[pivot], code - 1]
        previous = tile.planes[tile.pivots[pivot - 1], code - 1]
        for word in range(len(own)):
            before = np.uint64(0) if fresh else previous[word]
            samples[JOINED, word] = own[word] & ~before
            samples[LEFT, word] = before & ~own[word]
        _count(tile, turn, workspace, Change(samples, code, fresh, tile.first_lanes[pivot], tile.n_lanes))


@lean
def nominate_pivots(tile: LoadedTile, turn: Turn, workspace: Workspace, pivot: int) -> tuple[int, int]:
    """Nominate from `pivot` on, until the last or QUOTA. Returns the next pivot, and how many were found.

    A candidate is pivot x n_lanes + lane, and then its response.
    """
    (sums, totals), refinery, shelf = workspace.counts, workspace.refinery, address_of(workspace.shelf)
    if pivot == 0:
        _count_everyone(tile, turn, workspace)
    found = length = np.int64(0)
    while pivot < len(tile.pivots) and found < QUOTA:
        _count_groups(tile, turn, workspace, pivot)
        for response, record in enumerate(turn.constants):
            squares = record.squares * (1 - RELATIVE_SLACK)
            turn.constants32[SQUARES, response] = squares - turn.lost_by_pivots[pivot, response]
        for first in range(tile.first_lanes[pivot] & -LANES, tile.n_lanes, LANES):
            counted = sums[first // LANES]
            start = max(0, tile.first_lanes[pivot] - first)
            stop = min(LANES, tile.n_lanes - first)
            call_native(workspace.shelve, (address_of(counted), address_of(totals), start, stop, shelf))
            for response in range(len(turn.constants)):
                arguments = (
                    address_of(counted[1 + response]), address_of(totals[1 + response]), start, stop, shelf,
                    address_of(turn.cutoffs), address_of(turn.constants32),
                    address_of(turn.lost_by_partners[response]) + 4 * first,
                    response, pivot * tile.n_lanes + first, address_of(refinery.queue), length,
                )  # fmt: skip
                length = call_native(workspace.screen, arguments)
                if length >= QUEUED:
                    found = drain(refinery, turn.constants, turn.cutoffs, length, found)
                    length = np.int64(0)
        pivot += 1
    return pivot, drain(refinery, turn.constants, turn.cutoffs, length, found)
