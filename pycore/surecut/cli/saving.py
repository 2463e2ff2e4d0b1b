"""Writing a result's files: all of them or none, and never over an input."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from surecut.errors import ContractError
from surecut.files import replacing
from surecut.workflows.report import report_html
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


def save_outputs(
    result: Result, paths: Mapping[Destination, Path], sources: Sequence[Path]
) -> None:
    report = Output("Report", "report.html", lambda: report_html(result.view).encode())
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
    with ExitStack() as drafts:
        for path, output in wanted:
            draft = drafts.enter_context(replacing(path))
            draft.write(output.content())
            draft.flush()


def _check_distinct(targets: Sequence[Path], sources: Sequence[Path]) -> None:
    for position, target in enumerate(targets):
        if target.is_file() and any(path.exists() and target.samefile(path) for path in sources):
            raise ContractError(f"{target} is an input of this command. Write to another name.")
        if target.resolve() in [other.resolve() for other in targets[:position]]:
            raise ContractError(f"Two outputs would both go to {target}. Give each its own name.")
