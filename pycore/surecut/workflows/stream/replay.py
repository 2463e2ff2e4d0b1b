"""The stream job on a whole table, with its charts and the ranking of the methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from surecut.charts import Chart
from surecut.charts.online import miss_rate_chart, ranking_chart, series_chart, stream_chart
from surecut.errors import ContractError, listed, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Floats, Indices
from surecut.online import CALIBRATORS, Checkpoint, Performance
from surecut.online.panel import EPISODE, SCORE, THRESHOLD, Rows
from surecut.online.performance import SPAN, rolling_rate
from surecut.online.ranking import RANK_BY, ranked, trying_methods
from surecut.online.series import Plan
from surecut.schema.stream import with_dated_index
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.stream.columns import Roles, unreadable_cells
from surecut.workflows.stream.order import Times, by_series, in_time_order, read_times
from surecut.workflows.stream.outcome import Outcome, by_trouble
from surecut.workflows.stream.settings import FOCUS, RANK, RANK_STEPS, STREAM, Setup, read_setup
from surecut.workflows.stream.view import summary, with_ranking

# All the methods together get through this many steps in about half a second.
QUICK_RANKING = 3000
# Unreadable cells in more rows than this share mean the wrong column or format, and not a slip.
FAULTY_SHARE = 0.01

T = TypeVar("T")


@dataclass(frozen=True)
class Stream:
    """A table as numbers. `series` gives each one's rows, in the order of their replay."""

    rows: Rows
    times: Times
    series: Mapping[str, Indices]
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Replay:
    """`answers` are in the table's order, and `outcomes` have the most trouble first."""

    answers: Floats
    outcomes: Sequence[Outcome]
    checkpoint: Checkpoint


def replay_table(request: Request) -> Steps[Result]:
    table = request.table(STREAM)
    if len(table.columns) == 1:  # A blank row is then a step whose feedback never came.
        table = table.with_blank_rows()
    readable = yield from request.stage(_with_index, table)
    setup = read_setup(request, readable)
    resumed = setup.checkpoint is not None
    stream = yield from request.stage(_read, readable, setup.roles, setup.day_first, resumed)
    replay = yield from request.stage(_replay, stream, setup)
    view = summary(setup, replay.outcomes, replay.checkpoint, table.n_rows)

    focus = _focus(request, [outcome.name for outcome in replay.outcomes])
    ranking: dict[str, Performance] = {}
    quick = request.in_browser or table.n_rows <= QUICK_RANKING
    if request.switch(RANK, quick and len(stream.series) == 1 and not setup.alarms):
        most = request.integer(RANK_STEPS, QUICK_RANKING if request.in_browser else None)
        n_steps, window = min(most, len(stream.series[focus])), dict(setup.settings)["window"]
        tried = yield from request.stage(
            _try_methods, stream, focus, n_steps, setup.alpha, setup.plan, window
        )
        ranking = ranked(tried, request.choice(RANK_BY))
        view = with_ranking(view, ranking, n_steps)
    charts = partial(_charts, stream, replay, setup, focus, ranking)
    view = replace(view, findings=[*stream.findings, *view.findings], charts=charts)
    rows = partial(setup.roles.with_answers, table, replay.answers, setup.alarms)
    return Result(view, replay.checkpoint, rows)


def _with_index(table: Table) -> Steps[Table]:
    yield Progress("Reading the columns")
    return with_dated_index(table)


def _read(table: Table, roles: Roles, day_first: bool | None, resumed: bool) -> Steps[Stream]:
    yield Progress("Putting the rows in order")
    values, forecasts, names, codes, n_faulty, fault = roles.read(table)
    # A checkpoint vouches for the columns, and its files may be short.
    if fault and n_faulty > (0.5 if resumed else FAULTY_SHARE) * table.n_rows:
        raise fault
    times = read_times(table, roles, day_first)
    ordered, findings = in_time_order(by_series(codes, len(names)), times, roles.time)
    if fault:
        findings.append(unreadable_cells(n_faulty, fault))
    series = dict(zip(names, ordered, strict=True))
    return Stream(Rows(times.values, values, forecasts), times, series, findings)


def _replay(stream: Stream, setup: Setup) -> Steps[Replay]:
    panel, reading = setup.panel(), setup.reading(stream.times)
    size = len(stream.rows.times)
    answers, outcomes, done = np.full((size, EPISODE + 1), np.nan), [], 0
    timed = not np.isnan(stream.rows.times).all()
    keys = panel.keys(list(stream.series))
    for key, (name, rows) in zip(keys, stream.series.items(), strict=True):
        steps = panel.replaying(key, stream.rows.take(rows))
        answers[rows], ending = yield from _as_part(steps, done / size, len(rows) / size)
        tally = setup.tally()
        tally.add(answers[rows], stream.rows.times[rows] if timed else rows.astype(np.float64) + 1)
        outcomes.append(Outcome.of(name, tally, ending, timed))
        done += len(rows)
    checkpoint = panel.checkpoint(setup.roles.named(), reading)
    return Replay(answers, by_trouble(outcomes), checkpoint)


def _as_part(steps: Steps[T], start: float, share: float) -> Steps[T]:
    """Report the progress of one series as that of the whole table."""
    while True:
        try:
            label, fraction = next(steps)
        except StopIteration as finished:
            result: T = finished.value
            return result
        yield Progress(label, start + share * (fraction or 0))


def _focus(request: Request, names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    chosen = next(iter(request.names(FOCUS, names[:1], names)), names[0])
    if chosen in names:
        return chosen
    # The page keeps its choice when another series column is chosen.
    if request.in_browser:
        request.used[FOCUS.key] = tuple(names[:1])
        return names[0]
    raise ContractError(
        f"There is no series {quoted(chosen)}. Set focus to one of {listed(names)}.",
        setting=FOCUS.key,
    )


def _try_methods(
    stream: Stream, focus: str, n_steps: int, alpha: float, plan: Plan, window: int
) -> Steps[dict[str, Performance]]:
    _, values, forecasts = stream.rows.take(stream.series[focus][-n_steps:])
    scores = np.abs(values - forecasts) if plan.intervals else values
    return trying_methods(scores, alpha, plan.delay, window)


def _charts(
    stream: Stream, replay: Replay, setup: Setup, focus: str, ranking: Mapping[str, Performance]
) -> list[Chart]:
    rows = stream.series[focus]
    rows = rows[~np.isnan(replay.answers[rows, THRESHOLD])]
    charts = _series_charts(stream, replay.answers[rows], rows, setup, focus) if len(rows) else []
    if len(replay.outcomes) > 1 and not setup.alarms:
        rates = [(item.result.miss_rate, item.result.worst_window) for item in replay.outcomes]
        charts.append(series_chart(np.array(rates), setup.alpha, SPAN))
    if ranking:
        names = [CALIBRATORS[method].name for method in ranking]
        losses = [result.pinball for result in ranking.values()]
        charts.append(ranking_chart(names, losses, [item.dependable for item in ranking.values()]))
    return charts


def _series_charts(
    stream: Stream, answers: Floats, rows: Indices, setup: Setup, name: str
) -> list[Chart]:
    scores, seconds = answers[:, SCORE], stream.rows.times[rows]
    dated = stream.times.dated and not np.isnan(seconds).any()
    dates = (seconds * 1000).astype(np.int64).astype("datetime64[ms]") if dated else None
    noun = "Score" if setup.roles.score else "Absolute error"
    if setup.plan.asymmetric:
        noun = "Distance from the middle"
    scored = np.flatnonzero(~np.isnan(scores))
    # Wide enough to stay smooth on a long stream, and narrow enough to show a short one.
    span = max(1, min(max(SPAN, len(scored) // 200), len(scored) // 4))
    rates = rolling_rate(answers[scored, EPISODE] > 0, span)
    charts = [stream_chart(scores, answers[:, THRESHOLD], dates, noun)]
    if not setup.alarms:
        charts.append(miss_rate_chart(scored[span - 1 :], rates, span, setup.alpha, dates))
    if not name:
        return charts
    return [replace(chart, title=f"{chart.title}: {name}", shows_rows=True) for chart in charts]
