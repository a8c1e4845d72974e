"""What is counted for one pivot, and the samples that it is counted over.

A group is the samples with one code of the pivot: one copy, two, or no call. Group 0 is everyone. A slot
holds one quantity of every group: slot 0 its samples, and each later slot a response's cases or values.
"""

from typing import NamedTuple

import numpy as np

JOINED, LEFT, NOBODY = range(3)
SIGNS = 1, -1  # of those that have joined a group, and of those that have left it


class Counts(NamedTuple):
    sums: np.ndarray  # bytes [panel, slot, group, what `adders` calls a moment]: by the partner's plane
    totals: np.ndarray  # int32 [slot, group]: whatever the partner's call


class Change(NamedTuple):
    """Makes a group's counts from nothing, or from those of the pivot before."""

    samples: np.ndarray  # uint64 [(JOINED, LEFT, NOBODY), word], padded to whole chunks
    group: int
    fresh: bool
    start: int  # the lanes that are needed
    stop: int
