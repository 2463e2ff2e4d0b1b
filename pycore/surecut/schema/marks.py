"""A column that marks each row for training, validation or testing: the user's own split."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Bools, Indices
from surecut.schema.labels import TRUTH_VALUES
from surecut.schema.names import spaced
from surecut.tables import Column, Table, fold

_SPELLINGS = {
    "train": re.compile(r"train(ing)?|fit", re.I),
    "calibrate": re.compile(r"cal(ib(rat(e|ion))?)?", re.I),
    "certify": re.compile(r"certif(y|ication)", re.I),
    "validate": re.compile(r"val(id(ate|ation)?)?|dev", re.I),
    "test": re.compile(r"test(ing)?|eval|hold.?out", re.I),
}
# A column of yes and no that says the same.
_FLAG_NAME = re.compile(
    r"(is|in|used (for|in)) ((?P<training>train(ing)?)|test|val(id(ation)?)?|hold ?out)( set)?"
)


def mark_of(cell: str) -> str | None:
    return next((mark for mark, usual in _SPELLINGS.items() if usual.fullmatch(cell.strip())), None)


def guess_training_marks(table: Table, taken: Collection[str] = ()) -> Column | None:
    """A column that marks some rows as used for training, and others as held out."""
    for column in table.columns:
        if column.name in taken:
            continue
        worded = not column.is_numeric and any(map(mark_of, column.head(200)))
        if worded or _FLAG_NAME.fullmatch(spaced(column.name)):
            marks, codes = _marks(column)
            # A few rows with no mark must not hide the others. `allowed_parts` points them out.
            if {"train"} < set(marks.tolist()) - {""} and np.mean((marks != "")[codes]) > 0.5:
                return column
    return None


def allowed_parts(column: Column, parts: Sequence[str]) -> Bools:
    """[rows, parts]: which of `parts`, such as train, calibrate, certify and test, a row may join.

    A part that no row is marked for is cut from the validation rows or, failing those, from the
    earliest part that has rows. Training rows join nothing where nothing is trained.
    """
    marks, codes = _marks(column)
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


def _marks(column: Column) -> tuple[NDArray[np.str_], Indices]:
    """The mark of each spelling, empty for none, and each row's spelling."""
    spellings, codes = column.distinct
    flags = {}
    if flag := _FLAG_NAME.fullmatch(spaced(column.name)):
        no_and_yes = ("validate", "train") if flag["training"] else ("train", "validate")
        flags = {word: no_and_yes[at] for pair in TRUTH_VALUES for at, word in enumerate(pair)}
    return np.array([mark_of(cell) or flags.get(fold(cell), "") for cell in spellings]), codes
