"""A fit to observed events as people read it."""

import math
from collections.abc import Iterator

import numpy as np

from surecut.charts import Chart
from surecut.charts import signal_fit as charts
from surecut.errors import listed
from surecut.events import FREE, EventRule, Likelihood, SignalFit
from surecut.events.histfactory import multiplier_name
from surecut.findings import Finding
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import finite, number

MISFIT = 0.001
LARGE_PULL = 2.5
# With fewer events than this where the signal lies, the asymptotic formulae lose accuracy.
FEW_EVENTS = 5
ASSUMPTIONS = (
    "Real events of each class look like the labelled ones, apart from the variations given.",
    "The interval, significance and limit use asymptotic formulae. Every nuisance is profiled, as "
    "is the templates' own statistical error.",
    "The bins and settings were chosen without looking at these events.",
)


def fit_view(fit: SignalFit, rule: EventRule, likelihood: Likelihood) -> View:
    n_free, measured = likelihood.normalisations.count(FREE), multiplier_name(fit.signal)
    parameters = [*zip(fit.names, fit.values.tolist(), fit.errors.tolist(), strict=True)]
    values = {
        "signal": fit.signal,
        "mu": fit.mu,
        "mu_interval": [*map(finite, fit.interval)],
        "mu_interval_95": [*map(finite, fit.interval_95)],
        "significance": fit.significance,
        "upper_limit": finite(fit.upper_limit),
        "expected_limit": finite(fit.expected_limit),
        "fit_p_value": fit.p_value,
        "parameters": {name: [value, finite(error)] for name, value, error in parameters},
        "bin_counts": fit.counts.tolist(),
        "fitted": dict(zip(rule.classes, fit.fitted.T.tolist(), strict=True)),
    }

    def draw() -> list[Chart]:
        signal = likelihood.interest[0]
        drawn = [
            charts.data_over_templates(fit.counts, fit.fitted, rule.classes, signal),
            charts.excess(fit.counts, fit.fitted, signal),
        ]
        nuisances = (fit.names[n_free:], fit.values[n_free:], fit.errors[n_free:])
        return [*drawn, charts.pulls(*nuisances)] if fit.names[n_free:] else drawn

    rows = [
        (name, f"{value:.3f}", _sides(fit) if name == measured else number(error))
        for name, value, error in parameters[:n_free]
    ]
    rows += [
        (name, f"{pull:+.2f} σ", f"{error:.2f} σ") for name, pull, error in parameters[n_free:]
    ]
    table = Detail(
        "Parameters",
        ("Parameter", "Value", "Error"),
        rows,
        "A multiplier is 1 at the expected yield. A nuisance is in its own standard deviations.",
    )
    findings = [*_findings(fit, likelihood, n_free)]
    details = [table, _bin_table(fit, likelihood.interest[0])]
    return View(_headline(fit), values, _figures(fit), findings, draw, details, ASSUMPTIONS)


def _headline(fit: SignalFit) -> str:
    if math.isinf(fit.interval[1]):
        return f"These events cannot measure the yield of {fit.signal!r}: any value fits them."
    verdict = f"That is {fit.significance:.1f} standard deviations above no signal"
    if fit.significance < 3 and math.isfinite(fit.upper_limit):
        verdict += f", and μ is below {number(fit.upper_limit)} at 95% confidence"
    if fit.p_value is not None and fit.p_value < MISFIT:
        verdict = "But the templates do not describe these events, so do not trust it"
    measured = f"{fit.mu:.{_digits(fit)}f} {_sides(fit)}"
    return f"The yield of {fit.signal!r} is μ = {measured} times the expected. {verdict}."


def _digits(fit: SignalFit) -> int:
    """The decimals that show two leading digits of the interval's half-width."""
    low, high = fit.interval
    return int(np.clip(1 - np.floor(np.log10(np.clip((high - low) / 2, 1e-9, 1e9))), 0, 9))


def _sides(fit: SignalFit) -> str:
    """`+0.22 −0.21`. A yield of 0 has no lower side."""
    (low, high), digits = fit.interval, _digits(fit)
    above = f"+{high - fit.mu:.{digits}f}" if math.isfinite(high) else "+∞"
    return f"{above} −{fit.mu - low:.{digits}f}" if fit.mu > low else above


def _figures(fit: SignalFit) -> list[Figure]:
    return [
        Figure(
            f"μ of {fit.signal}",
            number(fit.mu),
            "The measured yield over the expected one. Profile-likelihood intervals: "
            f"{' to '.join(map(number, fit.interval))} at 68%, and "
            f"{' to '.join(map(number, fit.interval_95))} at 95%.",
        ),
        Figure("Significance", f"{fit.significance:.2f} σ", "The evidence against no signal."),
        Figure(
            "95% upper limit",
            number(fit.upper_limit),
            f"By CLs. With no signal it would typically be {number(fit.expected_limit)}.",
        ),
        Figure(
            "Goodness of fit",
            "–" if fit.p_value is None else f"p = {number(fit.p_value, 2)}",
            "A small value says that the templates do not describe the counts. It needs more bins "
            "than free yields.",
        ),
    ]


def _findings(fit: SignalFit, likelihood: Likelihood, n_free: int) -> Iterator[Finding]:
    if fit.p_value is not None and fit.p_value < MISFIT:
        yield Finding(
            "misfit",
            f"No choice of the parameters fits the counts (p = {number(fit.p_value, 2)}). Look for "
            "a missing background or variation, a wrong scale, or another selection of events.",
            "caution",
        )
    pulls = zip(fit.names[n_free:], fit.values[n_free:], strict=True)
    if pulled := [name for name, pull in pulls if abs(pull) > LARGE_PULL]:
        message = f"The fit moves {listed(pulled)} by more than {LARGE_PULL} standard deviations."
        yield Finding("large_pull", f"{message} Check its size.", "caution")
    if math.isinf(fit.upper_limit):
        message = "Another free yield can take the signal's place. Constrain it, or add bins."
        yield Finding("unbounded", message, "caution")
    signal, expected = fit.fitted[:, likelihood.interest[0]], fit.fitted.sum(axis=1)
    purest = (
        int(np.argmax(signal / np.maximum(expected, 1e-300))) if signal.any() else expected.argmin()
    )
    if expected[purest] < FEW_EVENTS:
        yield Finding(
            "few_events",
            f"Bin {purest} expects only {number(expected[purest])} events, so the asymptotic "
            "interval, significance and limit are approximate. Check them with toys in pyhf.",
        )


def _bin_table(fit: SignalFit, signal: int) -> Detail:
    totals = fit.fitted.sum(axis=1)
    columns = (fit.counts, totals, fit.fitted[:, signal], totals - fit.fitted[:, signal])
    rows = [(str(at), *(number(column[at], 4) for column in columns)) for at in range(len(totals))]
    return Detail("Events in each bin", ("Bin", "Observed", "Fitted", fit.signal, "The rest"), rows)
