"""A column that says whether the model was right, as in a log of `confidence,correct`."""

from collections import Counter

from surecut.errors import ContractError, listed, quoted
from surecut.schema.labels import TRUTH_VALUES
from surecut.schema.names import spaced
from surecut.tables import Column, fold
from surecut.tables.spelling import MISSING_TEXT

_RIGHT = {
    "correct",
    "iscorrect",
    "correctness",
    "correctly",
    "right",
    "accurate",
    "agrees",
    "agree",
}
_WRONG = {"incorrect", "wrong", "mistake", "misclassified"}
# A detector's score predicts these, and a model's confidence in its own answer is judged by them.
_FAULTS = {"hallucinated", "hallucination", "error", "failed"}
_RIGHT_NAMES = {"exact match", "em", "acc", "accuracy"}
# Each is the word for a wrong answer, then for a right one.
_VERDICTS = (("incorrect", "correct"), ("wrong", "right"), ("wrong", "correct"))
_GRADES = (("fail", "pass"), ("failed", "passed"))
_HEAD = 200
_STRAYS = 0.02


def is_outcome(column: Column, faults: bool = False) -> bool:
    """`answer_correct` is one, but `correct_answer` is a label, even if it says yes or no.

    With `faults`, so is a name such as `hallucinated`.
    """
    name = spaced(column.name).split() or [""]
    named = _RIGHT | _WRONG | (_FAULTS if faults else set())
    if name[-1] in named or " ".join(name) in _RIGHT_NAMES:
        cells = _usual_cells(column)
        return any(cells <= set(pair) for pair in (*TRUTH_VALUES, *_VERDICTS, *_GRADES))
    return not column.is_numeric and _usual_cells(column) in map(set, _VERDICTS)


def outcome_classes(column: Column) -> tuple[str, ...]:
    """How the column writes a wrong answer, and a right one."""
    cells = _usual_cells(column)
    for pair in (*TRUTH_VALUES, *_VERDICTS, *_GRADES):
        if cells <= set(pair):
            name = spaced(column.name).split() or [""]
            negated = (name[-1] in _WRONG | _FAULTS) != ("not" in name)
            return pair[::-1] if negated and pair in TRUTH_VALUES else pair
    raise ContractError(
        f"Column {quoted(column.name)} holds {listed(sorted(cells))}, which does not say whether "
        "each answer was right. Write 1 and 0, or true and false.",
        setting="outcome",
    )


def _usual_cells(column: Column) -> set[str]:
    """Without a rare stray, which is reported by its row once the column is read."""
    counts = Counter(cell for cell in map(fold, column.head(_HEAD)) if cell not in MISSING_TEXT)
    return {cell for cell, count in counts.items() if count > _STRAYS * counts.total()}
