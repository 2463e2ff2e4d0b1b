"""A decision as figures, tables, charts and JSON."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from surecut.charts import Chart
from surecut.charts import decisions as charts
from surecut.decisions import DecisionRule
from surecut.decisions.cuts import class_counts
from surecut.decisions.fitting import DecisionFit
from surecut.decisions.planning import Rates
from surecut.findings import Finding
from surecut.workflows.certify.deciding import sentences
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import finite, percent, target

_LABELS = {"recall": "Recall", "fpr": "False alarms", "precision": "Precision"}


def decision_view(
    fit: DecisionFit, rule: DecisionRule, n_rows: int, findings: Sequence[Finding], learns: bool
) -> View:
    """`rule` has no cuts if the latest rows refuted those of `fit`."""
    rates = _measured(fit)
    return View(
        sentences.headline(fit, rule, n_rows, learns),
        _values(fit, rule, rates, n_rows),
        list(_figures(fit, rule, rates)),
        [*_notes(fit), *findings],
        lambda: _charts(fit, rule),
        list(_outlook(fit, n_rows)),
        list(sentences.assumptions(fit, rule.score.phrase)),
        certified=fit.cuts.certified,
    )


def _measured(fit: DecisionFit) -> Rates:
    """A promised rate chose the cuts, so it is measured by cuts found without each row."""
    if not fit.cuts.certified:
        return fit.rates._replace(recall=math.nan, fpr=math.nan)
    held_out: dict[str, float] = {}
    for measure in fit.targets.asked:
        _, failed = fit.trial(measure)
        share = float(failed.mean()) if failed.size else math.nan
        held_out[measure] = share if measure == "fpr" else 1 - share
    return fit.rates._replace(**held_out)


def _values(fit: DecisionFit, rule: DecisionRule, rates: Rates, n_rows: int) -> dict[str, Any]:
    negatives, positives = class_counts(fit.ranked.curves[0])
    score, split = rule.score, fit.ranked.split
    low, high = (finite(score.sign * cut + 0.0) for cut in rule.cuts)
    own = {"raw_threshold": high, "raw_cuts": [low, high]}
    return {
        "positive": score.name,
        **{name: finite(rate) for name, rate in rates._asdict().items()},
        **{f"target_{measure}": value for measure, value in fit.targets.asked.items()},
        "delta": fit.targets.delta,
        "threshold": high,
        "clear_threshold": low,
        **({"raw_threshold": None} if score.derived or high is None else own),
        "low_scores": score.sign < 0,
        "rows": {"certify": len(split.certify), "test": len(split.test)},
        "positives": positives,
        "negatives": negatives,
        "more_rows": sentences.more_rows(fit, n_rows),
    }


def _figures(fit: DecisionFit, rule: DecisionRule, rates: Rates) -> Iterator[Figure]:
    name, triage = rule.score.phrase, fit.cuts.low < fit.cuts.high
    meanings = {
        "recall": f"Rows of {name} that are flagged{' or go to a person' * triage}.",
        "fpr": "The other rows that are flagged.",
        "precision": f"Flags that are {name}.",
    }
    asked = {str(measure): value for measure, value in fit.targets.asked.items()}
    for measure, meaning in meanings.items():
        end = "at most" if measure == "fpr" else "at least"
        limit = f" The target is {end} {target(asked[measure])}." if measure in asked else ""
        yield Figure(_LABELS[measure], percent(getattr(rates, measure)), meaning + limit)
    yield Figure("Flagged", percent(rates.flagged), rule.score.condition(rule.cuts))
    if triage:
        yield Figure("To a person", percent(rates.review), "Rows neither flagged nor cleared.")


def _notes(fit: DecisionFit) -> Iterator[Finding]:
    if unread := float(fit.ranked.gated[fit.ranked.split.certify].mean()):
        message = (
            f"Another {percent(unread)} of rows were too unlike the training rows to be scored. "
            "Such rows go to a person."
        )
        yield Finding("unread_rows", message)


def _outlook(fit: DecisionFit, n_rows: int) -> Iterator[Detail]:
    if len(fit.outlook) < 2:
        return
    triage = len(fit.targets.asked) > 1
    rows = [
        [f"{multiple * n_rows:,}", *map(percent, rates[:3]), *[percent(rates.review)] * triage]
        for multiple, rates in fit.outlook.items()
    ]
    caption = (
        "With more labels, a cut needs less of a margin to keep its promise. These are estimates: "
        "what each cut would do with the present rows. Those rows chose it, so the first line may "
        "look better than the figures above, which judge each row by a cut found without it."
    )
    header = ["Labelled rows", *_LABELS.values(), *["To a person"] * triage]
    yield Detail("With more labels", header, rows, caption)


def _charts(fit: DecisionFit, rule: DecisionRule) -> list[Chart]:
    score, curve = rule.score, fit.ranked.curves[0]
    if not curve.n_rows:
        return []
    negatives, positives = class_counts(curve)
    found, cuts = curve.answered - curve.errors, sorted(set(fit.cuts)) * fit.cuts.certified
    rates = {"recall": found / max(positives, 1)}
    if fit.targets.precision is None:
        rates["fpr"] = curve.errors / max(negatives, 1)
    else:
        rates["precision"] = found / curve.answered
    chosen = [max(int(np.count_nonzero(curve.thresholds >= cut)) - 1, 0) for cut in cuts]
    title = f"Probability of {score.name}" if score.derived else score.format.columns[0]
    falling = (np.repeat(curve.thresholds, np.diff(n, prepend=0)) for n in (found, curve.errors))
    shown = (
        [each[::-1] if score.sign > 0 else -each for each in falling],
        (score.name, "Other rows"),
    )
    return [
        charts.trade_off(rates, chosen, {str(m): value for m, value in fit.targets.asked.items()}),
        charts.class_scores(*shown, title, [cut * score.sign for cut in cuts]),
    ]
