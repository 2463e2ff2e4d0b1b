"""What each column of a raw table holds, judged from its name and its cells."""

import re
from collections.abc import Collection
from typing import Literal, TypeAlias

import numpy as np

from surecut.errors import ContractError
from surecut.models.encoders import counts_from_1970
from surecut.models.text import UNSPACED
from surecut.tables import Column, Table

ColumnKind: TypeAlias = Literal[
    "numeric", "categorical", "text", "date", "identifier", "split", "constant"
]

SAMPLE_SIZE = 200
# Fewer rows than this are often all different by chance.
MIN_IDENTIFIERS = 20
FEW_VALUES = 50

_IDENTIFIER_NAME = re.compile(
    r"(^| )(id|uuid|guid|ssn|idx)$|^id |^unnamed \d+$"
    r"|^(index|key|row|rownames?|e ?mail( address)?|phone|((first|last|full|user|sur) ?)?name)$"
    r"|^(patient|customer|client|user|participant|session|household)$"
    r"|^(row|serial|account|customer|phone|order|invoice|ticket|case|event) (no|num|number)$"
)
_CODE_NAME = re.compile(r"(^| )(zip|zipcode|postcode|code)$")
_TIME_NAME = re.compile(r"time|date|epoch|(^| )(ts|at|created|updated)$")
_SPLIT_VALUE = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval|hold.?out", re.I)
_RANGE = re.compile(r"[<>≤≥= ]*[\d.]+ ?(\+|[-–] ?[\d.]+|or \w+)?")
_SPACED_WORD = re.compile(f"[{UNSPACED}]|[^\\s{UNSPACED}]+")


def column_kinds(table: Table, leave_out: Collection[str] = ()) -> dict[str, ColumnKind]:
    """The kind of every column that is not named in `leave_out`."""
    return {
        column.name: column_kind(column) for column in table.columns if column.name not in leave_out
    }


def column_kind(column: Column) -> ColumnKind:
    """Identifiers, train/test marks ("split") and constant columns are never made features."""
    if not column.is_numeric:
        return _kind_of_words(column)
    try:
        return _kind_of_numbers(column)
    except ContractError:
        if named_like_identifier(column) or _are_ranges(column):
            return _kind_of_words(column)
        raise


def named_like_identifier(column: Column) -> bool:
    return bool(_IDENTIFIER_NAME.search(_spaced(column.name)))


def _kind_of_numbers(column: Column) -> ColumnKind:
    values = column.numbers(missing=True)
    present = values[~np.isnan(values)]
    if not len(present) or (len(present) == len(values) and present.min() == present.max()):
        return "constant"
    name = _spaced(column.name)
    if _TIME_NAME.search(name) and counts_from_1970(column):
        return "date"
    if (present != np.floor(present)).any():
        return "numeric"
    distinct = len(np.unique(present))
    if named_like_identifier(column):
        return "identifier" if _too_many_for_categories(distinct, len(present)) else "categorical"
    if _CODE_NAME.search(name):
        return "categorical"
    counts_rows = float(present.max()) - float(present.min()) < 1.05 * len(present)
    return (
        "identifier" if counts_rows and distinct == len(present) >= MIN_IDENTIFIERS else "numeric"
    )


def _kind_of_words(column: Column) -> ColumnKind:
    names, codes, _ = column.categories(missing=True)
    distinct, present = len(names), int(np.count_nonzero(codes >= 0))
    if distinct + (present < column.size) < 2:
        return "constant"
    if distinct > 1 and all(map(_SPLIT_VALUE.fullmatch, names)):
        return "split"
    if column.is_dated:
        return "date"
    sample = names[:: distinct // SAMPLE_SIZE + 1]
    many = _too_many_for_categories(distinct, present)
    if many and named_like_identifier(column):
        return "identifier"
    words = np.mean([len(_SPACED_WORD.findall(text)) for text in sample])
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


def _spaced(name: str) -> str:
    """`customerID` and `Customer_id` both give `customer id`."""
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
