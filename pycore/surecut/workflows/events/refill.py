"""Fill a saved rule's templates from other labelled events, block by block."""

from dataclasses import dataclass, replace

import numpy as np

from surecut.charts import events as charts
from surecut.errors import RefusalError, listed
from surecut.events import EventRule, Labelling, Templates
from surecut.events.dataset import DataSet, head, total
from surecut.events.likelihood import errors
from surecut.events.occupancy import Occupancy
from surecut.findings import Finding
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.bins.settings import WEIGHT
from surecut.workflows.events import settings
from surecut.workflows.events.handover import (
    PYHF,
    TEMPLATES,
    handover,
    template_table,
    template_values,
)
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, finite, number
from surecut.workflows.workflow import Workflow

RULE = Slot("rule", "Rule", accepts=(EventRule.kind,))
EVENTS = Slot("events", "Labelled events")


def refill(request: Request, data: DataSet) -> Steps[Result]:
    rule: EventRule = request.rule(RULE)
    labelling = _labelling(request, head(data))
    templates = yield from total(
        data, lambda block, first: rule.fill(block, labelling), "Filling templates"
    )
    return _result(rule, labelling, templates)


@dataclass
class _Filler:
    request: Request
    filled: tuple[Labelling, Templates] | None = None

    def rows(self, block: Table) -> Table:
        labelling = self.filled[0] if self.filled else _labelling(self.request, block)
        templates = self.request.rule(RULE).fill(block, labelling)
        self.filled = (labelling, self.filled[1] + templates if self.filled else templates)
        return block

    def result(self) -> Result:
        assert self.filled, "an empty table is refused when it is read"
        return _result(self.request.rule(RULE), *self.filled)


def _labelling(request: Request, table: Table) -> Labelling:
    """Whatever is not set is as it was when the rule was fitted."""
    fitted: Labelling = request.rule(RULE).labelling
    label = request.names(settings.LABEL, [fitted.label], table.names)
    weight = request.names(WEIGHT, [fitted.weight or ""], table.names)
    return Labelling(
        label[0] if label else fitted.label,
        fitted.classes,
        settings.read_scales(request, fitted.classes, fitted.scales),
        weight[0] if weight else None,
        settings.read_variations(request, table, fitted.variations),
    )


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
        [template_table(templates, effective)],
    )
    return Result(view, extras=handover(templates, likelihood))


WORKFLOW = Workflow(
    lambda request: refill(request, request.table(EVENTS)),
    inputs=(RULE, EVENTS),
    parameters=(settings.LABEL, WEIGHT, settings.SCALE, settings.VARIATION),
    destinations=(replace(TEMPLATES, option="out"), PYHF),
    follow=_Filler,
    streams_files=True,
)
