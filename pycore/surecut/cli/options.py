"""A workflow's slots, parameters and destinations as Click arguments and options."""

from pathlib import Path
from typing import Any

import click

from surecut.parameters import Choice, Names, Number, Parameter
from surecut.tables.spelling import parse_number
from surecut.workflows.reading import READING
from surecut.workflows.request import TABLE, Slot
from surecut.workflows.workflow import Destination, Workflow


def options_of(workflow: Workflow) -> list[click.Parameter]:
    everyday_first = sorted(workflow.parameters, key=lambda parameter: parameter.advanced)
    reads_tables = any(TABLE in slot.accepts for slot in workflow.inputs)
    return [
        *map(_slot_option, workflow.inputs),
        *map(destination_option, workflow.destinations),
        *map(_setting_option, everyday_first),
        *map(_setting_option, READING if reads_tables else ()),
    ]


def destination_option(destination: Destination) -> click.Option:
    return click.Option(
        [_flag(destination.option)],
        type=click.Path(path_type=Path),
        metavar=destination.metavar,
        help=destination.help,
    )


def _slot_option(slot: Slot) -> click.Parameter:
    if slot.option:
        return click.Option([_flag(slot.key)], metavar="FILE", help=f"{slot.label}. {slot.help}")
    return click.Argument([slot.key], nargs=-1 if slot.many else 1, required=not slot.optional)


def _setting_option(parameter: Parameter) -> click.Option:
    """No option has a default here: a workflow must be able to tell what the user chose."""
    flag, help = _flag(parameter.key), parameter.help or f"{parameter.label}."
    if isinstance(parameter, Names):
        return click.Option([flag], multiple=True, metavar=parameter.metavar, help=help)
    if isinstance(parameter, Number):
        return click.Option(
            [flag],
            callback=_number,
            metavar="N" if parameter.integer else "X",
            help=f"{help}  [default: {parameter.default_text or f'{parameter.default:g}'}]",
        )
    if isinstance(parameter, Choice):
        default = parameter.default_text or parameter.default
        choices = f"One of: {', '.join(parameter.options)}.  [default: {default}]"
        return click.Option([flag], metavar="NAME", help=f"{help} {choices}")
    if parameter.default_text:
        help += f"  [default: {parameter.default_text}]"
    return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=help)


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _number(context: click.Context, option: click.Parameter, text: Any) -> object:
    """Takes `5%` too. What is not a number is passed on, for the parameter to refuse."""
    number = None if text is None else parse_number(text, ".")
    if number is None:
        return text
    return int(number) if number.is_integer() else number
