"""How long a search will take, from a short timing of a sample of it on the device at hand."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from episieve.data.responses import Responses
from episieve.data.space import Space
from episieve.data.tiles import Tile
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.choice import counts_partners, most_thread_bytes
from episieve.scan.best import BestSets, Maxima
from episieve.scan.engine import Scan

TIMED_SECONDS = 0.3
TIMED_PERMUTATIONS = 1024
BASE_BYTES = 300e6  # Python, Numba and the kernels


def _sample(space: Space, size: int, lanes: int, rng: np.random.Generator) -> Space:
    """A box of about `size` sets whose SNPs, axis by axis, are as common as those of the space's sets."""
    drawn = np.column_stack([rng.integers(r.start, r.stop, 100_000) for r in space.whole.ranges])
    drawn = drawn[(np.diff(drawn, axis=1) > 0).all(axis=1)]
    last = max(lanes, round(size ** (1 / space.order)))
    sides = [max(1, round((size / last) ** (1 / (space.order - 1))))] * (space.order - 1) + [last]
    positions = [np.sort(rng.choice(drawn[:, axis], side)) for axis, side in enumerate(sides)]
    ends = np.cumsum([0, *sides]).tolist()
    chosen = np.concatenate(positions)
    return Space(
        space.rows[chosen], space.carriers[chosen], space.has_missing, Tile(tuple(map(range, ends, ends[1:])))
    )


class Timing(NamedTuple):
    sets: int
    seconds: float  # that grow with the sets
    snps: int
    sending: float  # seconds that grow with the SNPs instead


def _timing(scan: Scan, sample: Space, responses: Responses, best: BestSets | Maxima) -> Timing:
    """Sending a SNP to a GPU is most of a sample's time, and little of a search's.

    So a GPU takes the sample twice in one sweep, and has the SNPs at hand the second time.
    """
    tiles = [sample.whole] * (2 if scan.device.kind == "gpu" else 1)
    size = sample.whole.n_sets
    done = 0
    began = halfway = time.perf_counter()

    def progress(tests: int) -> None:
        nonlocal done, halfway
        done += tests
        if len(tiles) == 2 and done == size * len(responses):
            halfway = time.perf_counter()

    replace(scan, space=sample, tiles=tiles, threads=1, progress=progress).run(responses, best)
    seconds = time.perf_counter() - halfway
    return Timing(size, seconds, len(sample.rows), max(0.0, halfway - began - seconds))


def expected_seconds(scan: Scan, permutations: int | None) -> float:
    """On one thread or one GPU, for the observed trait (`None`) or for so many permutations.

    Samples grow until one takes long enough to time. Each starts from the cutoffs of the one before, as
    the tiles of a real search do.
    """
    space, rng, n_sets = scan.space, np.random.default_rng(0), scan.space.whole.n_sets
    lanes = min(2048, max(1, len(space.whole.ranges[-1]) // space.order))
    best: BestSets | Maxima
    if permutations is None:
        responses, best = scan.null.observed(), BestSets(30, space.order)
    else:
        responses = scan.null.draws(
            0, range(min(permutations, TIMED_PERMUTATIONS, scan.null.observed().batch_size))
        )
        # A sample is too small for the device to know whether the whole search would sweep these.
        responses = responses[scan.device.batches(responses, space, n_sets * scan.genotypes.n_samples)[0]]
        best = Maxima(len(responses))
        by_partners = scan.device.kind == "cpu" and counts_partners(space.order, space.partners, responses)
        lanes = 1 if len(responses) > 1 and not by_partners else lanes

    def timed(size: int) -> Timing:
        return _timing(scan, _sample(space, size, lanes, rng), responses, best)

    asked = max(64, lanes if len(responses) > 1 else 1)
    with scan.device.turn():
        timed(asked)  # compiles
        least = last = timed(asked)
        warming = least.seconds
        while asked < n_sets and last.seconds < max(TIMED_SECONDS, 5 * least.seconds):
            if 4 * asked < n_sets:  # a larger search spends most of its time at higher cutoffs
                best.floors[:] = np.quantile(best.floors, 0.9, method="lower")
            asked = min(4 * asked, n_sets)
            last = timed(asked)
            warming += least.seconds
    each_set = max(0.0, last.seconds - least.seconds) / max(1, last.sets - least.sets)
    each_snp = max(0.0, last.sending - least.sending) / max(1, last.snps - least.snps)
    sending = least.sending + each_snp * max(0, len(space.rows) - least.snps)
    sweep = warming + sending + each_set * n_sets
    return sweep * (permutations or 1) / len(responses)


def _thread_bytes(scan: Scan, responses: Responses) -> float:
    """Those of the CPU, which may also have to stand in for a GPU."""
    problem = KernelInput.of(scan.genotypes, scan.space, scan.design, responses, np.zeros(len(responses)))
    return most_thread_bytes(problem)


def expected_bytes(scan: Scan, permutations: int | None) -> float:
    """A model of one shard's peak memory. The mapped genotypes count, although they can be paged out."""
    genotypes = scan.genotypes.planes[:1].nbytes * len(scan.space.rows)
    row = scan.null.observed()
    batch = row.row_bytes * min(permutations or 1, row.batch_size)
    thread = _thread_bytes(scan, row)
    if permutations:
        thread = max(thread, _thread_bytes(scan, scan.null.draws(0, range(2))))
    return BASE_BYTES + genotypes + 2 * batch + scan.threads * thread
