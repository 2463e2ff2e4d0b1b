"""Running a job from the command line: options in, files written, the result printed."""

import sys
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from glob import glob
from pathlib import Path
from typing import Any

import click

from surecut.cli.following import Following
from surecut.cli.options import destination_option, options_of
from surecut.cli.saving import REPORT, check_destinations, save_outputs
from surecut.cli.terminal import print_json, print_view, progress_bar
from surecut.errors import ContractError
from surecut.files import descriptor_of, reading, replacing
from surecut.findings import Finding
from surecut.jobs import JOBS
from surecut.steps import Progress, finish
from surecut.tables import Table, csv_bytes, read_blocks
from surecut.workflows import catalogue
from surecut.workflows.reading import read_options
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.runner import (
    STANDARD_INPUT,
    completed,
    execute,
    followed_inputs,
    input_path,
    prepare,
    prepare_to_follow,
)
from surecut.workflows.workflow import Destination, EndlessFollower, Follower, Workflow

ALARM = 3


def job_command(name: str) -> click.Command:
    """One command may serve two workflows, and then has the options of both."""
    options: dict[str | None, click.Parameter] = {}
    for job, entry in JOBS.items():
        if entry.command == name:
            for option in options_of(catalogue.workflow(job)):
                if job == name or isinstance(option, click.Argument):
                    options[option.name] = option
                elif isinstance(option, click.Option) and option.name not in options:
                    option.help = f"{entry.title}: {option.help}"
                    options[option.name] = option
    shared = [
        destination_option(REPORT),
        click.Option(["--json"], is_flag=True, help="Print the figures as one JSON object."),
    ]
    if JOBS[name].on_cluster:
        help = "Run over a folder of partitions on the Dask cluster at this address."
        shared.append(click.Option(["--scheduler"], metavar="ADDRESS", help=help))
    return click.Command(
        name,
        params=[*options.values(), *shared],
        callback=partial(_run, name),
        help=JOBS[name].summary,
    )


def _run(command: str, /, json: bool, scheduler: str | None = None, **options: Any) -> None:
    given = {key: value for key, value in options.items() if value not in (None, ())}
    inputs = _take_inputs(catalogue.workflow(command), given, expand=not scheduler)
    job = catalogue.routed(command, given, len(inputs))
    workflow = catalogue.workflow(job)
    paths = {
        destination: given.pop(key)
        for destination in (*workflow.destinations, REPORT)
        if (key := destination.option.replace("-", "_")) in given
    }
    given |= {place.implies: True for place in paths if place.implies}
    continued = {place.continues for place in paths}
    sources = _source_paths(workflow, inputs, {k: given[k] for k in given.keys() - continued})
    check_destinations(paths, sources)
    # A job that follows rows, and goes on from its last run, may catch its file being written.
    growing = bool(workflow.follow and continued & given.keys())
    fresh = _first_run(paths, given)
    rows_path = next((path for place, path in paths.items() if place.output == "rows"), None)
    rows_printed, stopped_by = False, 0
    if scheduler:
        from surecut.cli.cluster import run_on_cluster

        if overruled := read_options(given).given:
            raise ContractError(
                f"--{min(overruled)} cannot be used with --scheduler. Leave it out."
            )
        result = run_on_cluster(job, scheduler, inputs, given, rows_path)
    elif workflow.follow and (workflow.streams_files or inputs[-1] == STANDARD_INPUT):
        has_rows = any(place.output == "rows" for place in workflow.destinations)
        rows_printed = has_rows and rows_path is None and not json
        request = finish(prepare_to_follow(workflow, inputs, given))
        follower = workflow.follow(request)
        if isinstance(follower, EndlessFollower):
            save = next((path for place, path in paths.items() if place.continues), None)
            following = Following(follower, rows_path, rows_printed, save, request.reading)
            block, stopped_by = following.run()
            result = completed(job, follower.result(), request, [block])
        else:
            followed = followed_inputs(workflow, inputs)
            result = _follow(job, request, follower, followed, rows_path, rows_printed)
    else:
        rows_path = None
        with progress_bar() as watch:
            request = finish(prepare(workflow, inputs, given, growing=growing), watch)
            result = finish(execute(job, request), watch)
    unwritten = {place: path for place, path in paths.items() if path is not rows_path}
    save_outputs(result, unwritten, sources)
    result = replace(result, view=result.view.with_findings(*fresh))
    if json:
        print_json(result.view)
    else:
        print_view(result.view, to_stderr=rows_printed or 1 in map(descriptor_of, paths.values()))
    if stopped_by:
        sys.exit(128 + stopped_by)
    if result.view.alarm:
        sys.exit(ALARM)


def _first_run(paths: Mapping[Destination, Path], given: dict[str, Any]) -> list[Finding]:
    """`--resume s --save s` starts afresh while there is no `s`, so one line serves a cron job."""
    for place, path in paths.items():
        slot = place.continues or ""
        if slot in given and Path(given[slot]) == path and not path.exists():
            del given[slot]
            return [Finding("first_run", f"There was no {path.name} yet, so this run started it.")]
    return []


def _take_inputs(workflow: Workflow, given: dict[str, Any], *, expand: bool) -> list[str]:
    """On a cluster a pattern is one data set, and is not expanded."""
    inputs: list[str] = []
    for slot in workflow.inputs:
        if not slot.option:
            # A variant of the job may take several files where this one takes one.
            names = given.pop(slot.key, ())
            if isinstance(names, tuple):
                inputs += _expanded(names) if expand else names
            else:
                inputs.append(names)
    return inputs


def _expanded(names: Sequence[str]) -> list[str]:
    """Windows shells leave a pattern such as `week*.csv` for the program to expand."""
    found = ([] if Path(name).exists() else sorted(glob(name)) for name in names)  # noqa: PTH207
    return [path for name, paths in zip(names, found, strict=True) for path in paths or [name]]


def _source_paths(
    workflow: Workflow, inputs: Sequence[str], given: Mapping[str, Any]
) -> list[Path]:
    optional = [given[slot.key] for slot in workflow.inputs if slot.key in given]
    optional += workflow.named_files(given)
    return [
        input_path(Path(name), slot) for name in (*inputs, *optional) for slot in workflow.inputs
    ]


def _follow(
    job: str,
    request: Request,
    follower: Follower,
    followed: Sequence[str],
    rows_path: Path | None,
    rows_printed: bool,
) -> Result:
    """Pass the `followed` inputs through block by block, writing their rows as they are made."""
    with ExitStack() as stack:
        # A job that writes rows is also given the blank ones that may end a file.
        every_row = any(place.output == "rows" for place in catalogue.workflow(job).destinations)
        blocks = stack.enter_context(closing(_blocks(followed, request, every_row)))
        sink = stack.enter_context(replacing(rows_path)) if rows_path else sys.stdout.buffer
        watch = stack.enter_context(progress_bar(shown=not rows_printed))
        n_rows = 0
        findings: dict[str, Finding] = {}
        for block in blocks:
            rows = follower.rows(block)
            findings = {finding.code: finding for finding in block.findings} | findings
            if rows_path or rows_printed:
                sink.write(csv_bytes(rows, header=n_rows == 0))
                sink.flush()
            n_rows += block.n_rows
            watch(Progress(f"{n_rows:,} rows"))
        # Inside the block: input that is refused at its end must leave no file.
        summary = replace(block, findings=tuple(findings.values()))
        return completed(job, follower.result(), request, [summary])


def _blocks(
    sources: Sequence[str], request: Request, every_row: bool
) -> Generator[Table, None, None]:
    for source in sources:
        if source == STANDARD_INPUT:
            with open(sys.stdin.fileno(), "rb", closefd=False) as piped:
                yield from read_blocks(
                    piped, "standard input", request.reading, every_row=every_row
                )
        else:
            with reading(Path(source)) as stream:
                yield from read_blocks(
                    stream, Path(source).name, request.reading, every_row=every_row
                )
