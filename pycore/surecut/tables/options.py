"""What a user may say about a file, to overrule the reader's guesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from surecut.errors import ContractError, listed, quoted

# The unit separator, which no text holds: splitting at it leaves one column.
NO_SEPARATOR = "\x1f"
SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "bar": "|",
    "space": " ",
    "none": NO_SEPARATOR,
}


@dataclass(frozen=True)
class ReadOptions:
    """Each is guessed where it is None, and ignored by a format that has no use for it.

    `sheet` names a workbook's sheet, a file in a zip, or an array in an `.npz`. With
    `on_bad_row`, a line of CSV that is no row is reported to it, and read as a blank one. In a
    `growing` CSV file, a last line with no line end is still being written, and is left out.
    """

    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    on_bad_row: Callable[[ContractError], None] | None = None
    growing: bool = False

    def __post_init__(self) -> None:
        if (mark := self.delimiter) is not None and (len(mark) != 1 or mark in '"\r\n\0'):
            raise ContractError(
                f"separator must be one character or one of {listed(SEPARATOR_NAMES)}, but it is "
                f"{quoted(self.separator)}.",
                setting="separator",
            )
        try:
            "\n".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise ContractError(
                f"There is no encoding called {quoted(self.encoding)}. Give one such as 'utf-8', "
                "'cp1252', 'cp1251', 'shift_jis' or 'gbk'.",
                setting="encoding",
            ) from None

    @property
    def delimiter(self) -> str | None:
        """The character that `separator` names."""
        if self.separator is None:
            return None
        return {**SEPARATOR_NAMES, "\\t": "\t"}.get(self.separator, self.separator)

    @property
    def given(self) -> dict[str, str]:
        return {key: value for key, value in vars(self).items() if isinstance(value, str)}

    def report(self, error: ContractError) -> None:
        if self.on_bad_row is None:
            raise error from None
        self.on_bad_row(error)

    def chosen(self, parts: Sequence[str], name: str) -> str | None:
        """The one of a file's parts that `sheet` names, in any letter case, or counts from 1."""
        if self.sheet is None or self.sheet in parts:
            return self.sheet
        known = {str(number): part for number, part in enumerate(parts, 1)}
        known |= {part.strip().casefold(): part for part in parts}
        if (found := known.get(self.sheet.strip().casefold())) is None:
            raise ContractError(
                f"{name} has no sheet {quoted(self.sheet)}. Choose one of {listed(parts, 20)}.",
                setting="sheet",
            )
        return found


GUESSED = ReadOptions()
