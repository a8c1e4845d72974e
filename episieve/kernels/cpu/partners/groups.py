"""Which samples to count for each group of a pivot, so that few are counted anew for the next one.

A group that is much like that of the pivot before is carried over from it. Even unrelated SNPs have many
carriers in common. Those are counted apart, at the group's spare place, where the next pivot finds them.
"""

from typing import NamedTuple

import numpy as np

from episieve.data.genotypes import words_for
from episieve.jit.bits import popcount, trailing_zeros
from episieve.jit.compiled import lean, lean_inner
from episieve.kernels.cpu.partners.counts import NOWHERE, Change

LEAST_SHARED = 128  # samples that are worth counting apart
SHARED, REST = range(2)


class Pivots(NamedTuple):
    planes: np.ndarray  # of all SNPs
    snps: np.ndarray  # the pivots' rows of `planes`
    carried: np.ndarray  # flags [pivot, plane]: whether the group is counted from that of the pivot before
    first_lanes: np.ndarray  # of each pivot. They never fall, so a pivot finds all its lanes counted
    n_lanes: int


class Groups(NamedTuple):
    """What one pivot leaves to the next."""

    places: np.ndarray  # of each group
    parts: np.ndarray  # uint64 [group, (SHARED with the next pivot, the REST), word]
    samples: np.ndarray  # room for those of the changes


def groups_for(codes: int, n_samples: int) -> Groups:
    parts = np.zeros((1 + codes, REST + 1, words_for(n_samples)), np.uint64)
    return Groups(np.arange(1 + codes), parts, np.zeros(n_samples, np.int32))


@lean_inner
def _size(bits: np.ndarray) -> int:
    size = 0
    for word in bits:
        size += popcount(word)
    return size


@lean_inner
def _subtract(bits: np.ndarray, others: np.ndarray, rest: np.ndarray) -> None:
    for word in range(len(bits)):
        rest[word] = bits[word] & ~others[word]


@lean_inner
def _clear(bits: np.ndarray) -> None:
    for word in range(len(bits)):
        bits[word] = 0


@lean_inner
def _list(bits: np.ndarray, samples: np.ndarray) -> int:
    """Returns how many `samples` it has filled in."""
    count = 0
    for word, rest in enumerate(bits):
        while rest:
            samples[count] = 64 * word + trailing_zeros(rest)
            rest &= rest - np.uint64(1)
            count += 1
    return count


@lean_inner
def _spare_place(groups: Groups, group: int) -> int:
    return group if groups.places[group] != group else group + len(groups.places) - 1


@lean
def begin(groups: Groups, pivots: Pivots) -> Change:
    """Forget the last tile. Returns the change that counts everyone."""
    for group in range(len(groups.parts)):
        _clear(groups.parts[group, SHARED])
    samples = groups.samples
    for sample in range(len(samples)):
        samples[sample] = sample
    return Change(0, (NOWHERE, NOWHERE), samples, len(samples), pivots.first_lanes[0], pivots.n_lanes)


@lean
def carry_over(groups: Groups, pivots: Pivots, pivot: int, group: int) -> Change:
    """Adds the samples that have joined the group, and subtracts those that have left it.

    Nothing is waiting at the spare place, since `count_anew` shares nothing with a carried group.
    """
    own = pivots.planes[pivots.snps[pivot], group - 1]
    previous = pivots.planes[pivots.snps[pivot - 1], group - 1]
    rest = groups.parts[group, REST]
    _subtract(own, previous, rest)
    joined = _list(rest, groups.samples)
    _subtract(previous, own, rest)
    left = _list(rest, groups.samples[joined:])
    place = groups.places[group]
    samples = groups.samples[: joined + left]
    return Change(place, (place, NOWHERE), samples, joined, pivots.first_lanes[pivot], pivots.n_lanes)


@lean
def count_anew(groups: Groups, pivots: Pivots, pivot: int, group: int) -> tuple[Change, Change]:
    """The first change counts what is shared with the next pivot, if anything. The second makes the group."""
    shared = groups.parts[group, SHARED]
    rest = groups.parts[group, REST]
    inheriting = _size(shared) > 0
    if inheriting:
        groups.places[group] = _spare_place(groups, group)
    place = groups.places[group]
    spare = _spare_place(groups, group)

    _subtract(pivots.planes[pivots.snps[pivot], group - 1], shared, rest)
    sharing = pivot + 1 < len(pivots.snps) and not pivots.carried[pivot + 1, group - 1]
    if sharing:
        following = pivots.planes[pivots.snps[pivot + 1], group - 1]
        for word in range(len(rest)):
            shared[word] = rest[word] & following[word]
        sharing = _size(shared) >= LEAST_SHARED
    if not sharing:
        _clear(shared)
    _subtract(rest, shared, rest)

    apart = groups.samples[: _list(shared, groups.samples)]
    room = groups.samples[len(apart) :]
    others = room[: _list(rest, room)]
    start = pivots.first_lanes[pivot]
    sources = place if inheriting else NOWHERE, spare if sharing else NOWHERE
    before = NOWHERE if sharing else spare  # with nothing to share, the spare place stays as it is
    return (
        Change(spare, (before, NOWHERE), apart, len(apart), start, pivots.n_lanes),
        Change(place, sources, others, len(others), start, pivots.n_lanes),
    )
