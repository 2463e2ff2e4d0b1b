"""A drift check in words: what moved, by how much, and what to do."""

from collections.abc import Iterator, Sequence

import numpy as np

from surecut import findings
from surecut.drift import DriftCheck, Finding
from surecut.drift.findings import Shares
from surecut.errors import listed, quoted
from surecut.numerics.arrays import Floats
from surecut.workflows.wording import counted, number, percent

FEW_ROWS = 50
_SLIGHT_EFFECT = 0.03
_ILL_CONDITIONED = 30
_TITLES = {
    "missing": " (missing)",
    "length": " (length)",
    "vocabulary": " (unknown words)",
    "confidence": "Model confidence",
    "predictions": "Predicted class",
}
_SUBJECTS = {"confidence": "the model's confidence", "predictions": "the prediction"}


def title(finding: Finding) -> str:
    return finding.column + _TITLES.get(finding.aspect, "")


def change(finding: Finding) -> str:
    """`'age' is above 41 in 58% of rows (was 38%)`."""
    column, summary = _SUBJECTS.get(finding.aspect) or quoted(finding.column), finding.summary
    if isinstance(summary, Shares):
        if finding.aspect == "missing":
            state, place = "missing", summary.names.index("missing")
        else:
            # Of two categories that trade places, the one that grew is the news.
            place = int(np.argmax(summary.shares[1, :2] - summary.shares[0, :2]))
            state = quoted(summary.names[place])
        return f"{column} is {state} in {_now_and_before(summary.shares[:, place])}"
    if finding.aspect == "vocabulary":
        before, now = map(percent, summary.means)
        return f"{now} of the words in {column} are unknown (was {before})"
    unit = " words" if finding.aspect == "length" else ""
    cut = _distinctly(summary.cut, summary.edges[-1] / 2 - summary.edges[0] / 2)
    return f"{column} is above {cut}{unit} in {_now_and_before(summary.above)}"


def what_moved(check: DriftCheck, classes: Sequence[str]) -> str:
    """The main change behind an alarm, as a sentence."""
    mix = _mix_change(check, classes)
    if check.moved and not mix:
        others = len({finding.column for finding in check.moved}) - 1
        more = f", and {counted(others, 'other column')} moved too" if others else ""
        return f"{change(check.moved[0])}{more}."
    if mix:
        return f"{mix}, and {change(check.moved[0])}." if check.moved else f"{mix}."
    if output := next(filter(check.fired, check.outputs), None):
        return f"no one column stands out, but {change(output)}."
    clues = listed(check.two_sample.clues if check.two_sample else ())
    return f"no one column stands out, but a classifier can tell the rows apart, mainly by {clues}."


def advice(check: DriftCheck, classes: Sequence[str]) -> Iterator[findings.Finding]:
    """What to do about an alarm."""
    for finding in check.moved:
        column = quoted(finding.column)
        if finding.aspect == "missing":
            yield findings.Finding(
                "blanks_moved",
                f"Check the system that fills {column}: a change in blanks is often a fault.",
            )
        elif finding.new:
            noun = "words" if finding.aspect == "vocabulary" else "categories"
            yield findings.Finding(
                "new_values",
                f"New {noun} in {column}: {listed(finding.new)}. Correct them if they are errors; "
                "otherwise label rows that have them, and train again.",
                quotes_data=True,
            )
    if _mix_change(check, classes):
        yield findings.Finding(
            "class_mix_moved",
            "The class mix has moved. If that is all, the model can stay, but its promises were "
            "made for the old mix: certify it again on recent labelled rows.",
        )
    else:
        yield findings.Finding(
            "certify_again",
            "What was measured on the reference may not hold for this batch. Rule out a fault in "
            "how the rows are collected; if the change is real, label recent rows and certify "
            "anew.",
        )
    if check.moved and check.moved[0].effect < _SLIGHT_EFFECT:
        yield findings.Finding(
            "slight_change",
            "The change is real but slight: with this many rows, the tests see small changes.",
        )


def cautions(check: DriftCheck) -> Iterator[findings.Finding]:
    """How the rows were counted, and what the tests could not do with them."""
    if check.overlap:
        yield findings.Finding(
            "overlap",
            "The reference contains this batch, so those "
            f"{counted(check.overlap, 'row')} were taken out of it before comparing.",
        )
    for side, copies in (("batch", check.copies), ("reference", check.reference_copies)):
        if copies:
            yield findings.Finding(
                "copies",
                f"Left out {counted(copies, 'row')} of the {side} that repeat another row or its "
                "identifier, since copies are not new evidence.",
            )
    if (fewest := min(check.rows, check.reference_rows)) < FEW_ROWS:
        yield findings.Finding(
            "few_rows",
            f"With only {counted(fewest, 'row')} on one side, only a gross change can be seen.",
            "caution",
        )
    if check.shift and any(each.new or each.aspect == "missing" for each in check.moved):
        yield findings.Finding(
            "rough_estimates",
            "The model has not seen rows like these, so its estimated mix and accuracy are rough.",
        )
    if check.shift and check.shift.condition > _ILL_CONDITIONED:
        yield findings.Finding(
            "ill_conditioned",
            "Do not rely on the BBSE estimate: the reference has too few rows of some class, or "
            f"the model confuses classes (condition number {number(check.shift.condition)}).",
        )


def p_value(p: float) -> str:
    return "< 1e-12" if p < 1e-12 else f"{p:.2g}"


def _mix_change(check: DriftCheck, classes: Sequence[str]) -> str:
    """Words for the class that grew most, if the mix of predictions has moved."""
    fired = any(check.fired(each) for each in check.outputs if each.aspect == "predictions")
    if check.shift is None or not fired:
        return ""
    before, now = check.shift.reference, check.shift.em
    grown = int(np.argmax(now - before))
    share = _now_and_before(np.array([before[grown], now[grown]]))
    return f"class {quoted(classes[grown])} makes up an estimated {share}"


def _now_and_before(shares: Floats) -> str:
    before, now = shares
    digits = 0 if abs(now - before) >= 0.03 else 1
    return f"{percent(now, digits)} of rows (was {percent(before, digits)})"


def _distinctly(value: float, span: float) -> str:
    """`value` with enough digits to place it within a range of this size."""
    return number(value, 3 if span >= abs(value) / 20 else 10)
