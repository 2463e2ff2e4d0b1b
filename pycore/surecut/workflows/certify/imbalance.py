"""Where one class has most of the rows, few wrong answers may mean that the rest are missed."""

from typing import NamedTuple

import numpy as np

from surecut.classifier import Certification
from surecut.errors import quoted
from surecut.findings import Finding
from surecut.workflows.view import Figure
from surecut.workflows.wording import percent, target

_UNBALANCED = 0.8
_FEW_ROWS = 5


class Imbalance(NamedTuple):
    """The shares of the `rare` class that the rule answers rightly, and wrongly."""

    common: str
    baseline: float
    rare: str
    recall: float
    missed: float

    def lead(self) -> str:
        return (
            f"Finds {percent(self.recall, 0)} of {quoted(self.rare)}, where always saying "
            f"{quoted(self.common)} would be right {percent(self.baseline, 0)} of the time."
        )

    def figures(self) -> list[Figure]:
        fate = (
            f"Rows of {quoted(self.rare)} that the model finds. {percent(self.missed)} get "
            "a wrong answer, and any others go to a person."
        )
        baseline = f"The accuracy of always saying {quoted(self.common)}."
        return [
            Figure("Recall", percent(self.recall), fate),
            Figure("Majority baseline", percent(self.baseline), baseline),
        ]

    def offer(self, risk: float) -> Finding:
        """A caution if the rule gets this class wrong far more often than its promise suggests."""
        message = (
            f"The classes are unbalanced. The limit of {target(risk)} is over all answers, and "
            f"{percent(self.missed, 0)} of {quoted(self.rare)} gets a wrong answer. To be sure of "
            "finding that class, promise a recall instead, as with --recall 0.9."
        )
        grave = self.missed > max(2 * risk, 0.2)
        return Finding("unbalanced", message, "caution" if grave else "note", setting="promise")


def imbalance(fit: Certification) -> Imbalance | None:
    """About the class that is found least, of those with enough rows to tell."""
    part, names = fit.held_out[-1], fit.rule.class_names
    known = part.labels >= 0
    counts = np.bincount(part.labels[known], minlength=len(names))
    common, baseline = int(counts.argmax()), float(counts.max() / len(known))
    others = np.where(np.arange(len(names)) == common, 0, counts)
    if baseline < _UNBALANCED or not others.any() or fit.rule.scorer.format.layout == "outcome":
        return None
    # With nothing certified, what the model would do if it always answered says more.
    answered = known & (part.answered(fit.rule.thresholds) | (fit.threshold == np.inf))
    right, wrong = (
        np.bincount(part.labels[answered & rows], minlength=len(names)) / np.maximum(counts, 1)
        for rows in (part.correct, ~part.correct)
    )
    rare = int(np.argmin(np.where(others >= min(_FEW_ROWS, others.max()), right, np.inf)))
    return Imbalance(names[common], baseline, names[rare], float(right[rare]), float(wrong[rare]))
