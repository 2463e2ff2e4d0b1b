"""The four-way split: 60% of rows train, 10% calibrate, 10% certify and 20% test."""

from typing import NamedTuple

from surecut.classifier.held_out import Split
from surecut.errors import RefusalError
from surecut.numerics.arrays import Indices
from surecut.parameters import SEED
from surecut.schema.groups import repeated_items
from surecut.stats.splits import split_rows
from surecut.steps import Progress, Steps
from surecut.workflows.relations import GROUP, REPEATS, Relations, relate
from surecut.workflows.request import Request
from surecut.workflows.train.reading import Labelled
from surecut.workflows.wording import counted

SHARES = {"train": 0.6, "calibrate": 0.1, "certify": 0.1, "test": 0.2}
FEWEST_ITEMS = 10


class Parts(NamedTuple):
    training: Indices
    held_out: Split
    relations: Relations


def divided(request: Request, labelled: Labelled) -> Steps[Parts]:
    copies = (yield from request.stage(_copies, labelled)) if request.switch(REPEATS) else None
    relations = yield from relate(request, labelled.table, labelled.taken, copies, tuple(SHARES))
    return (yield from request.stage(_split, labelled.table.name, relations, request.integer(SEED)))


def _copies(labelled: Labelled) -> Steps[Indices | None]:
    yield Progress("Looking for copies")
    return repeated_items(labelled.table, labelled.kinds)


def _split(name: str, relations: Relations, seed: int) -> Steps[Parts]:
    yield Progress("Splitting the rows")
    n_rows, n_items = relations.n_rows, relations.n_groups
    parts = split_rows(n_rows, list(SHARES.values()), seed, relations.design, fitting=2)
    if n_items >= FEWEST_ITEMS and all(map(len, parts)):
        return Parts(parts[0], Split(*parts[1:]), relations)
    found, advice = counted(n_rows, "labelled row"), "Add labelled rows."
    if n_items < n_rows:
        found += f" in {counted(n_items, 'group')} of related or repeated rows"
        advice = f"Add rows, or check the {GROUP.key} and {REPEATS.key} settings."
    raise RefusalError(
        f"{name} has {found}. It takes at least {FEWEST_ITEMS}, and some in each part, to train, "
        f"calibrate, certify and test, and about a thousand to certify a low risk. {advice}",
        setting=GROUP.key if n_items < n_rows else None,
    )
