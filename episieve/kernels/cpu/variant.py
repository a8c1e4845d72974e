"""What the CPU's vector code is compiled for."""

from typing import NamedTuple

from episieve.data.genotypes import ONE, TWO
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.missing import any_in_plane
from episieve.kernels.cpu.panels import LANES
from episieve.kernels.cpu.refine_roughly import Queue

SWEEP_LANES = 2 * LANES


def _absent_class(problem: KernelInput) -> int:
    for plane in ONE, TWO:
        if not any_in_plane(problem.genotypes.planes, problem.rows, plane):
            return 1 + plane
    return 0


class CpuVariant(NamedTuple):
    order: int
    score: int
    binary: bool
    sweep: bool
    codes: int  # planes per SNP: 3 with missing calls, else 2
    absent: int  # a genotype that no SNP has, as 1 in inbred lines and 2 in backcrosses; or 0
    count_bits: int  # 16 where they hold every count, else 32
    vector: int  # lanes per vector of floats

    @classmethod
    def of(cls, problem: KernelInput, vector_bits: int) -> "CpuVariant":
        """For the SNPs that have no missing calls."""
        binary = problem.responses.binary
        return cls(
            order=problem.design.order,
            score=problem.design.score,
            binary=binary,
            sweep=len(problem.responses) > 1,
            codes=2,
            absent=_absent_class(problem),
            count_bits=16 if binary and problem.genotypes.n_samples < 2**15 else 32,
            vector=vector_bits // 32,
        )

    @property
    def depth(self) -> int:
        """The SNPs in a pivot set."""
        return self.order if self.sweep else self.order - 1

    @property
    def counted(self) -> tuple[int, ...]:
        """The codes that occur: 1 and 2 for those genotypes, and 3 for no call."""
        return tuple(code for code in range(1, self.codes + 1) if code != self.absent)

    @property
    def groups(self) -> int:
        """Of one pivot set."""
        return len(self.counted) ** self.depth

    @property
    def counted_lanes(self) -> int:
        """Per vector of counts."""
        return self.vector * 32 // self.count_bits

    @property
    def queue(self) -> Queue:
        return Queue(self.order, self.score, self.binary, self.vector)

    @property
    def block(self) -> int:
        """The counts of one group: a sum per permutation, or [moment, the lane's plane, lane]."""
        return SWEEP_LANES if self.sweep else 2 * self.codes * LANES

    @property
    def block_bytes(self) -> int:
        return self.block * self.count_bits // 8
