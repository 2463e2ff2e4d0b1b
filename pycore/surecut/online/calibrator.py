"""A threshold on a stream of scores, learned online from feedback that may be late or absent."""

from collections import OrderedDict, deque
from collections.abc import Hashable
from dataclasses import replace
from math import isnan
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError, quoted
from surecut.numerics.arrays import Floats, as_floats
from surecut.online.history import LARGEST_SCORE, ScoreHistory, checked_score
from surecut.online.methods.method import Ticket
from surecut.online.registry import CALIBRATORS, METHOD
from surecut.parameters import Number, Switch
from surecut.steps import Progress, Steps, finish

if TYPE_CHECKING:
    from surecut.online.checkpoint import Checkpoint

ALPHA = Number(
    "alpha", "Target miss rate", 0.1, 0.005, 0.5, 0.005, 1e-9, 1, exclusive_maximum=True,
    help="The share of scores that may exceed their threshold.",
)  # fmt: skip
DELAY = Number(
    "delay", "Feedback delay", 1, 1, 200, 1, 1, 100_000, integer=True,
    help="How many steps pass before a score is known: 1 means in time for the next threshold.",
)  # fmt: skip
CLIP = Switch(
    "clip", "Clip to the largest score", advanced=True,
    help="Keep thresholds within the largest absolute score so far. This voids every promise.",
)  # fmt: skip
MAX_PENDING = Number("max_pending", "Pending keys", 10_000, 1, 100_000, 1, 1, integer=True)

CLIPPED = "Thresholds are clipped, so every new record is a miss and no miss rate is promised."


@runtime_checkable
class OnlineCalibrator(Protocol):
    """A threshold on one stream of scores. A score above its threshold is a miss."""

    def predict(self, key: Hashable) -> float:
        """Issue the threshold for the prediction called `key`."""

    def update(self, key: Hashable, score: float) -> None:
        """Learn the score of that prediction, once it is known."""


class ScoreCalibrator:
    """Runs one method of `CALIBRATORS`, aiming to leave a share `alpha` of scores above it.

    `spec.condition` says what is promised. With `clip`, thresholds stay within the largest
    absolute score seen, and nothing is promised. When more than `max_pending` keys await their
    scores, the oldest is forgotten and counted in `expired`. A call that raises changes nothing.

    >>> calibrator = ScoreCalibrator("aci", alpha=0.5, gamma=0.01)
    >>> for step, score in enumerate([0.2, 0.4, 0.1]):
    ...     threshold = calibrator.predict(step)
    ...     calibrator.update(step, score)
    >>> calibrator.predict("next")
    0.2
    """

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
        spec = CALIBRATORS[METHOD.coerce(method)]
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
            self._deliver(len(self.in_transit) - 1)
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
        self._deliver(0)
        return self

    def checkpoint(self) -> "Checkpoint":
        """A frozen copy of the whole state, pending keys included."""
        from surecut.online.checkpoint import Checkpoint

        return Checkpoint.of(self)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the state to a rule file, from which `load` resumes exactly."""
        return self.checkpoint().save(path)

    @staticmethod
    def load(path: str | PathLike[str]) -> "ScoreCalibrator":
        from surecut.online.checkpoint import Checkpoint

        return Checkpoint.load(path).resume()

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
            self._deliver(held)
        return thresholds

    def _deliver(self, held: int) -> None:
        """Learn the scores in transit, all but the newest `held`."""
        while len(self.in_transit) > held:
            ticket, score = self.in_transit.popleft()
            if not isnan(score):
                self.method.learn(ticket, score)
                self.history.push(score)

    def _not_pending(self, key: object, error: Exception) -> ContractError:
        if isinstance(error, TypeError):
            return _unhashable(key)
        expiry = f" {self.expired:,} keys have expired; raise max_pending to keep more."
        return ContractError(
            f"The key {quoted(key)}, of type {type(key).__name__}, is not awaiting a score. Use "
            f"the very key that was given to predict, and only once.{expiry * bool(self.expired)}"
        )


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
