"""The CPU back end: count by adding up only the samples that carry the pivot set's rarer genotypes.

A search pivots on all but the last SNP of a set and has the last in the lanes. A sweep pivots on the
whole set and has the responses in the lanes. All else is shared.
"""

import threading
from collections.abc import Iterator

import numpy as np

from episieve.data.genotypes import MISSING
from episieve.data.tiles import Tile
from episieve.jit.simd import VECTOR_BITS
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.adders import Adder, column_sums
from episieve.kernels.cpu.draining import refinery_for
from episieve.kernels.cpu.loading import ResponseLanes, SnpLanes
from episieve.kernels.cpu.masks import masks_of
from episieve.kernels.cpu.members import list_members
from episieve.kernels.cpu.missing import any_in_plane
from episieve.kernels.cpu.nominate import Kernel, Workspace, nominate_panel
from episieve.kernels.cpu.panels import LANES, ROW_WORDS, aligned_zeros
from episieve.kernels.cpu.pivots import Pivots, pivots_of
from episieve.kernels.cpu.screen import screen
from episieve.kernels.cpu.tiling import pivot_sides, tile_bytes
from episieve.kernels.cpu.value_sums import value_sums
from episieve.kernels.cpu.variant import SWEEP_LANES, CpuVariant

LEVEL_2_BYTES = 1 << 19
NO_OFFSETS = np.empty(0, np.uint16)
TILE_PANELS = 32
HELD = 64  # candidates that are worth handing over before the end of a tile


class CpuBackend:
    threaded = True

    def __init__(self, problem: KernelInput, vector_bits: int = VECTOR_BITS) -> None:
        self.problem = problem
        self.variant = CpuVariant.of(problem, vector_bits)
        sweep = self.variant.sweep
        self.lanes = ResponseLanes(problem) if sweep else SnpLanes(problem)
        self.masks = masks_of(problem)
        self.widest = self.variant._replace(codes=3 if problem.has_missing else 2)
        self.sides = pivot_sides(self.widest, self.masks) + (() if sweep else (TILE_PANELS * LANES,))
        self.of_thread = threading.local()

    def thread_bytes(self) -> float:
        """A model of the most that one thread holds: a tile's lists and counts, and a panel."""
        sides = tuple(min(side, len(self.problem.rows)) for side in self.sides[: self.variant.depth])
        return tile_bytes(self.widest, self.masks, sides) + 8 * ROW_WORDS * self.problem.genotypes.n_samples

    def _kernel(self, variant: CpuVariant) -> Kernel:
        n_samples = self.problem.genotypes.n_samples
        if variant.sweep and not variant.binary:
            adder = value_sums()
        else:
            planes, absent = (2, 0) if variant.sweep else (variant.codes, variant.absent)
            adder = column_sums(Adder(planes, absent, variant.count_bits, 32 * variant.vector))
        panel_bytes = n_samples * 8 * ROW_WORDS * self.lanes.n_layers
        pivot_bytes = variant.block_bytes * variant.groups
        return Kernel(
            adder.address,
            screen(variant).address,
            variant.sweep,
            variant.count_bits == 16,
            1 if panel_bytes <= LEVEL_2_BYTES else max(1, LEVEL_2_BYTES // pivot_bytes),
        )

    def _workspace(self, variant: CpuVariant, batch: int, pivots: Pivots) -> Workspace:
        groups = int(pivots.first_group[0, -1]) + batch * variant.groups
        kept: dict[CpuVariant, Workspace] = vars(self.of_thread).setdefault("workspaces", {})
        if variant not in kept or len(kept[variant].counts) < groups:
            kept[variant] = Workspace(
                aligned_zeros((groups, variant.block_bytes // 4), np.int32),
                refinery_for(self.problem, variant, batch * SWEEP_LANES),
                np.empty((2, 1 << variant.depth), np.int64),
                np.zeros(SWEEP_LANES, np.float32),
            )
        return kept[variant]

    def _nominate_with(self, variant: CpuVariant, tile: Tile, panels: list[range]) -> Iterator[np.ndarray]:
        problem, kernel = self.problem, self._kernel(variant)
        positions, pivots = pivots_of(tile.ranges[: variant.depth], variant.counted)
        snps, sets = problem.rows[positions], positions[pivots.sets]
        workspace = self._workspace(variant, kernel.batch, pivots)
        offsets = getattr(self.of_thread, "offsets", NO_OFFSETS)
        members = list_members(
            problem.genotypes.planes, snps, pivots, kernel.batch * variant.groups, self.masks, offsets
        )
        self.of_thread.offsets = members.offsets
        held, n_held = [], 0
        for lanes in panels:
            panel = self.lanes.load(lanes, snps, sets[:, -1], variant.codes == 3)
            cutoffs = problem.cutoffs[:, lanes.start : lanes.stop] if variant.sweep else problem.cutoffs
            pivot, stop = 0, int(np.flatnonzero(panel.first_lanes < panel.n_lanes).max(initial=-1)) + 1
            while pivot < stop:
                panel.cutoffs[:, : cutoffs.shape[1]] = cutoffs
                pivot, found = nominate_panel(kernel, pivots, members, panel, workspace, pivot, stop)
                if found:
                    which, lane = workspace.refinery.candidates[:found].T
                    response_zero = np.zeros((found, 0 if variant.sweep else 1), np.int64)
                    held.append(np.column_stack([sets[which], lanes.start + lane, response_zero]))
                    n_held += found
                if n_held >= HELD:
                    yield np.concatenate(held)
                    held, n_held = [], 0
        if held:
            yield np.concatenate(held)

    def nominate(self, tile: Tile) -> Iterator[np.ndarray]:
        """Only the panels that meet a missing call pay for counting them."""
        problem, by_codes = self.problem, dict[int, list[range]]()
        in_pivots = problem.has_missing and any(
            any_in_plane(problem.genotypes.planes, problem.rows[axis.start : axis.stop], MISSING)
            for axis in tile.ranges[: self.variant.depth]
        )
        for panel in self.lanes.panels(tile.ranges[-1]):
            missing = in_pivots or (problem.has_missing and self.lanes.has_missing(panel))
            by_codes.setdefault(3 if missing else 2, []).append(panel)
        for codes, panels in by_codes.items():
            yield from self._nominate_with(self.variant._replace(codes=codes), tile, panels)
