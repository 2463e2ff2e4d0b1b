"""A replayed stream in words and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from surecut.findings import Finding
from surecut.online import CALIBRATORS, Checkpoint, Performance
from surecut.online.performance import SPAN
from surecut.online.ranking import warm_up
from surecut.online.registry import AUTO_V1
from surecut.workflows.stream.alarms import with_alarms
from surecut.workflows.stream.outcome import Outcome, moment, pooled, series_findings
from surecut.workflows.stream.settings import Setup
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, number, percent, target

SERIES_SHOWN = 20


def summary(setup: Setup, outcomes: Sequence[Outcome], checkpoint: Checkpoint, n_rows: int) -> View:
    """`outcomes` have the most trouble first."""
    result, spec, plan = pooled(outcomes), checkpoint.spec, setup.plan
    dated = bool(checkpoint.reading["dated"])
    values = {
        **checkpoint.settings,
        **_values(result),
        "coverage": spec.coverage,
        "delay": plan.delay,
        "rows": n_rows,
        "seen_rows": sum(outcome.tally.n_seen for outcome in outcomes),
    }
    if len(outcomes) == 1:
        values |= _next_values(outcomes[0], plan.asymmetric)
    view = View(
        _headline(result, outcomes, setup),
        values,
        _figures(result, outcomes, plan.asymmetric),
        [
            *([] if setup.alarms else _advice(result, outcomes, spec.id)),
            *series_findings(outcomes, setup.checkpoint is not None, dated),
        ],
        assumptions=[
            f"{spec.name}: {spec.summary}",
            spec.condition,
            "Every score above its threshold counts as a miss, real anomalies included, so this is "
            "not a false-alarm rate. Nothing is promised for any one step or short stretch.",
        ],
        certified=None if setup.alarms else spec.coverage != "none" and not _overshot(result),
    )
    if setup.roles.series:
        view = _with_series(view, outcomes, setup, dated)
    return with_alarms(view, outcomes, result, dated) if setup.alarms else view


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
    return replace(
        view, values={**view.values, "ranking": listing}, details=[*view.details, detail]
    )


def _values(result: Performance) -> dict[str, Any]:
    return {
        "steps": result.steps,
        "misses": result.misses,
        "miss_rate": finite(result.miss_rate),
        "pinball": finite(result.pinball),
        "worst_window": finite(result.worst_window),
        "infinite_share": finite(result.infinite_share),
    }


def _overshot(result: Performance) -> bool:
    return bool(result.steps) and not result.held


def _next_values(outcome: Outcome, asymmetric: bool) -> dict[str, float | None]:
    below, above = outcome.ending.reach
    if asymmetric:
        return {"next_below": finite(below), "next_above": finite(above)}
    return {"next_threshold": finite(above)}


def _next_text(outcome: Outcome, asymmetric: bool) -> str:
    below, above = outcome.ending.reach
    if not asymmetric:
        return number(above, 4)
    ends = (f"{'−' if end < 0 else '+'}{number(abs(end), 4)}" for end in (-below, above))
    return " to ".join(ends)


def _with_series(view: View, outcomes: Sequence[Outcome], setup: Setup, dated: bool) -> View:
    asymmetric = setup.plan.asymmetric
    listing = [
        {
            "series": outcome.name,
            **_values(outcome.result),
            **_next_values(outcome, asymmetric),
            **({"episodes": outcome.tally.n_episodes} if setup.alarms else {}),
            "gap": outcome.ending.gap and [moment(time, dated) for time in outcome.ending.gap],
        }
        for outcome in outcomes
    ]
    rows = [
        (
            outcome.name,
            f"{outcome.result.steps:,}",
            percent(outcome.result.miss_rate),
            f"{outcome.tally.n_episodes:,}"
            if setup.alarms
            else percent(outcome.result.worst_window),
            _next_text(outcome, asymmetric),
        )
        for outcome in outcomes[:SERIES_SHOWN]
    ]
    trouble = "Episodes" if setup.alarms else "Worst window"
    hidden = len(outcomes) - len(rows)
    detail = Detail(
        "The series, most trouble first",
        ("Series", "Steps", "Miss rate", trouble, "Next threshold"),
        rows,
        f"{hidden:,} more are in the JSON figures." if hidden else "",
        private=["series"],
    )
    values = {**view.values, "n_series": len(outcomes), "series": listing}
    return replace(view, values=values, details=[*view.details, detail])


def _headline(result: Performance, outcomes: Sequence[Outcome], setup: Setup) -> str:
    plan = setup.plan
    rate, goal = percent(result.miss_rate), f"against a target of {target(result.alpha)}"
    if not result.steps:
        past = "No new step has a score to count, so there is no miss rate."
    elif plan.intervals:
        past = f"The intervals missed {rate} of {counted(result.steps, 'actual value')}, {goal}."
    else:
        past = f"{rate} of {counted(result.steps, 'score')} exceeded their threshold, {goal}."
    if len(outcomes) > 1:
        rates = [outcome.result.miss_rate for outcome in outcomes if outcome.result.steps]
        spread = f", and missed {percent(min(rates))} to {percent(max(rates))}" if rates else ""
        return f"{past} Each of {len(outcomes):,} series has its own thresholds{spread}."
    following = "threshold is"
    if plan.intervals:
        following = f"interval is the forecast{'' if plan.asymmetric else ' ±'}"
    return f"{past} The next {following} {_next_text(outcomes[0], plan.asymmetric)}."


def _figures(result: Performance, outcomes: Sequence[Outcome], asymmetric: bool) -> list[Figure]:
    rate = Figure(
        "Miss rate", percent(result.miss_rate), "The share of scores above their threshold."
    )
    worst = Figure(
        "Worst window",
        percent(result.worst_window),
        f"The highest miss rate among any {SPAN} scores in a row of one series.",
    )
    infinite = Figure(
        "Infinite thresholds",
        percent(result.infinite_share),
        "These say nothing about the score. Every series starts with a few.",
    )
    if len(outcomes) > 1:
        series = Figure("Series", f"{len(outcomes):,}", "None learns from another.")
        return [series, rate, worst, infinite]
    loss = Figure(
        "Pinball loss",
        number(result.pinball),
        "How far finite thresholds were from the scores; misses cost more. Lower is better.",
    )
    upcoming = _next_text(outcomes[0], asymmetric)
    following = Figure("Next threshold", upcoming, "For the step after the last row.")
    return [rate, worst, loss, infinite, following]


def _advice(result: Performance, outcomes: Sequence[Outcome], method: str) -> list[Finding]:
    notes = []
    if method == AUTO_V1.id:
        message = (
            "This checkpoint goes on with the first version of auto, which a vast spike can throw. "
            "To move to the present one, replay the stream's history without resume and save that."
        )
        notes.append(Finding("first_auto", message, setting="resume"))
    settles = method in ("auto", AUTO_V1.id)
    remedy = "A longer stream should settle it." if settles else "Try the method auto."
    bounded = sum(outcome.tally.n_bounded for outcome in outcomes)
    if _overshot(result) and 2 * bounded > result.misses - result.alpha * result.steps:
        message = (
            "The miss rate is clearly above its target, since the bounds alone kept "
            f"{counted(bounded, 'actual value')} out of their intervals. Widen the bounds."
        )
        notes.append(Finding("target_missed", message, "caution", "bounds"))
    elif _overshot(result):
        message = f"The miss rate is clearly above its target on this stream. {remedy}"
        notes.append(Finding("target_missed", message, "caution", "method"))
    if result.infinite_share > 0.05:
        message = f"{percent(result.infinite_share)} of the thresholds are infinite. {remedy}"
        notes.append(Finding("infinite_thresholds", message, "caution", "method"))
    return notes
