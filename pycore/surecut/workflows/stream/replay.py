"""The stream job on a whole table, with its charts and the ranking of the methods."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surecut.charts import Chart
from surecut.charts.online import miss_rate_chart, ranking_chart, stream_chart
from surecut.numerics.arrays import Floats
from surecut.online import CALIBRATORS, Checkpoint, Performance, evaluate
from surecut.online.performance import SPAN, rolling_rate
from surecut.online.ranking import RANK_BY, ranked, trying_methods
from surecut.online.series import Plan
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.stream.columns import Roles, read_roles
from surecut.workflows.stream.order import TIME, Order, likely_time, replay_order
from surecut.workflows.stream.settings import RANK, RANK_STEPS, SKIP, STREAM, Setup, read_setup
from surecut.workflows.stream.view import summary, with_ranking

# All the methods together get through this many steps in about half a second.
QUICK_RANKING = 3000


@dataclass(frozen=True)
class Stream:
    """A table's scores, in the order in which they are replayed."""

    table: Table
    roles: Roles
    order: Order
    scores: Floats

    def rows(self, thresholds: Floats) -> Table:
        in_file_order = np.empty_like(thresholds)
        in_file_order[self.order.rows] = thresholds
        return self.roles.with_thresholds(self.table, in_file_order)


def replay_table(request: Request) -> Steps[Result]:
    table, setup = request.table(STREAM), read_setup(request)
    roles = read_roles(request, table, setup.remembered_columns)
    time = request.column(TIME, table, likely_time(table, roles))
    skip = request.integer(SKIP)
    stream = yield from request.stage(_read, table, roles, time)
    thresholds, checkpoint = yield from request.stage(_replay, stream, setup)

    result = evaluate(stream.scores, thresholds, setup.alpha, skip=skip)
    n_blank = int(np.count_nonzero(np.isnan(stream.scores)))
    view = summary(result, checkpoint, table.n_rows, n_blank)
    ranking: dict[str, Performance] = {}
    if request.switch(RANK, request.in_browser or table.n_rows <= QUICK_RANKING):
        most = request.integer(RANK_STEPS, QUICK_RANKING if request.in_browser else None)
        n_steps = min(most, table.n_rows)
        tried = yield from request.stage(
            _try_methods, stream, n_steps, setup.alpha, setup.delay, setup.window
        )
        ranking = ranked(tried, request.choice(RANK_BY))
        view = with_ranking(view, ranking, n_steps)
    charts = partial(_charts, stream, thresholds, setup.alpha, ranking)
    view = replace(view, findings=[*stream.order.findings, *view.findings], charts=charts)
    return Result(view, checkpoint, partial(stream.rows, thresholds))


def _read(table: Table, roles: Roles, time: Column | None) -> Steps[Stream]:
    yield Progress("Putting the rows in order")
    scores, order = roles.scores(table), replay_order(table, time)
    return Stream(table, roles, order, scores[order.rows])


def _replay(stream: Stream, setup: Setup) -> Steps[tuple[Floats, Checkpoint]]:
    calibrator = setup.calibrator()
    thresholds = yield from calibrator.replaying(stream.scores, delay=setup.delay, missing=True)
    plan = Plan(setup.delay)
    checkpoint = replace(calibrator.checkpoint(), columns=stream.roles.named(), plan=plan)
    return stream.roles.usable(thresholds), checkpoint


def _try_methods(
    stream: Stream, n_steps: int, alpha: float, delay: int, window: int
) -> Steps[dict[str, Performance]]:
    return trying_methods(stream.scores[-n_steps:], alpha, delay, window)


def _charts(
    stream: Stream, thresholds: Floats, alpha: float, ranking: Mapping[str, Performance]
) -> list[Chart]:
    scores, dates = stream.scores, stream.order.dates
    noun = "Score" if stream.roles.score else "Absolute error"
    scored = np.flatnonzero(~np.isnan(scores))
    # Wide enough to stay smooth on a long stream, and narrow enough to show a short one.
    span = max(1, min(max(SPAN, len(scored) // 200), len(scored) // 4))
    rates = rolling_rate((scores > thresholds)[scored], span)
    charts = [
        stream_chart(scores, thresholds, dates, noun),
        miss_rate_chart(scored[span - 1 :], rates, span, alpha, dates),
    ]
    if ranking:
        names = [CALIBRATORS[method].name for method in ranking]
        losses = [result.pinball for result in ranking.values()]
        charts.append(ranking_chart(names, losses, [item.dependable for item in ranking.values()]))
    return charts
