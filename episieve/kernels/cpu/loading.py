"""Loading the lanes of a panel: a search's SNPs, or a sweep's responses."""

import threading
from itertools import count, product

import numpy as np

from episieve.data.genotypes import MISSING, words_for
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.missing import any_in_plane, sum_over_missing
from episieve.kernels.cpu.nominate import LoadedPanel
from episieve.kernels.cpu.panels import CHUNK_WORDS, LANES, Layers, empty_panels, fill_panel
from episieve.kernels.cpu.value_sums import VALUE_LANES, VALUE_RANGE
from episieve.kernels.cpu.variant import SWEEP_LANES
from episieve.kernels.digits import rounded
from episieve.kernels.sieve import MAX_DF, RELATIVE_SLACK, as_floats


def _case_layers(cases: np.ndarray) -> Layers:
    layers = Layers.single(cases.shape[1])
    bits = np.pad(cases, ((0, SWEEP_LANES - len(cases)), (0, 0))).reshape(2, LANES, -1).swapaxes(0, 1).copy()
    bits.flags.writeable = False  # like genotypes, so that one compiled function serves both
    fill_panel(bits, np.arange(LANES), False, layers.panels[0])
    return layers


def _value_layers(whole: np.ndarray) -> Layers:
    """A layer for each VALUE_LANES responses, and for each digit to the base VALUE_RANGE."""
    digits: list[np.ndarray] = []
    rest, half = whole, VALUE_RANGE // 2
    while not digits or rest.any():
        digits.append(((rest + half) % VALUE_RANGE - half).astype(np.int16))
        rest = (rest + half) // VALUE_RANGE
    places = list(product(range(len(digits)), range(0, len(whole), VALUE_LANES)))
    panels = empty_panels(len(places), words_for(whole.shape[1]))
    for panel, (digit, lane) in zip(panels.view(np.int16), places, strict=True):
        for rows, first in zip(panel[:, 1:], count(0, 64 * CHUNK_WORDS)):
            values = digits[digit][lane : lane + VALUE_LANES, first : first + len(rows)].T
            rows[: len(values), : values.shape[1]] = values
    powers, lanes = np.array(places).T.copy()
    return Layers(panels, lanes, VALUE_RANGE**powers)


def constants_of(records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As they are, and as float32 [field, lane]."""
    table = np.zeros((as_floats(records).shape[1], SWEEP_LANES), np.float32)
    table[:, : len(records)] = as_floats(records).T
    return records, table


def _lost(problem: KernelInput, snps: np.ndarray, whole: np.ndarray, lanes: int) -> np.ndarray:
    """The squares of whole[sample, lane] over each SNP's missing calls. No rows if they are not needed."""
    if problem.responses.binary or not problem.has_missing:
        return np.zeros((0, lanes))
    lost = np.zeros((len(snps), lanes))
    sum_over_missing(problem.genotypes.planes, snps, whole, lost)
    return lost


def blank_cutoffs() -> np.ndarray:
    return np.full((MAX_DF + 1, SWEEP_LANES), np.inf, np.float32)


class SnpLanes:
    """A panel is known by the scan positions of its SNPs."""

    n_layers = 1

    def __init__(self, problem: KernelInput) -> None:
        self.problem = problem
        self.whole = rounded(problem.responses, problem.constants).reshape(-1, 1)
        self.constants = constants_of(problem.constants)
        self.of_thread = threading.local()

    def panels(self, positions: range) -> list[range]:
        return [positions[first : first + LANES] for first in range(0, len(positions), LANES)]

    def has_missing(self, panel: range) -> bool:
        return any_in_plane(
            self.problem.genotypes.planes, self.problem.rows[panel.start : panel.stop], MISSING
        )

    def load(self, panel: range, snps: np.ndarray, last: np.ndarray, missing: bool) -> LoadedPanel:
        """`snps` are the rows of the tile's pivots, and `last` the position of each pivot's last SNP."""
        problem, planes = self.problem, self.problem.genotypes.planes
        if not hasattr(self.of_thread, "layers"):
            self.of_thread.layers = Layers.single(planes.shape[2])
        layers, lanes = self.of_thread.layers, problem.rows[panel.start : panel.stop]
        fill_panel(planes, lanes, missing, layers.panels[0])
        squares = np.full(LANES, problem.constants["squares"][0] * (1 - RELATIVE_SLACK))
        lost_lanes = _lost(problem, lanes, self.whole, 1)[:, 0]
        squares[: len(lost_lanes)] -= lost_lanes
        lost = _lost(problem, snps, self.whole, 1).repeat(LANES, 1)
        first_lanes = np.maximum(last + 1 - panel.start, 0)
        return LoadedPanel(layers, len(lanes), first_lanes, blank_cutoffs(), *self.constants, squares, lost)


class ResponseLanes:
    """A panel is known by the numbers of its responses."""

    def __init__(self, problem: KernelInput) -> None:
        self.problem = problem
        numbers = range(len(problem.responses))
        parts = (numbers[first : first + SWEEP_LANES] for first in numbers[::SWEEP_LANES])
        self.loaded = {part: self._layers(slice(part.start, part.stop)) for part in parts}
        self.n_layers = max(len(layers.lanes) for layers, _ in self.loaded.values())

    def _layers(self, lanes: slice) -> tuple[Layers, np.ndarray]:
        """With the rounded values [sample, lane], if missing calls need them."""
        responses = self.problem.responses[lanes]
        whole = rounded(responses, self.problem.constants[lanes])
        layers = _case_layers(responses.cases) if responses.binary else _value_layers(whole)
        return layers, np.ascontiguousarray(whole.T if self.problem.has_missing else whole.T[:0])

    def panels(self, positions: range) -> list[range]:
        return list(self.loaded)

    def has_missing(self, panel: range) -> bool:
        return False

    def load(self, panel: range, snps: np.ndarray, last: np.ndarray, missing: bool) -> LoadedPanel:
        layers, whole = self.loaded[panel]
        records = self.problem.constants[panel.start : panel.stop]
        squares = np.zeros(SWEEP_LANES)
        squares[: len(records)] = records["squares"] * (1 - RELATIVE_SLACK)
        lost = _lost(self.problem, snps, whole, SWEEP_LANES)
        first_lanes = np.zeros(len(last), np.int64)
        return LoadedPanel(
            layers, len(records), first_lanes, blank_cutoffs(), *constants_of(records), squares, lost
        )
