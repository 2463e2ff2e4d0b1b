"""Which class a decision is meant to find."""

import numpy as np

from surecut.errors import ContractError, Question, listed, quoted
from surecut.numerics.arrays import Indices
from surecut.schema.score_meaning import conventional_class, named_class
from surecut.tables import fold
from surecut.tables.spelling import is_number

_MINORITY = 1 / 3
# A class 1 with this share more likely marks the ordinary rows, as in an isolation forest.
_NEARLY_ALL = 0.9
_MOST_OPTIONS = 20


def guess_sought(classes: tuple[str, ...], labels: Indices, score: str | None) -> str | None:
    """Of two classes the usual positive or a clear minority; else what a lone `score` names."""
    if len(classes) == 2:
        shares = np.array([np.mean(labels == 0), np.mean(labels == 1)])
        minority = classes[int(shares.argmin())] if shares.min() <= _MINORITY else None
        if found := conventional_class(classes) or minority:
            doubtful = is_number(found) and shares[classes.index(found)] > _NEARLY_ALL
            return None if doubtful else found
    return named_class(score, classes) if score else None


def sought_position(classes: tuple[str, ...], name: str | None) -> int:
    alike = [each for each in classes if name is not None and fold(each) == fold(name)]
    if name in alike or len(alike) == 1:
        return classes.index(name if name in alike else alike[0])
    found = "Nothing says which class to find" if name is None else f"No label is {quoted(name)}"
    if len(classes) > _MOST_OPTIONS:
        message = f"{found}. Choose one of {listed(classes)} with the positive setting."
        raise ContractError(message, setting="positive")
    options = {each: each for each in classes}
    raise Question(f"{found}. Which class is it?", setting="positive", options=options)


def names_the_other(score: str, classes: tuple[str, ...], position: int) -> bool:
    """Whether low scores mean the sought class, as those of `p_ham` mean spam."""
    return len(classes) == 2 and named_class(score, classes) == classes[1 - position]
