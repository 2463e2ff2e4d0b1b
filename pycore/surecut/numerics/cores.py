"""Sharing pieces of work among the processor's cores. NumPy's loops run outside Python's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import chain, islice
from threading import RLock
from typing import TypeVar

from surecut.numerics.backend import IN_BROWSER, usable_cores

T = TypeVar("T")
U = TypeVar("U")

# More threads than this, each making short calls to NumPy, only queue for Python's lock.
_MOST_THREADS = 4
# OpenBLAS has room for only so many callers at once.
_MOST_BLAS_CALLERS = 32


def on_cores(
    function: Callable[[T], U], pieces: Iterable[T], most: int = _MOST_THREADS
) -> Iterator[U]:
    """`map` on at most `most` threads. It keeps only a few pieces ahead, so it can be cancelled."""
    waiting = iter(pieces)
    threads = 1 if IN_BROWSER else min(usable_cores(), most)
    first = list(islice(waiting, 2 * threads))
    if threads == 1 or len(first) < 2:
        yield from map(function, chain(first, waiting))
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as cores:
        running = deque(cores.submit(function, piece) for piece in first)
        while running:
            running.extend(cores.submit(function, piece) for piece in islice(waiting, 1))
            yield running.popleft().result()


def products_on_cores(function: Callable[[T], U], pieces: Iterable[T]) -> Iterator[U]:
    """`on_cores`, for a function that mostly multiplies matrices.

    BLAS would share each product among the cores and leave all but one idle in between, so it is
    held to one thread meanwhile. Without threadpoolctl to hold it, the pieces take turns.
    """
    waiting = iter(pieces)
    first = list(islice(waiting, 2))
    if IN_BROWSER or len(first) < 2 or not find_spec("threadpoolctl"):
        yield from map(function, chain(first, waiting))
        return
    with _ONE_BLAS_THREAD:
        yield from on_cores(function, chain(first, waiting), _MOST_BLAS_CALLERS)


class _OneBlasThread:
    """The limit holds for the whole process: the first caller sets it, and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._callers, self._limit = RLock(), 0, ExitStack()

    def __enter__(self) -> None:
        from threadpoolctl import threadpool_limits

        with self._lock:
            if not self._callers:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._callers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.close()


_ONE_BLAS_THREAD = _OneBlasThread()
