"""Which columns hold the stream, and which are added to it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats
from surecut.online.history import LARGEST_SCORE
from surecut.parameters import Names
from surecut.tables import Column, Table
from surecut.workflows.request import Request
from surecut.workflows.stream.order import TIME_NAMES

SCORE = Names(
    "score", "Score column", help="Higher is worse. A blank is feedback that never comes."
)
FORECAST = Names(
    "forecast", "Forecast column", help="With actual, in place of score: makes intervals."
)
ACTUAL = Names("actual", "Actual column", help="What happened. The score is |actual − forecast|.")

_FORECASTS = ("forecast", "prediction", "predicted", "pred", "y_pred", "yhat", "y_hat")
_ACTUALS = ("actual", "actuals", "observed", "truth", "y_true", "y", "value")
_NOT_SCORES = (*TIME_NAMES, "t", "step", "id", "index", "row")


class Roles(NamedTuple):
    """The name of the score column, or else those of the forecast and actual columns."""

    score: str = ""
    forecast: str = ""
    actual: str = ""

    def named(self) -> dict[str, str]:
        return {role: name for role, name in self._asdict().items() if name}

    def scores(self, table: Table) -> Floats:
        """NaN where a cell is blank."""
        if self.score:
            return _numbers(table.column(self.score), LARGEST_SCORE)
        forecast, actual = (
            _numbers(table.column(name), LARGEST_SCORE / 2) for name in (self.forecast, self.actual)
        )
        return np.abs(actual - forecast)

    def usable(self, thresholds: Floats) -> Floats:
        """An interval cannot be narrower than its forecast alone."""
        return thresholds if self.score else np.maximum(thresholds, 0)

    def with_thresholds(self, table: Table, thresholds: Floats) -> Table:
        scores = self.scores(table)
        miss = np.where(np.isnan(scores), "", np.where(scores > thresholds, "true", "false"))
        if self.score:
            return table.with_columns({"threshold": thresholds, "miss": miss})
        forecast = table.column(self.forecast).numbers(missing=True)
        interval = {"lower": forecast - thresholds, "upper": forecast + thresholds}
        return table.with_columns({"threshold": thresholds, **interval, "miss": miss})


def read_roles(request: Request, table: Table, remembered: Mapping[str, str]) -> Roles:
    """`remembered` are the columns of the run that is being resumed."""
    guesses = _guesses(request, table, remembered)
    score, forecast, actual = (
        request.column(role, table, guesses.get(role.key)) for role in (SCORE, FORECAST, ACTUAL)
    )
    if score and not (forecast or actual):
        return Roles(score=score.name)
    if forecast and actual and forecast is not actual and not score:
        return Roles(forecast=forecast.name, actual=actual.name)
    raise ContractError(
        f"Choose the stream among the columns of {table.name}, which are {listed(table.names, 12)}."
        " Give either the score setting alone, or two different columns as forecast and actual.",
        setting=SCORE.key,
    )


def _guesses(
    request: Request, table: Table, remembered: Mapping[str, str]
) -> Mapping[str, Column | None]:
    given = {role.key for role in (SCORE, FORECAST, ACTUAL) if request.settings.get(role.key)}
    if "score" in given:
        return {}
    if remembered and not given:
        return dict(zip(remembered, table.select(remembered.values()), strict=True))
    pair = {"forecast": table.find(*_FORECASTS), "actual": table.find(*_ACTUALS)}
    if given or (all(pair.values()) and not table.find("score")):
        return pair
    return {"score": _likely_score(table)}


def _likely_score(table: Table) -> Column | None:
    """The one column named like a score, or else the one that measures something."""
    if exact := table.find("score"):
        return exact
    numeric = [
        column
        for column in table.columns
        if column.is_numeric and column.name.lower() not in _NOT_SCORES
    ]
    named = [column for column in numeric if "score" in column.name.lower()]
    measures = [column for column in numeric if set(column.head(1000)) - {"0", "1", ""}]
    return next((found[0] for found in (named, numeric, measures) if len(found) == 1), None)


def _numbers(column: Column, largest: float) -> Floats:
    values = column.numbers(missing=True)
    column.refuse(np.abs(values) > largest, f"which is larger in size than {largest:g}")
    return values
