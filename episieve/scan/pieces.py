"""Running one shard into a file, and merging such files into the result of the whole search."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from episieve.errors import InputError
from episieve.files import StrPath
from episieve.genotypes import Genotypes
from episieve.io.archive import DamagedFileError, load_arrays, save_arrays
from episieve.io.store import load_strata
from episieve.kernels.device import Device
from episieve.progress import progress_bar
from episieve.scan.best import BestSets
from episieve.scan.engine import Scan
from episieve.scan.plan import SETS
from episieve.scan.shards import shard_tiles
from episieve.scan.task import Task, digest, load_task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Observed:
    """The search of the trait itself, for its best sets."""

    task: Task
    top: int
    n_traits = 1

    @property
    def key(self) -> str:
        return digest(self.task.key, self.top)

    def run(self, scan: Scan) -> dict[str, Any]:
        return dict(zip(("sets", "merits"), scan.best_sets(self.top), strict=True))

    def merge(self, pieces: Iterator[dict[str, Any]]) -> dict[str, Any]:
        best = BestSets(self.top, self.task.space.order)
        for piece in pieces:
            best.offer(piece["sets"], piece["merits"])
        return dict(zip(("sets", "merits"), best.ranked(), strict=True))


@dataclass(frozen=True)
class Permuted:
    """The search of its permutations, for the best merit of each."""

    task: Task
    n_traits: int
    seed: int
    strata: np.ndarray

    @property
    def key(self) -> str:
        return digest(self.task.key, self.n_traits, self.seed, self.strata)

    def run(self, scan: Scan) -> dict[str, Any]:
        return {"maxima": scan.null_maxima(self.n_traits, self.seed, self.strata)}

    def merge(self, pieces: Iterator[dict[str, Any]]) -> dict[str, Any]:
        maxima = np.full(self.n_traits, -np.inf)
        for piece in pieces:
            maxima = np.maximum(maxima, piece["maxima"])
        return {"maxima": maxima}


def run_shard(
    path: StrPath,
    search: Observed | Permuted,
    genotypes: Genotypes,
    shard: int,
    n_shards: int,
    device: Device,
    threads: int,
) -> None:
    task, began = search.task, time.perf_counter()
    tiles = shard_tiles(task.space, genotypes.n_samples, shard, n_shards)
    n_sets, label = (
        sum(tile.n_sets for tile in tiles),
        SETS[task.space.order] + ", permuted" * (search.n_traits > 1),
    )
    log.info("Searching %d %s with %d threads. Device: %s", n_sets, label, threads, device.description)
    with progress_bar(n_sets * search.n_traits, f"{label} {shard + 1}/{n_shards}") as progress:
        result = search.run(
            Scan(genotypes, task.trait, task.score, task.space, tiles, device, threads, progress)
        )
    seconds = time.perf_counter() - began
    log.info("Done in %.1f s.", seconds)
    identity = {"key": search.key, "shard": shard, "n_shards": n_shards, "n_sets": n_sets}
    save_arrays(path, result | identity | {"device": device.description, "seconds": seconds})


def merge_shards(path: StrPath, search: Observed | Permuted, shards: Sequence[StrPath]) -> None:
    """Merge one file at a time. One that is damaged or from another run is set aside, and stops the merge."""
    key, seconds, devices, refused, n_sets = search.key, [], set(), [], []

    def pieces() -> Iterator[dict[str, Any]]:
        for shard, file in enumerate(shards):
            try:
                piece = load_arrays(file)
                fits = (piece.get("key"), piece.get("shard"), piece.get("n_shards")) == (
                    key,
                    shard,
                    len(shards),
                )
                fault = "" if fits else "belongs to another run"
            except DamagedFileError:
                fault = "is damaged"
            if fault:
                Path(file).replace(f"{file}.refused")
                refused.append(f"{file} {fault}")
                continue
            seconds.append(piece["seconds"])
            devices.add(piece["device"])
            n_sets.append(piece["n_sets"])
            yield piece

    merged = search.merge(pieces())
    if refused:
        raise InputError(
            f"{len(refused)} of {len(shards)} shards cannot be merged: {refused[0]}. Each was renamed to "
            "end in .refused. Run the same command again to redo only these."
        )
    if sum(n_sets) != search.task.space.whole.n_sets:
        raise InputError(
            f"The shards in {Path(shards[0]).parent} do not cover the search. Delete them and run again."
        )
    save_arrays(path, merged | {"key": key, "devices": sorted(devices), "seconds": seconds})


def load_search(task: StrPath, strata: StrPath, extent: Mapping[str, int]) -> Observed | Permuted:
    """`extent` holds `top`, or else `permutations` and `seed`, which need the file of `strata`."""
    if "top" in extent:
        return Observed(load_task(task), extent["top"])
    return Permuted(load_task(task), extent["permutations"], extent["seed"], load_strata(strata))
