"""A column that marks each row for training, validation or testing: the user's own split."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Bools
from surecut.tables import Column, Table

_SPELLINGS = {
    "train": re.compile(r"train(ing)?|fit", re.I),
    "calibrate": re.compile(r"cal(ib(rat(e|ion))?)?", re.I),
    "certify": re.compile(r"certif(y|ication)", re.I),
    "validate": re.compile(r"val(id(ate|ation)?)?|dev", re.I),
    "test": re.compile(r"test(ing)?|eval|hold.?out", re.I),
}


def mark_of(cell: str) -> str | None:
    return next((mark for mark, usual in _SPELLINGS.items() if usual.fullmatch(cell.strip())), None)


def guess_training_marks(table: Table, taken: Collection[str] = ()) -> Column | None:
    """A column that marks some rows as used for training, and others as held out."""
    for column in table.columns:
        if column.name not in taken and mark_of(column.head(1)[0]):
            marks = set(map(mark_of, column.distinct.spellings))
            if None not in marks and {"train"} < marks:
                return column
    return None


def allowed_parts(column: Column, parts: Sequence[str]) -> Bools:
    """[rows, parts]: which of `parts`, such as train, calibrate, certify and test, a row may join.

    A part that no row is marked for is cut from the validation rows or, failing those, from the
    earliest part that has rows. Training rows join nothing where nothing is trained.
    """
    spellings, codes = column.distinct
    marks = np.array([mark_of(cell) or "" for cell in spellings])
    advice = f"Mark each row as one of {listed(_SPELLINGS)}"
    column.refuse((marks == "")[codes], "which is no part of a split", advice)
    allowed = marks[:, None] == np.array(parts)
    validating = marks == "validate"
    marked = allowed.any(axis=0)
    if not marked.any() and not validating.any():
        raise ContractError(
            f"Column {quoted(column.name)} marks every row for training, which leaves none to "
            "certify with. Give rows that the model was not trained on."
        )
    if validating.any():
        held_out = ~marked & (np.array(parts) != "train")
        allowed[validating] = held_out if held_out.any() else np.array(parts) == "calibrate"
    donor = allowed[:, np.argmax(allowed.any(axis=0))].copy()
    allowed[donor] |= ~allowed.any(axis=0)
    return np.asarray(allowed[codes])
