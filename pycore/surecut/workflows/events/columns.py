"""Which columns describe an event. Weights and identifiers often betray its class, and must not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surecut.events import Labelling, Variation
from surecut.events.outputs import find_outputs
from surecut.numerics.arrays import Floats, Indices
from surecut.schema.kinds import ColumnKind, column_kind
from surecut.schema.leakage import leaking_columns
from surecut.schema.names import words
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.bins import columns as score_columns

SIMULATION_WEIGHTS = (
    "mc_weight",
    "mcweight",
    "gen_weight",
    "genweight",
    "evt_weight",
    "eventweight",
)
SIGNAL_NAMES = ("s", "sig", "signal")
FEW_VALUES = 50

_WEIGHT_NAME = re.compile(r"weight|wgt|^wt?$", re.I)
_UP = re.compile(r"(?<![A-Za-z])(?:up|UP)(?![a-z])|Up(?![a-z])")
_NOT_FEATURES = {
    "identifier": "an identifier",
    "split": "a train or test mark",
    "constant": "constant",
    "text": "text",
    "date": "a date",
}


class Proposal(NamedTuple):
    """The default `features`, and why each other column was `left_out`.

    A `suspect` feature tells the class on its own, which a real measurement seldom does. `totals`
    holds each class's sum of weights.
    """

    features: tuple[str, ...]
    left_out: dict[str, str]
    suspects: tuple[str, ...]
    totals: Floats


def guess_weight(table: Table) -> Column | None:
    return score_columns.guess_weight(table) or table.find(*SIMULATION_WEIGHTS)


def guess_signal(labelling: Labelling, totals: Floats) -> str | None:
    """The class named as the signal or, of two weighted classes, the one with the smaller yield."""
    classes = labelling.classes
    if named := [name for name in classes if name.lower() in SIGNAL_NAMES]:
        return named[0]
    weighted = labelling.weight or len(set(labelling.scales)) > 1
    return classes[np.argmin(totals * labelling.scales)] if weighted and len(classes) == 2 else None


def guess_variations(table: Table, weight: str | None) -> Steps[tuple[Variation, ...]]:
    """Pairs such as `w_jes_up` and `w_jes_down`, whose values follow the weight's."""
    yield Progress("Reading the columns")
    nominal = table.column(weight).numbers() if weight else np.ones(table.n_rows)
    found = {}
    for up in table.columns:
        spellings = (_UP.sub(word, up.name) for word in ("down", "dn"))
        down = table.find(*spellings) if _UP.search(up.name) else None
        if down and _follows(up, nominal) and _follows(down, nominal):
            stem = _UP.sub("", up.name)
            name = re.sub(r"^(weight|wgt|w)[_\W]+(?=\w)", "", stem, flags=re.I).strip("_- ")
            name = name if name and name not in found else up.name
            found[name] = Variation(name, up.name, down.name)
    return tuple(found.values())


def propose_features(
    table: Table, among: Sequence[str], labelling: Labelling, paired: tuple[Variation, ...]
) -> Steps[Proposal]:
    """`paired` are the variations found by name, which are no features even if they go unused."""
    events = labelling.read(table)
    taken, totals = labelling.columns, events.class_sums(events.weights)
    reasons = dict.fromkeys(labelling._replace(variations=paired).varied_columns, "a weight")
    for column in table.select(among):
        yield Progress("Reading the columns")
        if column.name not in taken and column.name not in reasons:
            reasons[column.name] = _why_not_a_feature(column, events.weights, events.labels)
    kinds = feature_kinds(table, [name for name, reason in reasons.items() if not reason])
    numeric = [name for name, kind in kinds.items() if kind == "numeric"]
    outputs = find_outputs(table, numeric, labelling.classes, events.labels)
    if outputs and len(outputs.columns) >= min(len(kinds), 2):
        others = {
            name: "not the classifier's output" for name in kinds if name not in outputs.columns
        }
        return Proposal(outputs.columns, _left_out(reasons | others, taken), (), totals)
    telling = leaking_columns(table, kinds, events.labels, np.arange(table.n_rows))
    for name in telling:
        if len(table.column(name).categories(missing=True).names) <= FEW_VALUES and len(kinds) > 1:
            reasons[name] = "the label by another name"
    features = tuple(name for name in kinds if not reasons[name])
    suspects = tuple(name for name in telling if name in features)
    return Proposal(features, _left_out(reasons, taken), suspects, totals)


def feature_kinds(table: Table, names: Sequence[str]) -> dict[str, ColumnKind]:
    """A column that was asked for is used, even one that looks like an identifier."""
    kinds: dict[str, ColumnKind] = {}
    for column in table.select(names):
        kinds[column.name] = column_kind(column)
        if kinds[column.name] in ("identifier", "split"):
            kinds[column.name] = "numeric" if column.is_numeric else "categorical"
    return kinds


def _left_out(reasons: dict[str, str], taken: set[str]) -> dict[str, str]:
    return {name: reason for name, reason in reasons.items() if reason and name not in taken}


def _why_not_a_feature(column: Column, weights: Floats, labels: Indices) -> str:
    if _WEIGHT_NAME.search(column.name):
        return "a weight"
    if reason := _NOT_FEATURES.get(column_kind(column)):
        return reason
    if not column.is_numeric:
        return "an identifier" if "id" in words(column.name) else ""
    if _is_rescaled(column.numbers(missing=True), weights, labels):
        return "a weight"
    return score_columns.why_not_a_score(column)


def _is_rescaled(values: Floats, weights: Floats, labels: Indices) -> bool:
    """Whether `values` are the weights times a constant per class, to the digits of a CSV."""
    rows = np.flatnonzero(weights)
    ratios = values[rows] / weights[rows]
    typical = np.zeros(labels.max() + 1)
    typical[labels[rows]] = ratios
    varies = len(np.unique(weights)) > len(typical)
    return varies and np.allclose(ratios, typical[labels[rows]], rtol=1e-3, atol=0)


def _follows(column: Column, nominal: Floats) -> bool:
    """Whether most values lie within half of the nominal weight."""
    if not column.is_numeric:
        return False
    near = np.abs(column.numbers(missing=True) - nominal) <= np.abs(nominal) / 2
    return bool(near.mean() > 0.8)
