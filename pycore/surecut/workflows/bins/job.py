"""From a table and settings to the fitted rule and its check on held-out rows."""

from typing import NamedTuple

import numpy as np

from surecut.binning import (
    DExchangeConfig,
    DOptimality,
    ExecutionConfig,
    KMeansConfig,
    MahalanobisLloydConfig,
    NormalizedTrace,
    ProfiledDOptimality,
    RetentionUncertainty,
    ScalarDPConfig,
    ScoreSample,
    SoftVoronoiConfig,
)
from surecut.binning.criteria import Criterion
from surecut.binning.fit import CRITERIA_OF, Fit, fit_rule
from surecut.binning.solvers.atoms import identical_rows
from surecut.binning.solvers.soft import step_size
from surecut.binning.uncertainty import held_out_retention
from surecut.errors import ContractError, SurecutError, listed, mended_by
from surecut.findings import Finding
from surecut.numerics.backend import BACKEND
from surecut.parameters import SEED
from surecut.stats.splits import random_split
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.bins.columns import guess_scores, guess_weight, why_not_a_score
from surecut.workflows.bins.settings import (
    BINS,
    CRITERION,
    HELD_OUT,
    INTEREST,
    SCORES,
    SOLVER,
    WEIGHT,
)
from surecut.workflows.bins.view import binning_view
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Destination, Workflow

TABLE = Slot(
    "table", "Score vectors", help="A row for each event, and a column for each parameter."
)
CONFIGS = {
    "exchange": DExchangeConfig,
    "lloyd": MahalanobisLloydConfig,
    "kmeans": KMeansConfig,
    "soft": SoftVoronoiConfig,
    "scalar": ScalarDPConfig,
}
MAX_PARAMETERS = 500
# Rows times bins that a tab fits in about a minute: in all, and in each step of a soft fit.
BROWSER_WORK, BROWSER_SOFT_WORK = 100_000_000, 1_500_000


class Recipe(NamedTuple):
    """Plain values only, so that a stage can tell when nothing has changed."""

    n_bins: int
    interest: tuple[str, ...]
    by_trace: bool
    solver: str
    backend: str
    seed: int

    @property
    def criterion(self) -> Criterion:
        if self.interest:
            return ProfiledDOptimality(self.interest)
        return NormalizedTrace() if self.by_trace else DOptimality()

    def fit(self, sample: ScoreSample) -> Steps[Fit]:
        config = CONFIGS[self.solver](seed=self.seed) if self.solver in CONFIGS else None
        execution = ExecutionConfig(self.backend)
        return fit_rule(sample, self.n_bins, self.criterion, config, execution, seed=self.seed)


def _run(request: Request) -> Steps[Result]:
    table = request.table(TABLE)
    weight = request.column(WEIGHT, table, guess_weight(table))
    scores = request.columns(SCORES, table, guess_scores(table, weight))
    sample, distinct = yield from request.stage(_read, table, scores, weight)
    recipe = _recipe(request, table, scores, min(_usual_bins(len(scores)), distinct))
    if recipe.backend == "jax":
        request.refuse_in_browser("JAX does not run in a browser.")
    soft_rows = step_size(distinct, recipe.n_bins) if recipe.solver == "soft" else 0
    if distinct * recipe.n_bins > BROWSER_WORK or soft_rows * recipe.n_bins > BROWSER_SOFT_WORK:
        request.refuse_in_browser(
            f"{distinct:,} rows in {recipe.n_bins} bins would take this solver minutes in a tab."
        )
    fit = yield from request.stage(Recipe.fit, recipe, sample)
    share = request.number(HELD_OUT)
    check = yield from request.stage(_check, recipe, sample, share)
    notes = _column_notes(table, scores, weight)
    if share and check is None:
        message = "There is no held-out check: the rows are too few to spare some for it."
        notes.append(Finding("no_check", message, setting=HELD_OUT.key))
    view = binning_view(fit, sample, check, notes)
    return Result(view, fit.rule, lambda: table.with_columns({"bin": fit.train.labels}))


def _read(
    table: Table, scores: list[Column], weight: Column | None
) -> Steps[tuple[ScoreSample, int]]:
    """The sample, and how many distinct rows of positive weight it has."""
    yield Progress("Reading the scores")
    if not 0 < len(scores) <= MAX_PARAMETERS or weight in scores:
        raise ContractError(
            f"Binning needs 1 to {MAX_PARAMETERS} columns of scores besides the weight, and found "
            f"{len(scores)} among {listed(table.names, 12)}. Choose them with the scores setting.",
            setting=SCORES.key,
        )
    if weight:
        with mended_by(WEIGHT.key):
            weight.refuse(
                weight.numbers() < 0,
                "where a weight of zero or more is needed",
                "Remove such rows, or choose another column with the weight setting",
            )
    names = [column.name for column in scores]
    sample = ScoreSample(table.matrix(names), weight.numbers() if weight else None, schema=names)
    rows = sample.scores[sample.weights > 0]
    copies = identical_rows(rows)
    return sample, len(copies[0] if copies else rows)


def _usual_bins(n_parameters: int) -> int:
    """Comfortably more bins than parameters: 8 for up to 4, 16 for 9."""
    return max(int(BINS.default), 4 * -(-7 * n_parameters // 16))


def _recipe(request: Request, table: Table, scores: list[Column], usual_bins: int) -> Recipe:
    n_bins, chosen = request.integer(BINS, usual_bins), request.choice(CRITERION)
    solver, names = request.choice(SOLVER), [column.name for column in scores]
    interest: list[str] = []
    if chosen in ("auto", "profiled"):
        given = request.names(INTEREST, names[:1] if chosen == "profiled" else (), names)
        interest = [column.name for column in table.select(given)]
    recipe = Recipe(
        n_bins,
        () if set(interest) == set(names) else tuple(interest),
        chosen == "trace" or (chosen, solver) == ("auto", "kmeans"),
        solver,
        request.choice(BACKEND),
        request.integer(SEED),
    )
    criterion = recipe.criterion
    able = [key for key, config in CONFIGS.items() if isinstance(criterion, CRITERIA_OF[config])]
    if solver not in ("auto", *able):
        raise ContractError(
            f"The {solver} solver cannot fit the criterion {criterion.name}. "
            f"Set the solver to one of {listed(['auto', *able])}.",
            setting=SOLVER.key,
        )
    return recipe


def _check(recipe: Recipe, sample: ScoreSample, share: float) -> Steps[RetentionUncertainty | None]:
    """The same fit without a random share of the rows, judged on that share."""
    rows = np.flatnonzero(sample.weights)
    if share * len(rows) < 2 * recipe.n_bins:
        return None
    parts = random_split(len(rows), (share, 1 - share), np.random.default_rng(recipe.seed))
    held_out, train = (
        ScoreSample(sample.scores[rows[part]], sample.weights[rows[part]], schema=sample.schema)
        for part in parts
    )
    try:
        fit = yield from recipe.fit(train)
    except SurecutError:
        return None  # The whole sample supports these bins, and a part of it does not.
    labels = fit.rule.predict_scores(held_out)
    scores = sample.scores[rows]
    if fit.rule.transform.dropped_directions:
        held_out = ScoreSample(fit.rule.transform.apply(held_out.scores), held_out.weights)
        scores = fit.rule.transform.apply(scores)
    return held_out_retention(held_out, labels, recipe.n_bins, fit.rule.criterion, tail_rows=scores)


def _column_notes(table: Table, scores: list[Column], weight: Column | None) -> list[Finding]:
    left_out = [
        f"{column.name!r} ({why_not_a_score(column) or 'not chosen'})"
        for column in table.columns
        if column is not weight and column not in scores
    ]
    notes = [Finding("weighted", f"Rows are weighted by {weight.name!r}.")] if weight else []
    if left_out:
        shown = ", ".join(left_out[:8]) + (f" and {len(left_out) - 8} more" if left_out[8:] else "")
        message = f"Not used as scores: {shown}. The scores setting chooses the columns."
        notes.append(Finding("unused_columns", message, setting=SCORES.key))
    return notes


WORKFLOW = Workflow(
    _run,
    inputs=(TABLE,),
    parameters=(BINS, SCORES, WEIGHT, INTEREST, CRITERION, SOLVER, HELD_OUT, BACKEND, SEED),
    destinations=(
        Destination("out", "rule", "RULE.sqz", "Save the rule here."),
        Destination("rows", "rows", "OUT.csv", "Write the rows here, each with its bin."),
    ),
)
