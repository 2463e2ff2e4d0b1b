"""A drift check in words: what moved, by how much, and what to do."""

from collections.abc import Iterator, Sequence

import numpy as np

from surecut.drift import Comparison, DriftCheck, Fault
from surecut.drift.comparisons import Shares
from surecut.errors import listed, quoted
from surecut.findings import Finding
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
    "doubt": "Low confidence",
    "score": "Score",
    "predictions": "Predicted class",
    "abstain": "Abstaining",
    "low values": " (lowest values)",
    "high values": " (highest values)",
}
_SUBJECTS = {
    "confidence": "the model's confidence",
    "doubt": "the model's confidence",
    "predictions": "the prediction",
}
_ENDS = ("low values", "high values")


def title(test: Comparison) -> str:
    rule = "Score" if test.aspect in _ENDS else ""
    return (test.column or rule) + _TITLES.get(test.aspect, "")


def change(test: Comparison) -> str:
    """`'age' is above 41 in 58% of rows (was 38%)`."""
    summary, output = test.summary, _SUBJECTS.get(test.aspect, "the rule's score")
    column = quoted(test.column) if test.column else output
    if isinstance(summary, Shares):
        if test.aspect == "abstain":
            shares = dict(zip(summary.names, summary.shares.T, strict=True))
            return f"the rule abstains on {_now_and_before(shares.get('abstained', np.zeros(2)))}"
        if test.aspect == "missing":
            state, place = "missing", summary.names.index("missing")
        else:
            # Of two categories that trade places, the one that grew is the news.
            place = int(np.argmax(summary.shares[1, :2] - summary.shares[0, :2]))
            state = quoted(summary.names[place])
        return f"{column} is {state} in {_now_and_before(summary.shares[:, place])}"
    if test.aspect == "vocabulary":
        before, now = map(percent, summary.means)
        return f"{now} of the words in {column} are unknown (was {before})"
    unit = " words" if test.aspect == "length" else ""
    cut = _distinctly(summary.cut, summary.edges[-1] / 2 - summary.edges[0] / 2)
    if test.aspect in ("low values", "doubt"):
        return f"{column} is {cut} or less in {_now_and_before(1 - summary.above)}"
    return f"{column} is above {cut}{unit} in {_now_and_before(summary.above)}"


def what_moved(check: DriftCheck, classes: Sequence[str]) -> str:
    """The main change behind an alarm, as a sentence."""
    if check.faults:
        others = len(check.faults) - 1
        more = f", with {counted(others, 'other fault')}" if others else ""
        return f"the feed is broken: {fault_clause(check.faults[0])}{more}."
    mix = _mix_change(check, classes)
    if check.moved and not mix:
        others = len({test.column for test in check.moved}) - 1
        more = f", and {counted(others, 'other column')} moved too" if others else ""
        return f"{change(check.moved[0])}{more}."
    if mix:
        return f"{mix}, and {change(check.moved[0])}." if check.moved else f"{mix}."
    if output := next(filter(check.fired, check.outputs), None):
        return f"{'no one column stands out, but ' * bool(check.columns)}{change(output)}."
    clues = check.two_sample.clues if check.two_sample else ()
    mainly = f", mainly by {listed(clues)}" if clues else ""
    return f"no one column stands out, but a classifier can tell the rows apart{mainly}."


def fault_clause(fault: Fault) -> str:
    """It quotes no cell, and so may be saved."""
    column, rows = quoted(fault.column), counted(fault.rows, "row")
    return {
        "lost": f"column {column} is gone",
        "stray": f"column {column} has a word or an infinity in place of a number in {rows}",
        "undated": f"column {column} has no date in {rows}",
        "stuck": f"column {column} has one and the same value for {rows} on end",
        "silent": f"no row came between {fault.detail}",
        "empty": "there are no rows",
        "refused": "the rule cannot read the rows",
    }[fault.problem]


def faults(name: str, check: DriftCheck) -> Iterator[Finding]:
    for fault in check.faults:
        if fault.problem == "lost":
            rest = ". If it is a label, or was dropped on purpose, name it in the ignore setting."
        elif fault.problem == "refused":
            rest = f". {fault.detail}"
        elif fault.problem == "stuck":
            rest = ". Check the system that fills it."
        elif fault.problem in ("silent", "empty"):
            rest = ". Check the system that sends them."
        else:
            rest = f", the first being {fault.detail}. Check the system that fills it."
        of_column = fault.problem in ("lost", "stray", "stuck")
        yield Finding(
            f"{fault.problem}_{'column' if of_column else 'rows'}",
            f"In {name}, {fault_clause(fault)}{rest}",
            "caution",
            setting="ignore" if fault.problem == "lost" else None,
            quotes_data=bool(fault.detail) and fault.problem != "silent",
        )


def advice(check: DriftCheck, classes: Sequence[str]) -> Iterator[Finding]:
    """What to do about an alarm."""
    if check.p > check.level:
        return
    for test in check.moved:
        column = quoted(test.column)
        if test.aspect == "missing":
            yield Finding(
                "blanks_moved",
                f"Check the system that fills {column}: a change in blanks is often a fault.",
            )
        elif test.new:
            noun = "words" if test.aspect == "vocabulary" else "categories"
            yield Finding(
                "new_values",
                f"New {noun} in {column}: {listed(test.new)}. Correct them if they are errors; "
                "otherwise label rows that have them, and train again.",
                quotes_data=True,
            )
    if _mix_change(check, classes):
        yield Finding(
            "class_mix_moved",
            "The class mix has moved. If that is all, the model can stay, but its promises were "
            "made for the old mix: audit it on recent labelled rows.",
        )
    else:
        yield Finding(
            "certify_again",
            "What was measured on the reference may not hold for this batch. Rule out a fault in "
            "how the rows are collected; if the change is real, label recent rows and audit "
            "the rule on them.",
        )
    if check.moved and check.moved[0].effect < _SLIGHT_EFFECT:
        yield Finding(
            "slight_change",
            "The change is real but slight: with this many rows, the tests see small changes.",
        )


def cautions(check: DriftCheck) -> Iterator[Finding]:
    """How the rows were counted, and what the tests could not do with them."""
    if check.overlap:
        yield Finding(
            "overlap",
            "The reference contains this batch, so those "
            f"{counted(check.overlap, 'row')} were taken out of it before comparing.",
        )
    for side, copies in (("batch", check.copies), ("reference", check.reference_copies)):
        if copies:
            yield Finding(
                "copies",
                f"Left out {counted(copies, 'row')} of the {side} that repeat another row or its "
                "identifier, since copies are not new evidence.",
            )
    if check.repeats:
        yield Finding(
            "known_texts",
            f"Left out {counted(check.repeats, 'row')} whose text was in the table that the model "
            "was trained on, since it is surer of those than of the reference's.",
        )
    for column, spellings in check.respelt.items():
        yield Finding(
            "merged_spellings",
            f"In column {quoted(column)}, {listed(spellings)} counted as other spellings of the "
            "same categories. A program that matches letter case will see new ones.",
            quotes_data=True,
        )
    if serial := dict.fromkeys(
        each.column or "the rule's output" for each in check.comparisons if each.serial
    ):
        yield Finding(
            "rows_in_time_order",
            f"Neighbouring rows are alike in {listed(serial)}, as in a time series, so a change "
            "there must exceed the swings that the reference itself has.",
            setting="independent",
        )
    if (fewest := min(check.rows, check.reference_rows)) < FEW_ROWS and (
        fewest or not check.faults
    ):
        yield Finding(
            "few_rows",
            f"With only {counted(fewest, 'row')} on one side, only a gross change can be seen.",
            "caution",
        )
    if check.shift and any(each.new or each.aspect == "missing" for each in check.moved):
        yield Finding(
            "rough_estimates",
            "The model has not seen rows like these, so its estimated mix and accuracy are rough.",
        )
    if check.shift and check.shift.condition > _ILL_CONDITIONED:
        yield Finding(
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
    digits = 3 if span >= abs(value) / 20 else 10
    # Confidences crowd just below 1.
    while digits < 17 and 0.99 < value < 1 and number(value, digits) == "1":
        digits += 1
    return number(value, digits)
