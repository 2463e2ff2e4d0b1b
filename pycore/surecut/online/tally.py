"""What happened in one series during a run: its figures, and its misses joined into episodes."""

from collections import deque
from dataclasses import dataclass
from math import inf

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.online.panel import EPISODE, SCORE, THRESHOLD
from surecut.online.performance import Scorecard

EPISODES_KEPT = 1000


@dataclass
class Episode:
    """Misses that came close together. `start`, `end` and `peak_at` are times, or row numbers."""

    number: int
    start: float
    end: float
    peak: float
    peak_at: float
    misses: int = 1


class Tally:
    """Takes a series' answers block by block, in constant memory.

    `n_bounded` counts the misses of intervals that would have held but for a bound.
    """

    def __init__(self, alpha: float, skip: int, alarms: bool) -> None:
        self.scorecard = Scorecard(alpha, skip)
        self.episodes: deque[Episode] = deque(maxlen=EPISODES_KEPT)
        self.n_episodes = self.n_seen = self.n_blank = self.n_lowest = self.n_bounded = 0
        self._alarms, self._lowest = alarms, inf

    def add(self, answers: Floats, places: Floats) -> None:
        """`places` are the rows' times, or their numbers if there are none."""
        new = ~np.isnan(answers[:, THRESHOLD])
        self.n_seen += len(new) - int(np.count_nonzero(new))
        scores, thresholds, numbers = answers[new][:, [SCORE, THRESHOLD, EPISODE]].T
        missed = numbers > 0
        self.scorecard.add(scores, thresholds, missed)
        self.n_bounded += int(np.count_nonzero(missed & (scores <= thresholds)))
        self.n_blank += int(np.count_nonzero(np.isnan(scores)))
        if (lowest := float(np.fmin.reduce(scores, initial=inf))) < self._lowest:
            self._lowest, self.n_lowest = lowest, 0
        self.n_lowest += int(np.count_nonzero(scores == self._lowest))
        if self._alarms:
            for miss in np.column_stack([numbers, places[new], scores])[missed].tolist():
                self._add_miss(*miss)

    def _add_miss(self, number: float, place: float, score: float) -> None:
        if not self.episodes or self.episodes[-1].number != number:
            self.episodes.append(Episode(int(number), place, place, score, place))
            self.n_episodes += 1
            return
        episode = self.episodes[-1]
        episode.end = place
        episode.misses += 1
        if score > episode.peak:
            episode.peak, episode.peak_at = score, place
