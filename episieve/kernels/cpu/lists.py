"""Turning the bits of one chunk of samples into a list of the rows of a panel, as `adders` reads it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.bits import popcount, trailing_zeros
from episieve.jit.compiled import lean_inner
from episieve.jit.simd import (
    BYTE_COMPRESSION,
    I8,
    I16,
    I64,
    TERNARY_LOGIC,
    VECTOR_BITS,
    Memory,
    Value,
    Variable,
    address_of,
    arguments_of,
    forget_memory,
    loop,
    scratch,
)
from episieve.kernels.cpu.adders import STEP
from episieve.kernels.cpu.panels import CHUNK_WORDS, ROW_WORDS

LIST_ROOM = 64 * CHUNK_WORDS + 64  # the longest list, and what may be written or read past it
STRIDE = 16  # words that are masked at once
SLOTS = 4  # offsets that fill a word
# With fewer words occupied, listing their samples one word at a time takes fewer instructions.
MANY_WORDS = 16 if TERNARY_LOGIC else 32


@intrinsic
def _take_from_every_word(_: Any, arguments: Any) -> Any:
    """List up to SLOTS samples of each of a chunk's words, and clear them.

    Returns how many were listed, and which words have more.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        words_at, target = arguments_of(builder, args[0])
        words, zero, lanes = Memory(words_at, I64), target.constant(0), VECTOR_BITS // 64
        packed, sizes = scratch(builder, I64, CHUNK_WORDS), scratch(builder, I64, CHUNK_WORDS)
        in_each_slot = sum(ROW_WORDS << 16 * slot for slot in range(SLOTS))
        for first in range(0, CHUNK_WORDS, lanes):
            rest, places, size = words.load(first, lanes), zero, zero
            for slot in range(SLOTS):
                places |= rest.trailing_zeros() << 16 * slot
                size = size.where(rest.equals(0), size + 2)
                rest &= rest - 1
            bases = zero.constant([(1 + 64 * (first + k)) * in_each_slot for k in range(lanes)])
            packed.store(first, places * ROW_WORDS + bases)
            sizes.store(first, size)
            words.store(first, rest)
        forget_memory(builder)  # single words come more cheaply from memory than from vectors
        cursor = target
        for word in range(CHUNK_WORDS):
            Memory(cursor, I64).store(0, packed.load(word))
            cursor += sizes.load(word)
        results = cursor - target >> 1, words.load(0, CHUNK_WORDS).equals(0).lane_mask() ^ -1
        return context.make_tuple(builder, signature.return_type, [result.value for result in results])

    return types.Tuple([types.int64, types.uint64])(arguments), emit


@intrinsic
def _store_word(_: Any, arguments: Any) -> Any:
    """The offsets of all the rows that a word picks, at once."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        if not BYTE_COMPRESSION:  # then it is never called
            return
        target, word, count, base = arguments_of(builder, args[0])
        rows = Value(builder, I8(0)).constant(list(range(64))).compressed(word)
        offsets = rows.resized(I16) * ROW_WORDS + base.resized(I16)
        Memory(target, I16).store(0, offsets.part(0, 32))
        with builder.if_then((count > 32).value, likely=False):
            Memory(target, I16).store(32, offsets.part(32, 32))

    return types.void(arguments), emit


@intrinsic
def select_words(_: Any, arguments: Any) -> Any:
    """Store the samples in `span` words that one mask lists. Returns which of the words have any."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        *addresses, span = arguments_of(builder, args[0])
        *sources, target = (Memory(address, I64) for address in addresses)
        occupied = Variable(span.constant(0))
        with loop(span.constant(0), span, STRIDE) as first:
            joined, left, if_joined, if_left = (source.load(first, STRIDE) for source in sources)
            selected = joined & if_joined | left & if_left
            target.store(first, selected)
            occupied.set(occupied.get() | (selected.equals(0).lane_mask() ^ (1 << STRIDE) - 1) << first)
        return occupied.get().value

    return types.uint64(arguments), emit


@lean_inner
def write_list(selected: np.ndarray, occupied: np.uint64, offsets: np.ndarray, end: int) -> int:
    """Returns the list's end. The empty row follows it STEP times, and after that anything may."""
    target = address_of(offsets)
    while not BYTE_COMPRESSION and popcount(occupied) >= MANY_WORDS:
        listed, occupied = _take_from_every_word((address_of(selected), target + 2 * end))
        end += listed
    while occupied:
        word = trailing_zeros(occupied)
        occupied &= occupied - np.uint64(1)
        present = selected[np.uint64(word)]
        base, cursor = (1 + 64 * word) * ROW_WORDS, end
        end += popcount(present)
        if BYTE_COMPRESSION:
            _store_word((target + 2 * cursor, np.int64(present), end - cursor, base))
        else:
            while cursor < end:
                for k in range(2):
                    offsets[np.uint64(cursor + k)] = base + trailing_zeros(present) * ROW_WORDS
                    present &= present - np.uint64(1)
                cursor += 2
    for k in range(STEP):
        offsets[np.uint64(end + k)] = 0
    return end
