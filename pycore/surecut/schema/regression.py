"""Which columns hold a regression's actual values, its predictions and its own uncertainty."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from surecut.errors import ContractError, Question, listed
from surecut.numerics.arrays import Bools, Floats, midranks
from surecut.schema.kinds import column_kind
from surecut.schema.names import spaced, words
from surecut.schema.times import named_like_time
from surecut.tables import Column, Table

MOST_FEATURES = 50

_PREDICTION = {
    "prediction", "predictions", "predicted", "pred", "preds", "predict", "ypred", "yhat", "hat",
    "forecast", "forecasted", "estimate", "estimated", "fitted", "oof",
}  # fmt: skip
_CENTRE = re.compile(r"mean|mu|median|(q|p|quantile) (0 )?50?")
_ACTUAL = {"actual", "actuals", "observed", "obs", "truth", "true", "ytrue", "measured", "realised"}
_TARGET = {"y", "target", "label", "outcome", "response", "value", "y test"}
_STD = {"std", "stdev", "stddev", "sd", "sigma", "se", "stderr", "uncertainty"}
_LOWER, _UPPER = {"lower", "lo", "lwr", "lb"}, {"upper", "hi", "upr", "ub"}
_QUANTILE = re.compile(r"(?:^| )(?:q|p|quantile) (0 )?(\d\d?)(?: (\d))?$")
_ERROR = {"error", "err", "residual", "residuals", "resid", "ape", "mae", "mse", "loss", "covered"}
_CLASSES = {"class", "label", "confidence", "prob", "proba", "probability"}
# A feature that follows the error this closely was worked out from the actual value.
_LEAKING_CORRELATION = 0.98
_MOST_GRADES, _FEWEST_OF_A_GRADE = 10, 5
# Of features that give the error away together, each that explains this share of it is suspect.
_TELLING_SHARE = 0.05
_RIDGE = 1e-9


def guess_prediction(table: Table, taken: Collection[str] = ()) -> Column | None:
    found = _the_one(_predictions(table, taken), "prediction", "the model's predictions")
    # A column of that very name that holds words is taken, so that the error names its cell.
    return found or table.find("prediction")


def guess_actual(table: Table, prediction: Column) -> Column | None:
    if found := _the_one(_actuals(table, prediction), "actual", "the actual values") or table.find(
        "actual"
    ):
        return found
    others = _free(table, [prediction.name])
    if others and len(table.columns) > 2:
        raise _which(others[:12], "actual", "the actual values")
    return next(iter(others), None)


def guess_std(table: Table, prediction: Column, taken: Collection[str]) -> Column | None:
    found = [c for c in _about(table, prediction, taken, _STD) if words(c.name) & _STD]
    return next((c for c in found if not (c.try_numbers().values < 0).any()), None)


def guess_quantiles(table: Table, prediction: Column, taken: Collection[str]) -> list[Column]:
    """The model's lowest and highest quantile, or neither."""
    ends = _about(table, prediction, taken, _LOWER | _UPPER)
    lower, upper = ([c for c in ends if words(c.name) & names] for names in (_LOWER, _UPPER))
    if lower and upper:
        return [lower[0], upper[0]]
    levels = {level: c for c in _free(table, taken) if (level := _level(c.name))}
    return (
        [levels[min(levels)], levels[max(levels)]]
        if levels and min(levels) < 0.5 < max(levels)
        else []
    )


def guess_features(
    table: Table, taken: Collection[str], truth: str, prediction: Floats, actual: Floats
) -> list[Column]:
    """The numbers and categories that will be known before the actual value, `truth`, is.

    Leaving out an honest feature costs only width, so one in doubt, as `price_per_m2` is beside
    `price`, is left out.
    """
    found: list[Column] = []
    subject = words(truth) - _ACTUAL - _TARGET
    for column in table.columns:
        name = words(column.name)
        if column.name in taken or name & (_ERROR | _ACTUAL) or (subject and subject <= name):
            continue
        try:
            kind = column_kind(column)
        except ContractError:
            continue
        honest = kind == "categorical" or (
            kind == "numeric" and not _gives_away(column, prediction, actual)
        )
        if honest and not _grades_the_outcome(column, prediction, actual):
            found.append(column)
        if len(found) == MOST_FEATURES:
            break
    numeric = [column for column in found if column.is_numeric]
    telling = _telling_together(numeric, prediction, actual)
    return [column for column in found if column.name not in telling]


def looks_like_regression(table: Table) -> bool:
    """Predictions beside actual values that are quantities. A dated forecast is a stream."""
    predictions = _predictions(table, ())
    actuals = _actuals(table, predictions[0]) if predictions else []
    if not actuals or words(predictions[0].name) & _CLASSES:
        return False
    if "forecast" in words(predictions[0].name) and any(map(named_like_time, table.names)):
        return False
    predicted, actual = (c.try_numbers().values[:2000] for c in (predictions[0], actuals[0]))
    if len(np.unique(actual[~np.isnan(actual)])) <= 2:
        return False
    if (predicted % 1 > 0).any() or (actual % 1 > 0).any():
        return True
    classes = any(words(name) & _CLASSES for name in table.names)
    return not classes and len(np.unique(actual)) > 20 and bool(np.mean(predicted == actual) < 0.2)


def _free(table: Table, taken: Collection[str]) -> list[Column]:
    return [column for column in table.columns if column.name not in taken and column.is_numeric]


def _is_auxiliary(name: str) -> bool:
    return bool(words(name) & (_STD | _LOWER | _UPPER | _ERROR)) or _level(name) not in (None, 0.5)


def _predictions(table: Table, taken: Collection[str]) -> list[Column]:
    free = [column for column in _free(table, taken) if not _is_auxiliary(column.name)]
    named = [column for column in free if words(column.name) & _PREDICTION]
    return named or [column for column in free if _CENTRE.fullmatch(spaced(column.name))]


def _actuals(table: Table, prediction: Column) -> list[Column]:
    """Columns named as the truth; else `price` beside `predicted_price`; else a `target`."""
    free = [c for c in _free(table, [prediction.name]) if not _is_auxiliary(c.name)]
    subject = words(prediction.name) - _PREDICTION
    return (
        [column for column in free if words(column.name) & _ACTUAL]
        or [column for column in free if subject and words(column.name) == subject]
        or [column for column in free if spaced(column.name) in _TARGET]
    )


def _about(
    table: Table, prediction: Column, taken: Collection[str], role: set[str]
) -> list[Column]:
    """Columns whose name says nothing but the role: `pred_std`, and not `income_std`."""
    neutral = role | _PREDICTION | words(prediction.name) | {"y", "bound", "ci", "pi", "dev"}
    return [
        column
        for column in _free(table, taken)
        if all(word in neutral or word.isdigit() for word in words(column.name))
    ]


def _level(name: str) -> float | None:
    """0.05 for `q05`, `p5` and `quantile_0.05`. `q1` and `p2` more likely number something."""
    if not (found := _QUANTILE.search(spaced(name))):
        return None
    if found[1]:
        return float(f"0.{found[2]}")
    return (
        float(f"{found[2]}.{found[3] or 0}") / 100
        if len(found[2]) == 2 or found[2] == "5"
        else None
    )


def _gives_away(column: Column, prediction: Floats, actual: Floats) -> bool:
    """Whether it follows the error, or the actual value far more closely than the model does."""
    values = column.numbers(missing=True)
    rows = np.flatnonzero(~np.isnan(values))[:2000]
    if len(rows) < 10:
        return False
    own, prediction, actual = _ranks(values[rows]), prediction[rows], actual[rows]
    truth, errors = _ranks(actual), actual - prediction
    if 1 - abs(own @ truth) < (1 - _LEAKING_CORRELATION) * (1 - _ranks(prediction) @ truth):
        return True
    with np.errstate(all="ignore"):
        forms = (errors, errors / actual, errors / prediction)
    return any(
        abs(own @ _ranks(each)) > _LEAKING_CORRELATION
        for form in forms
        for each in (form, np.abs(form))
    )


def _grades_the_outcome(column: Column, prediction: Floats, actual: Floats) -> bool:
    """Whether its few values are bands of the actual value or of the error, as `is_late` is."""
    rows = np.arange(0, column.size, column.size // 2000 + 1)
    codes = np.unique(column.at(rows), return_inverse=True)[1]
    counts = np.sort(np.bincount(codes))
    if not 2 <= len(counts) <= _MOST_GRADES or counts[-2] < _FEWEST_OF_A_GRADE:
        return False
    errors = actual[rows] - prediction[rows]
    return any(
        np.count_nonzero(np.diff(codes[np.argsort(form, kind="stable")])) < len(counts)
        for form in (actual[rows], errors, np.abs(errors))
    )


def _telling_together(columns: Sequence[Column], prediction: Floats, actual: Floats) -> set[str]:
    """Those that take part in a sum or a product which more than halves the model's error."""
    rows = np.column_stack(
        [
            values[:2000]
            for values in (actual, prediction, *(c.try_numbers().values for c in columns))
        ]
    )
    if not columns or len(rows) < 3 * rows.shape[1] + 10:
        return set()
    found = np.zeros(len(columns), bool)
    with np.errstate(all="ignore"):
        for form in (rows, np.where((rows <= 0).any(axis=0), rows, np.log(rows))):
            found |= _explain_the_error(form)
    return {column.name for column, tells in zip(columns, found, strict=True) if tells}


def _explain_the_error(rows: Floats) -> Bools:
    """By least squares of the actual, in column 0, on the prediction and the features after it."""
    known = np.isfinite(rows)
    centred = np.where(known, rows - rows.sum(axis=0, where=known) / known.sum(axis=0), 0)
    unit = np.nan_to_num(centred / np.linalg.norm(centred, axis=0))
    gram = unit.T @ unit
    # What is left of each product once the prediction has explained what it can.
    left = gram - np.outer(gram[1], gram[1])
    error, shared, among = left[0, 0], left[0, 2:], left[2:, 2:] + _RIDGE * np.eye(len(left) - 2)
    inverse = np.linalg.inv(among)
    weights = inverse @ shared
    if error - shared @ weights >= error / 4:
        return np.zeros(len(shared), bool)
    alone, beside_the_rest = shared**2 / among.diagonal(), weights**2 / inverse.diagonal()
    return np.asarray(np.maximum(alone, beside_the_rest) > _TELLING_SHARE * error)


def _ranks(values: Floats) -> Floats:
    """Centred ranks of length 1, so that a product of two is Spearman's correlation."""
    ranks = midranks(values)
    centred = ranks - ranks.mean()
    return np.asarray(centred / (np.linalg.norm(centred) or 1.0))


def _the_one(found: Sequence[Column], setting: str, what: str) -> Column | None:
    if len(found) > 1:
        raise _which(found, setting, what)
    return next(iter(found), None)


def _which(found: Sequence[Column], setting: str, what: str) -> Question:
    names = [column.name for column in found]
    return Question(
        f"It is not clear from the names {listed(names)} which column holds {what}. Which is it?",
        setting=setting,
        options={name: name for name in names},
    )
