"""What a batch itself says about a rule's promise: rows it could not read, and any labels.

Everything is kept as counts, which add up over the blocks of a file.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from surecut.findings import Finding
from surecut.numerics.tails import binomial_at_least
from surecut.rulefile import Rule
from surecut.schema.groups import group_codes
from surecut.schema.labels import truth_in
from surecut.stats.promises import Measure, Promising, Rate
from surecut.stats.splits import one_per_group
from surecut.tables import Table
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, percent, target

# The chance that labels refute a promise which holds.
LEVEL = 0.01
# Past this share of rows with a reason, those that are left may be no fair sample.
MOST_UNREAD = 0.2
_FEW_UNREAD = 5
_TITLES = {"error": "error", "fpr": "false-positive rate"}
_FATES = {"recall": "were missed", "fpr": "were flagged", "precision": "were wrong"}


class _Reason(NamedTuple):
    text: str


class _Claim(NamedTuple):
    measure: Measure
    limit: float
    noun: str
    scope: str
    in_headline: bool


class _Count(NamedTuple):
    """A claim's rows, or one `independent` row of each group: all, or those that `failed`."""

    claim: _Claim
    independent: bool
    failed: bool


def count_reasons(reasons: Any) -> Counter[Any]:
    given = np.asarray(reasons)
    return Counter(map(_Reason, given[given != ""].tolist() if len(given) else ()))


def count_failures(rule: Rule, block: Table, group: str | None) -> Counter[Any]:
    """Nothing, unless the rule makes promises and the block holds its labels."""
    counts: Counter[Any] = Counter()
    truth = truth_in(block, getattr(rule, "truth_column", None))
    if truth is None or not isinstance(rule, Promising):
        return counts
    named = block.find(group) if group else None
    everything = np.arange(block.n_rows)
    standing = one_per_group(
        everything, group_codes(named) if named else None, np.random.default_rng(0)
    )
    promises = rule.promises(block, truth)
    for promise in promises:
        first = promise.measure == promises[0].measure or promise.measure != "coverage"
        claim = _Claim(promise.measure, promise.limit, promise.rows, promise.scope, first)
        for independent, rate in ((False, promise.rate()), (True, promise.rate(standing))):
            counts[_Count(claim, independent, failed=True)] += rate.failed
            counts[_Count(claim, independent, failed=False)] += rate.counted
    return counts


def with_reasons(view: View, counts: Mapping[Any, int], n_rows: int) -> View:
    reasons = Counter({key.text: n for key, n in counts.items() if isinstance(key, _Reason)})
    unread = reasons.total()
    view = replace(view, values={**view.values, "unread": unread})
    if not unread:
        return view
    listed = "; ".join(f"{text} ({count:,})" for text, count in reasons.most_common(3))
    message = f"The rule gives no answer for {unread:,} of {counted(n_rows, 'row')}: {listed}."
    if (view.certified or view.void) and unread > max(MOST_UNREAD * n_rows, _FEW_UNREAD):
        # So many rows without an answer also explain whatever the job finds odd in its counts.
        others = [each for each in view.findings if each.severity != "void"]
        return replace(view, findings=[Finding("unread_rows", message, "void"), *others])
    return view.with_findings(Finding("unread_rows", message))


def with_failures(view: View, counts: Mapping[Any, int]) -> View:
    """Show each measured rate, and withdraw a promise that the labels refute."""
    claims = list(dict.fromkeys(key.claim for key in counts if isinstance(key, _Count)))
    figures, values, findings = [*view.figures], dict(view.values), []
    for claim in claims:
        every, independent = (
            Rate(*(counts.get(_Count(claim, alone, failed), 0) for failed in (True, False)))
            for alone in (False, True)
        )
        if not every.counted:
            continue
        title, limit = _TITLES.get(claim.measure, claim.measure), round(claim.limit, 4)
        if claim.measure in _TITLES:
            measured, bound = every.share, f"at most {target(limit)}"
        else:
            measured, bound = 1 - every.share, f"at least {target(1 - limit)}"
        where = f" for {claim.scope}" if claim.scope else ""
        fate = _FATES.get(claim.measure, "failed")
        rows = f"{every.failed:,} of {counted(every.counted, claim.noun)}{where} {fate}"
        if not claim.scope:
            values[f"measured_{claim.measure}"] = measured
            figures.append(
                Figure(f"Measured {title}", percent(measured), f"By this file's labels: {rows}.")
            )
        if binomial_at_least(*independent, claim.limit) < LEVEL / len(claims):
            message = (
                f"This file's own labels refute the rule: {rows}, so its {title} is "
                f"{percent(measured)} where it should be {bound}. "
                "Audit it to see when that began, and certify it again on rows from after."
            )
            findings.append(Finding("refuted", message, "void" if claim.in_headline else "caution"))
    return replace(view, figures=figures, values=values).with_findings(*findings)
