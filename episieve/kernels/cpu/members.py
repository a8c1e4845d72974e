"""Lists of the samples in each cell of the pivot sets, as the rows of a panel to add up.

A group is one cell of one set in which every SNP is off its common genotype: it has one copy, two, or
(if there are three `codes`) no call. The empty set has one group, of everyone. A group has a list for
each chunk of samples and each mask; masks split the samples by their trait.

Where a set's last SNP is much like the one before it, the lists hold only the samples that have joined
the group or left it, and the counts are carried over from the group before (Zhang et al. 2010).
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.bits import popcount
from episieve.jit.compiled import compiled, lean, lean_inner
from episieve.jit.simd import I64, Memory, address_of, arguments_of
from episieve.kernels.cpu.adders import LENGTH, RUN_FIELDS, START, STEP, WEIGHTS
from episieve.kernels.cpu.lists import LIST_ROOM, select_words, write_list
from episieve.kernels.cpu.masks import Masks
from episieve.kernels.cpu.panels import CHUNK_WORDS, aligned_zeros
from episieve.kernels.cpu.pivots import Pivots

JOINED, LEFT, SELECTED, NOBODY = range(4)  # rows of the words to work in
LIST_COST = 128  # a model: the rows that take as long as starting and finishing two more lists


class Members(NamedTuple):
    """A piece is the lists of one group in one chunk. Pieces lie in the order of counting: by batch of
    groups, then by chunk, then by group. The groups of the smaller sets are the first batch.
    """

    offsets: np.ndarray  # uint16: all lists, each padded to a multiple of STEP
    runs: np.ndarray  # int32 [run, field]: the lists that are not empty, as `adders` reads them
    bounds: np.ndarray  # where each piece's runs start
    totals: np.ndarray  # int32 [group, moment]
    sources: np.ndarray  # of each group, the one whose counts it carries over, or -1


@intrinsic
def _and_chunk(_: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        target, source = (Memory(address, I64) for address in arguments_of(builder, args[0]))
        target.store(0, target.load(0, CHUNK_WORDS) & source.load(0, CHUNK_WORDS))

    return types.void(arguments), emit


@lean_inner
def _intersect(planes: np.ndarray, snps: np.ndarray, group: np.ndarray, first: int, cell: np.ndarray) -> None:
    """The group's samples in a chunk's words from `first` on."""
    span = min(CHUNK_WORDS, planes.shape[2] - first)
    for word in range(CHUNK_WORDS):
        cell[word] = ~np.uint64(0) if word < span else np.uint64(0)
    for axis in range(len(group)):
        if group[axis, 0] >= 0:
            bits = planes[np.uint64(snps[np.uint64(group[axis, 0])]), np.uint64(group[axis, 1])]
            if span == CHUNK_WORDS:
                _and_chunk((address_of(cell), address_of(bits) + 8 * first))
            else:
                for word in range(span):
                    cell[word] &= bits[np.uint64(first + word)]


@lean_inner
def _write_piece(
    masks: Masks, members: Members, work: np.ndarray, group: int, first: int, span: int, run: int, start: int
) -> tuple[int, int]:
    """The lists of the samples in the rows JOINED and LEFT of `work`. Returns the next run and offset."""
    (offsets, runs, _, totals, sources), (bits, weights, n_joining) = members, masks
    carried, selected = sources[group] >= 0, work[SELECTED]
    joined, left = address_of(work[JOINED]), address_of(work[LEFT if carried else NOBODY])
    for word in range(span, CHUNK_WORDS):
        selected[np.uint64(word)] = 0
    if not select_words((joined, left, joined, left, address_of(selected), span)):
        return run, start
    for mask in range(len(bits) if carried else n_joining):
        flags = address_of(bits) + mask * bits.strides[0] + 8 * first
        occupied = select_words((joined, left, flags, flags + bits.strides[1], address_of(selected), span))
        if occupied:
            end = write_list(selected, occupied, offsets, start)
            at = np.uint64(run)
            runs[at, START], runs[at, LENGTH] = np.uint64(start) // np.uint64(STEP), end - start
            for moment in range(2):
                runs[at, WEIGHTS + moment] = weights[mask, moment]
                totals[np.uint64(group), moment] += weights[mask, moment] * (end - start)
            run, start = run + 1, end + (STEP - 1) & -STEP
    return run, start


@lean
def _write_lists(
    planes: np.ndarray,
    snps: np.ndarray,
    groups: np.ndarray,
    pieces: np.ndarray,
    masks: Masks,
    members: Members,
    work: np.ndarray,
    piece: int,
    start: int,
) -> tuple[int, int]:
    """From `piece` on, and from `start` in the offsets, while they are sure to fit. Returns both anew."""
    joined, left, run = work[JOINED], work[LEFT], members.bounds[piece]
    while piece < len(pieces) and start + len(masks.bits) * LIST_ROOM <= len(members.offsets):
        group, first = pieces[piece, 0], CHUNK_WORDS * pieces[piece, 1]
        _intersect(planes, snps, groups[group], first, joined)
        source = members.sources[group]
        if source >= 0:
            _intersect(planes, snps, groups[source], first, left)
            for word in range(CHUNK_WORDS):
                joined[word], left[word] = joined[word] & ~left[word], left[word] & ~joined[word]
        span = min(CHUNK_WORDS, planes.shape[2] - first)
        run, start = _write_piece(masks, members, work, group, first, span, run, start)
        piece += 1
        members.bounds[piece] = run
    return piece, start


@compiled
def _carry_totals(totals: np.ndarray, sources: np.ndarray) -> None:
    for group, source in enumerate(sources):
        for moment in range(2 if source >= 0 else 0):
            totals[group, moment] += totals[source, moment]


@compiled
def _pieces(smaller: int, n_groups: int, batch: int, chunks: int) -> np.ndarray:
    """[piece, (group, chunk)]"""
    pieces, piece = np.empty((n_groups * chunks, 2), np.int32), 0
    start, stop = 0, smaller
    while start < n_groups:
        for chunk in range(chunks):
            for group in range(start, stop):
                pieces[piece, 0], pieces[piece, 1] = group, chunk
                piece += 1
        start, stop = stop, min(stop + batch, n_groups)
    return pieces


@compiled
def resembles_previous(planes: np.ndarray, snps: np.ndarray, chunks: int) -> np.ndarray:
    """Flags [SNP, plane]. Carrying counts over must save more rows than its further lists cost."""
    alike = np.zeros((len(snps), planes.shape[1]), np.bool_)
    for snp in range(1, len(snps)):
        for plane in range(planes.shape[1]):
            own, previous = planes[snps[snp], plane], planes[snps[snp - 1], plane]
            size = changes = 0
            for word in range(len(own)):
                size += popcount(own[word])
                changes += popcount(own[word] ^ previous[word])
            alike[snp, plane] = changes + min(changes, LIST_COST * chunks) <= size
    return alike


def list_members(
    planes: np.ndarray, snps: np.ndarray, pivots: Pivots, batch: int, masks: Masks, offsets: np.ndarray
) -> Members:
    """`snps` are the tile's rows of `planes`, and `batch` the groups that are counted together.

    `offsets` is reused if it is long enough.
    """
    groups, chunks = pivots.groups, masks.bits.shape[2] // CHUNK_WORDS
    pieces = _pieces(int(pivots.first_group[0, -1]), len(groups), batch, chunks)
    members = Members(
        offsets,
        np.empty((len(pieces) * len(masks.bits), RUN_FIELDS), np.int32),
        np.zeros(1 + len(pieces), np.int64),
        np.zeros((len(groups), 2), np.int32),
        np.where(resembles_previous(planes, snps, chunks)[tuple(pivots.last.T)], pivots.previous, -1),
    )
    work = aligned_zeros((NOBODY + 1, CHUNK_WORDS), np.uint64)
    piece, end = _write_lists(planes, snps, groups, pieces, masks, members, work, 0, 0)
    while piece < len(pieces):
        longer = np.empty(2 * len(members.offsets) + len(masks.bits) * LIST_ROOM, np.uint16)
        longer[:end] = members.offsets[:end]
        members = members._replace(offsets=longer)
        piece, end = _write_lists(planes, snps, groups, pieces, masks, members, work, piece, end)
    _carry_totals(members.totals, members.sources)
    return members
