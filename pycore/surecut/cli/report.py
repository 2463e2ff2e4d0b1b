"""`surecut report`: the HTML report of a saved rule."""

from pathlib import Path

import click

from surecut.cli.saving import REPORT, save_outputs
from surecut.workflows import inspect, run
from surecut.workflows.runner import input_path


@click.command()
@click.argument("rule", metavar="DIR|RULE", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="OUT.html",
    help="Where to write it.  [default: DIR/report.html, or RULE.html]",
)
def report(rule: Path, out: Path | None) -> None:
    result = run("inspect", rule)
    path = out or (rule / "report.html" if rule.is_dir() else rule.with_name(f"{rule.name}.html"))
    save_outputs(result, {REPORT: path}, [input_path(rule, inspect.RULE)])
    click.echo(path)
