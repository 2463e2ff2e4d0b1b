"""Templates as they are handed over: the files for the fit itself, a table and JSON."""

import json
from typing import Any

from surecut.events import EventRule, Likelihood, Templates, pyhf_workspace
from surecut.events.edges import ScoreGrid
from surecut.numerics.arrays import Floats
from surecut.tables import Table, csv_bytes
from surecut.workflows.result import Output
from surecut.workflows.view import Detail
from surecut.workflows.wording import number, percent
from surecut.workflows.workflow import Destination

TEMPLATES = Destination("templates", "templates", "OUT.csv", "Write the templates here, as CSV.")
PYHF = Destination("pyhf", "pyhf", "OUT.json", "Write the templates here, as a pyhf workspace.")


def handover(
    templates: Templates, likelihood: Likelihood, counts: Floats | None = None
) -> dict[str, Output]:
    def workspace() -> bytes:
        return json.dumps(pyhf_workspace(templates, likelihood, counts), indent=1).encode()

    def table() -> bytes:
        return csv_bytes(Table.of(templates.columns(), "templates"))

    return {
        "templates": Output("Templates", "templates.csv", table),
        "pyhf": Output("pyhf workspace", "workspace.json", workspace),
    }


def template_values(templates: Templates) -> dict[str, Any]:
    return {
        "rows": int(templates.rows.sum()),
        "classes": list(templates.classes),
        "variations": list(templates.variations),
        "templates": dict(zip(templates.classes, templates.yields.T.tolist(), strict=True)),
    }


def template_table(rule: EventRule, templates: Templates, effective_events: Floats) -> Detail:
    """With many classes, a bin is described by its main one. A score's bins show their ranges."""
    yields = templates.yields
    if len(templates.classes) <= 4:
        header, cells = templates.classes, [[*map(number, row)] for row in yields]
    else:
        header = ("Expected", "Main class", "Its share")
        cells = [
            [
                number(row.sum()),
                templates.classes[row.argmax()],
                percent(row.max() / (row.sum() or 1)),
            ]
            for row in yields
        ]
    if isinstance(rule.cells, ScoreGrid):
        ends = ["−∞", *map(repr, rule.cells.edges.tolist()), "∞"]
        header = (f"Range of {rule.columns[0]}", *header)
        cells = [[f"{ends[at]} to {ends[at + 1]}", *row] for at, row in enumerate(cells)]
    return Detail(
        "Expected events in each bin",
        ("Bin", *header, "Effective events"),
        [(str(at), *row, number(effective_events[at])) for at, row in enumerate(cells)],
        "Effective events are the equally weighted labelled events that would be as precise. "
        "Where a yield is measured, only its background counts.",
    )
