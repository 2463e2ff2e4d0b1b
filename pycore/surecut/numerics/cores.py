"""Sharing pieces of work among the processor's cores. NumPy's loops run outside Python's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from surecut.numerics.backend import IN_BROWSER, usable_cores

T = TypeVar("T")
U = TypeVar("U")

# More threads than this, each making short calls to NumPy, only queue for Python's lock.
_MOST_THREADS = 4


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
