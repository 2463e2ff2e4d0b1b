"""The settings that every job takes, which overrule the guesses made in reading its files."""

from collections.abc import Mapping

from surecut.parameters import Names
from surecut.tables import ReadOptions

SEPARATOR = Names(
    "separator",
    "Separator",
    help="What stands between cells: comma, semicolon, tab, bar, space, none, or any one "
    "character. Guessed unless given.",
    metavar="CHAR",
    advanced=True,
)
ENCODING = Names(
    "encoding",
    "Encoding",
    help="How the file's letters are stored, such as utf-8, cp1252, cp1251, shift_jis or gbk. "
    "Guessed unless given.",
    metavar="NAME",
    advanced=True,
)
SHEET = Names(
    "sheet",
    "Sheet",
    help="The workbook's sheet, zip's file, ROOT file's tree or .npz's array to read, by name or "
    "by number from 1.",
    metavar="NAME",
    advanced=True,
)
READING = (SEPARATOR, ENCODING, SHEET)


def read_options(settings: Mapping[str, object]) -> ReadOptions:
    names = (one.coerce(settings.get(one.key) or ()) for one in READING)
    separator, encoding, sheet = (next(iter(given), None) for given in names)
    return ReadOptions(separator, encoding, sheet)
