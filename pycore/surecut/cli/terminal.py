"""A view and a progress bar in the terminal. Rich is imported only when one is drawn."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from surecut.errors import Question
from surecut.steps import Progress
from surecut.workflows.quoting import command_line
from surecut.workflows.view import View

DETAIL_ROWS = 20

_TONES = {"good": "bold", "caution": "bold yellow", "void": "bold red", "alarm": "bold red"}
_SEVERITIES = {"note": "Note", "caution": "Caution", "void": "Also voids the promise"}
_BESIDE_THE_VALUES = ("headline", "findings", "notes", "assumptions", "provenance")
# A class name or a rule's saved text must not be able to drive the terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def print_json(view: View) -> None:
    text = view.text()
    print(json.dumps({**view.values, **{key: text[key] for key in _BESIDE_THE_VALUES}}))


def question_text(question: Question) -> str:
    """The question, and under it the option that gives each answer."""
    name = question.setting.replace("_", "-")
    answers = {
        _option(name, value): "" if label == value else label
        for value, label in question.options.items()
    }
    width = max(map(len, answers), default=0)
    lines = [f"  {option:{width}}  {label}".rstrip() for option, label in answers.items()]
    return "\n".join(map(_plain, [f"Error: {question.question}", "Answer with one of:", *lines]))


def _option(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    values = value if isinstance(value, tuple) else [value]
    return command_line(word for item in values for word in (f"--{name}", str(item)))


def print_view(view: View, *, to_stderr: bool = False) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(stderr=to_stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    console.print(_plain(view.headline), style=_TONES[view.tone], soft_wrap=True, end="\n\n")
    figures = Table.grid(padding=(0, 2))
    for style in ("", "bold", "dim"):
        figures.add_column(style=style, overflow="fold")
    for figure in view.figures:
        figures.add_row(*map(_plain, (figure.label, figure.text, figure.help)))
    console.print(figures)
    for detail in view.details:
        console.print(f"\n{_plain(detail.title)}", style="bold")
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for title in detail.header:
            table.add_column(_plain(title), overflow="fold")
        for row in detail.rows[:DETAIL_ROWS]:
            table.add_row(*map(_plain, row))
        console.print(table)
        if len(detail.rows) > DETAIL_ROWS:
            console.print(f"and {len(detail.rows) - DETAIL_ROWS:,} more; the report has them all")
    for finding in view.remarks:
        console.print()
        console.print(_plain(f"{_SEVERITIES[finding.severity]}: {finding.message}"), soft_wrap=True)
    origin = (
        [f"{label}: {text}" for label, text in view.provenance.lines()] if view.provenance else []
    )
    for title, lines in (("What this rests on", view.assumptions), ("What this came from", origin)):
        if lines:
            console.print(f"\n{title}", style="bold")
        for line in lines:
            console.print(f"- {_plain(line)}", style="dim", soft_wrap=True)


@contextmanager
def progress_bar(*, shown: bool = True) -> Iterator[Callable[[Progress], None]]:
    if not (shown and sys.stderr.isatty()):
        yield lambda progress: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("Starting", total=1)
        yield lambda progress: display.update(
            task, description=_plain(progress.label), completed=progress.fraction or 0
        )


def _plain(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS)
