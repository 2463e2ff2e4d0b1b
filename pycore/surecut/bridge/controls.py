"""A workflow's parameters as the page's controls, each with the value that the run used."""

from surecut.parameters import Choice, Names, Number, Parameter
from surecut.workflows.request import Request


def controls(
    parameters: tuple[Parameter, ...], request: Request, problem: str
) -> list[dict[str, object]]:
    """A run that failed may not have reached the setting that would mend it, so all are shown."""
    return [
        {**_control(parameter, request), "blamed": f"the {parameter.key} setting" in problem}
        for parameter in parameters
        if problem or parameter.key in request.used
    ]


def _control(parameter: Parameter, request: Request) -> dict[str, object]:
    key = parameter.key
    shared = {"key": key, "label": parameter.label, "help": parameter.help}
    control: dict[str, object] = {**shared, "advanced": parameter.advanced}
    if isinstance(parameter, Names):
        value = request.used.get(key, request.settings.get(key, ()))
        options = request.offered.get(key, _column_names(parameter, request))
        return control | {
            "type": "names",
            "value": value,
            "options": options,
            "many": parameter.many,
        }
    control["value"] = request.used.get(key, request.settings.get(key, parameter.default))
    if isinstance(parameter, Number):
        slider = {"min": parameter.low, "max": parameter.high, "step": parameter.step}
        return control | {"type": "number", **slider}
    if isinstance(parameter, Choice):
        return control | {"type": "choice", "options": list(parameter.options.items())}
    return control | {"type": "switch"}


def _column_names(parameter: Names, request: Request) -> tuple[str, ...]:
    tables = request.all_tables()
    return tables[0].names if tables and parameter.metavar == "COL" else ()
