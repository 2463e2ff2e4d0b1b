"""Apply a saved rule of any kind to new rows."""

from collections import Counter
from dataclasses import dataclass, field

from surecut.kinds import MODEL_FILE
from surecut.rulefile import Rule
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.catalogue import APPLIED_BY, application
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Destination, Workflow

RULE = Slot("rule", "Rule", accepts=tuple(APPLIED_BY), in_folder=MODEL_FILE)
NEW = Slot("new", "New rows")


@dataclass
class Predictor:
    """Applies a rule block by block, and keeps only the counts that its summary needs."""

    rule: Rule
    counts: Counter[str] = field(default_factory=Counter)

    def rows(self, block: Table) -> Table:
        applied = application(self.rule.kind)
        table = block.with_columns(applied.columns(self.rule, block))
        self.counts.update(table.column(applied.tally).texts())
        return table

    def result(self) -> Result:
        return Result(application(self.rule.kind).summary(self.rule, self.counts))


def _predict(request: Request) -> Steps[Result]:
    yield Progress("Applying the rule")
    predictor = Predictor(request.rule(RULE))
    table = predictor.rows(request.table(NEW))
    return Result(predictor.result().view, rows=lambda: table)


WORKFLOW = Workflow(
    _predict,
    inputs=(RULE, NEW),
    destinations=(
        Destination("out", "rows", "OUT.csv", "Write the rows here, not to standard output."),
    ),
    follow=lambda request: Predictor(request.rule(RULE)),
    streams_files=True,
)
