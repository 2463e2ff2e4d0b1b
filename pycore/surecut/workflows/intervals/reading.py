"""From a table and the settings to the roles of its columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surecut.errors import ContractError, listed, mended_by, quoted
from surecut.numerics.arrays import Floats, Indices
from surecut.parameters import SEED, Names
from surecut.regression.inputs import LARGEST_VALUE
from surecut.regression.rule import InputColumns, hashed_categories
from surecut.regression.settings import COVERAGE, DELTA, SIDE, STRICT, WIDTHS, Settings
from surecut.schema import regression as guess
from surecut.schema.kinds import column_kind
from surecut.schema.unlabelled import refuse_selective_labels
from surecut.stats.copies import copy_steps
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.tables.spelling import parse_number
from surecut.workflows.relations import REPEATS, Relations, relate
from surecut.workflows.request import Request

ACTUAL = Names("actual", "Actual column", help="What really happened. May have blanks.")
PREDICTION = Names(
    "prediction", "Prediction column", help="From a model that was not trained on these rows."
)
FEATURE = Names(
    "feature", "Feature columns", many=True,
    help="What the widths may follow besides the prediction. New rows need these columns too. By "
    "default, the other numbers and categories.",
)  # fmt: skip
SEGMENT = Names(
    "segment", "Segment column", help="Each of its values then reaches the coverage by itself."
)
STD = Names(
    "std", "Standard deviation column", help="The model's own, for each row.", advanced=True
)
QUANTILE = Names(
    "quantile", "Quantile columns", many=True, advanced=True,
    help="The model's own lower and upper quantile, at any level.",
)  # fmt: skip
MINIMUM = Names(
    "minimum", "Lowest possible value", metavar="NUMBER", advanced=True,
    help="No bound goes below it. By default 0, if no actual value is negative; -inf for none.",
)  # fmt: skip
MAXIMUM = Names(
    "maximum", "Highest possible value", metavar="NUMBER", advanced=True,
    help="No bound goes above it. By default the largest value, if many rows have it.",
)  # fmt: skip

MOST_SEGMENTS = 200
# What the user's own split calls the rows that learn the band, set its factor, and test it.
PARTS = ("calibrate", "certify", "test")


@dataclass(frozen=True, eq=False)
class Labelled:
    """The `rows` of the file that have both a prediction and an actual value."""

    table: Table
    rows: Indices
    actual: Floats
    prediction: Floats


def read_settings(request: Request, earlier: Settings) -> Settings:
    return Settings(
        coverage=request.number(COVERAGE, earlier.coverage),
        side=request.choice(SIDE, earlier.side),
        widths=request.choice(WIDTHS, earlier.widths),
        strict=request.switch(STRICT, earlier.strict),
        delta=request.number(DELTA, earlier.delta),
        seed=request.integer(SEED, earlier.seed),
        minimum=_limit(request, MINIMUM, earlier.minimum, -math.inf),
        maximum=_limit(request, MAXIMUM, earlier.maximum, math.inf),
    )


def read_pair(request: Request, table: Table) -> tuple[Column, Column]:
    """The prediction and the actual. A guess is made only where the user has not chosen."""
    chosen = ACTUAL.coerce(request.settings.get(ACTUAL.key, ()))
    likely = None if PREDICTION.key in request.settings else guess.guess_prediction(table, chosen)
    prediction = request.required_column(PREDICTION, table, likely)
    likely = None if chosen else guess.guess_actual(table, prediction)
    actual = request.required_column(ACTUAL, table, likely)
    if actual is prediction:
        raise ContractError(
            f"Column {quoted(actual.name)} cannot be both the prediction and the actual value. "
            "Choose another with the actual setting.",
            setting=ACTUAL.key,
        )
    return prediction, actual


def read_rows(
    request: Request,
    table: Table,
    pair: tuple[Column, Column],
    settings: Settings,
    earlier: InputColumns | None,
) -> Steps[tuple[Labelled, InputColumns, Relations]]:
    """With an `earlier` rule's columns, those are taken in place of guesses."""
    prediction, actual = pair
    labelled = yield from request.stage(_labelled, table, prediction, actual)
    table, taken = labelled.table, (prediction.name, actual.name)
    known = table.find(earlier.segment) if earlier and earlier.segment else None
    segment = request.column(SEGMENT, table, known)
    learned = settings.widths == "learned"
    spread = _read_spread(request, table, taken, earlier) if learned else []
    roles = (*taken, *(column.name for column in (*spread, segment) if column))

    copies = (yield from request.stage(_copies, labelled)) if request.switch(REPEATS) else None
    relations = yield from relate(request, table, roles, copies, PARTS)
    features: list[Column] = []
    if learned:
        related = (c.name for c in (relations.group, relations.time, relations.split) if c)
        used = (*taken, *(column.name for column in spread), *related)
        if earlier:
            features = table.select(earlier.features)
        elif FEATURE.key not in request.settings:
            features = yield from request.stage(_guess_features, labelled, used, actual.name)
        features = request.columns(FEATURE, table, features)
    if actual.name in [column.name for column in (*spread, *features, segment) if column]:
        raise ContractError(
            f"Column {quoted(actual.name)} holds the actual values, which new rows will not have. "
            "Give it no other role."
        )
    columns = yield from request.stage(_columns, prediction.name, spread, features, segment)
    return labelled, columns, relations


def _limit(request: Request, role: Names, earlier: float | None, none: float) -> float | None:
    given = request.names(role, [] if earlier is None else [repr(earlier)])
    if not given:
        return none if role.key in request.settings else None
    value = parse_number(given[0], ".")
    if value is None or math.isnan(value):
        raise ContractError(
            f"{role.key} must be a number such as 0 or 2.5, but it is {quoted(given[0])}.",
            setting=role.key,
        )
    return value


def _read_spread(
    request: Request, table: Table, taken: tuple[str, ...], earlier: InputColumns | None
) -> list[Column]:
    likely: list[Column] = []
    if not {STD.key, QUANTILE.key} & set(request.settings):
        prediction = table.column(taken[0])
        if earlier:
            likely = table.select(earlier.spread)
        elif not (likely := guess.guess_quantiles(table, prediction, taken)):
            likely = [c for c in [guess.guess_std(table, prediction, taken)] if c]
    quantiles = request.columns(QUANTILE, table, likely if len(likely) == 2 else [])
    std = request.columns(STD, table, likely if len(likely) == 1 else [])
    if len(quantiles) not in ((0,) if std else (0, 2)):
        raise ContractError(
            f"Give two quantile columns or one of standard deviations, not "
            f"{listed(column.name for column in quantiles + std)}.",
            setting=QUANTILE.key,
        )
    return quantiles or std


def _labelled(table: Table, prediction: Column, actual: Column) -> Steps[Labelled]:
    yield Progress("Reading the predictions")
    with mended_by(PREDICTION.key):
        predicted = _quantities(prediction)
    with mended_by(ACTUAL.key):
        values = _quantities(actual)
    refuse_selective_labels(actual, np.isnan(values), [prediction])
    rows = np.flatnonzero(~np.isnan(predicted + values))
    if len(rows) < 2:
        raise ContractError(
            f"{table.name} has {len(rows)} rows with both {quoted(prediction.name)} and "
            f"{quoted(actual.name)}. Add rows whose actual value is known."
        )
    kept = table if len(rows) == table.n_rows else table.take(rows)
    return Labelled(kept, rows, values[rows], predicted[rows])


def _quantities(column: Column) -> Floats:
    values = column.numbers(missing=True)
    column.refuse(np.abs(values) > LARGEST_VALUE, "which is too large", "Fix it, or leave it blank")
    return values


def _copies(labelled: Labelled) -> Steps[Indices | None]:
    return copy_steps([labelled.prediction, labelled.actual])


def _guess_features(labelled: Labelled, taken: tuple[str, ...], truth: str) -> Steps[list[Column]]:
    yield Progress("Looking for features")
    return guess.guess_features(labelled.table, taken, truth, labelled.prediction, labelled.actual)


def _columns(
    prediction: str, spread: Sequence[Column], features: Sequence[Column], segment: Column | None
) -> Steps[InputColumns]:
    yield Progress("Reading the features")
    if len(features) > guess.MOST_FEATURES:
        raise ContractError(
            f"The widths can follow {guess.MOST_FEATURES} features, and {len(features):,} were "
            "given. Choose those that bear most on the error.",
            setting=FEATURE.key,
        )
    for column in spread:
        negative = _quantities(column) < 0
        if len(spread) == 1:
            column.refuse(negative, "where a standard deviation is needed")
    discrete = [c for c in features if not c.is_numeric or column_kind(c) == "categorical"]
    categories = {c.name: hashed_categories(c) for c in (*discrete, segment) if c}
    if segment and len(categories[segment.name]) > MOST_SEGMENTS:
        raise ContractError(
            f"Column {quoted(segment.name)} has {len(categories[segment.name]):,} values, and the "
            f"limit for segments is {MOST_SEGMENTS}. Merge some, or use it as a feature.",
            setting=SEGMENT.key,
        )
    names = (tuple(column.name for column in part) for part in (spread, features))
    return InputColumns(
        prediction, next(names), next(names), segment.name if segment else None, categories
    )
