"""The command and the Python that repeat a run on the desktop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from surecut.jobs import JOBS
from surecut.parameters import Names, python_name
from surecut.workflows import catalogue
from surecut.workflows.quoting import command_line
from surecut.workflows.request import Request, Slot


@dataclass(frozen=True)
class Recipe:
    job: str
    files: Mapping[Slot, Sequence[str]]
    settings: Mapping[str, object]

    @classmethod
    def of_run(cls, job: str, files: Mapping[Slot, Sequence[str]], request: Request) -> "Recipe":
        """Keeps the settings that the run read and that the desktop would not assume."""
        settings: dict[str, object] = {**request.reading.given}
        for parameter in catalogue.workflow(job).parameters:
            if (value := request.used.get(parameter.key)) is None:
                continue
            if isinstance(parameter, Names):
                names = parameter.coerce(value)
                if parameter.key in request.settings or len(names) == 1:
                    settings[parameter.key] = list(names) if len(names) > 1 else "".join(names)
            elif parameter.key in request.settings or value != parameter.default:
                settings[parameter.key] = value
        return cls(job, files, settings)

    @classmethod
    def of_refusal(
        cls, job: str, files: Mapping[Slot, Sequence[str]], request: Request
    ) -> "Recipe":
        """Keeps the user's choices and the columns found, but no default that suits only a tab."""
        found = cls.of_run(job, files, request).settings
        roles = {each.key for each in catalogue.workflow(job).parameters if isinstance(each, Names)}
        columns = {key: value for key, value in found.items() if key in roles}
        return cls(job, files, {**request.reading.given, **request.settings, **columns})

    def command(self) -> str:
        words = ["surecut", JOBS[self.job].command]
        words += [f"./{name}" if name.startswith("-") else name for name in self._positional()]
        for key, value in self._options().items():
            option = key.replace("_", "-")
            if isinstance(value, bool):
                words.append(f"--{option}" if value else f"--no-{option}")
            else:
                for item in value if isinstance(value, list) else [value]:
                    words += [f"--{option}", str(item)]
        for destination in catalogue.workflow(self.job).destinations:
            if destination.option == "out":
                words += ["--out", destination.example]
        return command_line(words)

    def python(self) -> str:
        function = JOBS[self.job].function
        arguments = [*([] if function else [repr(self.job)]), *map(repr, self._positional())]
        arguments += [f"{python_name(key)}={value!r}" for key, value in self._options().items()]
        call = f"surecut.{function or 'run'}({', '.join(arguments)})"
        return f"import surecut\n\nresult = {call}\nprint(result.headline)\n"

    def _positional(self) -> list[str]:
        return [name for slot, names in self.files.items() if not slot.option for name in names]

    def _options(self) -> dict[str, object]:
        files = {slot.key: names[0] for slot, names in self.files.items() if slot.option}
        return {**files, **self.settings}
