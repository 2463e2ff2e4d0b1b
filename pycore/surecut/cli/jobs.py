"""Running a job from the command line: options in, files written, the result printed."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from surecut.cli.options import destination_option, options_of
from surecut.cli.saving import REPORT, check_destinations, save_outputs
from surecut.cli.terminal import print_json, print_view, progress_bar
from surecut.files import reading, replacing
from surecut.jobs import JOBS
from surecut.steps import Progress, finish
from surecut.tables import csv_bytes, read_blocks
from surecut.workflows import catalogue
from surecut.workflows.result import Result
from surecut.workflows.runner import (
    STANDARD_INPUT,
    completed,
    execute,
    input_path,
    prepare,
    prepare_to_follow,
)
from surecut.workflows.workflow import Workflow

ALARM = 3


def job_command(name: str) -> click.Command:
    """One command may serve two workflows, and then has the options of both."""
    options: dict[str | None, click.Parameter] = {}
    for job, entry in JOBS.items():
        if entry.command == name:
            for option in options_of(catalogue.workflow(job)):
                if job == name:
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
    inputs = _take_inputs(catalogue.workflow(command), given)
    job = catalogue.routed(command, given)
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
    rows_path = next((path for place, path in paths.items() if place.output == "rows"), None)
    rows_printed = False
    if scheduler:
        from surecut.cli.cluster import run_on_cluster

        result = run_on_cluster(job, scheduler, inputs, given, rows_path)
    elif workflow.follow and (workflow.streams_files or inputs[-1] == STANDARD_INPUT):
        has_rows = any(place.output == "rows" for place in workflow.destinations)
        rows_printed = has_rows and rows_path is None and not json
        result = _follow(job, inputs, given, rows_path, rows_printed)
    else:
        rows_path = None
        with progress_bar() as watch:
            request = finish(prepare(workflow, inputs, given), watch)
            result = finish(execute(job, request), watch)
    unwritten = {place: path for place, path in paths.items() if path is not rows_path}
    save_outputs(result, unwritten, sources)
    if json:
        print_json(result.view)
    else:
        print_view(result.view, to_stderr=rows_printed)
    if result.view.alarm:
        sys.exit(ALARM)


def _take_inputs(workflow: Workflow, given: dict[str, Any]) -> list[str]:
    inputs: list[str] = []
    for slot in workflow.inputs:
        if not slot.option:
            inputs += given.pop(slot.key, ()) if slot.many else [given.pop(slot.key)]
    return inputs


def _source_paths(
    workflow: Workflow, inputs: Sequence[str], given: Mapping[str, Any]
) -> list[Path]:
    optional = [given[slot.key] for slot in workflow.inputs if slot.key in given]
    return [
        input_path(Path(name), slot) for name in (*inputs, *optional) for slot in workflow.inputs
    ]


def _follow(
    job: str,
    inputs: Sequence[str],
    settings: Mapping[str, object],
    rows_path: Path | None,
    rows_printed: bool,
) -> Result:
    """Pass the last input through block by block, writing each block's rows as they are made."""
    workflow = catalogue.workflow(job)
    assert workflow.follow
    request = finish(prepare_to_follow(workflow, inputs, settings))
    follower = workflow.follow(request)
    with ExitStack() as stack:
        if inputs[-1] == STANDARD_INPUT:
            name = "standard input"
            source = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
        else:
            name = Path(inputs[-1]).name
            source = stack.enter_context(reading(Path(inputs[-1])))
        sink = stack.enter_context(replacing(rows_path)) if rows_path else sys.stdout.buffer
        watch = stack.enter_context(progress_bar(shown=not rows_printed))
        n_rows = 0
        for block in read_blocks(source, name):
            rows = follower.rows(block)
            if rows_path or rows_printed:
                sink.write(csv_bytes(rows, header=n_rows == 0))
                sink.flush()
            n_rows += block.n_rows
            watch(Progress(f"{n_rows:,} rows"))
    return completed(job, follower.result(), request, [block])
