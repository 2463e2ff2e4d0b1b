"""A file that the page has opened, which is read again when a reading setting changes."""

import io
from collections.abc import Mapping, Sequence

from surecut.errors import ContractError
from surecut.steps import Steps
from surecut.tables import ReadOptions, Table
from surecut.tables.options import GUESSED, SEPARATOR_NAMES
from surecut.workflows.reading import ENCODING, READING, SEPARATOR, SHEET
from surecut.workflows.request import Input
from surecut.workflows.runner import unpack_input

# The bytes of a larger file are let go, since the tab needs the room.
KEPT_BYTES = 100 << 20


class OpenedFile:
    """`item` is None while the file cannot be read, and `parts` are its sheets, once known."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.item: Input | None = None
        self.parts: tuple[str, ...] = ()
        self._content: bytes | None = content
        self._options = GUESSED

    def read(self, options: ReadOptions) -> Steps[Input]:
        if self.item is not None and options == self._options:
            return self.item
        if self._content is None:
            raise ContractError(
                f"{self.name} is too large for the page to read in another way. Save it as "
                "comma-separated UTF-8, or run the job on the desktop.",
                setting=next(iter(options.given), SEPARATOR.key),
            )
        item = yield from unpack_input(io.BytesIO(self._content), self.name, options)
        self.item, self._options = item, options
        if isinstance(item, Table) and item.sheets:
            self.parts = item.sheets
        if len(self._content) > KEPT_BYTES:
            self._content = None
        return item


def is_mendable(error: ContractError) -> bool:
    """Whether another way of reading could get past this error."""
    return error.setting in {parameter.key for parameter in READING}


def reading_controls(
    files: Sequence[OpenedFile], settings: Mapping[str, object], blamed: str | None = None
) -> list[dict[str, object]]:
    """A workbook offers its sheets, and any other table its separator and encoding."""
    sheets = [*dict.fromkeys(part for file in files for part in file.parts)]
    has_text = any(isinstance(file.item, Table | None) and not file.parts for file in files)
    offered = {SEPARATOR: [*SEPARATOR_NAMES], ENCODING: [], SHEET: sheets}
    shown = {SEPARATOR: has_text, ENCODING: has_text, SHEET: len(sheets) > 1}
    return [
        {
            "type": "names",
            "key": setting.key,
            "label": setting.label,
            "help": setting.help,
            "advanced": setting is not SHEET,
            "value": setting.coerce(settings.get(setting.key, ())),
            "options": offered[setting],
            "many": False,
            "blank": "(guess)",
            "reading": True,
        }
        for setting in READING
        if shown[setting] or setting.key in (blamed, *settings)
    ]
