"""A view and a progress bar in the terminal. Rich is imported only when one is drawn."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from surecut.steps import Progress
from surecut.workflows.result import View

DETAIL_ROWS = 20

_TONES = {"good": "bold", "caution": "bold yellow", "alarm": "bold red"}
# A class name or a rule's saved text must not be able to drive the terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def print_json(view: View) -> None:
    print(json.dumps({**view.values, "headline": view.headline, "notes": list(view.notes)}))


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
    for note in view.notes:
        console.print(f"\nNote: {_plain(note)}", soft_wrap=True)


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
