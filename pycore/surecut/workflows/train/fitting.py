"""The stage that no slider repeats: fitting the model, and measuring what depends on it alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from surecut.classifier.held_out import LabelledScores
from surecut.errors import RefusalError
from surecut.models import Family, ModelFit, fit_model
from surecut.models.gate import gated_rows, model_profile
from surecut.models.rule import score_format
from surecut.schema.identifiers import named_like_site
from surecut.schema.profile import Profile
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.certify.certifying import Source
from surecut.workflows.request import Request
from surecut.workflows.train.reading import IGNORE, Labelled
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
    source: Source
    robustness: Robustness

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
    groups = parts.relations.design.groups
    fit = yield from fit_model(
        table, kinds, target, parts.training, families=families, groups=groups, seed=seed
    )
    yield Progress("Scoring the held-out rows")
    probabilities = fit.model.predictor.probabilities(fit.features)
    yield Progress("Profiling the columns")
    profile = model_profile(fit.model, table, fit.features, parts.training)
    gated = gated_rows(profile, fit.model, table, fit.features)
    if gated[parts.held_out.certify].all() or gated[parts.held_out.test].all():
        raise RefusalError(
            f"The held-out rows of {table.name} are all unlike its training rows: "
            f"{_first_reason(profile, table.take(parts.held_out.test))}. Leave that column out.",
            setting=IGNORE.key,
        )
    scores = LabelledScores(score_format(fit.model), probabilities, target.codes, gated)
    # Errors differ between the values of most features. Only a site's may be new next time.
    others = tuple(
        c for c in table.columns if named_like_site(c.name) and c.name != labelled.target_name
    )
    label = table.column(labelled.target_name)
    source = Source(table, label, scores, parts.held_out, parts.relations, profile, others)
    yield Progress("Measuring robustness")
    return Trained(labelled, parts, fit, source, Robustness.measure(fit, parts.held_out.test, seed))


def _first_reason(profile: Profile, rows: Table) -> str:
    return next(iter(profile.screen(rows).reasons.names[1:]), "their texts share no words")
