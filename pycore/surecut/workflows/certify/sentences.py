"""A certification in words: the headline, the plan, the cautions and the assumptions."""

import math
from collections.abc import Iterator

import numpy as np

from surecut.classifier import Certification, Settings
from surecut.classifier.raw_cut import RawCut
from surecut.classifier.split import Split
from surecut.errors import listed, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.schema.profile import Profile
from surecut.stats.planner import Plan, least_rows
from surecut.workflows.relations import scope_clause
from surecut.workflows.wording import counted, percent, target

INDEPENDENT = (
    "The rows are independent of each other, the model was not trained on them, and new inputs "
    "come from the same source. Drift voids every promise."
)


# A plan takes the model as it is, but one that was trained on these rows would learn from more.
MAY_LEARN = "More labelled rows may train a better model."


def promise(settings: Settings, profile: Profile | None) -> str:
    answers = "its answers of each class" if settings.per_class_risk else "its answers"
    return (
        f"With {target(1 - settings.delta)} confidence, at most {target(settings.risk)} of "
        f"{answers} are wrong in the long run{scope_clause(profile)}."
    )


def answer_condition(fit: Certification, cut: RawCut | None) -> str:
    """Which inputs are answered, with every digit that a reader needs to apply it."""
    format = fit.rule.scorer.format
    if fit.threshold == math.inf:
        return "No threshold is certified, so it abstains."
    if cut is None:
        return (
            "The rest go to a person. The threshold is on calibrated confidence, and is no cut on "
            "any one score, so only the rule can apply it."
        )
    score = "top probability" if format.layout == "per_class" else quoted(format.columns[-1])
    limits = f"at least {cut.threshold!r}"
    if cut.high is not None:
        limits = f"at least {cut.high!r} or at most {cut.low!r}"
    return f"Inputs whose {score} is {limits}. The rest go to a person."


def headline(fit: Certification, n_rows: int, learns: bool) -> str:
    if fit.threshold < math.inf:
        verdict = promise(fit.rule.settings, fit.rule.profile)
        return f"Answers {percent(fit.answered, 0)} of inputs. {verdict}"
    return " ".join(_why_nothing(fit, n_rows, learns))


def more_rows(plan: Plan, fit: Certification, n_rows: int) -> int | None:
    """Labelled rows to add to the `n_rows`, to two digits; None if no number of them will do."""
    return rows_to_add(plan.rows / len(fit.split.certify), n_rows)


def rows_to_add(multiple: float, n_rows: int) -> int | None:
    if math.isinf(multiple):
        return None
    # At the margin the plan may ask for no more than there are, although these rows fell short.
    extra = max(multiple - 1, 0.25) * n_rows
    unit = 10 ** max(len(str(int(extra))) - 2, 0)
    return int(math.ceil(extra / unit) * unit)


def advice(fit: Certification, n_rows: int, learns: bool) -> Iterator[Finding]:
    if fit.outlook and fit.answered < fit.outlook.plan.share and fit.threshold < math.inf:
        yield Finding("plan", _plan(fit.outlook.plan, fit, n_rows, learns), setting="answer")
    silent = np.flatnonzero(np.isinf(fit.answers.thresholds))
    if silent.size and fit.threshold < math.inf:
        yield Finding(
            "silent_classes",
            f"Predictions of {_classes(fit, silent)} could not be certified, and never answer.",
        )
    if fit.rule.scorer.format.layout != "outcome":
        yield from _set_advice(fit)


def assumptions(fit: Certification) -> list[str]:
    settings = fit.rule.settings
    chosen = (
        "The grid's bounds hold for every risk at once, but for one calibration and one seed."
        if settings.abstention == "grid"
        else "The promise is proved for a risk chosen in advance, and held in simulations where "
        "the risk was picked after seeing the results. Do not try seeds until one looks best."
    )
    kind = (
        f"is reached with {target(1 - settings.delta)} confidence"
        if settings.strict
        else "is an average over inputs and over splits"
    )
    which = "this cut-off" if fit.sets.cutoffs.values.size == 1 else "the least certain cut-off"
    coverage = (
        f"Coverage of {target(settings.coverage)} {kind}. The true coverage of {which} is "
        f"probably at least {percent(fit.sets.floor)}."
    )
    calibrated = (
        "The calibrator keeps the order of the confidences, so the same rows fitted it."
        if fit.split.shares_calibration
        else f"{counted(len(fit.split.calibrate), 'other row')} fitted the calibrator."
    )
    return [
        INDEPENDENT,
        chosen,
        "The certified error is a rate over many answers. One answer, or one batch, can be worse.",
        *([] if fit.rule.coverage_floor is None else [coverage]),
        f"{use_of_rows(fit.split)} {calibrated}",
    ]


def use_of_rows(split: Split) -> str:
    certified, tested = f"{counted(len(split.certify), 'row')} certified", len(split.test)
    if not split.is_cross_fitted:
        return f"{certified}, and every figure comes from {counted(tested, 'other')}."
    which = "each" if tested == len(split.certify) else f"each of {tested:,}"
    return f"{certified}. To measure the promise, {which} was judged by a cut found without it."


def _why_nothing(fit: Certification, n_rows: int, learns: bool) -> Iterator[str]:
    settings, rows = fit.rule.settings, len(fit.split.certify)
    opening = f"Nothing can be certified at {target(settings.risk)} risk:"
    if fit.outlook is None or fit.outlook.cheapest is None:
        least = least_rows(settings.risk, settings.delta / len(fit.rule.classes))
        yield f"{opening} each class needs at least {least:,} right answers among {rows:,} rows."
        yield "Add labelled rows, raise the risk, or certify all classes together."
        return
    cheapest, nearest = fit.outlook.cheapest, fit.outlook.nearest
    more = more_rows(cheapest, fit, n_rows)
    if more is None:
        yield f"{opening} even the most confident answers are wrong {percent(cheapest.error)} of"
        yield f"the time{_prospect(cheapest, learns)}"
    else:
        yield f"{opening} {counted(rows, 'certifying row')} are too few. About {more:,} more"
        yield f"labelled rows would certify answering {target(cheapest.share)} of"
        yield f"inputs{_fewer(learns)}"
    if nearest:
        risk, certificate = nearest
        share = percent(certificate.answered / rows, 0)
        yield f"These rows can certify {target(risk)} risk, answering about {share}."


def _plan(plan: Plan, fit: Certification, n_rows: int, learns: bool) -> str:
    goal = f"certify {target(fit.rule.settings.risk)} while answering {target(plan.share)}"
    more = more_rows(plan, fit, n_rows)
    if more is None:
        return (
            f"These rows do not {goal}: the model is wrong on {percent(plan.error)} of those "
            f"inputs{_prospect(plan, learns)}"
        )
    return f"To {goal} you need about {more:,} more labelled rows{_fewer(learns)}"


def _prospect(plan: Plan, learns: bool) -> str:
    if learns:
        return f". {MAY_LEARN}"
    if plan.hopeless:
        return ", so more labels would not help."
    return ". That may be chance, and only more labels can tell."


def _fewer(learns: bool) -> str:
    return ", or far fewer if they train a better model." if learns else "."


def _set_advice(fit: Certification) -> Iterator[Finding]:
    settings, cutoffs, sizes = fit.rule.settings, fit.sets.cutoffs.values, fit.sets.sizes
    if (np.isinf(cutoffs) & (fit.sets.cutoffs.ranks <= fit.sets.cutoffs.counts)).any():
        message = (
            f"Too many rows have a label with no score for label sets to reach "
            f"{target(settings.coverage)} coverage, even though they hold every class. Lower it."
        )
        yield Finding("coverage_out_of_reach", message, "caution", setting="coverage")
    elif np.isinf(cutoffs).any():
        yield Finding(
            "too_few_for_sets", _too_few_for_sets(fit), quotes_data=bool(fit.rule.segments)
        )
    elif settings.sets != "raps" and (cutoffs >= 1 - 1e-9).all():
        yield Finding(
            "full_sets", "The cut-off is 1, where all labels tie, so every set holds every label."
        )
    if sizes[0]:
        yield Finding(
            "empty_sets",
            f"{percent(sizes[0] / sizes.sum())} of label sets are empty: no label was likely "
            f"enough to be needed for {target(settings.coverage)} coverage. Such a row goes to a "
            "person.",
        )
    tally = fit.sets.by_class
    # Three deviations, so that chance alone seldom singles out one of many classes.
    noise = 3 * np.sqrt(tally.rows * settings.coverage * (1 - settings.coverage))
    short = np.flatnonzero(tally.hits < tally.rows * settings.coverage - noise)
    if short.size and not settings.per_class:
        yield Finding(
            "uneven_coverage",
            f"Coverage is only {percent(tally.rates[short].min())} in "
            f"{'the worst of ' if short.size > 1 else ''}{_classes(fit, short)}. "
            "The per_class setting gives every class the full coverage.",
            setting="per_class",
        )


def _too_few_for_sets(fit: Certification) -> str:
    unbounded, segments = np.isinf(fit.sets.cutoffs.values), fit.rule.segments
    reason = f"too few certifying rows for {target(fit.rule.settings.coverage)} coverage"
    if unbounded.all():
        return f"There are {reason}, so every set holds every label."
    if segments is None:
        classes = _classes(fit, np.flatnonzero(unbounded))
        return f"There are {reason} of {classes}, so every set holds them."
    names = listed(segments.names[row] for row in np.flatnonzero(unbounded.any(axis=1)))
    return f"There are {reason} where {quoted(segments.column)} is {names}, so those sets are wide."


def _classes(fit: Certification, positions: Indices) -> str:
    return listed((fit.rule.class_names[position] for position in positions), most=5)
