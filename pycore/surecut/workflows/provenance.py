"""What a result came from: its files, columns and settings, and the version that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from surecut import __version__
from surecut.errors import listed
from surecut.parameters import Names, Parameter
from surecut.workflows.request import Request


@dataclass(frozen=True)
class Provenance:
    """What a result came from.

    Attributes
    ----------
    job : str
        The job's name, as `surecut.run` takes it.
    files : list of str
        The inputs' names, without their folders.
    columns : dict
        The columns in each role, whether they were named or found.
    settings : dict
        Every other setting that the run read, defaults included.
    version : str
        The version of Surecut.
    """

    job: str
    files: Sequence[str]
    columns: Mapping[str, Sequence[str]]
    settings: Mapping[str, object]
    version: str = __version__

    @classmethod
    def of_run(cls, job: str, parameters: Sequence[Parameter], request: Request) -> Self:
        columns = {}
        settings: dict[str, object] = {**request.reading.given}
        for parameter in parameters:
            if (value := request.used.get(parameter.key)) is None:
                continue
            if not isinstance(parameter, Names):
                settings[parameter.key] = value
            elif names := list(parameter.coerce(value)):
                if parameter.names_columns:
                    columns[parameter.key] = names
                elif not parameter.quotes_data:
                    settings[parameter.key] = names if parameter.many else names[0]
        return cls(job, list(request.file_names), columns, settings)

    def lines(self) -> list[tuple[str, str]]:
        """Labelled lines, for people."""
        lines = {
            "Files": ", ".join(self.files),
            "Columns": "; ".join(
                f"{role}: {listed(names)}" for role, names in self.columns.items()
            ),
            "Settings": ", ".join(f"{key}={value!r}" for key, value in self.settings.items()),
            "Made by": f"Surecut {self.version}, {self.job}",
        }
        return [(label, text) for label, text in lines.items() if text]
