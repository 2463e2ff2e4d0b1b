"""A promise and its measured rate in words, for every kind of rule."""

from surecut.stats.promises import Promise, Rate
from surecut.workflows.wording import counted, percent, target

_TITLES = {
    "error": "Error",
    "coverage": "Coverage",
    "recall": "Recall",
    "fpr": "False-alarm rate",
    "precision": "Precision",
}
_FAILURES = {
    "error": "were wrong",
    "coverage": "missed the truth",
    "recall": "were missed",
    "fpr": "were flagged",
    "precision": "were wrong",
}


def title(promise: Promise) -> str:
    return _TITLES[promise.measure] + (f" in {promise.scope}" if promise.scope else "")


def shown(promise: Promise, failure_rate: float) -> float:
    """A failure rate in the promise's own terms: 10% missed is a recall of 90%."""
    return failure_rate if promise.measure in ("error", "fpr") else 1 - failure_rate


def shown_interval(promise: Promise, rate: Rate) -> str:
    low, high = sorted(shown(promise, end) for end in rate.interval())
    return f"95% interval: {percent(low)} to {percent(high)}."


def failures(promise: Promise, rate: Rate) -> str:
    """`12 of 200 answers (6.0%) were wrong`."""
    rows = counted(rate.counted, promise.rows) + (f" in {promise.scope}" if promise.scope else "")
    return f"{rate.failed:,} of {rows} ({percent(rate.share)}) {_FAILURES[promise.measure]}"


def promised(promise: Promise) -> str:
    return f"the limit is {target(round(promise.limit, 4))}"
