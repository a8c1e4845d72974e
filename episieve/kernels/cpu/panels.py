"""Panels: bit rows turned sample-major, so that one vector holds one sample's bit for many lanes.

A lane is a SNP or a permutation. A panel is uint64 [chunk, 1 + sample, plane x 4 words], with LANES lanes
to a plane. Samples come in chunks that stay in the level-2 cache. Row 0 of each chunk is empty and pads
lists of rows. Lane t is bit 8 (t % 32) + t // 32 of its plane, which is where `adders` looks for it.
"""

from typing import NamedTuple

import numpy as np

from episieve.compiled import compiled

LANES = 256
PLANE_WORDS = LANES // 64
CHUNK_WORDS = 64
EMPTY = np.uint64(0)


class Layers(NamedTuple):
    """Panels whose column sums make up the counts. Only a quantitative trait's permutations need several."""

    panels: np.ndarray  # uint64 [layer, chunk, row, word]
    lanes: np.ndarray  # the first lane that each layer adds to
    weights: np.ndarray  # of each layer; 1 for the first that adds to its lanes, and for no other

    @classmethod
    def single(cls, planes: int, words: int) -> "Layers":
        return cls(empty_panels(1, planes, words), np.zeros(1, np.int64), np.ones(1, np.int64))


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array that starts on a cache line."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + size].view(dtype).reshape(shape)


def empty_panels(layers: int, planes: int, words: int) -> np.ndarray:
    rows = 1 + 64 * min(words, CHUNK_WORDS)
    return aligned_zeros((layers, -(-words // CHUNK_WORDS), rows, planes * PLANE_WORDS), np.uint64)


@compiled
def fill_panel(bits: np.ndarray, lanes: np.ndarray, panel: np.ndarray) -> None:
    """Transpose up to LANES rows `lanes` of `bits`, uint64 [row, plane, word], into `panel`."""
    width = panel.shape[2]
    for chunk in range(len(panel)):
        rows = panel[chunk, 1:].reshape(-1)
        first = chunk * CHUNK_WORDS
        words = min(CHUNK_WORDS, bits.shape[2] - first)
        for block in range(0, words, 8):  # a cache line of each source row at a time
            stop = min(block + 8, words)
            for column in range(width):
                for bit in range(64):
                    place = 64 * (column % PLANE_WORDS) + bit
                    lane = 32 * (place % 8) + place // 8
                    row = lanes[lane] if lane < len(lanes) else -1
                    for word in range(block, stop):
                        source = bits[row, column // PLANE_WORDS, first + word] if row >= 0 else EMPTY
                        rows[np.uint64((64 * word + bit) * width + column)] = source
            # Transpose each 64 x 64 square of bits by swapping ever smaller corners.
            shift, mask = np.uint64(32), np.uint64(0xFFFFFFFF)
            while shift:
                run = np.int64(shift) * width
                for start in range(64 * block * width, 64 * stop * width, 2 * run):
                    for k in range(run):
                        low, high = np.uint64(start + k), np.uint64(start + run + k)
                        swap = (rows[low] >> shift ^ rows[high]) & mask
                        rows[low] ^= swap << shift
                        rows[high] ^= swap
                shift >>= np.uint64(1)
                mask ^= mask << shift
