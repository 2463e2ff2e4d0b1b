"""The stage that no slider repeats: fitting the model, and measuring what depends on it alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from surecut.classifier.held_out import LabelledScores
from surecut.models import Family, ModelFit, fit_model
from surecut.models.rule import score_format
from surecut.schema.leakage import leaking_columns
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.request import Request
from surecut.workflows.train.reading import Labelled
from surecut.workflows.train.robustness import Robustness
from surecut.workflows.train.split import Parts

# Rows times columns times classes. Much past this, a tab takes minutes or runs out of memory.
BROWSER_WORK = 400_000_000
BROWSER_SCORES = 10_000_000
# A text counts as this many columns.
TERMS_PER_TEXT = 50


@dataclass(frozen=True, eq=False)
class Trained:
    labelled: Labelled
    parts: Parts
    fit: ModelFit
    scores: LabelledScores
    robustness: Robustness
    telltales: Sequence[str]

    @property
    def test_table(self) -> Table:
        return self.labelled.table.take(self.parts.held_out.test)


def trained_model(
    request: Request, labelled: Labelled, parts: Parts, families: Sequence[Family], seed: int
) -> Steps[Trained]:
    n_rows, n_classes = labelled.table.n_rows, len(labelled.target.names)
    width = sum(TERMS_PER_TEXT if kind == "text" else 1 for kind in labelled.kinds.values())
    if n_rows * n_classes > BROWSER_SCORES or n_rows * width * max(n_classes, 10) > BROWSER_WORK:
        request.refuse_in_browser(
            f"Training on {n_rows:,} rows and {n_classes:,} classes is too much for a browser tab."
        )
    return request.stage(_train, labelled, parts, families, seed)


def _train(
    labelled: Labelled, parts: Parts, families: Sequence[Family], seed: int
) -> Steps[Trained]:
    table, kinds, target = labelled.table, labelled.kinds, labelled.target
    fit = yield from fit_model(
        table, kinds, target, parts.training, families=families, groups=parts.groups, seed=seed
    )
    yield Progress("Scoring the held-out rows")
    probabilities = fit.model.predictor.probabilities(fit.features)
    scores = LabelledScores(score_format(fit.model), probabilities, target.codes)
    yield Progress("Measuring robustness")
    robustness = Robustness.measure(fit, parts.held_out.test, seed)
    yield Progress("Looking for columns that give the answer away")
    telltales = leaking_columns(table, kinds, target.codes, parts.training)
    return Trained(labelled, parts, fit, scores, robustness, telltales)
