"""Apply a saved rule of any kind to new rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from surecut.errors import ContractError
from surecut.findings import Finding
from surecut.jobs import PREDICTING_KINDS
from surecut.kinds import MODEL_FILE
from surecut.rulefile import Rule
from surecut.schema.profile import Profile
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows import batch_checks as checks
from surecut.workflows.blocks import by_blocks
from surecut.workflows.catalogue import application
from surecut.workflows.evidence import saved_voids
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.wording import counted
from surecut.workflows.workflow import Destination, Workflow

RULE = Slot("rule", "Rule", accepts=PREDICTING_KINDS, in_folder=MODEL_FILE)
NEW = Slot("new", "New rows")
EMBEDDINGS = Slot(
    "embeddings",
    "Embeddings",
    option=True,
    help="A row for each item, if a similarity rule's new pairs only name their items.",
)


@dataclass(frozen=True)
class _SetAside:
    """The key that counts a file's rows which are no observations."""


@dataclass
class Predictor:
    """Applies a rule block by block, and keeps only the counts that its summary needs.

    The counts of two predictors may be added. Those with a text for a key are the job's own tally.
    """

    rule: Rule
    counts: Counter[Any] = field(default_factory=Counter)
    embeddings: Table | None = None

    @classmethod
    def of(cls, request: Request) -> Self:
        rule, embeddings = request.rule(RULE), next(iter(request.tables(EMBEDDINGS)), None)
        if embeddings is not None and not (rule.kind == "similarity" and rule.dimension):
            raise ContractError(
                f"This rule takes one table, and has no use for {embeddings.name}. Apply it "
                "to one table at a time, or check the tables for drift."
            )
        return cls(rule, embeddings=embeddings)

    @property
    def profile(self) -> Profile:
        return getattr(self.rule, "profile", None) or Profile()

    def rows(self, block: Table) -> Table:
        unanswered = self.unanswered(block)
        return block.with_columns(self.answers(block), unanswered)

    def unanswered(self, block: Table) -> Mapping[str, Any]:
        """Count the blank rows and any row of totals. Returns what stands beside them."""
        if block.whole is None:
            return {}
        whole, observed, total = block.whole
        reasons = np.full(whole.n_rows, "the row is blank", object)
        if total is not None:
            reasons[total] = "the row is a total"
        self.counts[_SetAside()] += whole.n_rows - len(observed)
        return {"abstain": True, "reason": reasons}

    def answers(self, block: Table) -> Mapping[str, Any]:
        found = self._looked_up(block)
        if found:
            kept = (column for column in block.columns if column.name not in found)
            block = Table(block.name, (*kept, *Table.of(found).columns))
        applied, screened = application(self.rule.kind), self.profile.screen(block, self.counts)
        added = {**found, **applied.columns(self.rule, screened)}
        self.counts.update(_tally(added[applied.tally]))
        self.counts.update(applied.marks(self.rule, block))
        self.counts.update(checks.count_reasons(added.get("reason", ())))
        self.counts.update(checks.count_failures(self.rule, screened, self.profile.group))
        return added

    def result(self) -> Result:
        tally = {key: count for key, count in self.counts.items() if isinstance(key, str)}
        view = application(self.rule.kind).summary(self.rule, tally)
        n_rows, n_aside = sum(tally.values()), self.counts[_SetAside()]
        view = checks.with_reasons(view, self.counts, n_rows)
        # A column at fault explains more than the job's own findings, so it takes the headline.
        causes = *saved_voids(self.rule), *self.profile.findings(self.counts)
        view = replace(view, findings=[*causes, *view.findings])
        view = checks.with_failures(view, self.counts)
        view = replace(view, values={**view.values, "blank_rows": n_aside})
        if n_aside:
            message = (
                f"The file also has {counted(n_aside, 'blank or total row')}, which these figures "
                "leave out. Each keeps its place in the output, with a reason and no answer."
            )
            view = view.with_findings(Finding("blank_rows", message))
        return Result(view)

    def _looked_up(self, block: Table) -> dict[str, Any]:
        if self.embeddings is None:
            return {}
        # Imported here, so that no other rule pays for it.
        from surecut.workflows.similarity.reading import looked_up

        rule: Any = self.rule
        return {rule.column: looked_up(rule, self.embeddings, block)}


def _tally(values: Any) -> dict[str, int]:
    """How often each value occurs, as it is written."""
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(Table.of({"tally": distinct}).columns[0].texts(), counts.tolist(), strict=True))


def _predict(request: Request) -> Steps[Result]:
    predictor, table = Predictor.of(request), request.table(NEW)
    yield Progress("Checking the rows")
    screened = predictor.profile.screen(table, predictor.counts)
    added = yield from by_blocks(predictor.answers, screened)
    unanswered = predictor.unanswered(table)
    return Result(predictor.result().view, rows=lambda: table.with_columns(added, unanswered))


WORKFLOW = Workflow(
    _predict,
    inputs=(RULE, NEW, EMBEDDINGS),
    destinations=(
        Destination("out", "rows", "OUT.csv", "Write the rows here, not to standard output."),
    ),
    follow=Predictor.of,
    streams_files=True,
)
