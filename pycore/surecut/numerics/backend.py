"""Where a kernel runs: NumPy, or JAX when the job repays compilation. Only this file imports JAX.

A kernel is a module-level function `kernel(xp, *arrays)` that mutates nothing and returns arrays.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from itertools import chain
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from surecut.errors import ContractError, import_extra
from surecut.numerics.arrays import Floats, runs
from surecut.parameters import Choice

T = TypeVar("T")
# NumPy and JAX share no static types for their namespaces and arrays.
Namespace: TypeAlias = Any
Array: TypeAlias = Any
Kernel: TypeAlias = Callable[..., Array]

IN_BROWSER = sys.platform == "emscripten"
# OpenBLAS starts threads from 2¹⁹ multiplications, which is 8 for each value of a block.
SERIAL_DEPTH = 7
# The values in one block of a compiled loop, whose temporaries then stay in a core's cache.
CPU_LOOP_VALUES = 1 << 14
# The rows in one call of a compiled kernel that stores no more than a few values for each.
CPU_BLOCK_ROWS = 1 << 14

BACKEND = Choice(
    "backend",
    "Backend",
    default="auto",
    options={"auto": "Automatic", "numpy": "NumPy", "jax": "JAX (desktop only)"},
    help="Where the heavy arithmetic runs. Automatic takes JAX for jobs that repay compilation.",
    advanced=True,
)


@dataclass(frozen=True)
class Backend:
    """Runs kernels with NumPy. A kernel is fastest on arrays of about `block_values` values."""

    name: str = "numpy"
    block_values: int = 1 << 16
    block_rows: int = 0

    def put(self, array: Array) -> Array:
        """`array` on the device, so that many calls of a kernel share one transfer."""
        return array

    def compile(self, kernel: Callable[..., T]) -> Callable[..., T]:
        """`kernel` with its namespace filled in. It computes in float64 and returns NumPy arrays.

        JAX compiles again for each new shape of the arguments.
        """
        return partial(kernel, np)

    def mapped(
        self, kernel: Kernel, parameters: Sequence[Array], data: Sequence[Array], width: int
    ) -> Array:
        """`kernel(xp, *parameters, *block)` for each block of `data`, joined along the last axis.

        Rows lie along the last axis of `data`. The kernel's temporaries have `width` values a row.
        """
        n_rows = data[0].shape[-1]
        spans = list(blocks(n_rows, width, depth=len(data[0])))
        if len(spans) <= 1:
            return kernel(np, *parameters, *data)
        parts = (kernel(np, *parameters, *(array[..., run] for array in data)) for run in spans)
        first = next(parts)
        joined = np.empty((*first.shape[:-1], n_rows), first.dtype)
        for run, part in zip(spans, chain([first], parts), strict=True):
            joined[..., run] = part
        return joined

    def summing(self, data: Sequence[Floats], width: int) -> Callable[..., Floats]:
        """`total(kernel, *parameters)`, which sums `kernel(xp, *parameters, *block)` over `data`.

        Rows lie along the last axis of `data`, and rows of zeros must add nothing. The kernel's
        temporaries have `width` values a row.
        """
        spans = list(blocks(data[0].shape[-1], width, depth=len(data[0])))

        def total(kernel: Kernel, *parameters: Floats) -> Floats:
            parts = [kernel(np, *parameters, *(array[..., run] for array in data)) for run in spans]
            summed: Floats = np.sum(parts, axis=0)
            return summed

        return total

    def scanned(self, kernel: Kernel, states: Sequence[T], data: Sequence[Array]) -> list[T]:
        """Each of `states` after `state = kernel(xp, state, *item)` for every item of `data`.

        Items lie along the first axis of `data`. The arrays keep their precision.
        """
        states = list(states)
        for item in zip(*data, strict=True):
            states = [kernel(np, state, *item) for state in states]
        return states


@dataclass(frozen=True)
class JaxBackend(Backend):
    """Runs kernels with JAX, leaving its global settings alone."""

    name: str = "jax"
    block_values: int = 1 << 20
    device: Any = None

    def put(self, array: Array) -> Array:
        jax = _jax()
        with jax.enable_x64(True):
            return jax.device_put(array, self.device)

    def compile(self, kernel: Callable[..., T]) -> Callable[..., T]:
        jax, compiled = _jax(), _compiled(kernel)

        def call(*arguments: Array) -> T:
            with jax.enable_x64(True), jax.default_device(self.device):
                result: T = jax.device_get(compiled(*arguments))
            return result

        return call

    def mapped(
        self, kernel: Kernel, parameters: Sequence[Array], data: Sequence[Array], width: int
    ) -> Array:
        """The last block overlaps the one before, so that one compilation serves for all."""
        from concurrent.futures import ThreadPoolExecutor

        n_rows, compiled = data[0].shape[-1], self.compile(kernel)
        size = min(n_rows, self.block_rows)

        def part(start: int) -> Array:
            first = min(start, n_rows - size)
            block = (array[..., first : first + size] for array in data)
            return compiled(*parameters, *block)[..., start - first :]

        leading = part(0)
        with ThreadPoolExecutor(usable_cores()) as cores:
            return np.concatenate([leading, *cores.map(part, range(size, n_rows, size))], axis=-1)

    def summing(self, data: Sequence[Floats], width: int) -> Callable[..., Floats]:
        """A compiled loop over blocks. XLA keeps a loop on one core, so each core gets one."""
        from concurrent.futures import ThreadPoolExecutor

        n_rows, on_cpu = data[0].shape[-1], self.device.platform == "cpu"
        size = max((CPU_LOOP_VALUES if on_cpu else self.block_values) // width, 1)
        n_loops = min(usable_cores(), n_rows // size + 1) if on_cpu else 1
        stacks = [_stacked(array, n_loops, min(size, n_rows)) for array in data]
        shares = [[self.put(stack[loop]) for stack in stacks] for loop in range(n_loops)]
        cores = ThreadPoolExecutor(n_loops)

        def total(kernel: Kernel, *parameters: Floats) -> Floats:
            looped = partial(self.compile(_looped(kernel)), parameters)
            summed: Floats = np.sum([*cores.map(looped, shares)], axis=0)
            return summed

        return total

    def scanned(self, kernel: Kernel, states: Sequence[T], data: Sequence[Array]) -> list[T]:
        """A compiled loop for each state, and the cores share the loops."""
        from concurrent.futures import ThreadPoolExecutor

        loop = partial(self.compile(_scanned(kernel)), self.put(data))
        with ThreadPoolExecutor(usable_cores()) as cores:
            return list(cores.map(loop, states))


NUMPY = Backend()


def blocks(n_rows: int, width: int, depth: int = 1) -> Iterator[slice]:
    """Runs of rows so short that an array of `width` values a row stays in the cache.

    If each value takes `depth` multiplications, the run also stays too small for BLAS to share
    among threads: on a busy machine, waiting for them takes far longer than the product.
    """
    size = max(NUMPY.block_values * SERIAL_DEPTH // max(depth, SERIAL_DEPTH) // width, 32)
    return runs(n_rows, size)


def select_backend(name: str, repays: bool = False, device: str = "default") -> Backend:
    """The backend called `name`. "auto" takes JAX if the job `repays` import and compilation."""
    if BACKEND.coerce(name) == "auto":
        wanted = repays or device in ("gpu", "tpu")
        name = "jax" if wanted and find_spec("jax") else "numpy"
    if name == "numpy":
        if device not in ("default", "cpu"):
            raise ContractError(f"Only JAX runs on a {device}. Install it, or use the CPU.")
        return NUMPY
    try:
        found = _jax().devices(None if device == "default" else device)[0]
    except RuntimeError as error:
        raise ContractError(f"JAX finds no {device} device here. Use the CPU.") from error
    rows = CPU_BLOCK_ROWS if found.platform == "cpu" else JaxBackend.block_values
    return JaxBackend(block_rows=rows, device=found)


def has_accelerator() -> bool:
    """Whether a plugin of JAX's for a GPU or a TPU is installed. It imports nothing to find out."""
    return bool(find_spec("jax_plugins") or find_spec("libtpu"))


def matmul(left: Array, right: Array) -> Array:
    """`left @ right`. Pyodide's NumPy has no BLAS, and there `einsum` is several times faster."""
    if IN_BROWSER and left.ndim >= 2 and right.ndim >= 2:
        return np.einsum("...ij,...jk->...ik", left, right)
    return left @ right


def fold(step: Callable[[Array, T], T], start: T, count: int) -> T:
    """In a JAX kernel, `start` after `step(index, state)` for each index below `count`."""
    state: T = _jax().lax.fori_loop(0, count, step, start, unroll=4)
    return state


def _jax() -> ModuleType:
    return import_extra("jax", extra="desktop", purpose="The JAX backend")


@cache
def _compiled(kernel: Callable[..., T]) -> Callable[..., T]:
    jax, options = _jax(), {"xla_cpu_prefer_vector_width": 512}
    compiled: Callable[..., T] = jax.jit(partial(kernel, jax.numpy), compiler_options=options)
    return compiled


@cache
def _looped(kernel: Kernel) -> Kernel:
    def total(xp: Namespace, parameters: Sequence[Array], data: Sequence[Array]) -> Array:
        return _jax().lax.map(lambda block: kernel(xp, *parameters, *block), data).sum(axis=0)

    return total


@cache
def _scanned(kernel: Kernel) -> Kernel:
    def last(xp: Namespace, data: Sequence[Array], start: Array) -> Array:
        return _jax().lax.scan(lambda state, item: (kernel(xp, state, *item), None), start, data)[0]

    return last


def _stacked(array: Floats, n_loops: int, size: int) -> Floats:
    """[..., rows] as [n_loops, blocks, ..., size], padded with zeros."""
    padding = [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % (n_loops * size))]
    split = np.pad(array, padding).reshape(*array.shape[:-1], n_loops, -1, size)
    return np.moveaxis(split, (-3, -2), (0, 1))


def usable_cores() -> int:
    """A batch job or a container may run on only some of the machine's cores."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
