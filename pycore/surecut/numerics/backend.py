"""Where a kernel runs: NumPy, or JAX when the job repays compilation. Only this file imports JAX.

A kernel is a module-level function `kernel(xp, *arrays)` that mutates nothing and returns arrays.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from surecut.errors import ContractError, import_extra
from surecut.parameters import Choice

T = TypeVar("T")
# NumPy and JAX share no static types for their namespaces and arrays.
Namespace: TypeAlias = Any
Array: TypeAlias = Any

IN_BROWSER = sys.platform == "emscripten"
# Seconds of NumPy work from which importing JAX and compiling a kernel are repaid.
CROSSOVER_SECONDS = 4.0

BACKEND = Choice(
    "backend",
    "Backend",
    "auto",
    {"auto": "Automatic", "numpy": "NumPy", "jax": "JAX (desktop only)"},
    help="Where the heavy arithmetic runs. Automatic takes JAX for jobs that repay compilation.",
    advanced=True,
)


@dataclass(frozen=True)
class Backend:
    """Runs kernels with NumPy. A kernel is fastest on arrays of about `block_values` values."""

    name: str = "numpy"
    block_values: int = 1 << 16

    def put(self, array: Array) -> Array:
        """`array` on the device, so that many calls of a kernel share one transfer."""
        return array

    def compile(self, kernel: Callable[..., T]) -> Callable[..., T]:
        """`kernel` with its namespace filled in. It computes in float64 and returns NumPy arrays.

        JAX compiles again for each new shape of the arguments.
        """
        return partial(kernel, np)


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


NUMPY = Backend()


def select_backend(name: str, numpy_seconds: float = 0.0, device: str = "default") -> Backend:
    """The backend called `name`. "auto" goes by about how long NumPy would take for the job."""
    if BACKEND.coerce(name) == "auto":
        wanted = numpy_seconds >= CROSSOVER_SECONDS or device in ("gpu", "tpu")
        name = "jax" if wanted and find_spec("jax") else "numpy"
    if name == "numpy":
        if device not in ("default", "cpu"):
            raise ContractError(f"Only JAX runs on a {device}. Install it, or use the CPU.")
        return NUMPY
    try:
        return JaxBackend(device=_jax().devices(None if device == "default" else device)[0])
    except RuntimeError as error:
        raise ContractError(f"JAX finds no {device} device here. Use the CPU.") from error


def matmul(left: Array, right: Array) -> Array:
    """`left @ right`. Pyodide's NumPy has no BLAS, and there `einsum` is several times faster."""
    if IN_BROWSER and left.ndim >= 2 and right.ndim >= 2:
        return np.einsum("...ij,...jk->...ik", left, right)
    return left @ right


def assigned(array: Array, flat_index: Array, value: float) -> Array:
    """`array` with `value` at these flat positions. NumPy writes in place: pass a temporary."""
    if isinstance(array, np.ndarray):
        array.put(flat_index, value)
        return array
    return array.ravel().at[flat_index].set(value).reshape(array.shape)


def _jax() -> ModuleType:
    return import_extra("jax", extra="desktop", purpose="The JAX backend")


@cache
def _compiled(kernel: Callable[..., T]) -> Callable[..., T]:
    jax = _jax()
    compiled: Callable[..., T] = jax.jit(partial(kernel, jax.numpy))
    return compiled
