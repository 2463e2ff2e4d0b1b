"""The stage that no slider repeats: fitting the model, and measuring what depends on it alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surecut.classifier.held_out import LabelledScores
from surecut.classifier.split import Split
from surecut.embedding import SentenceEncoder
from surecut.errors import RefusalError
from surecut.models import Family
from surecut.models.gate import gated_rows, model_profile
from surecut.models.model import ModelFit, fit_model
from surecut.models.rule import score_format
from surecut.numerics.backend import BACKEND
from surecut.schema.identifiers import named_like_site
from surecut.schema.profile import Profile
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.certify.certifying import Source, split_for
from surecut.workflows.encoder import named_encoder
from surecut.workflows.request import Request
from surecut.workflows.train.reading import IGNORE, Labelled
from surecut.workflows.train.robustness import Robustness
from surecut.workflows.train.split import LATEST, Parts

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
    robustness: Robustness | None

    @property
    def test_table(self) -> Table:
        return self.labelled.table.take(self.source.split.test)


def trained_model(
    request: Request,
    labelled: Labelled,
    parts: Parts,
    families: Sequence[Family],
    seed: int,
    *,
    calibrated: bool,
) -> Steps[Trained]:
    n_rows, n_classes = labelled.table.n_rows, len(labelled.target.names)
    width = sum(TERMS_PER_TEXT if kind == "text" else 1 for kind in labelled.kinds.values())
    if n_rows * n_classes > BROWSER_SCORES or n_rows * width * max(n_classes, 10) > BROWSER_WORK:
        request.refuse_in_browser(
            f"Training on {n_rows:,} rows and {n_classes:,} classes is too much for a browser tab."
        )
    encoder = yield from named_encoder(request)
    backend = request.choice(BACKEND) if encoder else BACKEND.default
    arguments = labelled, parts, families, seed, encoder, backend
    fit, scores, profile = yield from request.stage(_train, *arguments)
    format = scores.format if calibrated else None
    split = yield from split_for(request, n_rows, parts.held_out, format, latest=LATEST)
    return (yield from request.stage(_tested, labelled, parts, fit, scores, profile, split, seed))


def _train(
    labelled: Labelled,
    parts: Parts,
    families: Sequence[Family],
    seed: int,
    encoder: SentenceEncoder | None,
    backend: str,
) -> Steps[tuple[ModelFit, LabelledScores, Profile]]:
    table, kinds, target = labelled.table, labelled.kinds, labelled.target
    groups = parts.relations.design.groups
    fit = yield from fit_model(
        table,
        kinds,
        target,
        parts.training,
        families=families,
        groups=groups,
        seed=seed,
        encoder=encoder,
        backend=backend,
    )
    yield Progress("Scoring the held-out rows")
    probabilities = fit.model.probabilities_of(fit.inputs)
    yield Progress("Profiling the columns")
    profile = model_profile(fit.model, table, fit.features, parts.training)
    gated = gated_rows(profile, fit.model, table, fit.inputs)
    return fit, LabelledScores(score_format(fit.model), probabilities, target.codes, gated), profile


def _tested(
    labelled: Labelled,
    parts: Parts,
    fit: ModelFit,
    scores: LabelledScores,
    profile: Profile,
    split: Split,
    seed: int,
) -> Steps[Trained]:
    table, gated = labelled.table, np.asarray(scores.gated)
    if gated[split.certify].all() or gated[split.test].all():
        raise RefusalError(
            f"The held-out rows of {table.name} are all unlike its training rows: "
            f"{_first_reason(profile, table.take(split.test))}. Leave that column out.",
            setting=IGNORE.key,
        )
    # Errors differ between the values of most features. Only a site's may be new next time.
    others = tuple(
        c for c in table.columns if named_like_site(c.name) and c.name != labelled.target_name
    )
    label = table.column(labelled.target_name)
    source = Source(table, label, scores, split, parts.relations, profile, others)
    yield Progress("Measuring robustness")
    # No change to an encoder's vector corresponds to a change of the text.
    robustness = None if fit.meaning else Robustness.measure(fit, split.test, seed)
    return Trained(labelled, parts, fit, source, robustness)


def _first_reason(profile: Profile, rows: Table) -> str:
    return next(iter(profile.screen(rows).reasons.names[1:]), "their texts are on other topics")
