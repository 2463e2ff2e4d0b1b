"""A binning fit as people read it."""

from collections.abc import Sequence

import numpy as np

from surecut.binning import RetentionUncertainty, ScoreSample
from surecut.binning.cautions import combination, has_too_few_bins, worst_direction
from surecut.binning.fit import Fit
from surecut.binning.sample import parameter_names
from surecut.binning.transform import unit_diagonal
from surecut.charts import Chart
from surecut.charts import binning as charts
from surecut.charts.binning_cells import cells
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, number, percent

MOST_NAMED = 20
NO_CHECK = {
    "singular_full_information": "The held-out rows do not vary in every direction, so they "
    "cannot check the bins. Hold more rows out.",
    "singular_retained_information": "On the held-out rows the bins lose a direction altogether. "
    "Use more rows, or another number of bins.",
    "heavy_tails": "A handful of rows have far larger scores than the rest. No interval is given "
    "for the held-out figure, since rarer rows still could make the true value much lower.",
    "too_few_rows": "Too few independent rows were held out to give their figure an interval.",
}
ASSUMPTIONS = (
    "The rows, or their groups, are independent draws from the model at the point where the "
    "scores were taken. Error in scores estimated by a classifier is not in the error bar.",
    "The rule is fitted to every row. The held-out figure is for the same fit without the held-out "
    "rows, judged on them. Its interval is approximate.",
)


def binning_view(
    fit: Fit,
    sample: ScoreSample,
    check: RetentionUncertainty | None,
    notes: Sequence[Finding],
) -> View:
    report, profiled = fit.train.report, fit.train.profiled
    names = parameter_names(sample.schema, sample.dimension)
    kept = _kept(fit)
    worst = worst_direction(report, fit.rule.transform)
    shares = _kept_per_parameter(fit)
    warnings = [Finding("fit_warning", warning, "caution") for warning in fit.warnings]
    if check and check.status in NO_CHECK:
        warnings.append(Finding(check.status, NO_CHECK[check.status], "caution"))
    values = {
        "d_efficiency": kept,
        "d_efficiency_all_parameters": report.geometric_mean_retention,
        "held_out_d_efficiency": check and check.estimate,
        "held_out_standard_error": check and check.standard_error,
        "held_out_interval": check
        and check.confidence_interval
        and list(check.confidence_interval),
        "held_out_rows": check.n_observations if check else 0,
        "mean_retention": report.arithmetic_mean_retention,
        "worst_retention": max(float(report.retained_eigenvalues[0]), 0.0),
        "worst_direction": dict(zip(names, worst.tolist(), strict=True)),
        "retention_by_parameter": dict(zip(names, map(finite, shares), strict=True)),
        "bins": fit.rule.n_bins,
        "rows": len(fit.train.labels),
        "parameters": list(names),
        "interest": list(profiled.interest_names or ()) if profiled else [],
        "rank": fit.rule.rank,
        "criterion": fit.rule.criterion.name,
        "solver": fit.config.method,
        "bin_counts": report.bin_counts.tolist(),
        "bin_weights": report.bin_weights.tolist(),
    }

    return View(
        _headline(fit, names, kept, check),
        values,
        _figures(fit, kept, check, _described(worst, names)),
        [*warnings, *notes],
        lambda: _charts(fit, sample, check),
        [_bin_table(fit)],
        ASSUMPTIONS,
    )


def _charts(fit: Fit, sample: ScoreSample, check: RetentionUncertainty | None) -> list[Chart]:
    names, shares = parameter_names(sample.schema, sample.dimension), _kept_per_parameter(fit)
    drawn = [cells(sample.scores, sample.weights, fit.train.labels, names)]
    if check and check.estimate and check.confidence_interval:
        drawn.append(charts.retention(_kept(fit), check.estimate, check.confidence_interval))
    if len(names) > MOST_NAMED or np.isnan(shares).any():
        drawn.append(charts.directions(fit.train.report.retained_eigenvalues))
    elif len(names) > 1:
        drawn.append(charts.parameters(names, shares))
    return [*drawn, charts.occupancy(fit.train.report.bin_weights)]


def _kept(fit: Fit) -> float:
    return (fit.train.profiled or fit.train.report).geometric_mean_retention


def _headline(
    fit: Fit, names: Sequence[str], kept: float, check: RetentionUncertainty | None
) -> str:
    bins = counted(fit.rule.n_bins, "bin")
    if has_too_few_bins(fit.train.report):
        return (
            f"Too few bins: {bins} cannot measure {counted(fit.rule.rank, 'parameter')}. "
            f"It takes at least {fit.rule.rank + 1}."
        )
    subject = names[0] if len(names) == 1 else f"the {len(names)} parameters"
    if profiled := fit.train.profiled:
        subject = f"{' and '.join(profiled.interest_names or ())}, with the others fitted too"
    verb = "keeps" if fit.rule.n_bins == 1 else "keep"
    sentence = f"{bins} {verb} {percent(kept)} of the information on {subject}."
    if check and check.estimate is not None:
        sentence += f" On rows held out from the fit, {_with_error(check)}."
    return sentence


def _with_error(check: RetentionUncertainty) -> str:
    if check.confidence_interval is None:
        return percent(check.estimate)
    low, high = check.confidence_interval
    return f"{percent(check.estimate)} ({percent(low)} to {percent(high)})"


def _range(check: RetentionUncertainty | None) -> str:
    if check is None or check.confidence_interval is None:
        return ""
    low, high = check.confidence_interval
    return f": {percent(low)} to {percent(high)}, with 95% confidence"


def _figures(fit: Fit, kept: float, check: RetentionUncertainty | None, worst: str) -> list[Figure]:
    report = fit.train.report
    return [
        Figure(
            "Information kept",
            percent(kept),
            "The D-efficiency: binned over unbinned Fisher information, averaged over directions.",
        ),
        Figure(
            "Held out",
            percent(check.estimate if check else None),
            f"The same on rows that the fit did not see{_range(check)}.",
        ),
        Figure(
            "Errors grow by",
            percent(kept**-0.5 - 1) if kept else "∞",
            "How much wider a typical error bar is than in an unbinned fit.",
        ),
        Figure(
            "Worst direction",
            percent(max(float(report.retained_eigenvalues[0]), 0.0)),
            f"The least that is kept in any direction: {worst}.",
        ),
        Figure(
            "Smallest bin",
            counted(int(report.bin_counts.min()), "row"),
            "A template needs enough rows in every bin.",
        ),
    ]


def _described(direction: Floats, names: tuple[str, ...]) -> str:
    """The direction's few main terms."""
    main = np.abs(direction) >= max(0.2, np.sort(np.abs(direction))[-3:][0])
    return ("mainly " if len(names) > 1 else "") + combination(direction.round(2) * main, names)


def _kept_per_parameter(fit: Fit) -> Floats:
    """Each parameter's unbinned variance over its binned one; NaN if either is infinite."""
    report = fit.train.report
    if fit.rule.transform.dropped_directions or not report.geometric_mean_retention:
        return np.full(fit.rule.transform.input_dim, np.nan)
    axes = fit.rule.transform.matrix * unit_diagonal(report.fisher_unbinned)[1][:, None]
    binned = (axes * np.linalg.solve(report.retained_matrix, axes.T).T).sum(axis=1)
    shares: Floats = (axes**2).sum(axis=1) / binned
    return shares


def _bin_table(fit: Fit) -> Detail:
    report = fit.train.report
    shares = report.bin_weights / report.bin_weights.sum()
    columns = zip(report.bin_counts, shares, report.bin_effective_sample_sizes, strict=True)
    return Detail(
        "The bins",
        ("Bin", "Rows", "Share of the weight", "Effective rows"),
        [
            (str(cell), f"{rows:,}", percent(share), number(effective))
            for cell, (rows, share, effective) in enumerate(columns)
        ],
        "Effective rows are the equally weighted rows that would be as precise.",
    )
