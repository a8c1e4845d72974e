"""The interface between the search and a device."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from episieve.data.genotypes import Genotypes
from episieve.data.responses import Responses
from episieve.data.space import Space
from episieve.data.tiles import Tile
from episieve.kernels.sieve import cutoffs_for, sieve_constants
from episieve.stats.design import (
    TableDesign,
)


@dataclass(frozen=True)
class KernelInput:
    """All that a back end is given to sweep one batch of responses over a space."""

    genotypes: Genotypes  # mostly counting minor alleles, for speed; any coding gives the right answer
    rows: np.ndarray  # the row of `genotypes` at each position of the scan order, mostly rarest first
    has_missing: bool  # whether any of those rows has a missing call
    partners: float  # the sets of the space for each SNP of its first axis
    design: TableDesign
    responses: Responses
    constants: np.ndarray  # of each response
    # As `cutoffs_for` gives them. The search raises them in place as it goes; an older value is always safe.
    cutoffs: np.ndarray

    @classmethod
    def of(
        cls, genotypes: Genotypes, space: Space, design: TableDesign, responses: Responses, floors: np.ndarray
    ) -> "KernelInput":
        """`floors` holds the merit that each response's sets must reach."""
        constants = sieve_constants(responses, genotypes.n_samples)
        cutoffs = cutoffs_for(floors, design, constants)
        return cls(
            genotypes, space.rows, space.has_missing, space.partners, design, responses, constants, cutoffs
        )

    def raise_cutoffs(self, which: np.ndarray, floors: np.ndarray) -> None:
        self.cutoffs[:, which] = cutoffs_for(floors, self.design, self.constants[which])


class Backend(Protocol):
    """A device, set up for one input."""

    sides: tuple[int, ...]  # the largest tile that `nominate` takes
    threaded: bool  # whether several threads should call `nominate` at once

    def nominate(self, tile: Tile) -> Iterator[np.ndarray]:
        """Batches of candidates, as int64 rows: a set's positions, then the number of the response.

        Every set of the tile that reaches a response's cutoff is given exactly once for it. Sets that fall
        short may be given too, but none from outside the tile. The cutoffs may rise at each `yield`.
        A thread works on one tile at a time.
        """
        ...
