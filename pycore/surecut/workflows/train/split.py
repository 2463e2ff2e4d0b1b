"""60% of the rows train. The rest are held out, to calibrate, certify and test."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surecut.classifier.split import FEWEST_ROWS
from surecut.errors import RefusalError
from surecut.numerics.arrays import Indices
from surecut.parameters import SEED
from surecut.schema.groups import repeated_items, shared_entities
from surecut.stats.splits import Design, joined_groups, split_rows
from surecut.steps import Progress, Steps
from surecut.workflows.relations import GROUP, REPEATS, Relations, relate
from surecut.workflows.request import Request
from surecut.workflows.train.reading import Labelled
from surecut.workflows.wording import counted

# The last three only say which rows a time or the user's own split holds out.
SHARES = {"train": 0.6, "calibrate": 0.02, "certify": 0.18, "test": 0.2}
# The share of the held-out rows that are later than every training row.
LATEST = SHARES["test"] / (1 - SHARES["train"])
FEWEST_ITEMS = 10


class Parts(NamedTuple):
    """`held_out` allows no part to a training row, nor to any row related to one."""

    training: Indices
    held_out: Design
    relations: Relations


def divided(request: Request, labelled: Labelled) -> Steps[Parts]:
    copies = (yield from request.stage(_copies, labelled)) if request.switch(REPEATS) else None
    relations = yield from relate(request, labelled.table, labelled.taken, copies, tuple(SHARES))
    return (yield from request.stage(_split, labelled.table.name, relations, request.integer(SEED)))


def _copies(labelled: Labelled) -> Steps[Indices | None]:
    yield Progress("Looking for copies")
    table, kinds = labelled.table, labelled.kinds
    entities = shared_entities(table.select(labelled.guessed), labelled.target.codes)
    return joined_groups(repeated_items(table, kinds), entities)


def _split(name: str, relations: Relations, seed: int) -> Steps[Parts]:
    yield Progress("Splitting the rows")
    n_rows, n_items, design = relations.n_rows, relations.n_groups, relations.design
    training, *others = split_rows(n_rows, list(SHARES.values()), seed, design)
    if n_items >= FEWEST_ITEMS and len(training) and sum(map(len, others)) >= FEWEST_ROWS:
        units = np.arange(n_rows) if design.groups is None else design.groups
        allowed = np.ones((n_rows, 3), bool) if design.allowed is None else design.allowed[:, 1:]
        unseen = ~np.isin(units, units[training])
        return Parts(training, replace(design, allowed=allowed & unseen[:, None]), relations)
    found, advice = counted(n_rows, "labelled row"), "Add labelled rows."
    if n_items < n_rows:
        found += f" in {counted(n_items, 'group')} of related or repeated rows"
        advice = f"Add rows, or check the {GROUP.key} and {REPEATS.key} settings."
    raise RefusalError(
        f"{name} has {found}. It takes at least {FEWEST_ITEMS}, and some in each part, to train, "
        f"calibrate, certify and test, and several hundred to certify a low risk. {advice}",
        setting=GROUP.key if n_items < n_rows else None,
    )
