"""Run a back end over tiles, score its candidates exactly, and raise its cutoffs as the best improve."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from episieve.data.genotypes import Genotypes
from episieve.data.responses import NullModel, Responses, batches
from episieve.data.space import Space
from episieve.data.tiles import Tile
from episieve.kernels.backend import KernelInput
from episieve.kernels.device import Device
from episieve.scan.best import BestSets, Keeper, Maxima
from episieve.scan.linkage import along_linkage
from episieve.stats.design import TableDesign
from episieve.stats.exact import MERIT, score_sets

SHORT_SEARCH = 2e12  # sets x samples
TILES_PER_THREAD = 4
LEAST_TILE = 256  # sets of all SNPs but the last


def _shared_out(sides: tuple[int, ...], tiles: Sequence[Tile], threads: int) -> tuple[int, ...]:
    """Sides that are short enough to keep all threads busy."""
    wanted = TILES_PER_THREAD * threads if threads > 1 else 0
    while math.prod(sides[:-1]) > LEAST_TILE and sides[0] > 1:
        parts = (part for tile in tiles for part in tile.split(sides))
        if len(list(islice(parts, wanted))) == wanted:
            break
        sides = (sides[0] // 2, *sides[1:])
    return sides


@dataclass(frozen=True)
class Scan:
    """Some tiles of a space on one device, over which a null model's rows are swept."""

    genotypes: Genotypes
    null: NullModel
    design: TableDesign
    space: Space
    tiles: Sequence[Tile]
    device: Device
    threads: int = 1
    progress: Callable[[int], object] = lambda tests: None  # told of each further sets x responses done

    @property
    def n_sets(self) -> int:
        return sum(tile.n_sets for tile in self.tiles)

    @cached_property
    def _arranged(self) -> tuple[Space, Sequence[Tile]]:
        """A GPU counts all samples, and gains nothing from LD."""
        if self.device.kind == "gpu":
            return self.space, self.tiles
        return along_linkage(self.genotypes, self.space, self.tiles)

    def best_sets(self, top: int) -> tuple[np.ndarray, np.ndarray]:
        """The best sets of the observed trait as rows of the genotypes, and their merits."""
        return self.best_of(self.null.observed(), top)[:2]

    def best_of(self, responses: Responses, top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The best sets of some responses taken together, with their merits and their responses."""
        tests = self.n_sets * len(responses)
        expected = 2 * top + 100
        if self.design.is_test and expected < tests < SHORT_SEARCH / self.genotypes.n_samples:
            # Much of a short search goes on sets that better ones replace. So start from the P value that
            # `expected` sets should beat by chance, and search again from the bottom if too few do.
            hopeful = BestSets(top, self.design.order, math.log10(tests / expected), len(responses))
            self.run(responses, hopeful)
            if len((ranked := hopeful.ranked())[1]) == top:
                return ranked
            self.progress(-tests)
        best = BestSets(top, self.design.order, n_responses=len(responses))
        self.run(responses, best)
        return best.ranked()

    def null_maxima(self, draws: int, seed: int) -> np.ndarray:
        """The best merit under each draw of the null model; -inf where no set is testable."""
        maxima = [np.empty(0)]
        for responses in batches(self.null, seed, range(draws)):
            best = Maxima(len(responses))
            self.run(responses, best)
            maxima.append(best.floors)
        return np.concatenate(maxima)

    def run(self, responses: Responses, best: Keeper) -> None:
        for rows in self.device.batches(responses, self.space, self.n_sets * self.genotypes.n_samples):
            self._sweep(responses[rows], rows, best)

    def _sweep(self, responses: Responses, rows: slice, best: Keeper) -> None:
        """`best` knows these responses by the numbers `rows`."""
        space, tiles = self._arranged
        floors = best.floors[rows]  # a view
        applied = floors.copy()
        problem = KernelInput.of(self.genotypes, space, self.design, responses, applied)
        backend = self.device.open(problem)
        threads = self.threads if backend.threaded else 1
        sides = _shared_out(backend.sides, tiles, threads)
        pending = (part for tile in tiles for part in tile.split(sides))
        lock, stopping = threading.Lock(), threading.Event()

        def next_tile() -> Tile | None:
            with lock:
                return None if stopping.is_set() else next(pending, None)

        def work() -> None:
            try:
                while tile := next_tile():
                    for candidates in backend.nominate(tile):
                        sets, which = np.sort(space.rows[candidates[:, :-1]], axis=1), candidates[:, -1]
                        if space.spacing:
                            admitted = space.admits(sets)
                            sets, which = sets[admitted], which[admitted]
                        merits = score_sets(self.genotypes, responses, self.design, sets, which)[:, MERIT]
                        with lock:
                            best.offer(sets, merits, rows.start + which)
                            if len(raised := np.flatnonzero(floors > applied)):
                                applied[raised] = floors[raised]
                                problem.raise_cutoffs(raised, applied[raised])
                    with lock:
                        self.progress(tile.n_sets * len(responses))
            finally:  # an error or Ctrl-C in one thread ends them all
                stopping.set()

        with ThreadPoolExecutor(self.threads) as pool:
            others = [pool.submit(work) for _ in range(threads - 1)]
            work()
            for other in others:
                other.result()
