"""What a model makes of the rows, apart from the passing of time."""

from collections.abc import Collection, Mapping

import numpy as np

from surecut.models import ModelRule
from surecut.models.encoders import DateEncoder
from surecut.numerics.arrays import Floats
from surecut.tables import Table


def mean_dates(model: ModelRule, columns: Collection[str]) -> dict[str, str]:
    """The training rows' mean moment in each of these columns, which is no cell of theirs."""
    encoders = model.model.featuriser.encoders
    dates = (each for each in encoders if isinstance(each, DateEncoder) and each.column in columns)
    return {each.column: str(np.datetime64(int(each.moment.centre), "s")) for each in dates}


def model_outputs(
    model: ModelRule, table: Table, pinned_dates: Mapping[str, str]
) -> dict[str, Floats]:
    """The probabilities, and the confidence and predictions that it gives at the pinned dates."""
    probabilities = timeless = model.probabilities(table)
    if pinned_dates:
        dates = table.select(pinned_dates)
        others = tuple(column for column in table.columns if column not in dates)
        pinned = Table.of({n: [cell] * table.n_rows for n, cell in pinned_dates.items()})
        timeless = model.probabilities(Table(table.name, others + pinned.columns))
    # Rounded, as equal rows must tie on every machine and whatever rows come with them.
    confidence = timeless.max(axis=1).round(10)
    predictions = timeless.argmax(axis=1).astype(np.float64)
    return {
        "probabilities": probabilities,
        "confidence": confidence,
        "predictions": predictions,
    }
