"""Which job a set of dropped files is probably for, and which file goes where."""

from collections.abc import Sequence
from typing import NamedTuple

from surecut.jobs import JOBS, jobs_taking
from surecut.schema.events import is_observed
from surecut.schema.jobs import fitting_jobs, named_like_embeddings
from surecut.schema.sample_files import stem
from surecut.tables import Table
from surecut.workflows import catalogue
from surecut.workflows.request import TABLE, Input, Slot
from surecut.workflows.runner import kind_of


class Offer(NamedTuple):
    """The `jobs` that could take some files. If several are `likely`, the user must choose."""

    jobs: list[str]
    likely: list[str]


def offer(items: Sequence[Input]) -> Offer:
    """Both lists have the likeliest job first."""
    tables = [item for item in items if isinstance(item, Table)]
    kinds = [kind_of(item) for item in items if kind_of(item) != TABLE]
    if kinds:
        # A rule beside a saved state is for a job that takes both.
        shared = [job for job in jobs_taking(kinds[0]) if job in jobs_taking(kinds[-1])]
        jobs = (shared or jobs_taking(kinds[0])) if tables else ["inspect"]
        if "fit" in jobs and any(is_observed(stem(table.name)) for table in tables):
            jobs = list(dict.fromkeys(["fit", *jobs]))
        return Offer(jobs, jobs[:1])
    likely = fitting_jobs(sorted(tables, key=named_like_embeddings))
    how_many = "one" if len(tables) == 1 else "several"
    able = [name for name, job in JOBS.items() if how_many in job.tables]
    return Offer(list(dict.fromkeys([*likely, *able])), likely)


def arrange(job: str, items: Sequence[Input]) -> dict[Slot, list[int]]:
    """Each slot's files, as positions in `items`. Files of one kind fill them in order."""
    slots = sorted(catalogue.workflow(job).inputs, key=lambda slot: slot.option)
    embeds = any(slot.key == "embeddings" for slot in slots)

    def turn(position: int) -> int:
        """Rules first, so that a slot that takes either kind gets the rule, and embeddings last."""
        item = items[position]
        return 1 + (embeds and named_like_embeddings(item)) if isinstance(item, Table) else 0

    free, filled = sorted(range(len(items)), key=turn), {}
    for slot in slots:
        fitting = [position for position in free if kind_of(items[position]) in slot.accepts]
        filled[slot] = fitting if slot.many else fitting[:1]
        free = [position for position in free if position not in filled[slot]]
    return filled
