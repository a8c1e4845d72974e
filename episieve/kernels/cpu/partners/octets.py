"""Reading a panel's rows for one code. An octet is eight samples, and a subset of them is a byte."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from episieve.jit.compiled import lean_inner
from episieve.jit.simd import I64, Memory, Value, arguments_of, loop, transposed
from episieve.kernels.cpu.panels import CHUNK_WORDS, PLANE_WORDS, ROW_WORDS

OCTET = 8
SUBSETS = 1 << OCTET
AHEAD = 32  # rows that are fetched before their turn; a list of rows needs room for so many more


@lean_inner
def find_rows(samples: np.ndarray, rows: np.ndarray) -> None:
    """Where the samples' rows start in a panel, in words. The empty row pads them to a whole octet."""
    for k, sample in enumerate(samples):
        rows[k] = (1 + sample + sample // (64 * CHUNK_WORDS)) * ROW_WORDS
    for k in range(len(samples), len(samples) + -len(samples) % OCTET):
        rows[k] = 0


def _reader(panel_at: Value, rows_at: Value, code: Value) -> Callable[[Value], Value]:
    """Gives the lanes that have the code in one row of the list. A code's bits are the panel's planes."""
    panel, rows = Memory(panel_at, I64), Memory(rows_at, I64)
    flips = [(code >> plane & 1) - 1 for plane in range(2)]

    def read(k: Value) -> Value:
        panel.prefetch(rows.load(k + AHEAD))
        one, two = (panel.load(rows.load(k) + plane * PLANE_WORDS, PLANE_WORDS) for plane in range(2))
        return (one ^ flips[0]) & (two ^ flips[1])

    return read


@intrinsic
def pack_rows(_: Any, arguments: Any) -> Any:
    """Fill uint64 packed[sample, word] from the first `count` of a panel's `rows`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        panel_at, rows_at, count, code, packed_at = arguments_of(builder, args[0])
        read = _reader(panel_at, rows_at, code)
        with loop(count.constant(0), count, 1) as k:
            Memory(packed_at, I64).store(k * PLANE_WORDS, read(k))

    return types.void(arguments), emit


@intrinsic
def pick_subsets(_: Any, arguments: Any) -> Any:
    """Fill uint8 subsets[octet, lane] from the first `count` of a panel's `rows`, up to a whole octet."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        panel_at, rows_at, count, code, subsets_at = arguments_of(builder, args[0])
        read = _reader(panel_at, rows_at, code)
        with loop(count.constant(0), count, OCTET) as first:
            for k, vector in enumerate(transposed([read(first + k) for k in range(OCTET)], 1)):
                Memory(subsets_at, I64).store((first + k) * PLANE_WORDS, vector)

    return types.void(arguments), emit
