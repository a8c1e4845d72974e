"""The sets to search, and the order in which their SNPs are scanned."""

from dataclasses import dataclass

import numpy as np

from episieve.data.genotypes import MISSING, Genotypes
from episieve.data.spacing import Spacing
from episieve.data.tiles import Tile


@dataclass(frozen=True)
class Space:
    rows: np.ndarray  # the row of the genotypes at each position
    carriers: np.ndarray  # at each position, the share of samples off the common genotype
    has_missing: bool
    whole: Tile
    spacing: Spacing | None = None  # leaves out some of the tile's sets

    @property
    def order(self) -> int:
        return len(self.whole.ranges)

    @property
    def n_sets(self) -> int:
        """That are tested."""
        if not self.spacing:
            return self.whole.n_sets
        # No pair lies within the SNPs that are in only one of two lists.
        alone = self.rows[: self.whole.ranges[-1].start], self.rows[self.whole.ranges[0].stop :]
        within = sum(self.spacing.count(rows, self.order) for rows in alone)
        return self.spacing.count(self.rows, self.order) - within

    @property
    def partners(self) -> float:
        """The sets of the tile for each SNP of its first axis."""
        return self.whole.n_sets / max(1, len(self.whole.ranges[0]))

    def admits(self, sets: np.ndarray) -> np.ndarray:
        """Flags for those of the tile's sets, given as rows of the genotypes, that are tested."""
        return self.spacing.admits(sets) if self.spacing else np.ones(len(sets), bool)


def space_of(
    genotypes: Genotypes,
    order: int,
    snps: np.ndarray | None = None,
    against: np.ndarray | None = None,
    spacing: Spacing | None = None,
) -> Space:
    """All sets of the rows `snps`, or every pair of one of `snps` with one of `against`, each once.

    SNPs only in `snps` come first, then those in both lists, then those only in `against`. Within each
    part the rarest come first, since the cost of a set follows its first SNPs' carriers.
    """
    first, last = np.zeros((2, genotypes.n_snps), bool)
    first[slice(None) if snps is None else snps] = True
    last[first if against is None else against] = True
    counts = genotypes.counts()
    carriers = counts.sum(axis=1)
    parts = [np.flatnonzero(flags) for flags in (first & ~last, first & last, last & ~first)]
    rows = np.concatenate([part[np.argsort(carriers[part], kind="stable")] for part in parts]).astype(
        np.int64
    )
    whole = Tile((range(int(first.sum())),) * (order - 1) + (range(len(parts[0]), len(rows)),))
    return Space(
        rows, carriers[rows] / genotypes.n_samples, bool(counts[rows, MISSING].any()), whole, spacing
    )
