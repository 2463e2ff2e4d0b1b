"""A certification as figures, tables, charts and JSON."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from surecut.charts import Chart
from surecut.charts import classifier as charts
from surecut.classifier import Certification
from surecut.classifier.metrics import Quality
from surecut.classifier.outcomes import Tally
from surecut.classifier.raw_cut import RawCut
from surecut.classifier.settings import CALIBRATION
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.workflows.certify import sentences
from surecut.workflows.certify.imbalance import imbalance
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import finite, percent, target

_MOST_TABLE_ROWS = 100


def certification_view(
    fit: Certification,
    compared: Mapping[str, Quality],
    n_rows: int,
    findings: Sequence[Finding],
    cut: RawCut | None,
    learns: bool,
) -> View:
    """`compared` holds each calibrator's quality; `n_rows` is the size of the user's table."""
    headline = sentences.headline(fit, n_rows, learns)
    advice = list(sentences.advice(fit, n_rows, learns))
    values = _values(fit, compared, n_rows) | _cut_values(cut)
    figures, details = _figures(fit, compared["none"], cut), [_calibration_detail(fit, compared)]
    if _has_sets(fit):
        details[:0] = _class_detail(fit), *_cuts_detail(fit), *_segment_detail(fit)
    if skew := imbalance(fit):
        headline = f"{skew.lead()} {headline}" if fit.threshold < np.inf else headline
        values |= {
            "rare_class": skew.rare,
            "recall": skew.recall,
            "majority_baseline": skew.baseline,
        }
        figures, advice = [*skew.figures(), *figures], [skew.offer(fit.rule.settings.risk), *advice]
    return View(
        headline,
        values,
        figures,
        [*advice, *findings],
        lambda: _charts(fit, compared["none"]),
        details,
        sentences.assumptions(fit),
        certified=fit.threshold < np.inf,
    )


def _has_sets(fit: Certification) -> bool:
    return fit.rule.scorer.format.layout != "outcome"


def _values(fit: Certification, compared: Mapping[str, Quality], n_rows: int) -> dict[str, Any]:
    names, settings, outlook = fit.rule.class_names, fit.rule.settings, fit.outlook
    values: dict[str, Any] = {name: finite(value) for name, value in fit.figures().items()}
    values |= {
        "risk": settings.risk,
        "delta": settings.delta,
        "rows": {part: len(rows) for part, rows in fit.split._asdict().items()},
        **_scores(fit.quality),
        "calibrators": {method: _scores(quality) for method, quality in compared.items()},
    }
    about_classes = {
        "target_coverage": settings.coverage,
        "coverage_range": [fit.sets.floor, 1.0],
        "class_coverage": _by_name(names, fit.sets.by_class.rates),
        "class_precision": _by_name(names, fit.answers.by_class.rates),
        "class_precision_bound": _by_name(names, fit.answers.precision_bounds),
    }
    values |= about_classes if _has_sets(fit) else {"coverage": None, "mean_set_size": None}
    if settings.per_class_risk:
        values["class_threshold"] = _by_name(names, fit.answers.thresholds)
    if fit.rule.segments and fit.sets.by_segment:
        values["segment_coverage"] = _by_name(fit.rule.segments.names, fit.sets.by_segment.rates)
    if outlook:
        reached = fit.answered >= outlook.plan.share
        values["more_rows"] = 0 if reached else sentences.more_rows(outlook.plan, fit, n_rows)
    return values


def _scores(quality: Quality) -> dict[str, float]:
    return {"ece": quality.ece, "nll": quality.nll, "brier": quality.brier}


def _by_name(names: Sequence[str], values: Floats) -> dict[str, float | None]:
    return dict(zip(names, map(finite, values.tolist()), strict=True))


def _cut_values(cut: RawCut | None) -> dict[str, Any]:
    two_sided = {"raw_cuts": [cut.low, cut.high]} if cut and cut.high is not None else {}
    return {"raw_threshold": cut.threshold if cut else None, **two_sided}


def _figures(fit: Certification, before: Quality, cut: RawCut | None) -> list[Figure]:
    settings = fit.rule.settings
    sets = [
        Figure(
            "Coverage",
            percent(fit.coverage),
            f"Label sets that hold the true label. The target is {target(settings.coverage)}.",
        ),
        Figure("Labels per set", f"{fit.mean_set_size:.2f}", "The mean size. Fewer says more."),
    ]
    return [
        Figure("Answered", percent(fit.answered), sentences.answer_condition(fit, cut)),
        Figure(
            "Wrong answers",
            percent(fit.answered_error),
            f"Among those, on held-out rows. The limit is {target(settings.risk)}.",
        ),
        Figure("Accuracy", percent(fit.accuracy), "How often it is right if it always answers."),
        *(sets if _has_sets(fit) else ()),
        Figure(
            "Calibration error",
            percent(fit.quality.ece),
            f"Mean gap between confidence and accuracy (ECE). It was {percent(before.ece)}.",
        ),
    ]


def _charts(fit: Certification, before: Quality) -> list[Chart]:
    settings, by_class = fit.rule.settings, fit.sets.by_class
    return [
        charts.risk_coverage(fit.risk_curve, settings.risk, fit.answered, fit.answered_error),
        charts.reliability(before.reliability, fit.quality.reliability),
        charts.class_coverage(
            fit.rule.class_names, by_class.rates, by_class.margins, settings.coverage
        ),
        charts.set_sizes(fit.sets.sizes),
    ][: None if _has_sets(fit) else 2]


def _class_detail(fit: Certification) -> Detail:
    sets, answers = fit.sets.by_class, fit.answers
    precision, shown = answers.by_class.rates, _least_covered(sets)
    rows = [
        [
            *_coverage_cells(fit.rule.class_names[k], sets.rows[k], sets.hits[k]),
            f"{answers.by_class.rows[k]:,}",
            percent(precision[k]),
            percent(answers.precision_bounds[k]) if answers.by_class.rows[k] else "–",
        ]
        for k in shown
    ]
    exact = "" if not fit.split.is_cross_fitted else "about "
    caption = (
        f"Precision is how often an answer of that class is right. With {exact}"
        f"{target(1 - fit.rule.settings.delta)} confidence, every class reaches its lower bound."
        f"{_cut_short(sets)}"
    )
    header = ["Class", "Test rows", "Coverage", "Answers", "Precision", "Lower bound"]
    return Detail("Each class", header, rows, caption)


def _cuts_detail(fit: Certification) -> Iterator[Detail]:
    rule, settings, columns = fit.rule, fit.rule.settings, {}
    if settings.per_class_risk:
        columns["Answered from a confidence of"] = [
            f"{cut:.12g}" if cut < np.inf else "never" for cut in rule.thresholds.tolist()
        ]
    if settings.per_class and not rule.segments:
        columns[f"In the set up to a score ({settings.sets.upper()}) of"] = [
            f"{cut:.12g}" if cut < np.inf else "always" for cut in rule.cutoffs[0].tolist()
        ]
    if columns:
        lines = list(zip(rule.class_names, *columns.values(), strict=True))
        rows = [lines[k] for k in _least_covered(fit.sets.by_class)]
        caption = f"The confidence is the calibrated one.{_cut_short(fit.sets.by_class)}"
        yield Detail("Each class's cuts", ["Class", *columns], rows, caption)


def _segment_detail(fit: Certification) -> Iterator[Detail]:
    if (segments := fit.rule.segments) and (tally := fit.sets.by_segment):
        rows = [
            _coverage_cells(segments.names[k], tally.rows[k], tally.hits[k])
            for k in _least_covered(tally)
        ]
        caption = f"A value that these data lack gets every label.{_cut_short(tally)}"
        yield Detail(
            "Each segment",
            [segments.column, "Test rows", "Coverage"],
            rows,
            caption,
            private=["segment_coverage"],
        )


def _calibration_detail(fit: Certification, compared: Mapping[str, Quality]) -> Detail:
    used = fit.rule.settings.calibration
    rows = [
        [
            CALIBRATION.options[method] + (" (in use)" if method == used else ""),
            *(f"{score:.4f}" for score in _scores(quality).values()),
            percent(quality.accuracy),
        ]
        for method, quality in compared.items()
    ]
    caption = (
        "On the test rows; lower is better. NLL is the log loss and Brier the squared error of the "
        f"probabilities. In use: {fit.rule.scorer.calibrator.describe()}."
    )
    return Detail("Calibrators", ["Method", "ECE", "NLL", "Brier", "Accuracy"], rows, caption)


def _coverage_cells(name: str, rows: int, hits: int) -> list[str]:
    return [name, f"{rows:,}", percent(hits / rows if rows else None)]


def _least_covered(tally: Tally) -> list[int]:
    return sorted(np.argsort(tally.rates, kind="stable")[:_MOST_TABLE_ROWS].tolist())


def _cut_short(tally: Tally) -> str:
    if len(tally.rows) <= _MOST_TABLE_ROWS:
        return ""
    return f" These are the {_MOST_TABLE_ROWS} least covered of {len(tally.rows):,}."
