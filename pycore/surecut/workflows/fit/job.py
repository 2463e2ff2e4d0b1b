"""From observed events to their bin counts, block by block, and then to the fit."""

from dataclasses import dataclass, replace
from functools import partial

from surecut.errors import ContractError, quoted
from surecut.events import FREE, EventRule, Likelihood, fit_counts
from surecut.events.reading.dataset import DataSet, total
from surecut.parameters import Names
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.events.handover import PYHF, handover
from surecut.workflows.events.settings import class_named
from surecut.workflows.fit.counting import COUNTING, Census, census_of, observed_counts
from surecut.workflows.fit.view import fit_view
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Workflow

RULE = Slot("rule", "Rule", accepts=(EventRule.kind,), help="It holds the bins and the templates.")
DATA = Slot(
    "data",
    "Observed events",
    many=True,
    help="A row for each event. Simulated events beside observed ones are left out.",
)
SIGNAL = Names(
    "interest",
    "Of interest",
    help="The class whose yield is measured. By default, the rule's.",
    metavar="CLASS",
)


def fit_data(request: Request, data: DataSet) -> Steps[Result]:
    found = yield from request.stage(_count, request.rule(RULE), data)
    return _result(request, found)


def _run(request: Request) -> Steps[Result]:
    tables = request.tables(DATA)
    found = yield from request.stage(_count_tables, request.rule(RULE), tables)
    return _result(request, found)


def _count(rule: EventRule, data: DataSet) -> Steps[Census]:
    return total(data, partial(census_of, rule), "Binning the observed events")


def _count_tables(rule: EventRule, tables: list[Table]) -> Steps[Census]:
    found = yield from _count(rule, tables[0])
    for table in tables[1:]:
        found += yield from _count(rule, table)
    return found


@dataclass
class _Counter:
    request: Request
    found: Census | None = None

    def rows(self, block: Table) -> Table:
        found = census_of(self.request.rule(RULE), block, 0)
        self.found = self.found + found if self.found else found
        return block

    def result(self) -> Result:
        assert self.found, "an empty table is refused when it is read"
        return _result(self.request, self.found)


def _result(request: Request, found: Census) -> Result:
    rule: EventRule = request.rule(RULE)
    counts, findings = observed_counts(request, rule, found)
    likelihood = _likelihood(request, rule)
    fit = fit_counts(rule.templates, likelihood, counts)
    view = fit_view(fit, rule, likelihood).with_findings(*findings)
    return Result(view, extras=handover(rule.templates, likelihood, counts))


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
