"""A threshold on a stream of scores, learned online from feedback that may be late or absent."""

from collections import OrderedDict, deque
from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import isnan
from time import perf_counter
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError, quoted
from surecut.numerics.arrays import Floats, as_floats
from surecut.online.history import LARGEST_SCORE, ScoreHistory, checked_score
from surecut.online.keys import key_from_json, key_to_json
from surecut.online.methods.method import Ticket
from surecut.online.registry import AUTO_V1, METHOD, RUNNABLE
from surecut.parameters import Number, Switch
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps, finish

KIND = "stream"

ALPHA = Number(
    "alpha", "Target miss rate", default=0.1, low=0.005, high=0.5, step=0.005,
    minimum=1e-9, maximum=1, exclusive_maximum=True,
    help="The share of scores that may exceed their threshold.",
)  # fmt: skip
DELAY = Number(
    "delay", "Feedback delay", default=1, low=1, high=200, step=1, minimum=1, maximum=100_000,
    integer=True,
    help="How many steps pass before a score is known: 1 means in time for the next threshold.",
)  # fmt: skip
CLIP = Switch(
    "clip", "Clip to the largest score", advanced=True,
    help="Keep thresholds within the largest absolute score so far. This voids every promise.",
)  # fmt: skip
MAX_PENDING = Number(
    "max_pending", "Pending keys", default=10_000, low=1, high=100_000, step=1, minimum=1,
    integer=True,
)  # fmt: skip

CLIPPED = "Thresholds are clipped, so every new record is a miss and no miss rate is promised."


@runtime_checkable
class OnlineCalibrator(Protocol):
    """Anything that issues a threshold for a key and later learns that key's score.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> isinstance(ScoreCalibrator(alpha=0.1), OnlineCalibrator)
    True
    """

    def predict(self, key: Hashable) -> float:
        """Issue the threshold for the prediction called `key`."""

    def update(self, key: Hashable, score: float) -> None:
        """Learn the score of that prediction, once it is known."""


class Calibrator:
    """The workings of `ScoreCalibrator`: one method, its keys, its delay and its state."""

    def __init__(
        self,
        method: str = "auto",
        *,
        alpha: float,
        window: int = 100,
        clip: bool = False,
        max_pending: int = 10_000,
        **params: object,
    ) -> None:
        spec = RUNNABLE[method if str(method) in RUNNABLE else METHOD.coerce(method)]
        self.alpha = ALPHA.coerce(alpha)
        self.params = spec.resolve(params)
        self.clip = CLIP.coerce(clip)
        self.max_pending = int(MAX_PENDING.coerce(max_pending))
        self.spec = replace(spec, coverage="none", condition=CLIPPED) if self.clip else spec
        self.history = ScoreHistory(window, spec.factory.lookback)
        self.method = spec.factory(self.history, self.alpha, self.params)
        self.expired = 0
        self.pending: OrderedDict[Hashable, Ticket] = OrderedDict()
        # Replayed scores whose delay has not yet run out, oldest first; NaN for a missing one.
        self.in_transit: deque[tuple[Ticket, float]] = deque()

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that build a fresh calibrator like this one."""
        return {
            "method": self.spec.id,
            "alpha": self.alpha,
            "window": self.history.window,
            "clip": self.clip,
            "max_pending": self.max_pending,
            **self.params,
        }

    def __repr__(self) -> str:
        shown = ", ".join(f"{key}={value!r}" for key, value in self.settings.items())
        return f"<ScoreCalibrator({shown}) after {self.history.count:,} scores>"

    def predict(self, key: Hashable) -> float:
        """The threshold for `key`, which must not be pending. +∞ until a score has arrived."""
        pending = self.pending
        try:
            repeated = key in pending
        except TypeError:
            raise _unhashable(key) from None
        if repeated:
            raise ContractError(
                f"The key {quoted(key)} already has a threshold and awaits its score. "
                "Give each prediction its own key."
            )
        ticket = pending[key] = self._clipped_ticket() if self.clip else self.method.issue()
        if len(pending) > self.max_pending:
            pending.popitem(last=False)
            self.expired += 1
        if self.in_transit:
            self.deliver(len(self.in_transit) - 1)
        return ticket[0]

    def update(self, key: Hashable, score: float) -> None:
        """Learn the score of a pending key. Keys may be answered in any order, each once."""
        if type(score) is not float or not -LARGEST_SCORE <= score <= LARGEST_SCORE:
            score = checked_score(score)
        try:
            ticket = self.pending.pop(key)
        except (KeyError, TypeError) as error:
            raise self._not_pending(key, error) from None
        self.method.learn(ticket, score)
        self.history.push(score)

    def cancel(self, key: Hashable) -> None:
        """Forget a pending key whose score will never come."""
        try:
            del self.pending[key]
        except (KeyError, TypeError) as error:
            raise self._not_pending(key, error) from None

    def replay(self, scores: ArrayLike, *, delay: int = 1, missing: bool = False) -> Floats:
        """The threshold of each score in turn, exactly as `predict` and `update` would give it.

        The score of step t is learned just before step t + delay, so the last delay − 1 are
        learned during whatever steps come next. With `missing`, NaN is a score that never comes.
        """
        return finish(self.replaying(scores, delay=delay, missing=missing))

    def replaying(
        self, scores: ArrayLike, *, delay: int = 1, missing: bool = False
    ) -> Steps[Floats]:
        """`replay`, reporting its progress."""
        held = int(DELAY.coerce(delay)) - 1
        stream = _checked_stream(scores, missing)
        thresholds = np.empty(len(stream))
        reported = perf_counter()
        for start in range(0, len(stream), 256):
            block = slice(start, start + 256)
            thresholds[block] = self._replay_block(stream[block].tolist(), held)
            if perf_counter() > reported + 0.05:
                yield Progress(f"Replaying the stream with {self.spec.name}", start / len(stream))
                reported = perf_counter()
        return thresholds

    def warm_start(self, scores: ArrayLike, *, delay: int = 1) -> Self:
        """Learn from past scores, oldest first. `delay` is the one that live feedback will have."""
        self.replay(scores, delay=delay)
        self.deliver(0)
        return self

    def step(self, score: float, held: int) -> float:
        """Learn the scores in transit but the newest `held`, then issue this one's threshold."""
        self.deliver(held)
        ticket = self._clipped_ticket() if self.clip else self.method.issue()
        self.in_transit.append((ticket, score))
        return ticket[0]

    def deliver(self, held: int) -> None:
        """Learn the scores in transit, all but the newest `held`."""
        while len(self.in_transit) > held:
            ticket, score = self.in_transit.popleft()
            if not isnan(score):
                self.method.learn(ticket, score)
                self.history.push(score)

    def pack(self) -> Archive:
        """A copy of the whole state."""
        manifest = {
            "settings": self.settings,
            "expired": self.expired,
            "pending_keys": [key_to_json(key) for key in self.pending],
        }
        waiting = np.array([score for _, score in self.in_transit], np.float64)
        width = self._ticket_width()
        arrays = {
            **self.history.state("history/"),
            **self.method.state("method/"),
            "pending": _stacked(list(self.pending.values()), width),
            "transit/tickets": _stacked([ticket for ticket, _ in self.in_transit], width),
            # A rule file holds no NaN, and no score is infinite.
            "transit/scores": np.where(np.isnan(waiting), np.inf, waiting),
        }
        return Archive(KIND, manifest, arrays, version=self.method.version)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        """The inverse of `pack`."""
        manifest = archive.manifest
        settings = {**manifest["settings"]}
        if archive.version == 1 and settings["method"] == "auto":
            settings["method"] = AUTO_V1.id
        calibrator = cls(**settings)
        calibrator.history.restore(archive, "history/")
        calibrator.method.restore(archive, "method/")
        calibrator.expired = int(manifest["expired"])

        width = calibrator._ticket_width()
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

    def _ticket_width(self) -> int:
        return len(self.spec.factory(ScoreHistory(1), self.alpha, self.params).issue())

    def _clipped_ticket(self) -> Ticket:
        threshold, *rest = self.method.issue()
        return (self.history.cap(threshold), *rest)

    def _replay_block(self, scores: list[float], held: int) -> list[float]:
        issue = self._clipped_ticket if self.clip else self.method.issue
        thresholds = []
        for score in scores:
            ticket = issue()
            thresholds.append(ticket[0])
            self.in_transit.append((ticket, score))
            self.deliver(held)
        return thresholds

    def _not_pending(self, key: object, error: Exception) -> ContractError:
        if isinstance(error, TypeError):
            return _unhashable(key)
        expiry = f" {self.expired:,} keys have expired; raise max_pending to keep more."
        return ContractError(
            f"The key {quoted(key)}, of type {type(key).__name__}, is not awaiting a score. Use "
            f"the very key that was given to predict, and only once.{expiry * bool(self.expired)}"
        )


def _stacked(tickets: Sequence[Ticket], width: int) -> Floats:
    return np.array(tickets, np.float64).reshape(len(tickets), width)


def _unhashable(key: object) -> ContractError:
    return ContractError(
        f"The key {quoted(key)} cannot be hashed. Use a number, a text, a date or a tuple."
    )


def _checked_stream(scores: ArrayLike, missing: bool) -> Floats:
    stream = as_floats(scores, "scores", 1)
    unusable = np.abs(stream) > LARGEST_SCORE
    if not missing:
        unusable |= np.isnan(stream)
    if unusable.any():
        row = int(unusable.argmax())
        raise ContractError(
            f"scores has {stream[row]} at row {row} (counting from 0). A score must be finite and "
            f"no larger in size than {LARGEST_SCORE:g}. Nothing was learned."
        )
    return stream
