"""The plain back end: CuPy's float32 matrix product counts, and plain.cu screens the counts.

It serves GPUs without one-bit instructions, and is the baseline for the tensor cores. It counts the same
cells as they do. Its matrices hold only 0 and 1, so the counts are exact, with TF32 too.
"""

import math

import numpy as np

from episieve.kernels.cuda.backend import GpuBackend, Work
from episieve.kernels.cuda.gpu import DeviceArray
from episieve.kernels.cuda.operands import CHUNK_WORDS, Operand, blocks_for
from episieve.kernels.cuda.variants import CHUNK, THREADS

MOST_ROWS = 4096


class PlainBackend(GpuBackend):
    block_sets = THREADS

    def _sides(self, memory: int) -> tuple[int, ...]:
        variant, rows = self.variant, MOST_ROWS

        def needed() -> int:
            columns = self.layout.n_columns if variant.sweep else rows
            return 24 * rows * columns + 6 * (rows + columns) * max(rows, CHUNK)

        while rows > 32 and needed() > memory:
            rows //= 2
        self.slab = max(1, rows // CHUNK)  # chunks in one product
        depth = variant.order - 1 + variant.sweep
        side = max(1, int(rows ** (1 / depth) + 1e-9) // variant.planes)
        return (side,) * depth + (() if variant.sweep else (rows // variant.planes,))

    def _matrix(self, operands: list[Operand], first: int, stop: int) -> DeviceArray:
        """float32 [plane and row of each operand in turn, sample], for chunks of one segment."""
        cupy, width = self.gpu.cupy, (stop - first) * CHUNK_WORDS
        words = None
        for operand in operands:
            start = first % len(operand.bits)
            part = operand.bits[start : start + stop - first].transpose(1, 2, 0, 3)
            rows = cupy.ascontiguousarray(part).reshape(-1, width)
            words = rows if words is None else (words[:, None] & rows).reshape(-1, width)
        bits = cupy.unpackbits(cupy.ascontiguousarray(words).view(np.uint8))
        return bits.reshape(-1, 32 * width).astype(np.float32)

    def _product(self, operands: list[Operand]) -> DeviceArray:
        """The counts that plain.cu reads."""
        heights = [operand.bits.shape[1] * operand.bits.shape[2] for operand in operands]
        counts = self.gpu.cupy.zeros((2 - self.variant.sweep, math.prod(heights[:-1]), heights[-1]), np.int32)
        running, start = counts[-1], 0
        for number, (stop, factor) in enumerate(self.layout.segments.tolist()):
            for first in range(start, stop, self.slab):
                chunks = first, min(first + self.slab, stop)
                product = self._matrix(operands[:-1], *chunks) @ self._matrix(operands[-1:], *chunks).T
                running += product.astype(np.int32)
            running *= factor
            if number == self.layout.sums_after and not self.variant.sweep:
                counts[0] = running
            start = stop
        return counts

    def _pair_table(self, first: Operand, second: Operand) -> DeviceArray:
        counts = self._product([first, second]).reshape(2, 2, len(first.positions), 2, len(second.positions))
        return self.gpu.cupy.ascontiguousarray(counts[::-1].transpose(2, 4, 0, 1, 3))

    def _work(self, operands: list[Operand]) -> Work:
        job, program, counts = self.job, self.variant.plain_program(), self._product(operands)
        job["axes"][0, : len(operands)] = [operand.axis(1) for operand in operands]

        def launch(first: int, stop: int) -> None:
            job["first"], job["counts"] = first, counts.data.ptr
            self.gpu.launch(program, "screen_counts", stop - first, job)

        blocks = blocks_for(math.prod(len(operand.positions) for operand in operands), THREADS)
        return Work(blocks, blocks, launch)
