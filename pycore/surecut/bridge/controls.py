"""A workflow's parameters as the page's controls, each with the value that the run used."""

import re
from collections.abc import Collection, Sequence

from surecut.bridge.labels import with_labels
from surecut.errors import Question, SurecutError
from surecut.parameters import Choice, Names, Number, Parameter
from surecut.workflows.request import Request


def controls(
    parameters: Sequence[Parameter], request: Request, shown: Collection[str]
) -> list[dict[str, object]]:
    found = [_control(parameter, request) for parameter in parameters if parameter.key in shown]
    return [each | {"help": with_labels(str(each["help"]), parameters)} for each in found]


def problem(parameters: Sequence[Parameter], error: SurecutError) -> dict[str, object]:
    """An error as the page shows it. A question comes with a button for each answer."""
    blamed = next((each for each in parameters if each.key == error.setting), None)
    message = error.question if blamed and isinstance(error, Question) else str(error)
    shown: dict[str, object] = {
        "message": with_labels(message, parameters, error.setting),
        "setting": blamed and blamed.key,
    }
    if blamed and isinstance(error, Question):
        shown["answers"] = [
            {
                "value": blamed.coerce(value) if isinstance(blamed, Names) else value,
                "label": label,
            }
            for value, label in error.options.items()
        ]
    return shown


def _control(parameter: Parameter, request: Request) -> dict[str, object]:
    key = parameter.key
    control: dict[str, object] = {
        "key": key,
        "label": parameter.label,
        "help": parameter.help,
        "advanced": parameter.advanced,
    }
    if isinstance(parameter, Names):
        return control | _names(parameter, request)
    value = request.settings.get(key, request.used.get(key, parameter.default))
    if isinstance(parameter, Number):
        # A default that was measured on the data has more digits than its box.
        rounded = float(f"{value:.4g}") if isinstance(value, float) else value
        slider = {"min": parameter.low, "max": parameter.high, "step": parameter.step}
        return control | {"type": "number", "value": rounded, **slider}
    if isinstance(parameter, Choice):
        offered = [value, *request.offered.get(key, parameter.options)]
        options = [option for option in parameter.options.items() if option[0] in offered]
        return control | {"type": "choice", "value": value, "options": options}
    return control | {"type": "switch", "value": value}


def _names(parameter: Names, request: Request) -> dict[str, object]:
    key, tables = parameter.key, request.all_tables()
    columns = tables[0].names if tables and parameter.names_columns else ()
    value = request.used.get(key, request.settings.get(key))
    control: dict[str, object] = {
        "type": "names",
        "value": () if value is None else value,
        "options": request.offered.get(key, columns),
        "many": parameter.many,
        "numeric": parameter.metavar in ("NUMBER", "LOW:HIGH"),
        "blank": "(guess)" if value is None else "(none)",
    }
    if parameter.per_class and control["options"]:
        # Each class has a box, so an example such as b=0.1 loses its class.
        control |= {"type": "classes", "help": re.sub(r"\b\w+=", "", parameter.help)}
    return control
