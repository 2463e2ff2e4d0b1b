"""A decision in words: its promise, why there is none, and what it rests on."""

from collections.abc import Iterator

from surecut.decisions import DecisionRule
from surecut.decisions.cuts import class_counts
from surecut.decisions.fitting import DecisionFit
from surecut.decisions.planning import Shortfall
from surecut.stats.planner import least_rows
from surecut.workflows.certify.sentences import INDEPENDENT, MAY_LEARN, rows_to_add, use_of_rows
from surecut.workflows.relations import scope_clause
from surecut.workflows.wording import counted, percent, target

TITLES = {"recall": "recall", "fpr": "false-alarm rate", "precision": "precision"}


def promise(rule: DecisionRule) -> str:
    """With no full stop."""
    name, asked = rule.score.phrase, rule.targets.asked
    level = {measure: target(value) for measure, value in asked.items()}
    clauses = []
    if "recall" in asked:
        missed = target(rule.targets.limits["recall"])
        found = f"finds at least {level['recall']}"
        clauses.append(f"{f'clears at most {missed}' if is_triage(rule) else found} of {name}")
    if "fpr" in asked:
        rest = "the rest" if clauses else f"the rows that are not {name}"
        clauses.append(f"flags at most {level['fpr']} of {rest}")
    if "precision" in asked:
        share = f"at least {level['precision']} of"
        alone = f"{share} the rows that it flags are {name}"
        clauses.append(f"is right about {share} its flags" if clauses else alone)
    claim = " and ".join(clauses)
    confidence = f"with {target(1 - rule.targets.delta)} confidence{scope_clause(rule.profile)}"
    return f"{claim[0].upper()}{claim[1:]}, {confidence}"


def is_triage(rule: DecisionRule) -> bool:
    return rule.cuts.low < rule.cuts.high


def headline(fit: DecisionFit, rule: DecisionRule, n_rows: int, learns: bool) -> str:
    if not fit.cuts.certified:
        reasons = (
            _shortfall(each, fit, rule.score.phrase, n_rows, learns) for each in fit.shortfalls
        )
        met = fit.targets.asked.keys() - {each.measure for each in fit.shortfalls}
        alone = (f"The {TITLES[measure]} alone can be certified." for measure in met)
        return " ".join(
            [f"{'Triage cannot' if met else 'Nothing can'} be certified.", *reasons, *alone]
        )
    if is_triage(rule):
        return f"{promise(rule)}. A person gets {percent(fit.rates.review, 0)} of all rows."
    if len(fit.targets.asked) > 1:
        return f"{promise(rule)}. One cut meets both, so no row needs a person."
    if fit.targets.recall is not None:
        return f"{promise(rule)}, and flags {percent(fit.rates.fpr, 0)} of the rest."
    finds = "finds" if fit.targets.fpr else "it finds"
    return f"{promise(rule)}, and {finds} {percent(fit.rates.recall, 0)} of {rule.score.phrase}."


def more_rows(fit: DecisionFit, n_rows: int) -> int | None:
    """Labelled rows to add for a certificate; None if no number of them is known to do."""
    multiples = [each.multiple for each in fit.shortfalls]
    return rows_to_add(max(multiples), n_rows) if multiples else 0


def assumptions(fit: DecisionFit, name: str) -> Iterator[str]:
    yield INDEPENDENT
    yield (
        "The promise is for a score and targets chosen in advance. It is a rate over many rows, "
        "and one batch can be worse."
    )
    if fit.targets.precision is None:
        yield (
            f"It holds however common {name} is, so these rows may have more than their share of "
            "it, as long as their scores had no say in which were labelled. The precision and the "
            "share flagged then differ on new rows."
        )
    else:
        yield f"Precision falls if {name} becomes rarer than it is in these rows."
    yield use_of_rows(fit.ranked.split)


def _shortfall(lack: Shortfall, fit: DecisionFit, name: str, n_rows: int, learns: bool) -> str:
    measure, more = lack.measure, rows_to_add(lack.multiple, n_rows)
    goal = f"A {TITLES[measure]} of {target(fit.targets.asked[measure])}"
    have = class_counts(fit.ranked.curves[0])[measure != "fpr"]
    remedy = f"Label about {more:,} more rows like these." if more else "Label some."
    if measure != "precision":
        least = least_rows(fit.targets.limits[measure], fit.targets.level)
        which = f"of {name}" if measure == "recall" else f"that are not {name}"
        needed = f"at least {counted(least, 'row')} {which}"
        return f"{goal} takes {needed}, and {have:,} could certify. {remedy}"
    if not have:
        return f"{goal} takes some rows of {name}, and there are none. {remedy}"
    seen = f"the best cut's flags are {name} {percent(lack.best, 0)} of the time"
    unproved = f"{goal} is not proved by these {counted(have, 'row')} of {name}: {seen}."
    if learns:
        return f"{unproved} {MAY_LEARN}"
    if not (fewest := rows_to_add(lack.hopeful, n_rows)):
        return f"{goal} is out of this score's reach: even {seen}, so more labels would not help."
    if not more:
        remedy = f"With luck {fewest:,} more rows like these would do, but perhaps no number will."
    elif more > 2 * fewest:
        remedy = f"It may take anything from {fewest:,} to {more:,} more rows like these."
    return f"{unproved} {remedy}"
