"""What the worker remembers between calls: the open files, their stages and the last result."""

import io
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from surecut.bridge import rows as screen
from surecut.bridge.controls import controls, problem
from surecut.bridge.opened import OpenedFile, is_mendable, reading_controls
from surecut.bridge.plan import Plan, which_job
from surecut.bridge.shown import Shown
from surecut.errors import ContractError, SurecutError
from surecut.jobs import JOBS
from surecut.schema.labels import LABEL_NAMES
from surecut.steps import Progress, Steps, finish
from surecut.tables import ReadOptions, Table, csv_pieces
from surecut.workflows import catalogue
from surecut.workflows.offers import Offer, offer
from surecut.workflows.reading import READING, read_options
from surecut.workflows.recipes import Recipe
from surecut.workflows.report import report_html
from surecut.workflows.request import Input, Request, TooLargeForBrowser
from surecut.workflows.runner import execute, kind_of, unpack_input
from surecut.workflows.stages import Stages
from surecut.workflows.wording import counted

MAX_FILE_BYTES = 500 << 20

Reply = dict[str, Any]


class Session:
    """Every public method is a call that the page can make."""

    def __init__(self) -> None:
        self._files: dict[int, OpenedFile] = {}
        self._offers: dict[tuple[object, ...], Offer] = {}
        self._stages = Stages()
        # Each job's last good run on the files now open.
        self._good: dict[str, Request] = {}
        self._shown: Shown | None = None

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
        """An error that a reading setting could mend is left for `survey`, which offers those."""
        file = OpenedFile(name, content)
        try:
            yield from file.read(ReadOptions())
        except ContractError as error:
            if not is_mendable(error):
                raise
        self._files[id] = file

    def survey(self, files: list[int], job: str | None, settings: dict[str, Any]) -> Steps[Reply]:
        """The job, the files' roles and the controls, which the page shows before a run ends."""
        reply, plan = yield from self._planned(files, job, settings)
        if plan:
            reply["controls"][:0] = self._unfinished(plan, plan.request(settings, self._stages))
        return reply

    def run(self, files: list[int], job: str | None, settings: dict[str, Any]) -> Steps[Reply]:
        """As `survey`, with either the result or the reason why there is none."""
        reply, plan = yield from self._planned(files, job, settings)
        if plan is None:
            return reply
        request = plan.request(settings, self._stages)
        try:
            plan.check_roles()
            result = yield from execute(plan.job, request)
        except SurecutError as error:
            reply["problem"] = problem(plan.nameable, error)
            if isinstance(error, TooLargeForBrowser):
                recipe = Recipe.of_refusal(plan.job, plan.paths, request)
                reply["problem"]["command"] = recipe.command()
            reply["controls"][:0] = self._unfinished(plan, request, error.setting)
        else:
            self._good[plan.job], self._shown = request, Shown(plan, request, result)
            reply["result"] = self._shown.described()
            reply["controls"][:0] = controls(plan.parameters, request, request.used)
        return reply

    def charts(self, shareable: bool = False) -> object:
        view = self._last.result.view
        return [
            {"title": c.title, "caption": c.caption, "wide": c.wide, "spec": c.to_dict()}
            for c in (view.shareable() if shareable else view).charts()
        ]

    def rows(self, **wanted: Any) -> Steps[object]:
        table = yield from self._last.rows()
        return (yield from screen.page_of_rows(table, self._last.input_columns(table), **wanted))

    def output(self, key: str, hand_over: Callable[[bytes], None] | None = None) -> Steps[bytes]:
        """The rows may not fit in memory twice. What was given to `hand_over` is not returned."""
        if key != "rows" or hand_over is None:
            return self._last.result.outputs()[key].content()
        table = yield from self._last.rows()
        for piece, done in csv_pieces(table):
            hand_over(piece)
            yield Progress("Writing the rows", done / max(table.n_rows, 1))
        return b""

    def report(self, drawings: list[str]) -> bytes:
        return report_html(self._last.result.view, drawings).encode()

    def ask(self, row: dict[str, str]) -> str:
        return self._last.answer(row)

    @property
    def _last(self) -> Shown:
        if self._shown is None:
            raise ContractError("There is no result yet. Open a file first.")
        return self._shown

    def _planned(
        self, files: list[int], job: str | None, settings: Mapping[str, Any]
    ) -> Steps[tuple[Reply, Plan | None]]:
        """There is no plan while a file cannot be read, or the job is unclear."""
        opened, items = [self._files[id] for id in files], []
        reply: Reply = {"job": "", "jobs": [], "files": [{"summary": "not read"} for _ in files]}
        try:
            options = read_options(settings)
            for file in opened:
                items.append((yield from file.read(options)))
        except ContractError as error:
            reply["controls"] = reading_controls(opened, settings, error.setting)
            return reply | {"problem": problem(READING, error)}, None
        jobs, likely = self._select(files, items, options)
        reply["jobs"] = [[name, JOBS[name].title] for name in jobs]
        reply["files"] = [_file_summary(item) for item in items]
        reply["controls"] = reading_controls(opened, settings)
        names = [file.name for file in opened]
        plans = [Plan(name, names, items, options) for name in ([job] if job in jobs else likely)]
        for plan in plans:
            yield from catalogue.load(plan.job)
        if len(plans) > 1:
            return reply | {"problem": which_job(plans)}, None
        for position, summary in enumerate(reply["files"]):
            summary["role"] = plans[0].role(position)
        return reply | {"job": plans[0].job}, plans[0]

    def _select(self, files: list[int], items: Sequence[Input], options: ReadOptions) -> Offer:
        """Let go of every other file and its stages, and give the jobs that suit these."""
        if (key := (*files, options)) not in self._offers:
            self._files = {id: self._files[id] for id in files}
            self._stages, self._good = Stages(), {}
            self._offers = {key: offer(items)}
        return self._offers[key]

    def _unfinished(
        self, plan: Plan, request: Request, blamed: str | None = None
    ) -> list[dict[str, object]]:
        """A run that has not ended may not have reached the setting that would mend it.

        The controls of the last good run stay where they are. Without one, all are shown.
        """
        if (good := self._good.get(plan.job)) is None:
            return controls(plan.parameters, request, [each.key for each in plan.parameters])
        found = {key: value for key, value in good.used.items() if key not in good.settings}
        unset = {key: value for key, value in found.items() if key not in request.settings}
        merged = replace(request, used=unset | request.used, offered=good.offered | request.offered)
        shown = {*good.used, *request.used, *request.settings, blamed or ""}
        return controls(plan.parameters, merged, shown)


def _file_summary(item: Input) -> dict[str, object]:
    if isinstance(item, Table):
        size = f"{counted(item.n_rows, 'row')}, {counted(len(item.columns), 'column')}"
        return {"summary": size, "preview": screen.preview(item)}
    return {"summary": f"{kind_of(item)} rule"}
