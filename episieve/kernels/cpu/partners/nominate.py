"""The loop over a tile's pivots: count the groups of each under some responses, screen, and refine."""

from typing import NamedTuple

import numpy as np

from episieve.jit.compiled import lean, lean_inner
from episieve.jit.simd import address_of, call_native
from episieve.kernels.cpu.draining import QUOTA, Refinery, drain
from episieve.kernels.cpu.panels import LANES
from episieve.kernels.cpu.partners.cases import CaseRoom, Cases, add_cases
from episieve.kernels.cpu.partners.counts import NOWHERE, Change, Counts, lanes_in, panels_of
from episieve.kernels.cpu.partners.groups import Groups, Pivots, begin, carry_over, count_anew
from episieve.kernels.cpu.partners.values import Digits, ValueRoom, add_values
from episieve.kernels.cpu.refine_roughly import QUEUED
from episieve.kernels.sieve import RELATIVE_SLACK, Constants

SQUARES = Constants._fields.index("squares")


class LoadedTile(NamedTuple):
    pivots: Pivots
    panels: np.ndarray  # uint64 [panel, chunk, row, word]


class Turn(NamedTuple):
    """Responses that are swept over a tile together."""

    cases: Cases  # has none if they are quantitative
    values: Digits  # has none if they are not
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
    groups: Groups
    counts: Counts
    case_room: CaseRoom
    value_room: ValueRoom
    refinery: Refinery


@lean
def _count(panels: np.ndarray, turn: Turn, workspace: Workspace, change: Change) -> None:
    counts = workspace.counts
    for totals in counts.totals:
        total = 0
        for source in change.sources:
            total += 0 if source == NOWHERE else totals[source]
        totals[change.place] = total
    add_cases(turn.cases, workspace.case_room, panels, change, counts)  # and the sizes, for any responses
    add_values(turn.values, workspace.value_room, panels, change, counts)


@lean_inner
def _count_groups(tile: LoadedTile, turn: Turn, workspace: Workspace, pivot: int) -> None:
    for group in workspace.counts.codes:
        if tile.pivots.carried[pivot, group - 1]:
            _count(tile.panels, turn, workspace, carry_over(workspace.groups, tile.pivots, pivot, group))
        else:
            for change in count_anew(workspace.groups, tile.pivots, pivot, group):
                _count(tile.panels, turn, workspace, change)


@lean
def nominate_pivots(tile: LoadedTile, turn: Turn, workspace: Workspace, pivot: int) -> tuple[int, int]:
    """Nominate from `pivot` on, until the last or QUOTA. Returns the next pivot, and how many were found.

    A candidate is pivot x n_lanes + lane, and then its response.
    """
    pivots, refinery = tile.pivots, workspace.refinery
    _, sums, totals = workspace.counts
    shelf, places = address_of(workspace.shelf), address_of(workspace.groups.places)
    if pivot == 0:
        _count(tile.panels, turn, workspace, begin(workspace.groups, pivots))
    found = length = np.int64(0)
    while pivot < len(pivots.snps) and found < QUOTA:
        _count_groups(tile, turn, workspace, pivot)
        for response, record in enumerate(turn.constants):
            squares = record.squares * (1 - RELATIVE_SLACK)
            turn.constants32[SQUARES, response] = squares - turn.lost_by_pivots[pivot, response]
        for panel in panels_of(pivots.first_lanes[pivot], pivots.n_lanes):
            first = panel * LANES
            start, stop = lanes_in(panel, pivots.first_lanes[pivot], pivots.n_lanes)
            call_native(
                workspace.shelve, (address_of(sums[panel]), address_of(totals), places, start, stop, shelf)
            )
            for response in range(len(turn.constants)):
                arguments = (
                    address_of(sums[panel, 1 + response]), address_of(totals[1 + response]), places,
                    start, stop, shelf, address_of(turn.cutoffs), address_of(turn.constants32),
                    address_of(turn.lost_by_partners[response]) + 4 * first,
                    response, pivot * pivots.n_lanes + first, address_of(refinery.queue), length,
                )  # fmt: skip
                length = call_native(workspace.screen, arguments)
                if length >= QUEUED:
                    found = drain(refinery, turn.constants, turn.cutoffs, length, found)
                    length = np.int64(0)
        pivot += 1
    return pivot, drain(refinery, turn.constants, turn.cutoffs, length, found)
