"""A classifier rule's predictions as columns of a table, and their summary."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surecut.classifier import ClassifierRule, Prediction
from surecut.classifier.scores import label_text
from surecut.numerics.arrays import Bools
from surecut.tables import Table
from surecut.tables.column import TEXT
from surecut.workflows.certify.sentences import promise
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, percent
from surecut.workflows.workflow import Application


def prediction_columns(prediction: Prediction) -> dict[str, Any]:
    names = list(map(label_text, prediction.classes))
    return {
        "prediction": np.array(names, TEXT)[prediction.index],
        "confidence": prediction.confidence,
        "label_set": _written_sets(prediction.sets, names),
        "abstain": prediction.abstain,
    }


def predicted_columns(rule: ClassifierRule, block: Table) -> dict[str, Any]:
    return prediction_columns(rule.predict(block))


def abstention_summary(rule: ClassifierRule, counts: Mapping[str, int]) -> View:
    """`counts` tallies the `abstain` column."""
    answered, abstained = counts.get("false", 0), counts.get("true", 0)
    rows = answered + abstained
    share = answered / rows if rows else None
    certain = rule.threshold < np.inf
    verdict = promise(rule.settings) if certain else "This rule has no certified threshold."
    return View(
        f"Answered {answered:,} of {counted(rows, 'row')}. {verdict}",
        {"rows": rows, "answered": share, "abstained": abstained},
        [
            Figure("Answered", percent(share), "Rows at or above the certified confidence."),
            Figure("Abstained", f"{abstained:,}", "Rows to hand to a person."),
        ],
        assumptions=["These rows come from the same source as those that certified the rule."],
        certified=certain,
    )


def _written_sets(sets: Bools, names: list[str]) -> NDArray[Any]:
    """`cat|dog`, or a JSON list if a class has a bar in its name. Each set is written only once."""
    packed = np.ascontiguousarray(np.packbits(sets, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first_rows, positions = np.unique(keys, return_index=True, return_inverse=True)
    members = [[names[k] for k in np.flatnonzero(sets[row]).tolist()] for row in first_rows]
    if any("|" in name for name in names):
        return np.array([json.dumps(one, ensure_ascii=False) for one in members], TEXT)[positions]
    return np.array(["|".join(one) for one in members], TEXT)[positions]


APPLICATION = Application(predicted_columns, "abstain", abstention_summary)
