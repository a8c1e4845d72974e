"""One sweep of the genotypes that keeps the best sets of each of many traits."""

import math

import numpy as np

from episieve.data.responses import Responses
from episieve.scan.best import BestSets
from episieve.scan.engine import Scan

Ranked = tuple[np.ndarray, np.ndarray]  # sets and their merits, best first


class BestOfEach:
    """The `top` sets of each response, as a search of it alone would keep them."""

    def __init__(self, top: int, order: int, floor: float, n_responses: int) -> None:
        self._each = [BestSets(top, order, floor) for _ in range(n_responses)]
        self.floors = np.full(n_responses, floor)
        for number, best in enumerate(self._each):
            best.floors = self.floors[number : number + 1]  # a view, so that each raises its own
        # Offers are collected, since handing out a few sets to each response costs more than finding them.
        self._offers: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._waiting, self._most_waiting = 0, n_responses * top // 8

    def offer(self, sets: np.ndarray, merits: np.ndarray, which: np.ndarray) -> None:
        wanted = merits >= self.floors[which]
        self._offers.append((sets[wanted], merits[wanted], which[wanted]))
        self._waiting += int(wanted.sum())
        if self._waiting > self._most_waiting:
            self._hand_out()

    def _hand_out(self) -> None:
        if not self._offers:
            return
        sets, merits, which = map(np.concatenate, zip(*self._offers, strict=True))
        self._offers, self._waiting = [], 0
        by_response = np.argsort(which, kind="stable")
        numbers, starts = np.unique(which[by_response], return_index=True)
        for number, rows in zip(numbers, np.split(by_response, starts)[1:], strict=True):
            self._each[number].offer(sets[rows], merits[rows])

    def ranked(self) -> list[Ranked]:
        self._hand_out()
        return [best.ranked()[:2] for best in self._each]


def _sweep(scan: Scan, traits: np.ndarray, top: int, floor: float) -> list[Ranked]:
    size = Responses.of(traits[:1]).batch_size
    ranked = []
    for start in range(0, len(traits), size):
        responses = Responses.of(traits[start : start + size])
        best = BestOfEach(top, scan.design.order, floor, len(responses))
        scan.run(responses, best)
        ranked += best.ranked()
    return ranked


def best_of_each(scan: Scan, traits: np.ndarray, top: int) -> list[Ranked]:
    """`traits` has a standardised trait in each row, all of one kind.

    The sweep starts from the P value that somewhat more than `top` sets should beat by chance. A trait for
    which too few do is swept again from the bottom.
    """
    expected = 2 * top + 100
    if not scan.design.is_test or scan.n_sets <= expected:
        return _sweep(scan, traits, top, -np.inf)
    ranked = _sweep(scan, traits, top, math.log10(scan.n_sets / expected))
    if short := [number for number, (_, merits) in enumerate(ranked) if len(merits) < top]:
        for number, again in zip(short, _sweep(scan, traits[short], top, -np.inf), strict=True):
            ranked[number] = again
    return ranked
