"""From a table and settings to the fitted rule and its check on held-out rows."""

from dataclasses import replace

from surecut.binning import (
    ScoreSample,
)
from surecut.binning.fit import CRITERIA_OF
from surecut.binning.solvers.atoms import identical_rows
from surecut.binning.solvers.soft import step_size
from surecut.errors import ContractError, listed, mended_by
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.numerics.backend import BACKEND
from surecut.parameters import SEED
from surecut.schema.profile import Profile
from surecut.schema.vectors import guess_scores, why_not_a_score
from surecut.schema.weights import guess_weight
from surecut.stats.copies import copy_steps
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.bins.check import check_on_held_out, relation_notes
from surecut.workflows.bins.recipe import CONFIGS, Recipe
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
from surecut.workflows.relations import GROUP, REPEATS, SPLIT, Relations, relate
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Destination, Workflow

TABLE = Slot(
    "table", "Score vectors", help="A row for each event, and a column for each parameter."
)
MAX_PARAMETERS = 500
# Rows times bins that a tab fits in about a minute: in all, and in each step of a soft fit.
BROWSER_WORK, BROWSER_SOFT_WORK = 100_000_000, 1_500_000


def _run(request: Request) -> Steps[Result]:
    table = request.table(TABLE)
    scores, weight = yield from _columns(request, table)
    sample, distinct, profile = yield from request.stage(_read, table, scores, weight)
    recipe = _recipe(request, table, scores, min(_usual_bins(len(scores)), distinct))
    if recipe.backend == "jax":
        request.refuse_in_browser("JAX does not run in a browser.")
    soft_rows = step_size(distinct, recipe.n_bins) if recipe.solver == "soft" else 0
    if distinct * recipe.n_bins > BROWSER_WORK or soft_rows * recipe.n_bins > BROWSER_SOFT_WORK:
        request.refuse_in_browser(
            f"{distinct:,} rows in {recipe.n_bins} bins would take this solver minutes in a tab."
        )
    share, check, relations = request.number(HELD_OUT), None, None
    if share:
        copies = (yield from request.stage(_copies, sample)) if request.switch(REPEATS) else None
        taken = tuple(column.name for column in (*scores, weight) if column)
        relations = yield from relate(request, table, taken, copies, ("train", "test"), timed=False)
    fit = yield from request.stage(Recipe.fit, recipe, sample)
    notes = _column_notes(table, scores, weight, relations)
    if relations:
        check = yield from request.stage(
            check_on_held_out, recipe, sample, share, relations, copies
        )
        notes += relation_notes(relations)
    if share and check is None:
        message = "There is no held-out check: there are too few different rows to spare some."
        notes.append(Finding("no_check", message, setting=HELD_OUT.key))
    view = binning_view(fit, sample, check, notes)
    rule = replace(fit.rule, profile=profile)
    return Result(view, rule, lambda: table.with_columns({"bin": fit.train.labels}))


def _columns(request: Request, table: Table) -> Steps[tuple[list[Column], Column | None]]:
    """The scores and the weight. Only what the user has not named is guessed, or asked about."""
    roles = [role for role in (SCORES, WEIGHT, GROUP, SPLIT) if role.key in request.settings]
    taken = tuple(column.name for role in roles for column in request.columns(role, table))
    scores, weight = yield from request.stage(
        _guess, table, taken, SCORES not in roles, WEIGHT not in roles
    )
    return request.columns(SCORES, table, scores), request.column(WEIGHT, table, weight)


def _guess(
    table: Table, taken: tuple[str, ...], of_scores: bool, of_weight: bool
) -> Steps[tuple[list[Column], Column | None]]:
    yield Progress("Finding the score columns")
    weight = guess_weight(table, taken) if of_weight else None
    taken = (*taken, weight.name) if weight else taken
    return guess_scores(table, taken) if of_scores else [], weight


def _copies(sample: ScoreSample) -> Steps[Indices | None]:
    return copy_steps([*sample.scores.T])


def _read(
    table: Table, scores: list[Column], weight: Column | None
) -> Steps[tuple[ScoreSample, int, Profile]]:
    """The sample, how many distinct rows of positive weight it has, and its columns' profile."""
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
    profile = Profile.of(table, dict.fromkeys(names, "gradient"))
    return sample, len(copies[0] if copies else rows), profile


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
    interest = [] if set(interest) == set(names) else interest
    backend, seed = request.choice(BACKEND), request.integer(SEED)

    def using(key: str) -> Recipe:
        by_trace = chosen == "trace" or (chosen, key) == ("auto", "kmeans")
        return Recipe(n_bins, tuple(interest), by_trace, key, backend, seed)

    able = [key for key in CONFIGS if isinstance(using(key).criterion, CRITERIA_OF[CONFIGS[key]])]
    offered = ("auto", *(key for key in able if key != "scalar" or len(names) == 1))
    request.offered[SOLVER.key] = offered
    if solver not in ("auto", *able):
        raise ContractError(
            f"The solver {solver!r} cannot fit this criterion. "
            f"Set the solver to one of {listed(offered)}.",
            setting=SOLVER.key,
        )
    return using(solver)


def _column_notes(
    table: Table, scores: list[Column], weight: Column | None, relations: Relations | None
) -> list[Finding]:
    used = (*scores, weight, *((relations.group, relations.split) if relations else ()))
    left_out = [
        f"{column.name!r} ({why_not_a_score(column) or 'not chosen'})"
        for column in table.columns
        if column not in used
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
    parameters=(
        BINS,
        SCORES,
        WEIGHT,
        INTEREST,
        CRITERION,
        SOLVER,
        HELD_OUT,
        GROUP,
        SPLIT,
        REPEATS,
        BACKEND,
        SEED,
    ),
    destinations=(
        Destination("out", "rule", "RULE.sqz", "Save the rule here."),
        Destination("rows", "rows", "OUT.csv", "Write the rows here, each with its bin."),
    ),
)
