"""Which of a table's columns hold the classes' scores, and whether they are probabilities."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.schema.class_names import Family, class_key, families
from surecut.schema.names import words
from surecut.stats.probabilities import Unit, adds_up
from surecut.tables import Column, Table

PROBABILITY_WORDS = {"p", "pr", "prob", "proba", "probs", "probability", "probabilities", "softmax"}
LOGPROB_WORDS = {"logprob", "logprobs", "logp", "loglikelihood"}
LOGIT_WORDS = {"logit", "logits", "log", "margin", "decision", "odds"} | LOGPROB_WORDS
_SAMPLE_ROWS = 2_000


def sample_of(table: Table) -> Table:
    """Rows from all through the table, which may be sorted."""
    return table.take(np.arange(0, table.n_rows, table.n_rows // _SAMPLE_ROWS + 1))


def find_class_columns(sample: Table, label: Column, taken: Sequence[str] = ()) -> list[str]:
    """The columns named after the values of `label`, and those of classes that it lacks."""
    names = [c.name for c in sample.columns if c.name not in taken and c.name != label.name]
    found = families(names, _spellings(label))
    found = [f for f in found if any(sample.column(name).is_numeric for name in f.matched)]
    if not found:
        return []
    family = max(found, key=lambda option: _merit(option, sample))
    chosen = {*family.matched, *_unlabelled(family, sample)}
    return [name for name in names if name in chosen]


def class_names(columns: Sequence[str], label: Column) -> tuple[str, ...]:
    """The class that each column stands for, spelled as the labels spell it.

    Classes that differ only in case stay apart if the columns tell them apart.
    """
    labels = label.categories(missing=True).names
    whole = [
        f.members for f in families(columns, _spellings(label)) if len(f.members) == len(columns)
    ]
    middles = [whole[0][column] for column in columns] if whole else columns
    counts = Counter(map(class_key, middles))
    unique = {class_key(name): name for name in labels if counts[class_key(name)] == 1}
    return tuple(unique.get(class_key(middle), middle) for middle in middles)


def are_probabilities(sample: Table, columns: Sequence[str]) -> bool:
    """Whether most rows are, so that a few bad ones are reported rather than read as logits."""
    values = _numbers(sample, [name for name in columns if sample.column(name).is_numeric])
    return bool(np.mean(adds_up(values) & (values >= 0).all(axis=1)) > 0.5)


def named_like_logprob(name: set[str]) -> bool:
    return bool(name & LOGPROB_WORDS or ("log" in name and name & PROBABILITY_WORDS))


def class_unit(sample: Table, columns: Sequence[str]) -> Unit:
    """Logits only on good evidence: their names, or many values that no probability could have."""
    shared = set.intersection(*map(words, columns))
    if named_like_logprob(shared):
        return "logprob"
    values = sample.matrix(columns)
    unbounded = not shared & PROBABILITY_WORDS and np.mean(values > 1.1) > 0.05
    evidence = shared & LOGIT_WORDS or np.mean(values < 0) > 0.1 or unbounded
    return "logit" if evidence and not are_probabilities(sample, columns) else "probability"


def _spellings(label: Column) -> list[str]:
    """Every label as written. Even `NA` is a class, if there is a column for it."""
    return list(label.distinct.spellings)


def _numbers(sample: Table, names: Sequence[str]) -> Floats:
    """Clipped, for guessing: whatever is wrong with a cell is reported once the scores are read."""
    values = [column.try_numbers().values for column in sample.select(names)]
    return np.clip(np.nan_to_num(np.reshape(values, (-1, sample.n_rows)).T), -1e9, 1e9)


def _merit(family: Family, sample: Table) -> tuple[int, bool, bool]:
    """More classes; then scores rather than a one-hot copy of the labels; then probabilities."""
    values = _numbers(sample, [name for name in family.matched if sample.column(name).is_numeric])
    one_hot = bool(((values == 0) | (values == 1)).all())
    return len(family.matched), not one_hot, are_probabilities(sample, family.matched)


def _unlabelled(family: Family, sample: Table) -> list[str]:
    """Which other members are classes too: `p_fox`, say, but not `p_value` or `id`."""
    others = [n for n in family.members if n not in family.matched and sample.column(n).is_numeric]
    if not others:
        return []
    known = _numbers(sample, family.matched)
    if words(family.affix) & LOGIT_WORDS or np.mean((known < 0).any(axis=1)) > 0.1:
        return others if family.affix else []
    # A class's probability brings the rows' totals closer to 1. One that is always about 0 leaves
    # them as they are, and then only its prefix can vouch for it.
    whole = 100 if np.median(known.sum(axis=1)) > 1.5 else 1
    missing = 1 - known.sum(axis=1) / whole
    left = missing[:, None] - _numbers(sample, others) / whole
    closer = np.abs(left).mean(axis=0) < np.abs(missing).mean() + (1e-4 if family.affix else -1e-12)
    overshoots = np.mean(left < -0.11, axis=0) > 0.02
    return list(compress(others, closer & ~overshoots))
