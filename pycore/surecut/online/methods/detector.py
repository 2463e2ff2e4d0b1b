"""The method behind alarms, which is slow to learn from the scores that it flags."""

from array import array
from math import inf

from surecut.online.history import LARGEST_SCORE, ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket
from surecut.online.state import Stateful

# The memory is this many blocks, and a block is 1 / (20 · alpha) steps: 4 / alpha steps in all.
BLOCKS = 80
WARM_UP_BLOCKS = 4
RUN = 12
RUN_MARGIN = 1.1
GROWTH = 1.5


class Record(Stateful):
    """The highest value of the last `BLOCKS` blocks, where no block raises it by much.

    A block that breaks the record counts as at most `GROWTH` times the record's height above the
    centre. That factor is squared for each further block in a row, so a lasting change is accepted.
    """

    saved = ("peaks", "peak", "height", "growth")

    def __init__(self) -> None:
        self.peaks = array("d")
        self.peak = -LARGEST_SCORE
        self.height = 0.0
        self.growth = GROWTH

    def close_block(self, centre: float, warm: bool) -> None:
        peak, limit = self.peak, centre + self.growth * (self.height - centre)
        if warm and centre < limit < peak:
            peak, self.growth = limit, min(self.growth**2, 1e100)
        else:
            self.growth = GROWTH
        self.peaks.append(peak)
        del self.peaks[:-BLOCKS]
        self.peak, self.height = -LARGEST_SCORE, max(self.peaks)


class Detector(Method):
    """Flags a score that is a record, or that makes the mean of the last 12 a clear record.

    With H the record of single scores, M that of means of 12, and c the long-run median,
    q = min(H, max(c, 12 · (c + 1.1 · (M − c)) − the sum of the last 11 scores)). A record lasts
    4 / alpha steps and an anomaly hardly raises it (see `Record`), so one incident does not hide
    the next. Thresholds are infinite for the first 0.2 / alpha steps. Nothing is proved.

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
        centre, record = self.centre, self.single.height
        mean_limit = centre + RUN_MARGIN * (self.means.height - centre)
        if mean_limit <= centre:
            return (record,)
        return (min(record, max(centre, RUN * mean_limit - sum(self.latest))),)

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
