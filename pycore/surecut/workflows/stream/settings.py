"""The stream job's settings, and the calibrator that they describe."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from surecut.errors import ContractError, listed, quoted
from surecut.online import CALIBRATORS, Checkpoint, calibrator
from surecut.online.calibrator import CLIP, DELAY
from surecut.online.history import WINDOW
from surecut.online.panel import Panel
from surecut.online.registry import AUTO_V1, DETECTOR, METHOD
from surecut.online.series import Plan
from surecut.online.tally import Tally
from surecut.parameters import Names, Number, Switch
from surecut.tables import Table
from surecut.workflows.request import Request, Slot
from surecut.workflows.stream.columns import SERIES, TIME, Roles, read_roles
from surecut.workflows.stream.order import Times

ALARM_RATE = 0.001
ALPHA = replace(
    calibrator.ALPHA, default_text=f"{calibrator.ALPHA.default}, or {ALARM_RATE} with alarms"
)

STREAM = Slot(
    "stream", "Stream", help="A row for each step: a score, or a forecast and an actual value."
)
RESUME = Slot("resume", "Checkpoint to resume from", accepts=(Checkpoint.kind,), option=True)

ALARMS = Switch(
    "alarms",
    "Look for anomalies",
    help="Flag only rare scores, with a method that does not learn an anomaly as normal, and join "
    "them into episodes.",
)
ASYMMETRIC = Switch(
    "asymmetric",
    "Asymmetric intervals",
    help="Learn each end of the interval by itself, at half the target miss rate.",
)
BOUNDS = Names(
    "bounds",
    "Bounds of the intervals",
    metavar="LOW:HIGH",
    advanced=True,
    help="Such as 0:100, or 0: for a lower bound alone, or : for none. By default an interval "
    "stops at zero for as long as no actual has been negative.",
)
FOCUS = Names(
    "focus",
    "Series in detail",
    metavar="NAME",
    quotes_data=True,
    help="The series to draw, and to rank the methods on. By default, the one in most trouble.",
)
SKIP = Number(
    "skip",
    "Warm-up steps",
    default=0,
    low=0,
    high=2000,
    step=50,
    minimum=0,
    integer=True,
    advanced=True,
    help="Leave each series' first steps out of the figures. They still get thresholds.",
)
RANK = Switch(
    "rank",
    "Rank the methods",
    help="Try every method on the end of this stream.",
    default_text="on for one short series, without alarms",
)
RANK_STEPS = Number(
    "rank_steps",
    "Steps to rank on",
    default=20_000,
    low=1000,
    high=50_000,
    step=1000,
    minimum=1,
    integer=True,
    advanced=True,
    help="The ranking uses at most this many of the latest steps.",
)


def _naming_its_methods(parameter: Number) -> Number:
    methods = [spec.id for spec in CALIBRATORS.values() if parameter in spec.parameters]
    return replace(parameter, help=f"For {', '.join(methods)}. {parameter.help}")


METHOD_PARAMETERS = tuple(
    dict.fromkeys(
        _naming_its_methods(parameter)
        for spec in CALIBRATORS.values()
        for parameter in spec.parameters
    )
)


class Setup(NamedTuple):
    """Plain values, so that a stage can tell when nothing has changed.

    `settings` are the keywords of each series' calibrator.
    """

    settings: tuple[tuple[str, Any], ...]
    plan: Plan
    roles: Roles
    alarms: bool
    skip: int
    checkpoint: Checkpoint | None = None

    @property
    def alpha(self) -> float:
        return float(dict(self.settings)["alpha"])

    @property
    def day_first(self) -> bool | None:
        order = self.checkpoint.reading.get("day_first") if self.checkpoint else None
        return None if order is None else bool(order)

    def panel(self) -> Panel:
        return Panel(dict(self.settings), self.plan, bool(self.roles.series), self.checkpoint)

    def tally(self) -> Tally:
        return Tally(self.alpha, self.skip, self.alarms)

    def reading(self, times: Times) -> dict[str, Any]:
        """What a checkpoint notes for the next run. Refuses times that it cannot compare."""
        earlier = self.checkpoint.reading.get("dated") if self.checkpoint else None
        dated = earlier if np.isnan(times.values).all() else times.dated
        if earlier not in (None, dated):
            kinds = ("numbers", "dates")
            raise ContractError(
                f"The checkpoint's times are {kinds[bool(earlier)]}, but {quoted(self.roles.time)} "
                f"holds {kinds[times.dated]}. Write the times as before, or start afresh.",
                setting=TIME.key,
            )
        return {"alarms": self.alarms, "dated": dated, "day_first": times.day_first}


def read_setup(request: Request, table: Table) -> Setup:
    checkpoint: Checkpoint | None = request.rule(RESUME)
    remembered = dict(checkpoint.columns) if checkpoint else {}
    if checkpoint and checkpoint.reading:
        remembered.setdefault(TIME.key, "")
    roles = read_roles(request, table, remembered)
    before = checkpoint.plan if checkpoint else Plan()
    if checkpoint:
        _check_layout(checkpoint, roles)
        alarms = bool(checkpoint.reading.get("alarms", checkpoint.spec.id == DETECTOR.id))
        settings = _resumed_settings(request, checkpoint, alarms)
    else:
        alarms = request.switch(ALARMS)
        settings = _settings(request, alarms)
    plan = Plan(request.integer(DELAY, before.delay))
    if roles.forecast:
        asymmetric = before.asymmetric if checkpoint else request.switch(ASYMMETRIC)
        bounds = _bounds(request, before.bounds)
        plan = plan._replace(intervals=True, asymmetric=asymmetric, bounds=bounds)
    return Setup(tuple(settings.items()), plan, roles, alarms, request.integer(SKIP), checkpoint)


def _settings(request: Request, alarms: bool) -> dict[str, Any]:
    # The page hides the method here, but keeps whatever value it had.
    detecting = alarms and (request.in_browser or METHOD.key not in request.settings)
    spec = DETECTOR if detecting else CALIBRATORS[request.choice(METHOD)]
    return {
        "method": spec.id,
        "alpha": request.number(ALPHA, ALARM_RATE if alarms else None),
        "window": request.integer(WINDOW),
        "clip": request.switch(CLIP),
        **{item.key: request.number(item) for item in spec.parameters},
    }


def _resumed_settings(request: Request, checkpoint: Checkpoint, alarms: bool) -> dict[str, Any]:
    """A state only makes sense under the settings that it was learned with."""
    settings = checkpoint.settings
    # The page hides these controls here, but keeps whatever values they had.
    given = {} if request.in_browser else request.settings
    fixed = {**settings, ASYMMETRIC.key: checkpoint.plan.asymmetric, ALARMS.key: alarms}
    if fixed["method"] == AUTO_V1.id:
        fixed["method"] = "auto"
    for key, saved in fixed.items():
        if key in given:
            if given[key] != saved:
                raise ContractError(
                    f"The checkpoint was saved with {key} {quoted(saved)}, but the {key} setting "
                    f"is {quoted(given[key])}. Leave the setting out, or start afresh.",
                    setting=key,
                )
            request.used[key] = saved
    return settings


def _check_layout(checkpoint: Checkpoint, roles: Roles) -> None:
    if checkpoint.names is None and roles.series:
        raise ContractError(
            f"The checkpoint holds one stream, but {listed(roles.series)} divides these rows into "
            "series. Start afresh, or leave the series setting empty to go on with one stream.",
            setting=SERIES.key,
        )
    if checkpoint.names is not None and not roles.series:
        raise ContractError(
            f"The checkpoint holds {len(checkpoint.names):,} named series, but these rows name "
            "none. Give their column in the series setting, or start afresh.",
            setting=SERIES.key,
        )
    if checkpoint.plan.asymmetric and roles.score:
        raise ContractError(
            "The checkpoint makes asymmetric intervals, so it needs a forecast and an actual in "
            "place of a score. Name those columns, or start afresh.",
            setting="score",
        )


def _bounds(request: Request, before: tuple[float, float] | None) -> tuple[float, float] | None:
    written = request.names(BOUNDS, [":".join(map(repr, before))] if before else [])
    if not written:
        return None
    with suppress(ValueError):
        first, second = written[0].split(":")
        low, high = float(first.strip() or "-inf"), float(second.strip() or "inf")
        if low < high:
            return low, high
    raise ContractError(
        f"bounds must be LOW:HIGH with the lower first, but it is {quoted(written[0])}. "
        "Write 0:100 for both, 0: for a lower bound alone, or : for none.",
        setting=BOUNDS.key,
    )
