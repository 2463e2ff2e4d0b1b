"""The memory between runs, so that a slider never refits what it does not change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, TypeVarTuple

from surecut.steps import Steps

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


@dataclass
class _Attempt:
    arguments: tuple[object, ...]
    steps: Steps[Any] | None
    result: Any = None


class Stages:
    """Keeps each stage's latest attempt. One that was interrupted resumes where it stopped."""

    def __init__(self) -> None:
        self._latest: dict[object, _Attempt] = {}

    def run(self, stage: Callable[[*Arguments], Steps[T]], *arguments: *Arguments) -> Steps[T]:
        attempt = self._latest.get(stage)
        if attempt is None or not _same(attempt.arguments, arguments):
            attempt = self._latest[stage] = _Attempt(arguments, stage(*arguments))
        # Not `yield from`, which would close the stage when this run is dropped.
        while attempt.steps is not None:
            try:
                progress = next(attempt.steps)
            except StopIteration as done:
                attempt.steps, attempt.result = None, done.value
            except BaseException:
                del self._latest[stage]
                raise
            else:
                yield progress
        result: T = attempt.result
        return result


def _same(one: object, other: object) -> bool:
    """Plain values and tuples of them compare by value, everything else by identity."""
    if isinstance(one, tuple | list) and isinstance(other, tuple | list):
        return len(one) == len(other) and all(map(_same, one, other))
    plain = str | int | float
    return one is other or (isinstance(one, plain) and isinstance(other, plain) and one == other)
