"""A replayed stream in words and figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from surecut.findings import Finding
from surecut.online import CALIBRATORS, Checkpoint, Performance
from surecut.online.performance import SPAN
from surecut.online.ranking import warm_up
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, number, percent, target


def summary(result: Performance, checkpoint: Checkpoint, n_rows: int, n_blank: int) -> View:
    calibrator = checkpoint.resume()
    spec, intervals = calibrator.spec, "forecast" in checkpoint.columns
    upcoming = max(checkpoint.next_threshold, 0) if intervals else checkpoint.next_threshold
    values = {
        **calibrator.settings,
        **_values(result),
        "coverage": spec.coverage,
        "delay": checkpoint.delay,
        "rows": n_rows,
        "next_threshold": finite(upcoming),
    }
    notes = _advice(result, spec.id)
    if n_blank:
        notes.append(
            Finding(
                "blank_scores",
                f"{counted(n_blank, 'row')} had a blank in place of a number. Each was given a "
                "threshold, but was neither learned from nor counted.",
            )
        )
    return View(
        _headline(result, upcoming, intervals),
        values,
        _figures(result, upcoming),
        notes,
        assumptions=[
            f"{spec.name}: {spec.summary}",
            spec.condition,
            "Every score above its threshold counts as a miss, real anomalies included, so this is "
            "not a false-alarm rate. Nothing is promised for any one step or short stretch.",
        ],
        certified=spec.coverage != "none" and result.held,
    )


def with_ranking(view: View, ranking: Mapping[str, Performance], n_steps: int) -> View:
    rows = [
        (
            f"{CALIBRATORS[method].name} ({method})",
            percent(result.miss_rate),
            number(result.pinball),
            percent(result.worst_window),
            percent(result.infinite_share),
            CALIBRATORS[method].coverage.replace("_", " "),
        )
        for method, result in ranking.items()
    ]
    detail = Detail(
        "The methods on this stream, best first",
        ("Method", "Miss rate", "Pinball loss", "Worst window", "Infinite", "Promise"),
        rows,
        f"Each ran afresh at its defaults on the last {counted(n_steps, 'step')}, of which the "
        f"first {warm_up(n_steps):,} are not counted. Pinball loss leaves out infinite thresholds, "
        "which flatters a method that gives many.",
    )
    listing = [{"method": method, **_values(result)} for method, result in ranking.items()]
    return replace(view, values={**view.values, "ranking": listing}, details=[detail])


def _values(result: Performance) -> dict[str, Any]:
    return {
        "steps": result.steps,
        "misses": result.misses,
        "miss_rate": finite(result.miss_rate),
        "pinball": finite(result.pinball),
        "worst_window": finite(result.worst_window),
        "infinite_share": finite(result.infinite_share),
    }


def _headline(result: Performance, upcoming: float, intervals: bool) -> str:
    rate, goal = percent(result.miss_rate), f"against a target of {target(result.alpha)}"
    if not result.steps:
        past = "No step has a score to count, so there is no miss rate yet."
    elif intervals:
        past = f"The intervals missed {rate} of {counted(result.steps, 'actual value')}, {goal}."
    else:
        past = f"{rate} of {counted(result.steps, 'score')} exceeded their threshold, {goal}."
    following = "interval is the forecast ±" if intervals else "threshold is"
    return f"{past} The next {following} {number(upcoming, 4)}."


def _figures(result: Performance, upcoming: float) -> list[Figure]:
    return [
        Figure(
            "Miss rate", percent(result.miss_rate), "The share of scores above their threshold."
        ),
        Figure(
            "Worst window",
            percent(result.worst_window),
            f"The highest miss rate among any {SPAN} scores in a row.",
        ),
        Figure(
            "Pinball loss",
            number(result.pinball),
            "How far finite thresholds were from the scores; misses cost more. Lower is better.",
        ),
        Figure(
            "Infinite thresholds",
            percent(result.infinite_share),
            "These say nothing about the score. Every stream starts with a few.",
        ),
        Figure("Next threshold", number(upcoming, 4), "For the step after the last row."),
    ]


def _advice(result: Performance, method: str) -> list[Finding]:
    if not result.steps:
        return []
    remedy = "A longer stream should settle it." if method == "auto" else "Try the method auto."
    notes = []
    if not result.held:
        message = f"The miss rate is clearly above its target on this stream. {remedy}"
        notes.append(Finding("target_missed", message, "caution", "method"))
    if result.infinite_share > 0.05:
        message = f"{percent(result.infinite_share)} of the thresholds are infinite. {remedy}"
        notes.append(Finding("infinite_thresholds", message, "caution", "method"))
    return notes
