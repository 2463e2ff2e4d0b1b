"""What a result came from: its files, columns and settings, and the version that made it."""

import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from surecut import __version__
from surecut.errors import listed
from surecut.parameters import Choice, Names, Parameter
from surecut.workflows.request import Request

_SUFFIXES = re.compile(r"\.\w+(\.(gz|bz2|xz|zip))?$", re.I)
# So many characters of a file's name, and of the settings, fit well in any folder.
_NAME_LENGTH, _SETTINGS_LENGTH = 40, 60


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

    def lines(self, parameters: Sequence[Parameter] = ()) -> list[tuple[str, str]]:
        """Labelled lines, for people. Any of the `parameters` goes by its name in the page."""
        known = {parameter.key: parameter for parameter in reversed(parameters)}
        columns = (
            f"{known[role].label if role in known else role}: {listed(names)}"
            for role, names in self.columns.items()
        )
        settings = (
            _labelled(known[key], value) if key in known else f"{key}={value!r}"
            for key, value in self.settings.items()
        )
        lines = {
            "Files": ", ".join(self.files),
            "Columns": "; ".join(columns),
            "Settings": ("; " if known else ", ").join(settings),
            "Made by": f"Surecut {self.version}, {self.job}",
        }
        return [(label, text) for label, text in lines.items() if text]

    def file_stem(self, subject: str, chosen: Collection[str]) -> str:
        """How a download's name begins: the file that it is about, the `chosen` settings, the date.

        With several files, the job and the other files come before the settings. What is too long
        to spell out ends in a checksum, so that two results still differ in name.
        """
        used = {**self.columns, **self.settings}
        others = [_SUFFIXES.sub("", name) for name in self.files if name != subject]
        given = [f"{key} {used[key]}" for key in used if key in chosen]
        settings = "_".join(map(_plain, [self.job, *others, *given] if others else given))
        name = _plain(_SUFFIXES.sub("", subject))
        parts = [_shortened(name, _NAME_LENGTH), _shortened(settings, _SETTINGS_LENGTH)]
        return "_".join(filter(None, [*parts, date.today().isoformat()]))


def _labelled(parameter: Parameter, value: object) -> str:
    if isinstance(parameter, Choice):
        value = parameter.options.get(str(value), value)
    elif isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(parameter, Names):
        value = listed(value if isinstance(value, list) else [value], most=100)
    return f"{parameter.label}: {value}"


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 9]}-{zlib.crc32(text.encode()):08x}"


def _plain(text: str) -> str:
    """What is safe in a file's name on every system."""
    return re.sub(r"[^\w.]+", "-", text).strip("-.")
