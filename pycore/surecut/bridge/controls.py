"""A workflow's parameters as the page's controls, each with the value that the run used."""

from collections.abc import Sequence

from surecut.errors import Question, SurecutError, listed
from surecut.jobs import JOBS
from surecut.parameters import Choice, Names, Number, Parameter
from surecut.workflows.request import Request


def controls(
    parameters: tuple[Parameter, ...], request: Request, error: SurecutError | None
) -> list[dict[str, object]]:
    """A run that failed may not have reached the setting that would mend it, so all are shown."""
    # A question has its own buttons, so its setting stays among the others.
    blamed = error.setting if error and not isinstance(error, Question) else None
    return [
        {**_control(parameter, request), "blamed": parameter.key == blamed}
        for parameter in parameters
        if error or parameter.key in request.used
    ]


def problem(parameters: tuple[Parameter, ...], error: SurecutError) -> dict[str, object]:
    """An error as the page shows it. A question comes with a button for each answer."""
    if isinstance(error, Question):
        for parameter in (each for each in parameters if each.key == error.setting):
            # Names travel as a list, which keeps them out of the page's address.
            answers = [
                [parameter.coerce(value) or [""] if isinstance(parameter, Names) else value, label]
                for value, label in error.options.items()
            ]
            return {"message": error.question, "setting": error.setting, "answers": answers}
    return {"message": str(error)}


def which_job(names: Sequence[str], likely: Sequence[str]) -> dict[str, object]:
    """The question for files that could be meant for several jobs."""
    return {
        "message": f"It is not clear what you want from {listed(names)}. Choose a job.",
        "setting": "job",
        "answers": [[job, JOBS[job].title] for job in likely],
    }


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
    return tables[0].names if tables and parameter.names_columns else ()
