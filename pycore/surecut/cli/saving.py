"""Writing a result's files: never over an input, and the rule before the report."""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from surecut.cli.drawing import report_bytes
from surecut.errors import ContractError
from surecut.files import check_writable, replacing, write_bytes
from surecut.workflows.result import Output, Result
from surecut.workflows.workflow import Destination

REPORT = Destination("report", "report", "OUT.html", "Also write a self-contained HTML report.")

_NOT_CSV = (".xlsx", ".xls", ".parquet", ".npy", ".gz", ".zip")


def check_destinations(paths: Mapping[Destination, Path], sources: Sequence[Path]) -> None:
    """Run before the work starts, so that a slip of the hand costs no time."""
    for destination, path in paths.items():
        if destination.output is None and path.is_file():
            raise ContractError(f"{path} is a file, but --{destination.option} takes a folder.")
        if destination.output == "rows" and path.suffix.lower() in _NOT_CSV:
            raise ContractError(f"Rows are written as CSV, which {path} is not. End it in .csv.")
    _check_distinct([path for place, path in paths.items() if place.output], sources)
    if (printed := _identity(1)) and printed in map(_identity, sources):
        raise ContractError("Standard output goes to an input of this command. Send it elsewhere.")


def save_outputs(
    result: Result, paths: Mapping[Destination, Path], sources: Sequence[Path]
) -> None:
    report = Output("Report", "report.html", lambda: report_bytes(result.view))
    outputs = {**result.outputs(), "report": report}
    wanted: list[tuple[Path, Output]] = []
    for destination, path in paths.items():
        if destination.output is None:
            wanted += [
                (path / item.filename, item) for key, item in outputs.items() if key != "rows"
            ]
        elif destination.output in outputs:
            wanted.append((path, outputs[destination.output]))
        else:
            raise ContractError(
                f"This run has nothing to write for --{destination.option}. {result.view.headline}"
            )
    _check_distinct([path for path, _ in wanted], sources)
    # These belong together, so all of them are written or none.
    with ExitStack() as drafts:
        for path, output in wanted:
            if output is not report:
                draft = drafts.enter_context(replacing(path))
                draft.write(output.content())
                draft.flush()
    for path in (path for path, output in wanted if output is report):
        write_bytes(path, report.content())


def _check_distinct(targets: Sequence[Path], sources: Sequence[Path]) -> None:
    for position, target in enumerate(targets):
        check_writable(target)
        if (file := _identity(target)) and file in map(_identity, sources):
            raise ContractError(f"{target} is an input of this command. Write to another name.")
        if target.resolve() in [other.resolve() for other in targets[:position]]:
            raise ContractError(f"Two outputs would both go to {target}. Give each its own name.")


def _identity(file: Path | int) -> tuple[int, int] | None:
    """What tells one ordinary file from another, under any name. `-` is standard input."""
    with suppress(OSError):
        status = os.stat(0 if file == Path("-") else file)  # noqa: PTH116
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
