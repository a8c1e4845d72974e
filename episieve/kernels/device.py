"""Choosing a device, and opening its back end."""

from dataclasses import dataclass

from episieve.errors import InputError
from episieve.kernels.backend import Backend, Problem
from episieve.kernels.cpu.backend import CpuBackend


@dataclass(frozen=True)
class Device:
    kind: str  # cpu or gpu
    description: str  # which one and why, for the log and the report

    def open(self, problem: Problem) -> Backend:
        return CpuBackend(problem)


def choose_device(requested: str) -> Device:
    if requested == "gpu":
        raise InputError(
            "The device is set to gpu, but this build has no GPU back end. Set it to cpu or auto."
        )
    return Device("cpu", "CPU")
