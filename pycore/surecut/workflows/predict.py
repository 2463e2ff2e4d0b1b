"""Apply a saved rule of any kind to new rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from surecut.jobs import PREDICTING_KINDS
from surecut.kinds import MODEL_FILE
from surecut.rulefile import Rule
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.catalogue import application
from surecut.workflows.evidence import saved_voids
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Destination, Workflow

RULE = Slot("rule", "Rule", accepts=PREDICTING_KINDS, in_folder=MODEL_FILE)
NEW = Slot("new", "New rows")
ROWS_PER_STEP = 50_000


@dataclass
class Predictor:
    """Applies a rule block by block, and keeps only the counts that its summary needs."""

    rule: Rule
    counts: Counter[str] = field(default_factory=Counter)

    def rows(self, block: Table) -> Table:
        return block.with_columns(self.answers(block))

    def answers(self, block: Table) -> Mapping[str, Any]:
        applied = application(self.rule.kind)
        added = applied.columns(self.rule, block)
        self.counts.update(Table.of({"tally": added[applied.tally]}).columns[0].texts())
        return added

    def result(self) -> Result:
        view = application(self.rule.kind).summary(self.rule, self.counts)
        return Result(view.with_findings(*saved_voids(self.rule)))


def _predict(request: Request) -> Steps[Result]:
    predictor, table, parts = Predictor(request.rule(RULE)), request.table(NEW), []
    for start in range(0, table.n_rows or 1, ROWS_PER_STEP):
        yield Progress("Applying the rule", start / (table.n_rows or 1))
        rows = np.arange(start, min(start + ROWS_PER_STEP, table.n_rows))
        parts.append(predictor.answers(table.take(rows)))
    added = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Result(predictor.result().view, rows=lambda: table.with_columns(added))


WORKFLOW = Workflow(
    _predict,
    inputs=(RULE, NEW),
    destinations=(
        Destination("out", "rows", "OUT.csv", "Write the rows here, not to standard output."),
    ),
    follow=lambda request: Predictor(request.rule(RULE)),
    streams_files=True,
)
