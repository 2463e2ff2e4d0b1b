"""The held-out check: the same fit without some of the rows, judged on those."""

from collections.abc import Iterator

import numpy as np

from surecut.binning import RetentionUncertainty, ScoreSample
from surecut.binning.uncertainty import held_out_retention
from surecut.errors import SurecutError, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.stats.splits import one_per_group, split_rows
from surecut.steps import Steps
from surecut.workflows.bins.recipe import Recipe
from surecut.workflows.relations import GROUP, REPEATS, Relations
from surecut.workflows.wording import counted


def check_on_held_out(
    recipe: Recipe, sample: ScoreSample, share: float, relations: Relations, copies: Indices | None
) -> Steps[RetentionUncertainty | None]:
    """None if the rows are too few. Related rows stay on one side, and count as one."""
    design, weighted = relations.design, sample.weights > 0
    # Both parts keep all their rows, since the interval allows for groups itself.
    parts = split_rows(len(weighted), (1 - share, share), recipe.seed, design, fitting=2)
    train, test = (rows[weighted[rows]] for rows in parts)
    if min(len(train), len(test)) < 2 * recipe.n_bins:
        return None
    try:
        fit = yield from recipe.fit(
            ScoreSample(sample.scores[train], sample.weights[train], schema=sample.schema)
        )
    except SurecutError:
        return None  # The whole sample supports these bins, and a part of it does not.
    rule, scores = fit.rule, sample.scores
    labels = rule.predict_scores(scores[test])
    if rule.transform.dropped_directions:
        scores = rule.transform.apply(scores)
    originals = one_per_group(np.flatnonzero(weighted), copies, np.random.default_rng(recipe.seed))
    return held_out_retention(
        ScoreSample(scores[test], sample.weights[test]),
        labels,
        recipe.n_bins,
        rule.criterion,
        groups=None if design.groups is None else design.groups[test],
        tail_rows=scores[originals],
    )


def relation_notes(relations: Relations) -> Iterator[Finding]:
    if relations.group:
        message = (
            f"Rows that share {quoted(relations.group.name)} were held out together, and count as "
            f"one in the interval. The table has {counted(relations.n_groups, 'such group')}."
        )
        yield Finding("grouped", message, setting=GROUP.key)
    if relations.n_copies:
        message = (
            f"{counted(relations.n_copies, 'repeated row')} stayed with the original, and did not "
            "narrow the held-out interval."
        )
        yield Finding("copies", message, setting=REPEATS.key)
