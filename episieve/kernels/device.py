"""Choosing a device, opening its back end, and handing the work of a GPU that fails to the CPU."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Self, TypeVar

from episieve.data.devices import GPU_ORDERS, STAND_IN, stand_in_warning
from episieve.data.errors import InputError
from episieve.data.responses import Responses
from episieve.data.sets import SETS
from episieve.data.space import Space
from episieve.kernels.backend import Backend, KernelInput
from episieve.kernels.cpu.choice import batches_to_sweep, open_cpu
from episieve.kernels.cuda.faults import GpuError
from episieve.kernels.cuda.gpu import Gpu, NoGpuError, find_gpu
from episieve.kernels.cuda.opener import Opener
from episieve.kernels.cuda.plain import PlainBackend
from episieve.kernels.cuda.tensor import TensorBackend

log = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Device:
    kind: str  # cpu or gpu
    description: str  # which one and why, for the log and the report

    def open(self, problem: KernelInput) -> Backend:
        return open_cpu(problem)

    def batches(self, responses: Responses, space: Space, work: float) -> list[slice]:
        """The runs of responses to open a back end for, in a search of `work` sets x samples."""
        return batches_to_sweep(responses, space, work)

    def serving(self, order: int) -> "Device":
        """This device, or the CPU for sets that it has no kernel for."""
        return self if self.kind == "cpu" or order in GPU_ORDERS else _for_want_of_a_kernel(order)

    def carry_out(self, work: Callable[["Device"], Result]) -> Result:
        """Call `work` with this device. It may be called again with another, and must then start afresh."""
        return work(self)

    def turn(self) -> AbstractContextManager[None]:
        """Waits until no other process is timing this device, and keeps the others waiting."""
        return nullcontext()


def _for_want_of_a_kernel(order: int) -> Device:
    return Device("cpu", f"CPU, because there is no GPU kernel for {SETS[order]}")


def _stand_in(reason: str) -> Device:
    description = f"{STAND_IN}, because {reason}"
    log.warning("%s", stand_in_warning(description))
    return Device("cpu", description)


@dataclass(frozen=True)
class GpuDevice(Device):
    opener: Opener

    @classmethod
    def of(cls, gpu: Gpu, plain: bool = False, tune: bool = True) -> Self:
        """With the tensor cores, unless the GPU has no one-bit instructions or `plain` is set."""
        name = f"GPU ({gpu.name}, sm_{gpu.arch})"
        if plain or not gpu.has_bit_products:
            reason = "as requested" if plain else "because it has no one-bit tensor cores"
            return cls(
                "gpu", f"{name}, with plain matrix products {reason}", Opener(gpu, PlainBackend, False)
            )
        return cls("gpu", f"{name}, with one-bit tensor cores", Opener(gpu, TensorBackend, tune))

    def open(self, problem: KernelInput) -> Backend:
        return self.opener.open(problem)

    def batches(self, responses: Responses, space: Space, work: float) -> list[slice]:
        return [slice(0, len(responses))]

    def turn(self) -> AbstractContextManager[None]:
        return self.opener.gpu.turn()


class OptionalGpu(GpuDevice):
    """If it fails, all that it found is dropped, and the CPU does the work from the start."""

    def carry_out(self, work: Callable[[Device], Result]) -> Result:
        try:
            return work(self)
        except GpuError as error:
            reason = error.reason
        return work(_stand_in(reason))


def choose_device(requested: str, planned: str = "cpu", order: int = 2) -> Device:
    """`planned` is the kind of device that the work was cut for."""
    if requested == "cpu":
        return Device("cpu", "CPU, as requested")
    if order not in GPU_ORDERS:
        return _for_want_of_a_kernel(order)
    try:
        return (GpuDevice if requested == "gpu" else OptionalGpu).of(find_gpu())
    except NoGpuError as reason:
        if requested == "gpu":
            raise InputError(
                f"The device is set to gpu, but there is none to use, because {reason}. "
                "Run on a machine with an NVIDIA GPU and CuPy, or set the device to cpu or auto."
            ) from reason
        if planned == "gpu":
            return _stand_in(str(reason))
        return Device("cpu", f"CPU, because {reason}")
