"""How many sets reach a level together with a given one, because their SNPs are in LD with its SNPs.

Only sets of the search that really reach the level are counted. So a cluster that is missed in part makes the
P value larger, and never smaller.
"""

from typing import NamedTuple

import numpy as np

from episieve.data.genotypes import ONE, TWO, Genotypes
from episieve.data.space import Space
from episieve.data.spacing import Spacing
from episieve.jit.bits import popcount
from episieve.jit.compiled import compiled, inner, lean_inner
from episieve.nulls.permutations import mix
from episieve.nulls.steered.sliced import Sliced, merit_of
from episieve.nulls.steered.walk import TIE
from episieve.stats.design import TableDesign

# A SNP's neighbours have these ranks by r². The later ones lead out of a run of near copies.
RANKS = np.array([0, 1, 2, 3, 5, 8, 13, 21, 34, 55])
LEAST_R2 = 0.1
COMPARED_WORDS = 200_000  # for one SNP's neighbours, which bounds how far away they are sought
LEAST_REACH = 64
SLACK = 1.0  # the search goes on through sets that fall this much short of the level
MOST_SETS = 1024  # scored for one cluster


class Linkage(NamedTuple):
    """The searched SNPs in input order. Neighbours are found when first needed."""

    rows: np.ndarray
    positions: np.ndarray  # in the scan order
    ends: np.ndarray  # [axis, (start, stop)] of the positions of a set of the search
    places: np.ndarray  # on the genome
    distance: int  # the least between two places of a set
    means: np.ndarray
    deviations: np.ndarray
    neighbours: np.ndarray  # int32 [SNP, 1 + rank]: 1 more than their number once known, then each

    def fresh(self) -> "Linkage":
        """For another thread."""
        return self._replace(neighbours=np.zeros(self.neighbours.shape, np.int32))


def linkage_of(genotypes: Genotypes, space: Space) -> Linkage:
    positions = np.argsort(space.rows)
    rows = space.rows[positions]
    one, two, _ = genotypes.counts()[rows].T / genotypes.n_samples
    means = one + 2 * two
    deviations = np.sqrt(np.maximum(one + 4 * two - means**2, 1e-12))
    ends = np.array([(axis.start, axis.stop) for axis in space.whole.ranges])
    spacing = space.spacing or Spacing(np.arange(genotypes.n_snps), 1)
    neighbours = np.zeros((len(rows), 1 + len(RANKS)), np.int32)
    return Linkage(
        rows, positions, ends, spacing.places[rows], spacing.distance, means, deviations, neighbours
    )


@inner
def _find_neighbours(planes: np.ndarray, n_samples: int, linkage: Linkage, snp: int) -> None:
    """A missing call counts as the common genotype, which is good enough to rank them."""
    rows, means, deviations = linkage.rows, linkage.means, linkage.deviations
    reach = max(LEAST_REACH, COMPARED_WORDS // (2 * planes.shape[2]))
    first, stop = max(0, snp - reach), min(len(rows), snp + reach + 1)
    squares = np.zeros(stop - first)
    for other in range(first, stop):
        own, row = rows[snp], rows[other]
        total = 0
        for word in range(planes.shape[2]):
            one, two = planes[own, ONE, word], planes[own, TWO, word]
            total += popcount(one & planes[row, ONE, word]) + 4 * popcount(two & planes[row, TWO, word])
            total += 2 * popcount(one & planes[row, TWO, word] | two & planes[row, ONE, word])
        covariance = total / n_samples - means[snp] * means[other]
        squares[other - first] = (covariance / (deviations[snp] * deviations[other])) ** 2 * (other != snp)
    found = 0
    for rank in range(RANKS[-1] + 1):
        best = squares.argmax()
        if squares[best] < LEAST_R2:
            break
        squares[best] = 0
        if rank == RANKS[found]:
            found += 1
            linkage.neighbours[snp, found] = first + best
    linkage.neighbours[snp, 0] = 1 + found


@lean_inner
def _is_searched(linkage: Linkage, snps: np.ndarray) -> bool:
    for snp in snps:
        axis = close = 0
        for other in snps:
            axis += linkage.positions[other] < linkage.positions[snp]
            close += abs(linkage.places[other] - linkage.places[snp]) < linkage.distance
        if close > 1 or not linkage.ends[axis, 0] <= linkage.positions[snp] < linkage.ends[axis, 1]:
            return False
    return True


@lean_inner
def _is_new(seen: np.ndarray, snps: np.ndarray) -> bool:
    """Enter a set, whatever the order of its SNPs, in a hash table."""
    key = np.uint64(0)
    for snp in snps:
        key += mix(np.uint64(snp + 1))
    place = np.int64(key % np.uint64(len(seen)))
    while seen[place] and seen[place] != key:
        place = (place + 1) % len(seen)
    new = seen[place] != key
    seen[place] = key
    return new


@compiled
def cluster_size(
    planes: np.ndarray,
    n_samples: int,
    trait: Sliced,
    design: TableDesign,
    linkage: Linkage,
    start: np.ndarray,
    level: float,
) -> int:
    """From the set `start`, which is above the level under this one response, replace one SNP at a time."""
    seen = np.zeros(2 * MOST_SETS, np.uint64)
    queue = np.empty((MOST_SETS + 1, len(start)), np.int64)
    rows = np.empty(len(start), np.int64)
    for axis in range(len(start)):
        queue[0, axis] = start[axis]
    _is_new(seen, queue[0])
    size, queued, scored, done = 1, 1, 0, 0
    while done < queued:
        for axis in range(len(start)):
            snp = queue[done, axis]
            if not linkage.neighbours[snp, 0]:
                _find_neighbours(planes, n_samples, linkage, snp)
            for neighbour in linkage.neighbours[snp, 1 : linkage.neighbours[snp, 0]]:
                snps = queue[queued]
                for k in range(len(start)):
                    snps[k] = neighbour if k == axis else queue[done, k]
                    rows[k] = linkage.rows[snps[k]]
                if not (_is_searched(linkage, snps) and _is_new(seen, snps)):
                    continue
                merit = merit_of(planes, rows, trait, design)
                size += merit > level + TIE
                queued += merit > level - SLACK
                scored += 1
                if scored == MOST_SETS:
                    return size
        done += 1
    return size
