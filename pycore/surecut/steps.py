"""Long work is a generator: it yields progress and returns its result.

Whoever drives it decides what a step means: the terminal draws a bar, the page checks for Cancel,
and `finish` just runs to the end. Yield about every 50 ms of desktop time.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    label: str
    fraction: float | None = None


Steps: TypeAlias = Generator[Progress, None, T]


def finish(steps: Steps[T], watch: Callable[[Progress], None] | None = None) -> T:
    """Run `steps` to the end and return its result."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        if watch:
            watch(progress)


@dataclass(frozen=True)
class Stepwise(Generic[T]):
    """Stands in for a function of no arguments. A caller that cannot wait takes its `steps_of`."""

    steps: Callable[[], Steps[T]]

    def __call__(self) -> T:
        return finish(self.steps())


def steps_of(function: Callable[[], T]) -> Steps[T]:
    return (yield from function.steps()) if isinstance(function, Stepwise) else function()
