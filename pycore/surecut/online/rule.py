"""The calibrator that users hold, and the checkpoint that it or a table of series is saved as."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from surecut.errors import ContractError, quoted
from surecut.online.calibrator import DELAY, KIND, Calibrator
from surecut.online.registry import CalibratorSpec
from surecut.online.series import Plan, Series
from surecut.online.stacking import stacked, unstacked
from surecut.rulefile import Archive, HashedTexts, Rule
from surecut.rulefile.archive import MAX_UNPACKED_BYTES

_STATE_ENTRIES = ("settings", "expired", "pending_keys")


class ScoreCalibrator(Calibrator):
    """A threshold on a stream of scores that leaves a share `alpha` of them above it.

    Call `predict(key)` before a score is known, and `update(key, score)` once it is. Feedback may
    be late, out of order or absent. `spec.condition` says what is promised. A call that raises
    changes nothing.

    Parameters
    ----------
    method : str
        A key of `CALIBRATORS`, or "detector" for alarms. `help(CALIBRATORS[method].factory)` gives
        its formula and source.
    alpha : float
        The target miss rate.
    window : int
        How many recent scores the threshold is read from.
    clip : bool
        Keep thresholds within the largest absolute score seen. Nothing is then promised.
    max_pending : int
        When more keys than this await their scores, the oldest is forgotten and counted in
        `expired`.
    **params
        The method's own parameters, such as `gamma` for "aci".

    Examples
    --------
    >>> calibrator = ScoreCalibrator("aci", alpha=0.5, gamma=0.01)
    >>> for step, score in enumerate([0.2, 0.4, 0.1]):
    ...     threshold = calibrator.predict(step)
    ...     calibrator.update(step, score)
    >>> calibrator.predict("next")
    0.2
    """

    def checkpoint(self) -> "Checkpoint":
        """A frozen copy of the whole state, pending keys included."""
        return Checkpoint((self.pack(),), Plan(delay=len(self.in_transit) + 1))

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the state to a rule file, from which `load` resumes exactly."""
        return self.checkpoint().save(path)

    @staticmethod
    def load(path: str | PathLike[str]) -> "ScoreCalibrator":
        """The calibrator that `save` wrote to this file."""
        return Checkpoint.load(path).resume()


@dataclass(frozen=True, eq=False)
class Checkpoint(Rule):
    """One stream, or every series of a table, paused between two steps.

    It holds the recent scores that the method reads, and no older ones.

    Attributes
    ----------
    states : tuple of Archive
        One for each series.
    plan : Plan
        The delay, and the shape and bounds of any intervals.
    columns : mapping of str to str
        The name of the column in each role, so that the next table can be read alike.
    names : HashedTexts or None
        The series' names, in the order of `states`. None for a lone stream.
    reading : mapping
        What else the next run needs: how times were written, and how much output there was.

    Examples
    --------
    >>> checkpoint = ScoreCalibrator("split", alpha=0.25).warm_start([1, 2, 3]).checkpoint()
    >>> checkpoint.resume().predict("next")
    3.0
    """

    kind: ClassVar[str] = KIND

    states: tuple[Archive, ...] = field(repr=False)
    plan: Plan = field(default_factory=Plan)
    columns: Mapping[str, str] = field(default_factory=dict)
    names: HashedTexts | None = field(default=None, repr=False)
    reading: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def resume(self, series: object = None) -> ScoreCalibrator:
        """A calibrator that goes on from here. Name the `series` if there are several."""
        if self.plan.asymmetric:
            raise ContractError(
                "This checkpoint has a calibrator for each end of an asymmetric interval. Go on "
                "from it with surecut.threshold_stream(table, resume=checkpoint)."
            )
        state = self.states[self._position(series)]
        if "series/awaited" in state.arrays:
            paused = Series.unpack(state, self.plan)
            paused.give_up_waiting()
            paused.above.deliver(self.delay - 1)
            state = paused.above.pack()
        return ScoreCalibrator.unpack(state)

    @property
    def delay(self) -> int:
        return self.plan.delay

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that start another series like these."""
        settings = self._first.above.settings
        return {**settings, "alpha": settings["alpha"] * (1 + self.plan.asymmetric)}

    @property
    def spec(self) -> CalibratorSpec:
        return self._first.above.spec

    @property
    def next_threshold(self) -> float:
        return self.resume().predict(object())

    def pack(self) -> Archive:
        state = self.states[0] if self.names is None else stacked(self.states)
        if (size := sum(array.nbytes for array in state.arrays.values())) > MAX_UNPACKED_BYTES:
            raise ContractError(
                f"The state of {len(self.states):,} series takes {size >> 20:,} MB, and a rule "
                f"file holds {MAX_UNPACKED_BYTES >> 20:,} MB. Divide the series among several runs."
            )
        manifest = {**state.manifest, "columns": dict(self.columns), "delay": self.delay}
        if state.version > 1:
            bounds = self.plan.bounds and [repr(bound) for bound in self.plan.bounds]
            manifest |= {
                "asymmetric": self.plan.asymmetric,
                "bounds": bounds,
                "reading": dict(self.reading),
            }
        archive = Archive(self.kind, manifest, state.arrays, version=state.version)
        return archive if self.names is None else archive.with_parts(names=self.names.pack())

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        manifest = archive.manifest
        columns = {str(role): str(name) for role, name in manifest["columns"].items()}
        low, high = map(float, manifest.get("bounds") or (-inf, inf))
        if not low < high:
            raise archive.damaged("its bounds leave no room for an interval")
        plan = Plan(
            delay=int(DELAY.coerce(manifest["delay"])),
            intervals="forecast" in columns,
            asymmetric=bool(manifest.get("asymmetric")),
            bounds=(low, high) if manifest.get("bounds") else None,
        )
        state = replace(
            archive,
            manifest={key: manifest[key] for key in _STATE_ENTRIES},
            arrays={key: item for key, item in archive.arrays.items() if "names/" not in key},
        )
        names = HashedTexts.unpack(archive.part("names")) if "names" in manifest else None
        states = (state,) if names is None else unstacked(state, len(names))
        if "series/awaited" in state.arrays:
            # The times of the latest scores may be absent. No row then counts as back-filled.
            no_times = {"series/scored": np.zeros(0)}
            states = tuple(replace(each, arrays={**no_times, **each.arrays}) for each in states)
        # A trial costs as much as 65 steps, so only the first series takes a whole one.
        for position, each in enumerate(states):
            if not _runs(Series.unpack(each, plan), 1 if position else 65):
                raise archive.damaged("its state gives a threshold that is not a number")
        if not states:
            raise archive.damaged("it holds no series")
        return cls(states, plan, columns, names, dict(manifest.get("reading", {})))

    def facts(self) -> dict[str, str]:
        first = self._first
        calibrator, spec = first.above, first.above.spec
        settings = {"window": calibrator.history.window, "delay": self.delay, **calibrator.params}
        facts = {
            "Method": f"{spec.name} ({spec.id})",
            "Target miss rate": f"{self.settings['alpha'] * 100:.10g}%",
            "Promise": spec.condition,
            "Settings": ", ".join(f"{key} {value:g}" for key, value in settings.items()),
        }
        if self.names is not None:
            rows = sum(int(state.arrays["series/clock/rows"]) for state in self.states)
            facts |= {"Series": f"{len(self.names):,}", "Rows seen": f"{rows:,}"}
        elif self.plan.asymmetric:
            facts["Rows seen"] = f"{first.clock.rows:,}"
        else:
            resumed = self.resume()
            facts |= {
                "Scores learned": f"{resumed.history.count:,}",
                "Awaiting feedback": f"{len(resumed.pending) + len(resumed.in_transit):,}",
                "Next threshold": f"{resumed.predict(object()):.6g}",
            }
        return facts | {f"{role.capitalize()} column": name for role, name in self.columns.items()}

    @property
    def _first(self) -> Series:
        return Series.unpack(self.states[0], self.plan)

    def _position(self, series: object) -> int:
        if series is None and len(self.states) == 1:
            return 0
        position = -1 if self.names is None else int(self.names.positions([str(series)])[0])
        if series is None or position < 0:
            found = "No series was named" if series is None else f"None is called {quoted(series)}"
            raise ContractError(
                f"This checkpoint holds {len(self.states):,} series. {found}. Give resume a name "
                "as it stands in the table."
            )
        return position


def _runs(series: Series, steps: int) -> bool:
    """Try a throwaway copy: a state can have the right shapes and still hold impossible values."""
    with np.errstate(all="ignore"):
        for calibrator in filter(None, (series.above, series.below)):
            score = calibrator.history.highest
            for key in list(calibrator.pending):
                calibrator.update(key, score)
            if np.isnan([calibrator.step(score, 0) for _ in range(steps)]).any():
                return False
    return True
