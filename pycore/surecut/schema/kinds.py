"""What each column of a raw table holds, judged from its name and its cells."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Literal, TypeAlias

import numpy as np

from surecut.errors import ContractError
from surecut.numerics.arrays import Floats
from surecut.schema.identifiers import may_name_individual, named_like_identifier
from surecut.schema.marks import mark_of
from surecut.schema.names import spaced
from surecut.schema.text import UNSPACED
from surecut.schema.times import holds_dates, seconds
from surecut.tables import Column, Table
from surecut.tables.spelling import is_number

ColumnKind: TypeAlias = Literal[
    "numeric", "categorical", "text", "date", "identifier", "split", "constant"
]

SAMPLE_SIZE = 200
# Fewer rows than this are often all different by chance.
MIN_IDENTIFIERS = 20
FEW_VALUES = 50
# Fewer values than this, such as `1 year` to `10 years`, do well enough as categories.
FEW_MEASUREMENTS = 15

_CODE_NAME = re.compile(r"(^| )(zip|zipcode|postcode|code)$")
_RANGE = re.compile(r"[<>≤≥= ]*[\d.]+ ?(\+|[-–] ?[\d.]+|or \w+)?")
_MEASUREMENT = re.compile(r"[<>≤≥~]? ?[-+−]?[$€£¥]?\d[\d., ]*(?P<unit>[^\d\s.,]{0,7}[23²³]?)")
_ORDINALS = {"st", "nd", "rd", "th"}
# Left to compile on first use, since its wide ranges would slow every start.
_SPACED_WORD = f"[{UNSPACED}]|[^\\s{UNSPACED}]+"


def column_kinds(table: Table, leave_out: Collection[str] = ()) -> dict[str, ColumnKind]:
    """The kind of every column that is not named in `leave_out`."""
    return {
        column.name: column_kind(column) for column in table.columns if column.name not in leave_out
    }


def column_kind(column: Column) -> ColumnKind:
    """Identifiers, train/test marks ("split") and constant columns are never made features."""
    if not column.is_numeric:
        _refuse_spoilt_numbers(column)
        return kind_of_words(column)
    try:
        return _kind_of_numbers(column)
    except ContractError:
        if named_like_identifier(column.name) or _are_ranges(column):
            return kind_of_words(column)
        raise


def comparable(table: Table, kinds: Mapping[str, ColumnKind]) -> dict[str, Floats]:
    """The features other than text, as numbers that are equal where the cells are."""
    readers: dict[str, Callable[[Column], Floats]] = {
        "numeric": lambda column: column.numbers(missing=True),
        "categorical": lambda column: column.categories(missing=True).codes.astype(np.float64),
        "date": seconds,
    }
    return {
        name: readers[kind](table.column(name)) for name, kind in kinds.items() if kind in readers
    }


def _kind_of_numbers(column: Column) -> ColumnKind:
    values = column.numbers(missing=True)
    present = values[~np.isnan(values)]
    if not len(present) or (len(present) == len(values) and present.min() == present.max()):
        return "constant"
    if holds_dates(column):
        return "date"
    if (present != np.floor(present)).any():
        return "numeric"
    distinct = len(np.unique(present))
    if named_like_identifier(column.name):
        return "identifier" if _too_many_for_categories(distinct, len(present)) else "categorical"
    if _CODE_NAME.search(spaced(column.name)):
        return "categorical"
    counts_rows = float(present.max()) - float(present.min()) < 1.05 * len(present)
    return (
        "identifier" if counts_rows and distinct == len(present) >= MIN_IDENTIFIERS else "numeric"
    )


def kind_of_words(column: Column) -> ColumnKind:
    """The kind of a column whose cells are not taken as numbers. It refuses nothing."""
    names, codes, _ = column.categories(missing=True)
    distinct, present = len(names), int(np.count_nonzero(codes >= 0))
    if distinct + (present < column.size) < 2:
        return "constant"
    if distinct > 1 and all(map(mark_of, names)):
        return "split"
    if column.is_dated:
        return "date"
    sample = names[:: distinct // SAMPLE_SIZE + 1]
    many = _too_many_for_categories(distinct, present)
    words = np.mean([len(re.findall(_SPACED_WORD, text)) for text in sample])
    # A `subject` of several words is an e-mail's, and no person.
    sentence = words >= 2.5 and may_name_individual(column.name)
    if many and named_like_identifier(column.name) and not sentence:
        return "identifier"
    mostly_different = distinct > present / 2
    # The fewer words a cell has, the more the cells must differ: job titles are categories.
    phrases = words >= 3 and distinct > present / 20
    if (many and (words >= 6 or phrases)) or (words >= 1.5 and mostly_different):
        return "text"
    return "identifier" if mostly_different and distinct >= MIN_IDENTIFIERS else "categorical"


def _are_ranges(column: Column) -> bool:
    """A few numbers with bands such as `3+` among them. Any other word there is a mistake."""
    names = column.categories(missing=True).names
    few = not _too_many_for_categories(len(names), column.size)
    return few and all(_RANGE.fullmatch(name) for name in names)


def _too_many_for_categories(distinct: int, rows: int) -> bool:
    return distinct > min(FEW_VALUES, rows / 4)


def _refuse_spoilt_numbers(column: Column) -> None:
    """Measurements with words among them, or with their unit, must not pass for categories."""
    coded = named_like_identifier(column.name) or _CODE_NAME.search(spaced(column.name))
    names, codes, _ = column.categories(missing=True)
    if coded or column.is_dated or len(names) <= FEW_MEASUREMENTS:
        return
    sample = names[:: len(names) // SAMPLE_SIZE + 1]
    measured = [found for found in map(_MEASUREMENT.fullmatch, sample) if found]
    units = {found["unit"].casefold() for found in measured}
    if len(measured) >= 0.8 * len(sample) and len(units) <= 3 and units.isdisjoint(_ORDINALS):
        words = np.array([not is_number(name) for name in names])[codes] & (codes >= 0)
        column.refuse(words, "among numbers", "Leave only the number in each cell, or nothing")
