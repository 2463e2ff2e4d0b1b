"""The charts of an audit."""

from collections.abc import Sequence

import numpy as np

from surecut.charts import Chart
from surecut.charts import audit as charts
from surecut.monitoring import Ledger
from surecut.stats.promises import Rate
from surecut.workflows.audit.blame import Culprit
from surecut.workflows.audit.sentences import part_name
from surecut.workflows.audit.tested import Tested
from surecut.workflows.promises import shown, title

_POINTS, _FEWEST_IN_A_POINT = 24, 40


def audit_charts(ledger: Ledger, tested: Tested, blamed: Sequence[Culprit]) -> list[Chart]:
    _, promise, verdict = tested
    if not (size := len(verdict.steps)):
        return []
    days = ledger.days[verdict.steps]
    dated = bool(np.isfinite(days).all() and (np.diff(days) >= 0).all() and np.ptp(days) >= _POINTS)
    times = days * 86_400_000 if dated else np.arange(1.0, size + 1)
    axis = charts.time_axis(dated, promise.rows)
    parts = np.array_split(np.arange(size), min(max(size // _FEWEST_IN_A_POINT, 1), _POINTS))
    rates = [Rate(int(verdict.failed[part].sum()), len(part)) for part in parts]
    bands = np.array([[shown(promise, x) for x in (r.share, *r.interval())] for r in rates])
    watch = verdict.watch
    events = {"Change": watch.change, "Alarm": watch.alarm}
    marks = {name: float(times[at]) for name, at in events.items() if at is not None}
    middles = np.array([times[part].mean() for part in parts])
    limit = shown(promise, promise.limit)
    drawn = [
        charts.rate_over_time(title(promise), axis, middles, bands, limit, marks),
        charts.evidence_over_time(axis, times, watch.log_evidence, verdict.level),
    ]
    if blamed:
        shares = [culprit.rate.share for culprit in blamed]
        drawn.append(charts.at_fault([*map(part_name, blamed)], shares, promise.limit))
    return drawn
