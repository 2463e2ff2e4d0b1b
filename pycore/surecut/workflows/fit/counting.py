"""Which rows are observed events, and how many of them each bin holds."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.errors import ContractError, Question, listed, quoted
from surecut.events import EventRule
from surecut.events.reading.gate import Counted, far_scores
from surecut.findings import Finding
from surecut.numerics.arrays import Bools, Floats
from surecut.parameters import Choice
from surecut.schema.events import is_observed, observed_rows
from surecut.schema.sample_files import class_in_name, stem
from surecut.tables import Table
from surecut.workflows.request import Request
from surecut.workflows.wording import counted, number

COUNTING = Choice(
    "counting",
    "Count the rows",
    default="auto",
    options={"auto": "Automatic", "once": "Once each", "weighted": "By their weights and scales"},
    help="Observed events count once. Simulated ones that stand in for them count as they did in "
    "the templates. Automatic goes by whether the rows have weights.",
    advanced=True,
)

# The ways in which each block is counted. Only all the files together show which one applies.
AS_DATA, ONCE, WEIGHTED, WITH_WEIGHTS, WITH_CLASS = range(5)


@dataclass(frozen=True, eq=False)
class Census:
    """Some blocks' bin counts, in each of the ways.

    Rows that are not observed are also counted by label, or else by file: as `simulated` if they
    are of one of the rule's classes, and as `unclear` if not.
    """

    ways: Counted
    simulated: Counter[str]
    unclear: Counter[str]

    def __add__(self, other: Self) -> Self:
        simulated, unclear = self.simulated + other.simulated, self.unclear + other.unclear
        return type(self)(self.ways + other.ways, simulated, unclear)


def census_of(rule: EventRule, block: Table, first: int) -> Census:
    labelling, ones = rule.labelling, np.ones(block.n_rows)
    column = block.find(labelling.weight) if labelling.weight else None
    weights = np.nan_to_num(column.numbers(missing=True), nan=1.0) if column else ones
    # Some experiments give their observed events a weight of 0.
    weighted = (weights != 1) & (weights != 0)
    if label := block.find(labelling.label):
        (names, places), codes = label.distinct, label.codes_for(rule.classes)
        observed = observed_rows(label) & (codes < 0)
    else:
        names, places = [block.name], np.zeros(block.n_rows, np.intp)
        # `dataB` is not of class `b`, nor is `signal_region` signal if it lacks the weights.
        is_real = is_observed(stem(block.name)) or (labelling.weight and not column)
        name = class_in_name(block.name, rule.classes) if weighted.any() or not is_real else None
        codes = np.full(block.n_rows, rule.classes.index(name) if name else -1)
        observed = np.full(block.n_rows, not name and not weighted.any())

    def by_name(rows: Bools) -> Counter[str]:
        counts = np.bincount(places[rows], minlength=len(names)).tolist()
        return +Counter(dict(zip(names, counts, strict=True)))

    scaled = weights * np.append(labelling.scales, 1.0)[codes]
    ways = np.array([observed, ones, scaled, weighted, codes >= 0], np.float64)
    return Census(rule.counted(block, ways), by_name(codes >= 0), by_name((codes < 0) & ~observed))


def observed_counts(
    request: Request, rule: EventRule, census: Census
) -> tuple[Floats, list[Finding]]:
    ways = rule.counts_of(census.ways)
    counts, findings = (
        (ways[AS_DATA], _left_out(census))
        if ways[AS_DATA].any()
        else _stand_ins(request, rule, ways)
    )
    for name, count in far_scores(rule.profile, census.ways.seen).items():
        message = (
            f"In {counted(count, 'row')}, {quoted(name)} lies far outside the labelled range. Such "
            "events were counted in the outermost bins, though no template describes them."
        )
        findings.append(Finding("far_scores", message, "caution"))
    return counts, findings


def _left_out(census: Census) -> list[Finding]:
    if census.unclear:
        raise ContractError(
            f"Beside the observed events, there are {counted(census.unclear.total(), 'row')} of "
            f"{listed(census.unclear)}, which is none of the rule's classes. If they are observed "
            "too, give them the label data in a column, or no label and no weights. If not, leave "
            "them out."
        )
    message = (
        f"Only the observed events are fitted, and not {counted(census.simulated.total(), 'row')} "
        f"of {listed(census.simulated)}, which are taken for simulated ones."
    )
    return [Finding("observed_rows", message)] if census.simulated else []


def _stand_ins(request: Request, rule: EventRule, ways: Floats) -> tuple[Floats, list[Finding]]:
    """The counts where no row is known to be observed."""
    sizes = ways.sum(axis=1)
    counting, labelling = request.choice(COUNTING), rule.labelling
    if counting == "auto":
        counting = "weighted" if sizes[WITH_WEIGHTS] else "once"
        if sizes[WITH_CLASS] and not labelling.weight and set(labelling.scales) != {1}:
            raise Question(
                "These rows have classes, and the rule scales each class. Is every row one "
                "observed event, or are they simulated events that need those scales?",
                setting=COUNTING.key,
                options={"once": "Each row is one event", "weighted": "Scale them"},
            )
    if counting == "once":
        return ways[ONCE], []
    if ways[WEIGHTED].min() < 0:
        raise ContractError(
            f"The weights in bin {ways[WEIGHTED].argmin()} add up to less than zero, which no "
            "count can. Add events, or count each row once.",
            setting=COUNTING.key,
        )
    message = (
        f"These are simulated events. Their weights, {number(sizes[WEIGHTED])} in all, stand in "
        "for observed counts, and their own statistical error is not counted."
    )
    return ways[WEIGHTED], [Finding("pseudo_data", message, setting=COUNTING.key)]
