"""What a search keeps: the best sets of one trait, or the best merit of each permutation.

Both are the same whatever the order in which sets are offered, so threads and shards merge freely.
"""

import numpy as np


class BestSets:
    """The `top` sets of highest merit. Ties go to the set whose SNPs come first."""

    def __init__(self, top: int, order: int, floor: float = -np.inf) -> None:
        self.top = top
        self.floors = np.full(1, floor)  # a set below this merit is not kept
        self._sets, self._merits = [np.empty((0, order), np.int64)], [np.empty(0)]
        self._unsorted = 0

    def offer(self, sets: np.ndarray, merits: np.ndarray, traits: np.ndarray | None = None) -> np.ndarray:
        """Take sets with their rows in rising order. Returns the traits whose floor may have risen."""
        keep = (merits >= self.floors[0]) & (merits > -np.inf)
        self._sets.append(sets[keep])
        self._merits.append(merits[keep])
        self._unsorted += len(self._merits[-1])
        if self._unsorted <= self.top // 8:
            return np.empty(0, np.int64)
        sets, merits = np.concatenate(self._sets), np.concatenate(self._merits)
        self._sets, self._merits, self._unsorted = [sets], [merits], 0
        if len(merits) >= self.top:
            self.floors[0] = np.partition(merits, -self.top)[-self.top]
            keep = merits >= self.floors[0]
            self._sets, self._merits = [sets[keep]], [merits[keep]]
            if keep.sum() > 2 * self.top:
                self._sets, self._merits = ([part] for part in self.ranked())
        return np.zeros(1, np.int64)

    def ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """The sets and their merits, best first."""
        sets, merits = np.concatenate(self._sets), np.concatenate(self._merits)
        ranks = np.lexsort((*sets.T[::-1], -merits))[: self.top]
        return sets[ranks], merits[ranks]


class Maxima:
    """Each trait's highest merit, in `floors`."""

    def __init__(self, n_traits: int) -> None:
        self.floors = np.full(n_traits, -np.inf)

    def offer(self, sets: np.ndarray, merits: np.ndarray, traits: np.ndarray) -> np.ndarray:
        raised = np.unique(traits[merits > self.floors[traits]])
        np.maximum.at(self.floors, traits, merits)
        return raised
