"""The back end for many responses and the pairs of many SNPs.

A pivot's partners are in the lanes, as in a search. The sizes of their cells are counted once for all the
responses of a turn. Each response then costs only its cases, or a lookup for every eight carriers.
Carriers that two pivots in a row have in common are counted once for both.
"""

import threading
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from episieve.data.genotypes import MISSING
from episieve.data.tiles import Tile
from episieve.jit.simd import VECTOR_BITS
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu import tiling
from episieve.kernels.cpu.draining import refinery_for
from episieve.kernels.cpu.loading import blank_cutoffs, constants_of
from episieve.kernels.cpu.members import resembles_previous
from episieve.kernels.cpu.missing import any_in_plane, sum_over_missing
from episieve.kernels.cpu.panels import CHUNK_WORDS, LANES, ROW_WORDS, aligned_zeros, empty_panels, fill_panel
from episieve.kernels.cpu.partners.cases import NO_CASES, case_room, cases_of
from episieve.kernels.cpu.partners.counts import counts_for
from episieve.kernels.cpu.partners.groups import Pivots, groups_for
from episieve.kernels.cpu.partners.nominate import LoadedTile, Turn, Workspace, nominate_pivots
from episieve.kernels.cpu.partners.screen import SHELF_ROWS, screen, shelve
from episieve.kernels.cpu.partners.values import COARSEST, NO_DIGITS, digits_of, value_room
from episieve.kernels.cpu.value_sums import VALUE_LANES
from episieve.kernels.cpu.variant import CpuVariant
from episieve.kernels.digits import rounded
from episieve.kernels.sieve import sieve_constants
from episieve.stats.design import K2

PIVOTS = 256  # of a tile
MOST_PANELS = 8
TURN_RESPONSES = 4 * VALUE_LANES
TABLE_BYTES = 180  # a pair's counts, subsets and place among the candidates, with missing calls and without
OPENING = (0, 4, 32, 256)  # lanes of a tile's first pivot, after each of which the cutoffs can rise


def _panel_bytes(n_samples: int) -> int:
    return 8 * ROW_WORDS * (n_samples + 64 * CHUNK_WORDS) + TABLE_BYTES * LANES * TURN_RESPONSES


def _panels_for(n_samples: int) -> int:
    return int(np.clip(tiling.TILE_BYTES // _panel_bytes(n_samples) - 1, 1, MOST_PANELS))


def thread_bytes(n_samples: int) -> float:
    """A model of the most that one thread holds. Its lists and tables take less than a panel."""
    return (_panels_for(n_samples) + 1) * _panel_bytes(n_samples)


def _opened_slowly(tile: Tile) -> list[Tile]:
    """While the cutoffs drop nothing, a whole pivot would make a candidate of every set and response."""
    pivots, partners = tile.ranges
    steps = [Tile((pivots[:1], partners[start:stop])) for start, stop in pairwise((*OPENING, None))]
    return [*steps, Tile((pivots[1:], partners))]


class PartnersBackend:
    threaded = True

    def __init__(self, problem: KernelInput, vector_bits: int = VECTOR_BITS) -> None:
        responses = problem.responses
        n_samples = problem.genotypes.n_samples
        self.problem = replace(problem, constants=sieve_constants(responses, n_samples, COARSEST))
        self.variant = CpuVariant.of(problem, vector_bits)
        self.size = min(TURN_RESPONSES, len(responses) + -len(responses) % VALUE_LANES)
        self.turns = [slice(first, first + self.size) for first in range(0, len(responses), self.size)]
        self.cases = [
            cases_of(responses.cases[turn]) if responses.binary else NO_CASES for turn in self.turns
        ]
        self.digits = [
            NO_DIGITS if responses.binary else digits_of(self._rounded(turn)) for turn in self.turns
        ]
        needing = self.turns if problem.has_missing and not responses.binary else []
        self.by_sample = [np.ascontiguousarray(self._rounded(turn).T) for turn in needing]
        self.n_panels = _panels_for(n_samples)
        self.sides: tuple[int, ...] = PIVOTS, self.n_panels * LANES
        self.of_thread = threading.local()

    def _rounded(self, turn: slice) -> np.ndarray:
        return rounded(self.problem.responses[turn], self.problem.constants[turn])

    def _workspace(self, variant: CpuVariant) -> Workspace:
        kept: dict[CpuVariant, Workspace] = vars(self.of_thread).setdefault("workspaces", {})
        if variant not in kept:
            kept[variant] = Workspace(
                shelve(variant).address,
                screen(variant).address,
                aligned_zeros((SHELF_ROWS, LANES), np.float32),
                groups_for(variant.codes, self.problem.genotypes.n_samples),
                counts_for(variant, self.n_panels, 1 + self.size),
                case_room(variant, 1 + self.cases[0].responses),
                value_room(len(variant.counted), 0 if variant.binary else self.n_panels),
                refinery_for(self.problem, variant, self.size * self.sides[1]),
            )
        return kept[variant]

    def _load(self, pivots: range, partners: range, missing: bool) -> LoadedTile:
        planes, rows = self.problem.genotypes.planes, self.problem.rows
        if not hasattr(self.of_thread, "panels"):
            self.of_thread.panels = empty_panels(self.n_panels, planes.shape[2])
        panels = self.of_thread.panels
        for panel, first in zip(panels, partners[::LANES], strict=False):
            fill_panel(planes, rows[first : min(first + LANES, partners.stop)], missing, panel)
        snps = rows[pivots.start : pivots.stop]
        carried = resembles_previous(planes, snps, panels.shape[1])
        first_lanes = np.maximum(np.array(pivots) + 1 - partners.start, 0)
        return LoadedTile(Pivots(planes, snps, carried, first_lanes, len(partners)), panels)

    def _lost(self, number: int, snps: np.ndarray, variant: CpuVariant) -> np.ndarray:
        lost = np.zeros((len(snps), self.size))
        if variant.codes == 3 and not variant.binary:
            sum_over_missing(self.problem.genotypes.planes, snps, self.by_sample[number], lost)
        return lost

    def _turn(self, number: int, variant: CpuVariant, tile: LoadedTile, partners: range) -> Turn:
        problem = self.problem
        turn = self.turns[number]
        lost_by_partners = np.zeros((self.size, self.sides[1]), np.float32)
        lost_by_partners[:, : len(partners)] = self._lost(number, problem.rows[partners], variant).T
        return Turn(
            self.cases[number],
            self.digits[number],
            blank_cutoffs(),
            *constants_of(problem.constants[turn]),
            self._lost(number, tile.pivots.snps, variant),
            lost_by_partners,
        )

    def _nominate_in(self, pivots: range, partners: range) -> Iterator[np.ndarray]:
        problem = self.problem
        snps = problem.rows[[*pivots, *partners]]
        missing = problem.has_missing and any_in_plane(problem.genotypes.planes, snps, MISSING)
        variant = self.variant._replace(codes=3 if missing else 2)
        tile = self._load(pivots, partners, missing)
        workspace = self._workspace(variant)
        for number, responses in enumerate(self.turns):
            turn = self._turn(number, variant, tile, partners)
            pivot = 0
            while pivot < len(pivots):
                turn.cutoffs[:, : len(turn.constants)] = problem.cutoffs[:, responses]
                pivot, found = nominate_pivots(tile, turn, workspace, pivot)
                if found:
                    pairs, which = workspace.refinery.candidates[:found].T
                    firsts, lasts = np.divmod(pairs, len(partners))
                    yield np.column_stack(
                        [pivots.start + firsts, partners.start + lasts, responses.start + which]
                    )

    def nominate(self, tile: Tile) -> Iterator[np.ndarray]:
        least_gain = -np.inf if self.variant.score == K2 else 0
        dropping = (self.problem.cutoffs[1] > least_gain).all()
        for part in [tile] if dropping else _opened_slowly(tile):
            for trimmed in part.split(self.sides):  # without the SNPs that have no partner
                yield from self._nominate_in(*trimmed.ranges)
