"""Fill a saved rule's templates from other labelled events, block by block."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surecut.charts import events as charts
from surecut.errors import RefusalError, listed
from surecut.events import EventRule, Labelling, Templates
from surecut.events.likelihood import errors
from surecut.events.occupancy import Occupancy
from surecut.events.reading.dataset import DataSet, head, total
from surecut.events.reading.gate import Counted
from surecut.findings import Finding
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.bins.settings import WEIGHT
from surecut.workflows.events import settings
from surecut.workflows.events.columns import check_names
from surecut.workflows.events.handover import (
    PYHF,
    TEMPLATES,
    handover,
    template_table,
    template_values,
)
from surecut.workflows.events.notes import variation_findings
from surecut.workflows.events.samples import by_name, labelled
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, finite, number
from surecut.workflows.workflow import Workflow

RULE = Slot("rule", "Rule", accepts=(EventRule.kind,))
EVENTS = Slot("events", "Labelled events", many=True)


def refill(request: Request, data: DataSet) -> Steps[Result]:
    rule: EventRule = request.rule(RULE)
    labelling = _labelling(request, head(data))
    filled = yield from total(data, partial(rule.filled, labelling), "Filling templates")
    return _result(rule, labelling, rule.templates_of(filled))


def label_name(request: Request, offered: tuple[str, ...] = ()) -> str:
    fitted: str = request.rule(RULE).labelling.label
    return next(iter(request.names(settings.LABEL, [fitted], offered)), fitted)


def _run(request: Request) -> Steps[Result]:
    rule, tables = request.rule(RULE), request.tables(EVENTS)
    label, varied = label_name(request, tables[0].names), rule.labelling.varied_columns
    parts = tuple(labelled(label, rule.classes, varied, table) for table in tables)
    return refill(request, by_name(parts, label))


@dataclass
class _Filler:
    request: Request
    labelling: Labelling | None = None
    filled: Counted | None = None
    n_rows: int = 0

    def rows(self, block: Table) -> Table:
        rule, label = self.request.rule(RULE), label_name(self.request)
        varied = (self.labelling or rule.labelling).varied_columns
        events = labelled(label, rule.classes, varied, block)
        self.labelling = self.labelling or _labelling(self.request, events)
        filled = rule.filled(self.labelling, events, self.n_rows)
        self.filled = self.filled + filled if self.filled else filled
        self.n_rows += block.n_rows
        return block

    def result(self) -> Result:
        assert self.labelling and self.filled, "an empty table is refused when it is read"
        rule = self.request.rule(RULE)
        return _result(rule, self.labelling, rule.templates_of(self.filled))


def _labelling(request: Request, table: Table) -> Labelling:
    """Whatever is not set is as it was when the rule was fitted."""
    fitted: Labelling = request.rule(RULE).labelling
    weight = next(iter(request.names(WEIGHT, [fitted.weight or ""], table.names)), None)
    variations = settings.read_variations(request, table, weight, fitted.variations)
    check_names(variations)
    scales = settings.read_scales(request, fitted.classes, fitted.scales)
    return Labelling(label_name(request, table.names), fitted.classes, scales, weight, variations)


def described(rule: EventRule) -> Result:
    """A saved rule's own templates, with the files that are made from them."""
    result = _result(rule, rule.labelling, rule.templates)
    return replace(result, view=replace(result.view, findings=[]))


def _result(rule: EventRule, labelling: Labelling, templates: Templates) -> Result:
    if negative := np.flatnonzero((templates.sums < 0).any(axis=(1, 2))).tolist():
        raise RefusalError(
            f"Negative weights leave a template below zero in bin {listed(negative)}. Add events, "
            "or fit the rule again with a higher min_events setting."
        )
    likelihood = rule.likelihood._replace(n_variations=len(templates.variations))
    names = [rule.classes[label] for label in likelihood.interest]
    absent = [rule.classes[label] for label in np.flatnonzero(templates.yields.sum(axis=0) == 0)]
    spreads = np.full(len(names), np.nan) if absent else errors(likelihood.covariance(templates))
    effective = Occupancy.of(0, likelihood).effective_events(templates)
    values = template_values(templates)
    worst = int(np.argmax(spreads))
    notes = (
        [Finding("absent_classes", f"There are no events of {listed(absent)}.")] if absent else []
    )
    notes += variation_findings(labelling.variations)
    if carried := templates.variations[len(labelling.variations) :]:
        message = (
            f"{listed(carried)} keeps the relative effect on each bin that it had in the rule."
        )
        notes.append(Finding("shifted", message))
    if set(labelling.scales) != {1}:
        scales = zip(rule.classes, labelling.scales, strict=True)
        notes.append(
            Finding(
                "scaled",
                "Weights were scaled by "
                f"{', '.join(f'{name}={scale:.6g}' for name, scale in scales)}. "
                "A sample of another size may need another scale setting.",
                setting=settings.SCALE.key,
            )
        )
    view = View(
        f"Filled {counted(rule.n_bins, 'bin')} from {counted(values['rows'], 'labelled event')}.",
        {**values, "uncertainty": dict(zip(names, map(finite, spreads), strict=True))},
        [
            Figure("Expected events", number(templates.yields.sum()), "The total of all weights."),
            Figure(
                f"σ of {names[worst]}",
                number(spreads[worst]),
                "The expected uncertainty of a fit to these templates.",
            ),
            Figure("Emptiest bin", number(effective.min()), "Its effective number of events."),
        ],
        notes,
        lambda: [charts.templates(templates)],
        [template_table(rule, templates, effective)],
    )
    return Result(view, extras=handover(templates, likelihood))


WORKFLOW = Workflow(
    _run,
    inputs=(RULE, EVENTS),
    parameters=(settings.LABEL, WEIGHT, settings.SCALE, settings.VARIATION),
    destinations=(replace(TEMPLATES, option="out"), PYHF),
    follow=_Filler,
    streams_files=True,
)
