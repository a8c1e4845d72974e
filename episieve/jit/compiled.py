"""Numba compilation, cached where stale or foreign machine code cannot be picked up.

Numba's own cache looks only at the file that defines a function, and not at the functions that it calls.
Its index is also not safe against two nodes with different CPUs writing at once. So each function gets
a folder named after the CPU and after the source of every episieve module that it can reach.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core import config
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock

from episieve.jit.sources import checksum, reached_from

CPU_NAME: str = config.CPU_NAME or binding.get_host_cpu_name()
CPU_FEATURES: str = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES


@cache
def _fingerprint(module: str) -> str:
    built_for = f"{CPU_NAME} {CPU_FEATURES} {numba.__version__} {checksum(reached_from(module))}"
    return hashlib.sha256(built_for.encode()).hexdigest()[:20]


@contextmanager
def _cache_folder(module: str) -> Iterator[None]:
    with global_compiler_lock:  # the setting is shared by all threads
        chosen = numba.config.CACHE_DIR
        root = chosen or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        numba.config.CACHE_DIR = str(Path(root, "episieve", _fingerprint(module)))
        try:
            yield
        finally:
            numba.config.CACHE_DIR = chosen


def compiled(function: Callable[..., Any], **options: bool) -> Any:
    """`numba.njit`, without the GIL and without fast-math, so that every CPU rounds alike."""
    with _cache_folder(function.__module__):
        return numba.njit(
            function, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
        )


def inner(function: Callable[..., Any], **options: bool) -> Any:
    """A function that only compiled code calls. It is cached as a part of its callers."""
    return numba.njit(
        function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
    )


# For hot loops that make no arrays. They count no references, which takes an atomic instruction for each
# array that is passed on. So one that returns an array may be called only by another of its kind.
lean = partial(compiled, _nrt=False)
lean_inner = partial(inner, _nrt=False, forceinline=True)
# For a function that makes arrays although a lean one calls it.
allocating = partial(inner, _nrt=True)


def native(function: Callable[..., Any], variant: str) -> Any:
    """Compile one variant of a function of 64-bit integers, to be called through its `address`."""
    function.__qualname__ = f"{function.__name__}_{variant}"
    with _cache_folder(function.__module__):
        return numba.cfunc(numba.int64(*[numba.int64] * function.__code__.co_argcount), cache=True)(function)
