"""A similarity cut-off as people read it."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from surecut.charts import Chart
from surecut.charts import similarity as charts
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.numerics.tails import binomial_at_most
from surecut.similarity import SimilarityFit, SimilarityRule, precision_at
from surecut.similarity.forms import CUT
from surecut.steps import finish
from surecut.workflows.encoder import ENCODER
from surecut.workflows.relations import scope_clause
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, finite, number, percent, target

_LOWER_TARGETS = (0.99, 0.98, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)
# A null whose mean is this many times 1/√d from zero has a direction that all items share.
_ANISOTROPIC = 2
_FEW_PAIRS = 100


def similarity_view(
    fit: SimilarityFit,
    dimension: int | None,
    *,
    has_items: bool,
    unlabelled: int,
    unread: int,
) -> View:
    rule, pairs = fit.rule, fit.pairs
    null_mean, null_sd = _mean_and_sd(pairs.others)
    random_sd = 1 / math.sqrt(dimension) if dimension else None
    notes = [] if fit.certified else [Finding("way_forward", way) for way in _ways_forward(fit)]
    if random_sd and rule.mean is None and null_mean > _ANISOTROPIC * random_sd:
        remedy = "Turn on the centre setting" if rule.dimension else "Subtract the mean embedding"
        notes.insert(
            0,
            Finding(
                "anisotropic",
                f"Unrelated pairs average {null_mean:.2f}, where random directions average 0: the "
                f"embeddings share a common direction. {remedy} to remove it.",
                setting="centre",
            ),
        )
    values = {
        "threshold": finite(rule.cutoff),
        "raw_threshold": finite(rule.cutoff),
        "target_precision": rule.precision,
        "prevalence": rule.prevalence,
        "precision": finite(fit.precision),
        "recall": fit.recall,
        "false_match_rate": fit.false_match_rate,
        "pairs": len(pairs.match),
        "certifying_pairs": len(pairs.certifying),
        "centred": rule.mean is not None,
        "null_mean": finite(null_mean),
        "null_sd": finite(null_sd),
        "random_sd": random_sd,
    }
    null = Figure(
        "Unrelated pairs",
        f"{number(null_mean, 2)} ± {number(null_sd, 2)}",
        "The measured null: mean and spread of non-matches."
        + (f" Random directions give 0 ± {number(random_sd, 2)} (1/√d)." if random_sd else ""),
    )
    return View(
        _headline(fit, unread),
        values,
        figures=[*_figures(fit), null],
        findings=[*notes, *_counting_notes(fit, has_items, unlabelled), *_text_notes(rule, unread)],
        charts=partial(_charts, fit, dimension),
        assumptions=[
            f"At least {percent(rule.prevalence)} of the pairs judged in use are true matches. "
            "If they are rarer, precision falls: say how rare with the prevalence setting.",
            "Matches and non-matches in use are drawn as the labelled ones were, and the pairs "
            "were not picked for labelling by their similarity.",
        ],
        certified=fit.certified,
    )


def applied_view(rule: SimilarityRule, counts: Mapping[str, int]) -> View:
    accepted, total = counts.get("true", 0), sum(counts.values())
    certified = math.isfinite(rule.cutoff)
    promise = _promise(rule) if certified else "This rule has no certified cut-off."
    return View(
        f"Accepts {accepted:,} of {counted(total, 'pair')} as matches. {promise}",
        {"rows": total, "accepted": accepted, "threshold": finite(rule.cutoff)},
        findings=list(_unexpected_share(rule, accepted, total)),
        certified=certified,
    )


def _unexpected_share(rule: SimilarityRule, accepted: int, total: int) -> Iterator[Finding]:
    if rule.least_accepted and binomial_at_most(accepted, total, rule.least_accepted) < 0.001:
        message = (
            f"Only {accepted:,} of {counted(total, 'pair')} are accepted, so true matches are "
            f"rarer here than the {percent(rule.prevalence)} that the rule was certified for, and "
            "its precision is lower. Certify it again with the prevalence setting."
        )
        yield Finding("rare_matches", message, "void")
    elif (
        rule.least_accepted
        and binomial_at_most(total - accepted, total, (1 - rule.prevalence) / 10) < 0.001
    ):
        message = (
            f"{accepted:,} of {counted(total, 'pair')} are accepted, where about "
            f"{percent(rule.prevalence, 0)} were expected. Check that these similarities are on "
            "the scale that the rule was certified on."
        )
        yield Finding("nearly_all_accepted", message, "void")


def _headline(fit: SimilarityFit, unread: int) -> str:
    rule = fit.rule
    if not fit.certified:
        return (
            f"No cut-off can be certified at {target(rule.precision)} precision when "
            f"{percent(rule.prevalence)} of pairs are true matches, so the rule accepts nothing."
        )
    return (
        f"Accepting a similarity of {_cutoff(rule)} or more finds {percent(fit.recall, 0)} of true "
        f"matches{' among the pairs that it reads' if unread else ''}. {_promise(rule)}"
    )


def _promise(rule: SimilarityRule) -> str:
    return (
        f"With {target(1 - rule.delta)} confidence, at least {target(rule.precision)} of accepted "
        f"pairs are true matches in the long run, if {percent(rule.prevalence)} of all pairs are"
        f"{scope_clause(rule.profile)}."
    )


def _cutoff(rule: SimilarityRule) -> str:
    """With every digit: a reader may copy it."""
    return repr(rule.cutoff).removesuffix(".0")


def _figures(fit: SimilarityFit) -> Iterator[Figure]:
    cutoff = _cutoff(fit.rule) if fit.certified else "None"
    yield Figure("Cut-off", cutoff, "The lowest similarity at which the precision is certified.")
    if fit.certified:
        yield Figure(
            "Precision",
            percent(fit.precision),
            "The measured share of accepted pairs that are true matches, at the expected mix.",
        )
        yield Figure("Recall", percent(fit.recall), "The share of true matches that is accepted.")
    yield Figure(
        "Independent pairs",
        f"{len(fit.pairs.certifying):,} of {len(fit.pairs.match):,}",
        "The certificate uses each item once: pairs that share one are not independent.",
    )


def _ways_forward(fit: SimilarityFit) -> Iterator[str]:
    rule, pairs = fit.rule, fit.pairs
    growth = fit.trial.growth_needed(rule.precision, rule.prevalence, rule.delta)
    if np.median(pairs.matches) < np.median(pairs.others):
        yield "Matches score lower than non-matches. If this is a distance, change its sign."
    elif len(pairs.certifying) < _FEW_PAIRS:
        yield (
            f"With {counted(len(pairs.certifying), 'independent pair')}, little can be certified. "
            "Label a few hundred pairs that share no item."
        )
    elif math.isfinite(growth):
        more = float(f"{max(growth - 1, 0.25) * len(pairs.certifying):.2g}")
        yield f"Roughly {more:,.0f} more labelled pairs, of items not yet used, might certify it."
    else:
        yield "No useful cut-off reaches this precision on the labelled pairs: more may not help."
    for precision in (lower for lower in _LOWER_TARGETS if lower < rule.precision):
        if math.isfinite(
            cutoff := finish(fit.trial.cutoff(precision, rule.prevalence, rule.delta))
        ):
            yield (
                f"A precision of {target(precision)} can be certified, and finds "
                f"{percent(float(pairs.rates(cutoff)[0]), 0)} of true matches."
            )
            return


def _counting_notes(fit: SimilarityFit, has_items: bool, unlabelled: int) -> Iterator[Finding]:
    if not has_items:
        yield Finding(
            "items_unknown",
            "The pairs are taken to be independent. If an item or query occurs in several, name "
            "its columns with the item setting, or the certificate may be wrong.",
            setting="item",
        )
    if unlabelled:
        yield Finding(
            "unlabelled_rows",
            f"{counted(unlabelled, 'pair')} had no label: judged, but not used to certify.",
        )


def _text_notes(rule: SimilarityRule, unread: int) -> Iterator[Finding]:
    if unread:
        message = (
            f"{counted(unread, 'pair')} had a text that is blank, in characters that the encoder "
            "lacks, or of a script or length that hardly any other has. Such pairs do not count, "
            "and are never accepted."
        )
        yield Finding("unread_texts", message, setting=ENCODER.key)
    if rule.encoder and any(form.endswith(CUT) for form in rule.text_forms):
        message = (
            f"Some texts are longer than the {len(rule.encoder.positions)} pieces of words that "
            "the encoder reads, so only their beginnings are compared."
        )
        yield Finding("cut_texts", message, setting=ENCODER.key)


def _mean_and_sd(values: Floats) -> tuple[float, float]:
    scale = float(np.abs(values).max()) or 1.0
    return float(np.mean(values / scale)) * scale, float(np.std(values / scale)) * scale


def _charts(fit: SimilarityFit, dimension: int | None) -> list[Chart]:
    rule, pairs = fit.rule, fit.pairs
    spaced = [side[:: len(side) // 80 + 1] for side in (pairs.matches, pairs.others)]
    cutoffs = np.unique(np.concatenate([*spaced, pairs.others[-20:]]))
    recall, false_matches = pairs.rates(cutoffs)
    precision = precision_at(rule.prevalence, recall, false_matches)
    drawn = [
        charts.distributions(pairs.others, pairs.matches, dimension, rule.cutoff),
        charts.trade_off(cutoffs, precision, recall, rule.cutoff, rule.precision),
    ]
    # With no false match seen, the curve would promise perfection at any rarity.
    if fit.false_match_rate > 0:
        shares = np.geomspace(min(0.001, rule.prevalence), max(0.9, rule.prevalence), 60)
        curve = precision_at(shares, fit.recall, fit.false_match_rate)
        drawn.append(charts.rarity(shares, curve, rule.prevalence))
    return drawn
