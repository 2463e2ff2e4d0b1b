"""One job on the open files: which file plays which role, and what to ask when no job is clear."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from surecut.errors import ContractError, SurecutError, listed
from surecut.jobs import JOBS
from surecut.parameters import Parameter
from surecut.rulefile import Rule
from surecut.tables import ReadOptions, Table
from surecut.workflows import catalogue
from surecut.workflows.offers import arrange
from surecut.workflows.provenance import Provenance
from surecut.workflows.reading import READING
from surecut.workflows.request import Input, Request, Slot
from surecut.workflows.stages import Stages

# A job has picked its columns within so many steps, and so many rows are enough to pick them by.
_TRIAL_STEPS, _TRIAL_ROWS = 12, 1000


@dataclass(frozen=True)
class Plan:
    """`items` are what the files called `names` hold."""

    job: str
    names: Sequence[str]
    items: Sequence[Input]
    reading: ReadOptions

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return catalogue.workflow(self.job).parameters

    @cached_property
    def nameable(self) -> tuple[Parameter, ...]:
        """The settings that a message may name: a rule's speak of the job that made it."""
        kinds = {item.kind for item in self.items if isinstance(item, Rule)}
        makers = [job.name for job in JOBS.values() if job.makes and job.makes.name in kinds]
        theirs = (each for job in makers for each in catalogue.workflow(job).parameters)
        return (*self.parameters, *READING, *theirs)

    @cached_property
    def places(self) -> dict[Slot, list[int]]:
        return arrange(self.job, self.items)

    @property
    def paths(self) -> dict[Slot, list[str]]:
        return {slot: [self.names[at] for at in held] for slot, held in self.places.items() if held}

    def role(self, position: int) -> str | None:
        return next((slot.label for slot, held in self.places.items() if position in held), None)

    def request(self, settings: Mapping[str, object], stages: Stages) -> Request:
        known = {parameter.key for parameter in self.parameters}
        return Request(
            {slot.key: [self.items[at] for at in held] for slot, held in self.places.items()},
            {key: value for key, value in settings.items() if key in known},
            stages,
            in_browser=True,
            file_names=[name for names in self.paths.values() for name in names],
            reading=self.reading,
        )

    def check_roles(self) -> None:
        needed = (slot for slot in self.places if not (slot.option or slot.optional))
        if empty := [slot.label for slot in needed if not self.places[slot]]:
            raise ContractError(f"This job also needs a file for {listed(empty)}. Add one.")
        if spare := [name for at, name in enumerate(self.names) if not self.role(at)]:
            raise ContractError(f"This job has no use for {listed(spare)}. Remove it.")


def which_job(plans: Sequence[Plan]) -> dict[str, object]:
    """The question for files that could be meant for several jobs."""
    return {
        "message": f"What do you want to know from {listed(plans[0].names)}?",
        "setting": "job",
        "answers": [
            {"value": plan.job, "label": JOBS[plan.job].question, "hint": _columns_used(plan)}
            for plan in plans
        ],
    }


def _columns_used(plan: Plan) -> str:
    """Starts the job on the first rows, to see which columns it takes and what it lacks."""
    heads = [
        item.take(np.arange(min(item.n_rows, _TRIAL_ROWS))) if isinstance(item, Table) else item
        for item in plan.items
    ]
    request = Plan(plan.job, plan.names, heads, plan.reading).request({}, Stages())
    labels, lacking = {parameter.key: parameter.label for parameter in plan.parameters}, None
    with suppress(SurecutError):
        plan.check_roles()
        try:
            list(islice(catalogue.workflow(plan.job).run(request), _TRIAL_STEPS))
        except ContractError as error:
            lacking = error.setting
    columns = Provenance.of_run(plan.job, plan.parameters, request).columns
    parts = [f"{labels[role]}: {listed(names, 4)}." for role, names in columns.items()]
    if lacking in labels and lacking not in columns:
        parts.append(f"{labels[lacking]}: you will be asked.")
    return " ".join([f"{JOBS[plan.job].title}.", *parts])
