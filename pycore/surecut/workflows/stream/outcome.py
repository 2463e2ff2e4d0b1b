"""How each series did, and what the user should be told about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan, sqrt
from typing import Self

import numpy as np

from surecut.errors import listed, quoted
from surecut.findings import Finding
from surecut.online import Performance
from surecut.online.panel import Ending
from surecut.online.tally import Tally
from surecut.workflows.wording import counted, percent

# With fewer of its scores than this at their lowest value, a series has no floor to speak of.
FLOOR_SHARE = 0.1


@dataclass(frozen=True)
class Outcome:
    """`timed` says whether the tally's episodes are placed by times, or else by row numbers."""

    name: str
    result: Performance
    tally: Tally
    ending: Ending
    timed: bool

    @classmethod
    def of(cls, name: str, tally: Tally, ending: Ending, timed: bool) -> Self:
        return cls(name, tally.scorecard.performance(), tally, ending, timed)

    @property
    def rests_on_floor(self) -> bool:
        """Whether it missed clearly less than its target, with many scores tied at their lowest."""
        steps, alpha = self.result.steps, self.result.alpha
        short = self.result.misses < alpha * steps - 2 * sqrt(alpha * steps)
        return self.tally.n_lowest > (1 - alpha) * steps > 1 or (
            short and self.tally.n_lowest > FLOOR_SHARE * steps
        )


def by_trouble(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Most scores in alarm episodes first, then the worst stretch of misses, then the miss rate."""

    def trouble(outcome: Outcome) -> tuple[float, ...]:
        result = outcome.result
        rates = (result.worst_window, result.miss_rate) if result.steps else (-1.0, -1.0)
        return (result.misses if outcome.tally.n_episodes else 0, *rates)

    return sorted(outcomes, key=trouble, reverse=True)


def pooled(outcomes: Sequence[Outcome]) -> Performance:
    """All the series' steps together."""
    results = [outcome.result for outcome in outcomes if outcome.result.steps]
    if len(results) <= 1:
        return (results or [outcomes[0].result])[0]
    steps, misses = sum(item.steps for item in results), sum(item.misses for item in results)
    finite = [item.steps * (1 - item.infinite_share) for item in results]
    losses = [0.0 if isnan(item.pinball) else item.pinball for item in results]
    return Performance(
        alpha=results[0].alpha,
        steps=steps,
        misses=misses,
        miss_rate=misses / steps,
        pinball=float(np.dot(losses, np.divide(finite, sum(finite)))) if sum(finite) else nan,
        worst_window=max(item.worst_window for item in results),
        infinite_share=1 - sum(finite) / steps,
    )


def moment(place: float, dated: bool) -> str | float | None:
    """A time or a row number, as JSON."""
    if isnan(place):
        return None
    if not dated:
        return int(place) if place.is_integer() else place
    unit = "s" if place.is_integer() else "ms"
    return str(np.datetime64(round(place * 1000), "ms").astype(f"M8[{unit}]")).replace("T", " ")


def series_findings(outcomes: Sequence[Outcome], resumed: bool, dated: bool) -> list[Finding]:
    findings = []
    if seen := sum(outcome.tally.n_seen for outcome in outcomes):
        message = (
            f"The checkpoint had already seen {counted(seen, 'row')}, which were not learned or "
            "answered again."
        )
        findings.append(Finding("seen_rows", message))
    elif resumed and not any(outcome.timed or outcome.ending.is_new for outcome in outcomes):
        message = (
            "With no time column, all these rows were taken as new. If some may have been in the "
            "last run too, name a column of times or a counter in the time setting."
        )
        findings.append(Finding("taken_as_new", message, setting="time"))
    if late := sum(outcome.ending.n_back_filled for outcome in outcomes):
        message = (
            f"{counted(late, 'row')} had been missing or blank when the checkpoint passed that "
            "time. Each was answered and learned now, before the newer rows."
        )
        findings.append(Finding("back_filled", message))
    if gaps := [(outcome.name, gap) for outcome in outcomes if (gap := outcome.ending.gap)]:
        findings.append(_gaps(gaps, dated))
    if resumed and (new := [outcome.name for outcome in outcomes if outcome.ending.is_new]):
        message = f"The checkpoint did not have {listed(new)}, which started afresh."
        findings.append(Finding("new_series", message, quotes_data=True))
    if blank := sum(outcome.tally.n_blank for outcome in outcomes):
        message = (
            f"{counted(blank, 'row')} had a blank in place of a number. Each was given a "
            "threshold, but was neither learned from nor counted."
        )
        findings.append(Finding("blank_scores", message))
    if floored := [outcome for outcome in outcomes if outcome.rests_on_floor]:
        tied = sum(item.tally.n_lowest for item in floored)
        share = min(1, tied / sum(item.result.steps for item in floored))
        where = f"In {len(floored):,} of the series, " if len(outcomes) > 1 else ""
        message = (
            f"{where}{percent(share)} of the scores are tied at their lowest value. A score at "
            "that floor is never a miss, so there are fewer misses than the target allows."
        )
        findings.append(Finding("ties_at_floor", message))
    return findings


def _gaps(gaps: Sequence[tuple[str, tuple[float, float]]], dated: bool) -> Finding:
    name, (last, first) = max(gaps, key=lambda gap: gap[1][1] - gap[1][0])
    where = f" in {quoted(name)}" if name else ""
    others = f", and a gap in {len(gaps) - 1:,} more series" if len(gaps) > 1 else ""
    message = (
        f"There is a gap{where} from {moment(last, dated)}, the last time that the checkpoint saw, "
        f"to {moment(first, dated)}{others}. The thresholds went on as if no rows were missing."
    )
    return Finding("gap", message, "caution", quotes_data=True)
