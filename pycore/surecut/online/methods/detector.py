"""The method behind alarms, which is slow to learn from the scores that it flags."""

from array import array
from math import inf, sqrt

from surecut.online.history import LARGEST_SCORE, ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket
from surecut.online.state import Stateful

# The memory is this many blocks, and a block is 1 / (20 · alpha) steps: 4 / alpha steps in all.
BLOCKS = 80
WARM_UP_BLOCKS = 4
RUN = 12
# A record is broken clearly when its height above the centre is passed by these factors.
MARGIN = 1.05
RUN_MARGIN = 1.2
GROWTH = 1.5
WARM_UP_GROWTH = 10.0


class Record(Stateful):
    """The highest value of the last `BLOCKS` blocks, where no block raises it by much.

    An incident may straddle two blocks, so any two together raise it to at most `GROWTH` times its
    height above the centre. That factor is squared for each further block in a row that passes it,
    so a lasting change is accepted.
    """

    saved = ("peaks", "peak", "height", "growth")

    def __init__(self) -> None:
        self.peaks = array("d")
        self.peak = -LARGEST_SCORE
        self.height = 0.0
        self.growth = GROWTH

    def close_block(self, centre: float, warm: bool) -> None:
        peak, earlier = self.peak, max(self.peaks[:-1], default=centre)
        limit = centre + max(GROWTH, sqrt(self.growth)) * (earlier - centre)
        if warm and centre < limit < peak:
            peak, self.growth = limit, min(self.growth**2, 1e100)
        else:
            self.growth = GROWTH
        self.peaks.append(peak)
        del self.peaks[:-BLOCKS]
        if len(self.peaks) == WARM_UP_BLOCKS and not warm:
            self._temper_warm_up(centre)
        self.peak, self.height = -LARGEST_SCORE, max(self.peaks)

    def _temper_warm_up(self, centre: float) -> None:
        """A spike at start-up had no record to hold it back, so the other blocks stand for one."""
        limit = centre + WARM_UP_GROWTH * (sorted(self.peaks)[-2] - centre)
        if limit > centre:
            self.peaks = array("d", [min(peak, limit) for peak in self.peaks])


class Detector(Method):
    """Flags a score that is a clear record, or that makes the mean of the last 12 one.

    q = min(H, max(L, 12 · L − the sum of the last 11 scores)). Measured from the long-run median,
    H is 1.05 times the record of single scores, and L is 1.2 times that of means of 12. A record
    lasts 4 / alpha steps and an anomaly hardly raises it (see `Record`), so one incident does not
    hide the next. Thresholds are infinite for the first 0.2 / alpha steps. Nothing is proved.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> scores = [1.0, 2.0, 3.0] * 400
    >>> scores[500], scores[900] = 90.0, 20.0
    >>> thresholds = ScoreCalibrator("detector", alpha=0.001).replay(scores)
    >>> (scores > thresholds).nonzero()[0].tolist()
    [500, 900]
    """

    version = 2
    saved = ("single", "means", "medians", "centre", "latest")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.block = max(1, round(0.05 / alpha))
        self.single, self.means = Record(), Record()
        self.medians = array("d")
        self.centre = 0.0
        self.latest = [0.0] * (RUN - 1)

    def issue(self) -> Ticket:
        if len(self.medians) < WARM_UP_BLOCKS:
            return (inf,)
        centre = self.centre
        record = centre + MARGIN * (self.single.height - centre)
        mean_limit = centre + RUN_MARGIN * (self.means.height - centre)
        if mean_limit <= centre:
            return (record,)
        # A score under the limit is not flagged for the incident that came before it.
        return (min(record, max(mean_limit, RUN * mean_limit - sum(self.latest))),)

    def learn(self, ticket: Ticket, score: float) -> None:
        history, single, means = self.history, self.single, self.means
        if not history.count:
            self.latest = [score] * (RUN - 1)
        warm = len(self.medians) >= WARM_UP_BLOCKS
        # One spike is one alarm: it must not lift the mean over its record for 12 steps.
        tempered = min(score, single.height) if warm else score
        single.peak = max(single.peak, score)
        means.peak = max(means.peak, sum(self.latest, tempered) / RUN)
        self.latest = [*self.latest[1:], tempered]
        if not (history.count + 1) % self.block:
            self.medians.append(history.quantile(0.5) if history.count else score)
            del self.medians[:-BLOCKS]
            self.centre = sorted(self.medians)[(len(self.medians) - 1) // 2]
            single.close_block(self.centre, warm)
            means.close_block(self.centre, warm)
