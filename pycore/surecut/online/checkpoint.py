"""A calibrator's whole state as a rule file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.online.calibrator import DELAY, ScoreCalibrator
from surecut.online.history import ScoreHistory, checked_score
from surecut.online.keys import key_from_json, key_to_json
from surecut.online.methods.method import Ticket
from surecut.rulefile import Archive, Rule


@dataclass(frozen=True, eq=False)
class Checkpoint(Rule):
    """A stream paused between two steps. Each `resume()` gives a calibrator that goes on from it.

    It holds the recent scores that the method reads, and no older ones. `columns` (role to name)
    and `delay` record how a table was read, so that the next one can be read alike.
    """

    kind: ClassVar[str] = "stream"

    state: Archive = field(repr=False)
    columns: Mapping[str, str] = field(default_factory=dict)
    delay: int = 1

    @classmethod
    def of(cls, calibrator: ScoreCalibrator) -> Self:
        manifest = {
            "settings": calibrator.settings,
            "expired": calibrator.expired,
            "pending_keys": [key_to_json(key) for key in calibrator.pending],
        }
        waiting = np.array([score for _, score in calibrator.in_transit], np.float64)
        width = _ticket_width(calibrator)
        arrays = {
            **calibrator.history.state("history/"),
            **calibrator.method.state("method/"),
            "pending": _stacked(list(calibrator.pending.values()), width),
            "transit/tickets": _stacked([ticket for ticket, _ in calibrator.in_transit], width),
            # A rule file holds no NaN, and no score is infinite.
            "transit/scores": np.where(np.isnan(waiting), np.inf, waiting),
        }
        return cls(Archive(cls.kind, manifest, arrays), delay=len(waiting) + 1)

    def resume(self) -> ScoreCalibrator:
        archive, manifest = self.state, self.state.manifest
        calibrator = ScoreCalibrator(**manifest["settings"])
        calibrator.history.restore(archive, "history/")
        calibrator.method.restore(archive, "method/")
        calibrator.expired = int(manifest["expired"])

        width = _ticket_width(calibrator)
        keys = [key_from_json(written) for written in manifest["pending_keys"]]
        tickets = archive.floats("pending", len(keys), width, infinite=True)
        calibrator.pending.update(zip(keys, map(tuple, tickets.tolist()), strict=True))
        if not len(keys) == len(calibrator.pending) <= calibrator.max_pending:
            raise archive.damaged("its pending keys are repeated or too many")

        scores = archive.floats("transit/scores", None, infinite=True).tolist()
        tickets = archive.floats("transit/tickets", len(scores), width, infinite=True)
        for ticket, score in zip(tickets.tolist(), scores, strict=True):
            known = np.nan if score == np.inf else checked_score(score)
            calibrator.in_transit.append((tuple(ticket), known))
        return calibrator

    @property
    def next_threshold(self) -> float:
        return self.resume().predict(object())

    def pack(self) -> Archive:
        manifest = {**self.state.manifest, "columns": dict(self.columns), "delay": self.delay}
        return Archive(self.kind, manifest, self.state.arrays)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        manifest = {key: value for key, value in archive.manifest.items() if key != "evidence"}
        checkpoint = cls(
            Archive(cls.kind, manifest, archive.arrays, archive.name),
            {str(role): str(name) for role, name in manifest["columns"].items()},
            int(DELAY.coerce(manifest["delay"])),
        )
        if not _runs(checkpoint.resume()):
            raise archive.damaged("its state gives a threshold that is not a number")
        return checkpoint

    def facts(self) -> dict[str, str]:
        calibrator = self.resume()
        settings = {"window": calibrator.history.window, "delay": self.delay, **calibrator.params}
        facts = {
            "Method": f"{calibrator.spec.name} ({calibrator.spec.id})",
            "Target miss rate": f"{calibrator.alpha * 100:.10g}%",
            "Promise": calibrator.spec.condition,
            "Settings": ", ".join(f"{key} {value:g}" for key, value in settings.items()),
            "Scores learned": f"{calibrator.history.count:,}",
            "Awaiting feedback": f"{len(calibrator.pending) + len(calibrator.in_transit):,}",
            "Next threshold": f"{self.next_threshold:.6g}",
        }
        return facts | {f"{role.capitalize()} column": name for role, name in self.columns.items()}


def _ticket_width(calibrator: ScoreCalibrator) -> int:
    fresh = calibrator.spec.factory(ScoreHistory(1), calibrator.alpha, calibrator.params)
    return len(fresh.issue())


def _stacked(tickets: Sequence[Ticket], width: int) -> Floats:
    return np.array(tickets, np.float64).reshape(len(tickets), width)


def _runs(calibrator: ScoreCalibrator) -> bool:
    """Try a throwaway copy: a state can have the right shapes and still hold impossible values."""
    score = calibrator.history.highest
    with np.errstate(all="ignore"):
        for key in list(calibrator.pending):
            calibrator.update(key, score)
        return not np.isnan(calibrator.replay([score] * 65)).any()
