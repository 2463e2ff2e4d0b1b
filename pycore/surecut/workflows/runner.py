"""Running a workflow by name: opening its files, checking them against its slots, and the run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, TypeVar

from surecut.errors import ContractError, listed
from surecut.files import reading
from surecut.findings import Finding
from surecut.kinds import rule_from
from surecut.parameters import python_name
from surecut.rulefile import Archive, is_rule_file
from surecut.steps import Steps, finish
from surecut.tables import ReadOptions, Table, unpack_table
from surecut.tables.options import GUESSED
from surecut.tables.reader import NoRows
from surecut.workflows import catalogue
from surecut.workflows.encoder import read_ahead
from surecut.workflows.provenance import Provenance
from surecut.workflows.reading import READING, read_options
from surecut.workflows.request import TABLE, Input, Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Workflow

T = TypeVar("T")

STANDARD_INPUT = "-"


def run(job: str, /, *inputs: object, **settings: object) -> Result:
    """Run a job by its command's name, as the command line and the page do.

    Parameters
    ----------
    job : str
        A job that ``surecut --help`` lists.
    *inputs : path, data frame, mapping of columns, array or rule
        The command's files, in its order.
    **settings
        The command's options, with underscores. The job's own function, such as `certify`, lists
        them in its help.

    Returns
    -------
    Result

    Examples
    --------
    >>> import surecut
    >>> surecut.run("bin", {"x": [-2.0, -1.0, 1.0, 2.0]}, bins=2).values["bin_counts"]
    [2, 2]
    """
    return run_job(catalogue.routed(job, settings, len(inputs)), inputs, settings)


def run_job(job: str, inputs: Sequence[object], settings: Mapping[str, object]) -> Result:
    request = finish(prepare(catalogue.workflow(job), inputs, settings))
    return finish(execute(job, request))


def prepare(
    workflow: Workflow,
    inputs: Sequence[object],
    settings: Mapping[str, object],
    *,
    growing: bool = False,
) -> Steps[Request]:
    """`growing` is as `ReadOptions` has it."""
    known = [parameter.key for parameter in workflow.parameters]
    keys = {python_name(key): key for key in known}
    settings = {keys.get(name, name): value for name, value in settings.items()}
    optional = [slot for slot in workflow.inputs if slot.option]
    reading_keys = [parameter.key for parameter in READING]
    if unknown := set(settings) - {*known, *(slot.key for slot in optional), *reading_keys}:
        raise ContractError(
            f"This job has no setting {listed(sorted(unknown))}. It takes {listed(known, 40)}."
        )
    given = _positional(workflow, inputs)
    given |= {slot: [settings[slot.key]] for slot in optional if settings.get(slot.key) is not None}
    options = replace(read_options(settings), growing=growing)
    opened: dict[str, list[Input]] = {slot.key: [] for slot in given}
    for slot, sources in given.items():
        for source in sources:
            opened[slot.key].append((yield from open_input(source, slot, options)))
    chosen = {key: settings[key] for key in known if settings.get(key) is not None}
    names = [_name_of(source, slot) for slot, sources in given.items() for source in sources]
    return Request(opened, chosen, file_names=names, reading=options)


def prepare_to_follow(
    workflow: Workflow, inputs: Sequence[object], settings: Mapping[str, object]
) -> Steps[Request]:
    """As `prepare`, but leaves the `followed_inputs` unread: they will arrive in blocks."""
    followed = [slot for slot in workflow.inputs if not slot.option][-1]
    others = tuple(slot for slot in workflow.inputs if slot is not followed)
    unread = followed_inputs(workflow, inputs)
    request = yield from prepare(replace(workflow, inputs=others), inputs[: -len(unread)], settings)
    names = [_name_of(source, followed) for source in unread]
    return replace(request, file_names=[*request.file_names, *names])


def followed_inputs(workflow: Workflow, inputs: Sequence[T]) -> Sequence[T]:
    """Those of the last positional slot."""
    slots = [slot for slot in workflow.inputs if not slot.option]
    return inputs[len(slots) - 1 :] if slots[-1].many else inputs[-1:]


def execute(job: str, request: Request) -> Steps[Result]:
    try:
        yield from read_ahead(request)
        result = yield from catalogue.workflow(job).run(request)
    except ContractError as error:
        # The job may have failed only because the wrong sheet was read.
        findings = (finding for table in request.all_tables() for finding in table.findings)
        if sheets := [finding.message for finding in findings if finding.code == "sheet"]:
            error.args = (" ".join([str(error), *sheets]),)
        raise
    return completed(job, result, request, request.all_tables())


def completed(job: str, result: Result, request: Request, tables: Sequence[Table]) -> Result:
    """Add how the files were read, which settings were idle, and what the result came from."""
    findings = [*dict.fromkeys(finding for table in tables for finding in table.findings)]
    # The page keeps the values of controls that it has hidden.
    if not request.in_browser and (idle := sorted(set(request.settings) - set(request.used))):
        message = f"With the other settings as they are, {listed(idle)} had no effect."
        findings.append(Finding("idle_setting", message, setting=idle[0]))
    # A view that was read from a rule file keeps the provenance that it was saved with.
    parameters = catalogue.workflow(job).parameters
    provenance = result.view.provenance or Provenance.of_run(job, parameters, request)
    return replace(
        result, view=replace(result.view.with_findings(*findings), provenance=provenance)
    )


def open_input(source: object, slot: Slot, options: ReadOptions = GUESSED) -> Steps[Input]:
    if isinstance(source, str | PathLike):
        path = input_path(Path(source), slot)
        name = path.name
        try:
            with reading(path) as stream:
                item = yield from unpack_input(stream, name, options)
        except NoRows:
            if not slot.may_be_empty:
                raise
            item = Table.of({name: []}, name)
    elif isinstance(source, Input):
        item, name = source, "The input"
    else:
        item, name = Table.of(source, slot.key), "The input"
    if kind_of(item) not in slot.accepts:
        raise ContractError(
            f"{name} is {_described([kind_of(item)])}, but '{slot.label}' must be "
            f"{_described(slot.accepts)}. Check the files and their order."
        )
    return item


def input_path(path: Path, slot: Slot) -> Path:
    return path / slot.in_folder if slot.in_folder and path.is_dir() else path


def unpack_input(stream: IO[bytes], name: str, options: ReadOptions = GUESSED) -> Steps[Input]:
    if stream.seekable():
        head = stream.read(200)
        stream.seek(0)
        if is_rule_file(name, head):
            return rule_from(Archive.unpack(stream, name))
    return (yield from unpack_table(stream, name, options))


def kind_of(item: Input) -> str:
    return TABLE if isinstance(item, Table) else item.kind


def _name_of(source: object, slot: Slot) -> str:
    if isinstance(source, str | PathLike):
        return "standard input" if source == STANDARD_INPUT else Path(source).absolute().name
    return f"{slot.key} (in memory)"


def _described(kinds: Sequence[str]) -> str:
    rules = " or ".join(kind for kind in kinds if kind != TABLE)
    phrases = ["a table" if TABLE in kinds else "", f"a saved {rules} rule" if rules else ""]
    return " or ".join(filter(None, phrases))


def _positional(workflow: Workflow, inputs: Sequence[object]) -> dict[Slot, Sequence[object]]:
    slots = [slot for slot in workflow.inputs if not slot.option]
    needed = sum(not slot.optional for slot in slots)
    if len(inputs) < needed or (len(inputs) > len(slots) and not slots[-1].many):
        raise ContractError(
            f"This job takes {listed(slot.label for slot in slots)}, "
            f"but it was given {len(inputs)} inputs."
        )
    return {slot: inputs[at : None if slot.many else at + 1] for at, slot in enumerate(slots)}
