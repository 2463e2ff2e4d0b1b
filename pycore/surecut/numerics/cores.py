"""Sharing pieces of work among the processor's cores. NumPy's loops run outside Python's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice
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
    first = list(islice(waiting, 2 * most))
    threads = 1 if IN_BROWSER or len(first) < 2 else min(usable_cores(), most)
    if threads == 1:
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
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield from on_cores(function, chain(first, waiting), _MOST_BLAS_CALLERS)
