"""What an audit has counted, and what it found of each promise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surecut.monitoring import Ledger
from surecut.monitoring.ledger import Entry, Verdict
from surecut.stats.promises import Promise, Rate
from surecut.workflows.audit.reading import Labelled


@dataclass(frozen=True, eq=False)
class Audit:
    """The ledger with this run's `files` counted, and what became of each."""

    ledger: Ledger
    files: Sequence[Labelled]
    entries: Sequence[Entry]


class Tested(NamedTuple):
    """A promise, its `place` among the rule's, and its test."""

    place: int
    promise: Promise
    verdict: Verdict

    @property
    def broken(self) -> bool:
        return self.verdict.watch.alarm is not None

    @property
    def since_change(self) -> Rate:
        return self.verdict.rate(self.verdict.watch.change or 0)


def change_step(tested: Tested) -> int | None:
    change = tested.verdict.watch.change
    return None if change is None else int(tested.verdict.steps[change])


def date_of(ledger: Ledger, step: int) -> str | None:
    day = ledger.days[step]
    return str(np.datetime64(int(day), "D")) if np.isfinite(day) else None
