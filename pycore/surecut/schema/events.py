"""What the columns of labelled events are. Weights and identifiers can betray the class."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.schema import identifiers
from surecut.schema.class_names import families
from surecut.schema.column_profile import ColumnProfile
from surecut.schema.groups import group_codes
from surecut.schema.kinds import FEW_VALUES, ColumnKind, column_kind
from surecut.schema.leakage import leaking_columns
from surecut.schema.names import spaced, words
from surecut.schema.weights import named_like_weight
from surecut.stats.magnitudes import magnitude_counts
from surecut.stats.probabilities import adds_up
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table

# Among several files, `y` or `category` is more likely a feature than their classes.
PROCESS_NAMES = ("label", "process", "population")

_SIGNAL_NAMES = ("s", "sig", "signal")
# As in `data18_periodB`, but not `data_driven_qcd`, which is a background.
_PERIOD = r"\d+|[a-z]|period|run|era|part|all|obs"
_OBSERVED_NAME = re.compile(rf"(real |observed )?data( ({_PERIOD}))*|obs|observed")
_MISSING_CODES = (-99.0, -999.0, -9_999.0, -99_999.0)
_OUTPUT_WORDS = {
    "p", "prob", "proba", "probability", "posterior", "pred", "prediction", "score", "output",
    "logit", "classifier", "discriminant", "bdt", "bdtg", "nn", "dnn", "knn", "gnn", "mlp", "mva",
    "xgb", "xgboost", "lgbm", "lightgbm", "catboost", "gbdt", "rf", "svm", "tmva", "tagger",
}  # fmt: skip
_EVENT_NUMBER = re.compile(r"(event|evt|ev|cell) ?(id|no|nr|num|number|idx|index)|event|evt")
_COUNTER_NAME = re.compile(
    r"(event|evt|entry|run|row)|.* (id|uid|idx|index|number|no)|(lumi|luminosity)( ?block)?"
)
_MARK_NAMES = {"bin", "label", "class", "target", "fold", "split"}
_DONOR_NAME = re.compile(r"(donor|patient|subject|individual|participant|mouse|animal)( ?(id|no))?")
_SAMPLE_NAME = re.compile(r"(sample|specimen|batch|file ?(name)?)( ?(id|no))?")
_NOT_FEATURES = {
    "identifier": "an identifier",
    "split": "a train or test mark",
    "constant": "constant",
    "text": "text",
    "date": "a date",
}
FEWEST_DONOR_ROWS = 50


class Proposal(NamedTuple):
    """The default `features`, and why each other column was `left_out`.

    A `suspect` feature tells the class on its own, which a real measurement seldom does.
    """

    features: tuple[str, ...]
    left_out: dict[str, str]
    suspects: tuple[str, ...] = ()


def is_observed(label: str) -> bool:
    """Whether a label, or a file's name, says that the events are real and of no known class."""
    return bool(_OBSERVED_NAME.fullmatch(spaced(label)))


def observed_rows(labels: Column) -> Bools:
    spellings, codes = labels.distinct
    return np.array([*map(is_observed, spellings)], bool)[codes]


def missing_codes(values: Floats, known: ColumnProfile) -> Bools:
    """The values that stand for none, such as −999, where the `known` events had none like them.

    Far outside a score's range, so does any value that recurs.
    """
    distinct, counts = np.unique(
        values[(values < known.low) | (values > known.high)], return_counts=True
    )
    unseen = [
        code
        for code in _MISSING_CODES
        if known.role == "numeric"
        and not magnitude_counts(np.array([code])).keys() & known.magnitudes
    ]
    return np.isin(
        values, [*unseen, *distinct[(counts > 2) | np.isin(-abs(distinct), _MISSING_CODES)]]
    )


def named_signal(classes: Sequence[str]) -> str | None:
    return next((name for name in classes if name.lower() in _SIGNAL_NAMES), None)


def guess_event_id(table: Table, taken: Collection[str] = ()) -> Column | None:
    """A column named for the event's number, in which most values differ."""
    for column in table.columns:
        named = column.name not in taken and _EVENT_NUMBER.fullmatch(spaced(column.name))
        if named and len(np.unique(group_codes(column))) >= max(
            column.size / FEW_VALUES, FEW_VALUES
        ):
            return column
    return None


def guess_donor(table: Table, labels: Indices, taken: Collection[str] = ()) -> Column | None:
    """Whose sample each event comes from. A donor is preferred to the samples taken from one."""
    for pattern in (_DONOR_NAME, _SAMPLE_NAME):
        for column in table.columns:
            if column.name not in taken and pattern.fullmatch(spaced(column.name)):
                codes = np.unique(group_codes(column), return_inverse=True)[1]
                count, pairs = codes.max() + 1, len(np.unique(codes * (labels.max() + 1) + labels))
                # A sample of one class is a label by another name.
                if 1 < count <= column.size / FEWEST_DONOR_ROWS and pairs > 1.5 * count:
                    return column
    return None


def probability_columns(
    table: Table, names: Sequence[str], classes: Sequence[str]
) -> tuple[str, ...] | None:
    """Each class's probability among these numeric columns, going by their names and values."""
    for family in families(names, classes):
        columns = family.columns_for(classes)
        # A few faulty rows are for the reader to name, and no reason to train a model instead.
        if columns and np.mean(adds_up(np.nan_to_num(table.matrix(columns, missing=True)))) > 0.9:
            return tuple(columns)
    return None


def is_score(column: Column) -> bool:
    """Whether a column that stands alone is a classifier's output, by its name or its range."""
    if not column.is_numeric:
        return False
    values = column.try_numbers().values
    bounded = not (np.abs(values) > 1).any() and len(np.unique(values)) > FEW_VALUES
    return named_like_score(column.name) or bounded


def named_like_score(name: str) -> bool:
    return bool(words(name) & _OUTPUT_WORDS)


def propose_features(
    table: Table, among: Sequence[str], classes: Sequence[str], labels: Indices, weights: Floats
) -> Steps[Proposal]:
    reasons = {}
    for column in table.select(among):
        yield Progress("Reading the columns")
        reasons[column.name] = _why_not_a_feature(column, weights, labels)
    kinds = feature_kinds(table, [name for name, reason in reasons.items() if not reason])
    numeric = [name for name, kind in kinds.items() if kind == "numeric"]
    if outputs := probability_columns(table, numeric, classes):
        reasons |= {name: "not the classifier's output" for name in kinds if name not in outputs}
        return Proposal(outputs, {name: why for name, why in reasons.items() if why})
    telling = leaking_columns(table, kinds, labels, np.arange(table.n_rows))
    for name in telling:
        if len(table.column(name).categories(missing=True).names) <= FEW_VALUES and len(kinds) > 1:
            reasons[name] = "the label by another name"
    features = tuple(name for name in kinds if not reasons[name])
    suspects = tuple(name for name in telling if name in features)
    return Proposal(features, {name: why for name, why in reasons.items() if why}, suspects)


def feature_kinds(table: Table, names: Sequence[str]) -> dict[str, ColumnKind]:
    """A column that was asked for is used, even one that looks like an identifier."""
    kinds: dict[str, ColumnKind] = {}
    for column in table.select(names):
        kinds[column.name] = column_kind(column)
        if kinds[column.name] in ("identifier", "split"):
            kinds[column.name] = "numeric" if column.is_numeric else "categorical"
    return kinds


def _why_not_a_feature(column: Column, weights: Floats, labels: Indices) -> str:
    name = spaced(column.name)
    if named_like_weight(column.name) and (len(name) > 1 or _follows(column, weights, labels)):
        return "a weight"
    if _DONOR_NAME.fullmatch(name) or _SAMPLE_NAME.fullmatch(name):
        return "the sample that an event comes from"
    if name == "time" and column.origin.name.lower().endswith(".fcs"):
        return "the time of acquisition"
    if column.typed == "list":
        return "a list"
    if reason := _NOT_FEATURES.get(column_kind(column)):
        return reason
    if name in _MARK_NAMES:
        return "a label"
    if not column.is_numeric:
        return "an identifier" if "id" in words(column.name) else ""
    values = column.numbers(missing=True)
    if _follows(column, weights, labels):
        return "a weight"
    named = identifiers.named_like_identifier(column.name) or _COUNTER_NAME.fullmatch(name)
    return "an identifier" if named and not (values % 1 > 0).any() else ""


def _follows(column: Column, weights: Floats, labels: Indices) -> bool:
    """Whether `column` is the weights times a constant per class, to the digits of a CSV."""
    rows = np.flatnonzero(weights)
    ratios = column.try_numbers().values[rows] / weights[rows]
    typical = np.zeros(labels.max() + 1)
    typical[labels[rows]] = ratios
    varies = len(np.unique(weights)) > len(typical)
    return varies and np.allclose(ratios, typical[labels[rows]], rtol=1e-3, atol=0)
