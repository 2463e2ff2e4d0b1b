"""What the worker remembers between calls: the open files, their stages and the last result."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from surecut.bridge import rows as screen
from surecut.bridge.controls import controls, problem, which_job
from surecut.bridge.opened import OpenedFile, is_mendable, reading_controls
from surecut.errors import ContractError, SurecutError, listed
from surecut.jobs import JOBS, jobs_taking
from surecut.rulefile import Rule
from surecut.schema.labels import LABEL_NAMES
from surecut.steps import Steps, finish
from surecut.tables import ReadOptions, Table
from surecut.workflows import catalogue
from surecut.workflows.offers import Offer, arrange, offer
from surecut.workflows.reading import READING, read_options
from surecut.workflows.recipes import Recipe
from surecut.workflows.report import report_html
from surecut.workflows.request import Input, Request, Slot, TooLargeForBrowser
from surecut.workflows.result import Result
from surecut.workflows.runner import execute, kind_of, unpack_input
from surecut.workflows.stages import Stages
from surecut.workflows.wording import counted

MAX_FILE_BYTES = 500 << 20


@dataclass(frozen=True)
class _Shown:
    """The last good result, which downloads and the table of rows refer to."""

    result: Result
    items: Sequence[Input]

    @cached_property
    def rows(self) -> Table:
        assert self.result.rows
        return self.result.rows()

    @property
    def rule(self) -> Rule | None:
        opened = (item for item in self.items if isinstance(item, Rule))
        return self.result.rule or next(opened, None)


class Session:
    """Every public method is a call that the page can make."""

    def __init__(self) -> None:
        self._files: dict[int, OpenedFile] = {}
        self._jobs: dict[tuple[object, ...], Offer] = {}
        self._stages = Stages()
        self._shown: _Shown | None = None

    def admit(self, name: str, size: int, content: bytes = b"") -> object:
        """The problem with a file of this size, if there is one. `content` is only its start."""
        if size <= MAX_FILE_BYTES:
            return None
        refusal = {
            "message": f"{name} is {size >> 20:,} MB, and the page takes up to "
            f"{MAX_FILE_BYTES >> 20} MB. Run the job on the desktop."
        }
        # The start of a packed file tells nothing, and then there is no command to offer.
        with suppress(SurecutError):
            head = finish(unpack_input(io.BytesIO(content.rpartition(b"\n")[0]), name))
            job = offer([head]).jobs[0]
            slot = catalogue.workflow(job).inputs[0]
            label = head.find(*LABEL_NAMES) if isinstance(head, Table) and job == "events" else None
            settings = {"label": label.name} if label else {}
            refusal["command"] = Recipe(job, {slot: [name]}, settings).command()
        return refusal

    def open(self, id: int, name: str, content: bytes = b"") -> Steps[None]:
        """An error that a reading setting could mend is left for `run`, which offers those."""
        file = OpenedFile(name, content)
        try:
            yield from file.read(ReadOptions())
        except ContractError as error:
            if not is_mendable(error):
                raise
        self._files[id] = file

    def run(self, files: list[int], job: str | None, settings: dict[str, Any]) -> Steps[object]:
        """The controls, and either the result or the reason why there is none."""
        opened, items = [self._files[id] for id in files], []
        names = [file.name for file in opened]
        try:
            options = read_options(settings)
            for file in opened:
                items.append((yield from file.read(options)))
        except ContractError as error:
            return {
                "job": "",
                "jobs": [],
                "files": [{"summary": "not read"} for _ in opened],
                "problem": problem(READING, error),
                "controls": reading_controls(opened, settings, error.setting),
            }
        reading = reading_controls(opened, settings)
        jobs, likely = self._select(files, items, options)
        unclear = job not in jobs and len(likely) > 1
        job = job if job in jobs else jobs[0]
        workflow = catalogue.workflow(job)
        places, spare = arrange(job, items)
        known = {parameter.key for parameter in workflow.parameters}
        given = {key: value for key, value in settings.items() if key in known}
        inputs = {slot.key: [items[at] for at in places[slot]] for slot in places}
        request = Request(
            inputs, given, self._stages, in_browser=True, file_names=names, reading=options
        )
        paths = {slot: [names[at] for at in places[slot]] for slot in places if places[slot]}
        reply: dict[str, object] = {
            "job": job,
            "jobs": [[name, JOBS[name].title] for name in jobs],
            "files": [_file_summary(item) for item in items],
        }
        if unclear:
            return {**reply, "job": "", "problem": which_job(names, likely), "controls": reading}
        failure = None
        try:
            _check_places(places, [names[at] for at in spare])
            result = yield from execute(job, request)
        except SurecutError as error:
            failure = error.with_traceback(None)
            reply["problem"] = shown = problem(workflow.parameters, error)
            if isinstance(error, TooLargeForBrowser):
                shown["command"] = Recipe.of_refusal(job, paths, request).command()
        else:
            self._shown = _Shown(result, items)
            reply["result"] = self._described(Recipe.of_run(job, paths, request), names)
        reply["controls"] = [*controls(workflow.parameters, request, failure), *reading]
        return reply

    def charts(self, shareable: bool = False) -> object:
        view = self._last.result.view
        return [
            {"title": c.title, "caption": c.caption, "wide": c.wide, "spec": c.to_dict()}
            for c in (view.shareable() if shareable else view).charts()
        ]

    def rows(self, column: str, text: str, page: int) -> object:
        tables = [item for item in self._last.items if isinstance(item, Table)]
        inputs = {prefix + name for name in tables[-1].names for prefix in ("", "input_")}
        inputs -= {name for name in inputs if f"input_{name}" in self._last.rows.names}
        return screen.page_of_rows(self._last.rows, inputs, column, text, page)

    def output(self, key: str) -> bytes:
        return self._last.result.outputs()[key].content()

    def report(self, drawings: list[str]) -> bytes:
        return report_html(self._last.result.view, drawings).encode()

    def ask(self, row: dict[str, str]) -> object:
        """The rule's answer for one typed row."""
        rule = self._last.rule
        assert rule
        answer = catalogue.application(rule.kind).columns(rule, Table.of([row], "The typed row"))
        return screen.preview(Table.of(answer))

    @property
    def _last(self) -> _Shown:
        if self._shown is None:
            raise ContractError("There is no result yet. Open a file first.")
        return self._shown

    def _select(self, files: list[int], items: Sequence[Input], options: ReadOptions) -> Offer:
        """Let go of every other file and its stages, and give the jobs that suit these."""
        if (key := (*files, options)) not in self._jobs:
            self._files = {id: self._files[id] for id in files}
            self._stages = Stages()
            self._jobs = {key: offer(items)}
        return self._jobs[key]

    def _described(self, recipe: Recipe, names: Sequence[str]) -> dict[str, object]:
        result, rule = self._last.result, self._last.rule
        return {
            **result.view.text(),
            "remarks": [vars(finding) for finding in result.view.remarks],
            "origin": result.provenance.lines(),
            "job": recipe.job,
            "source": ", ".join(names),
            "outputs": [
                {"key": key, "label": output.label, "filename": output.filename}
                for key, output in result.outputs().items()
            ],
            "applies": rule is not None and bool(jobs_taking(rule.kind)),
            "askable": getattr(rule, "columns", ()) if rule and rule.kind == "model" else (),
            "command": recipe.command(),
            "python": recipe.python(),
        }


def _check_places(places: dict[Slot, list[int]], spare: list[str]) -> None:
    if empty := [
        slot.label for slot in places if not (places[slot] or slot.option or slot.optional)
    ]:
        raise ContractError(f"This job also needs a file for {listed(empty)}. Add one.")
    if spare:
        raise ContractError(f"This job has no use for {listed(spare)}. Remove it.")


def _file_summary(item: Input) -> dict[str, object]:
    if isinstance(item, Table):
        size = f"{counted(item.n_rows, 'row')}, {counted(len(item.columns), 'column')}"
        return {"summary": size, "preview": screen.preview(item)}
    return {"summary": f"{kind_of(item)} rule"}
