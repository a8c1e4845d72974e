"""The loop over one panel: count a pivot set's groups, screen its lanes, and refine what passes."""

from typing import NamedTuple

import numpy as np

from episieve.jit.compiled import lean, lean_inner
from episieve.jit.simd import address_of, call_native, prefetch
from episieve.kernels.cpu.adders import RUN_FIELDS
from episieve.kernels.cpu.draining import QUOTA, Refinery, drain
from episieve.kernels.cpu.members import Members
from episieve.kernels.cpu.panels import LANES, Layers
from episieve.kernels.cpu.pivots import Pivots
from episieve.kernels.cpu.refine_roughly import QUEUED


class Kernel(NamedTuple):
    column_sums: int  # addresses of the native functions
    screen: int
    sweep: bool
    narrow: bool  # whether the counts are int16
    batch: int  # pivots counted together, so that a chunk of the panel is fetched once for all


class LoadedPanel(NamedTuple):
    layers: Layers
    n_lanes: int
    first_lanes: np.ndarray  # of each pivot
    cutoffs: np.ndarray  # float32 [DF, lane]
    constants: np.ndarray  # a record for each of the panel's responses
    constants32: np.ndarray  # float32 [field, lane]
    squares: np.ndarray  # float64 [lane]: at most the response's sum of squares over the lane's calls
    lost: np.ndarray  # float64 [SNP of the tile, lane]: that of the SNP's missing calls; may have no rows


class Workspace(NamedTuple):
    counts: np.ndarray  # [group, block], as int32 even if narrow: smaller sets' groups, then one batch's
    refinery: Refinery
    places: np.ndarray  # int64, as `screen` takes them
    squares: np.ndarray  # float32, likewise


@lean_inner
def _add(target: np.ndarray, source: np.ndarray) -> None:
    for at in range(len(target)):
        target[at] += source[at]


@lean_inner
def _count(
    kernel: Kernel,
    members: Members,
    panel: LoadedPanel,
    groups: range,
    counts: np.ndarray,
    slot: int,
    lane: int,
) -> None:
    """Count some groups into the rows of `counts` from `slot` on, for the lanes from `lane` on.

    A group whose source is not among them must find its source's counts in its own row.
    """
    layers, bounds, sources = panel.layers, members.bounds, members.sources
    panels, chunks, moments = layers.panels, layers.panels.shape[1], 1 if kernel.sweep else 3
    shift, stop_lane = slot - groups.start, LANES if kernel.sweep else panel.n_lanes
    for layer in range(len(panels)):
        for chunk in range(chunks):
            rows = address_of(panels) + (layer * chunks + chunk) * panels.strides[1]
            opening = chunk == 0 and layers.weights[layer] == 1
            for group in groups:
                piece = groups.start * chunks + chunk * len(groups) + group - groups.start
                first, stop = bounds[piece], bounds[piece + 1]
                if chunks > 2 and len(groups) > 1:  # each group fetches its share of the next chunk
                    share = panels.strides[1] // len(groups)
                    prefetch(rows + panels.strides[1] + (group - groups.start) * share, share)
                fresh = moments if opening and not 0 <= sources[group] < groups.start else 0
                if fresh or stop > first:
                    runs = address_of(members.runs) + 4 * RUN_FIELDS * first
                    sums = address_of(counts) + 4 * ((group + shift) * counts.shape[1] + layers.lanes[layer])
                    arguments = (
                        rows, address_of(members.offsets), runs, stop - first, sums,
                        fresh, layers.weights[layer], lane, stop_lane,
                    )  # fmt: skip
                    call_native(kernel.column_sums, arguments)
    for group in groups:
        if sources[group] >= groups.start:
            target, source = counts[group + shift], counts[sources[group] + shift]
            if kernel.narrow:
                _add(target.view(np.int16), source.view(np.int16))
            else:
                _add(target, source)


@lean
def nominate_panel(
    kernel: Kernel,
    pivots: Pivots,
    members: Members,
    panel: LoadedPanel,
    workspace: Workspace,
    pivot: int,
    stop: int,
) -> tuple[int, int]:
    """Nominate from `pivot` on, until `stop` or QUOTA. Returns the next pivot, and how many were found."""
    counts, refinery, places, squares = workspace
    first_group, subsets, first_lanes = pivots.first_group, pivots.first_group.shape[1], panel.first_lanes
    smaller = first_group[0, subsets - 1]
    own = (len(pivots.groups) - smaller) // len(first_group)
    block = counts.shape[1] * (2 if kernel.narrow else 1)
    for lane in range(len(panel.squares)):
        squares[lane] = panel.squares[lane]
    if pivot == 0:
        _count(kernel, members, panel, range(smaller), counts, np.int64(0), first_lanes[0])

    found = length = np.int64(0)
    while pivot < stop and found < QUOTA:
        first, end = pivot, min(pivot + kernel.batch, len(first_group))
        lowest = first_lanes[first]
        for pivot in range(first, end):
            lowest = min(lowest, first_lanes[pivot])
        if kernel.batch > 1:  # the last pivot of the batch before may be the source of this one's first
            for group in range(smaller, smaller + own):
                target, source = counts[group], counts[group + (kernel.batch - 1) * own]
                for at in range(len(target)):
                    target[at] = source[at]
        groups = range(smaller + first * own, smaller + end * own)
        if lowest < panel.n_lanes:
            _count(kernel, members, panel, groups, counts, smaller, lowest)
        for pivot in range(first, end):
            for subset in range(subsets):
                places[1, subset] = first_group[pivot, subset]
                places[0, subset] = first_group[pivot, subset] * block
            places[0, subsets - 1] -= first * own * block
            if len(panel.lost):
                for lane in range(len(panel.squares)):
                    squares[lane] = panel.squares[lane]
                for axis in range(pivots.sets.shape[1]):
                    snp = pivots.sets[pivot, axis]
                    for lane in range(len(panel.squares)):
                        squares[lane] -= panel.lost[snp, lane]
            arguments = (
                address_of(counts), address_of(members.totals), address_of(places),
                first_lanes[pivot], panel.n_lanes,
                address_of(panel.cutoffs), address_of(panel.constants32), address_of(squares),
                pivot, address_of(refinery.queue), length,
            )  # fmt: skip
            length = call_native(kernel.screen, arguments)
            if length >= QUEUED:
                found = drain(refinery, panel.constants, panel.cutoffs, length, found)
                length = np.int64(0)
        pivot = end
    return pivot, drain(refinery, panel.constants, panel.cutoffs, length, found)
