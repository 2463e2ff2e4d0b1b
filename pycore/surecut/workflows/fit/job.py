"""From observed events to their bin counts, block by block, and then to the fit."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surecut.errors import ContractError, Question, quoted
from surecut.events import FREE, EventRule, Likelihood, fit_counts
from surecut.events.reading.dataset import DataSet, total
from surecut.events.reading.gate import Counted
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.parameters import Choice, Names
from surecut.schema.events import is_observed, observed_rows
from surecut.schema.sample_files import class_in_name, stem
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.events.handover import PYHF, handover
from surecut.workflows.events.settings import class_named
from surecut.workflows.fit.view import fit_view
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.wording import counted, number
from surecut.workflows.workflow import Workflow

RULE = Slot("rule", "Rule", accepts=(EventRule.kind,), help="It holds the bins and the templates.")
DATA = Slot(
    "data",
    "Observed events",
    many=True,
    help="A row for each event. If some rows are labelled data, only those are observed.",
)
SIGNAL = Names(
    "interest",
    "Of interest",
    help="The class whose yield is measured. By default, the rule's.",
    metavar="CLASS",
)
COUNTING = Choice(
    "counting",
    "Count the rows",
    default="auto",
    options={"auto": "Automatic", "once": "Once each", "weighted": "By their weights and scales"},
    help="Observed events count once. Simulated ones that stand in for them count as they did in "
    "the templates. Automatic goes by whether the rows have weights.",
    advanced=True,
)

# The ways in which each block is counted. Only the whole file shows which one applies.
AS_DATA, ONCE, WEIGHTED, WITH_WEIGHTS, WITH_CLASS = range(5)


def fit_data(request: Request, data: DataSet) -> Steps[Result]:
    found = yield from request.stage(_count, request.rule(RULE), data)
    return _result(request, found)


def _run(request: Request) -> Steps[Result]:
    tables = request.tables(DATA)
    found = yield from request.stage(_count_tables, request.rule(RULE), tables)
    return _result(request, found)


def _count(rule: EventRule, data: DataSet) -> Steps[Counted]:
    return total(data, partial(_counted, rule), "Binning the observed events")


def _count_tables(rule: EventRule, tables: list[Table]) -> Steps[Counted]:
    found = yield from _count(rule, tables[0])
    for table in tables[1:]:
        found += yield from _count(rule, table)
    return found


@dataclass
class _Counter:
    request: Request
    found: Counted | None = None

    def rows(self, block: Table) -> Table:
        found = _counted(self.request.rule(RULE), block, 0)
        self.found = self.found + found if self.found else found
        return block

    def result(self) -> Result:
        assert self.found, "an empty table is refused when it is read"
        return _result(self.request, self.found)


def _counted(rule: EventRule, block: Table, first: int) -> Counted:
    labelling, ones = rule.labelling, np.ones(block.n_rows)
    weights, column = ones, labelling.weight and block.find(labelling.weight)
    if column:
        weights = np.nan_to_num(column.numbers(missing=True), nan=1.0)
    if label := block.find(labelling.label):
        observed, codes = observed_rows(label), label.codes_for(rule.classes)
    else:
        name = class_in_name(block.name, rule.classes)
        observed = np.full(
            block.n_rows, is_observed(stem(block.name)) and not rule.is_weighted(block)
        )
        codes = np.full(block.n_rows, rule.classes.index(name) if name else -1)
    scaled = weights * np.append(labelling.scales, 1.0)[codes]
    # Some experiments give their observed events a weight of 0.
    ways = [observed & (codes < 0), ones, scaled, (weights != 1) & (weights != 0), codes >= 0]
    return rule.counted(block, np.array(ways, np.float64))


def _result(request: Request, found: Counted) -> Result:
    rule: EventRule = request.rule(RULE)
    counts, findings = _observed(request, rule, rule.counts_of(found))
    likelihood = _likelihood(request, rule)
    fit = fit_counts(rule.templates, likelihood, counts)
    view = fit_view(fit, rule, likelihood).with_findings(*findings)
    return Result(view, extras=handover(rule.templates, likelihood, counts))


def _observed(request: Request, rule: EventRule, ways: Floats) -> tuple[Floats, list[Finding]]:
    sizes = ways.sum(axis=1)
    if sizes[AS_DATA]:
        others = int(sizes[ONCE] - sizes[AS_DATA])
        message = f"Only the rows labelled as data are fitted, and not {counted(others, 'other')}."
        return ways[AS_DATA], [Finding("observed_rows", message)] if others else []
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


def _likelihood(request: Request, rule: EventRule) -> Likelihood:
    """The rule's likelihood, with one class of interest."""
    fitted = rule.likelihood
    guess = [rule.classes[fitted.interest[0]]]
    name = next(iter(request.names(SIGNAL, guess, rule.classes)), guess[0])
    label = class_named(name, rule.classes, SIGNAL)
    if fitted.normalisations[label] != FREE:
        raise ContractError(
            f"The rule constrains the yield of {quoted(name)}, so it cannot be measured. Choose a "
            "free class, or fit the rule again.",
            setting=SIGNAL.key,
        )
    acceptances = (float(fitted.widths[label]),)
    return fitted._replace(interest=(label,), fractions=False, acceptances=acceptances)


WORKFLOW = Workflow(
    _run,
    inputs=(RULE, DATA),
    parameters=(SIGNAL, COUNTING),
    destinations=(replace(PYHF, help="Write a pyhf workspace here, with the observed counts."),),
    follow=_Counter,
    streams_files=True,
)
