"""A checked batch as numbers, for programs and for the tables and charts."""

from collections.abc import Sequence
from typing import Any

from surecut.drift import Comparison, DriftCheck
from surecut.workflows.wording import finite


def series_p(p: float, check: DriftCheck, level: float) -> float:
    """A batch's adjusted p-value, adjusted for the other batches too: compare it with `level`."""
    return min(p * level / check.level, 1.0)


def ranked_tests(check: DriftCheck) -> list[Comparison]:
    """The tests that fired, then the rest, each by effect size."""
    tests = [*check.columns, *check.outputs, *(t for t in check.tails if t in check.moved)]
    return sorted(tests, key=lambda test: (not check.fired(test), -test.effect))


def batch_values(check: DriftCheck, classes: Sequence[str], level: float) -> dict[str, Any]:
    values: dict[str, Any] = {
        "alarm": check.alarm,
        "p_value": check.p,
        "series_p_value": series_p(check.p, check, level),
        "batch_level": check.level,
        "faults": [
            {"column": f.column, "problem": f.problem, "rows": f.rows} for f in check.faults
        ],
        "rows": check.rows,
        "reference_rows": check.reference_rows,
        "moved": list(dict.fromkeys(test.column for test in check.moved)),
        "outputs": [comparison_values(check, test) for test in check.outputs],
        "two_sample": check.two_sample and vars(check.two_sample),
    }
    if shift := check.shift:
        mixes = {"reference": shift.reference, "em": shift.em, "bbse": shift.bbse}
        values["class_mix"] = {
            name: dict(zip(classes, mix.tolist(), strict=True)) for name, mix in mixes.items()
        }
        values["condition_number"] = finite(shift.condition)
        values["estimated_accuracy"] = shift.accuracy
    return values


def comparison_values(check: DriftCheck, test: Comparison) -> dict[str, Any]:
    return {
        "column": test.column,
        "test": test.aspect,
        "effect": test.effect,
        "p": test.p,
        "adjusted_p": test.adjusted_p,
        "moved": check.fired(test),
        "new": list(test.new),
        "serial": test.serial,
    }
