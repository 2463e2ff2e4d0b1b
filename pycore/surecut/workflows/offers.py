"""Which job a set of dropped files is probably for, and which file goes where."""

import re
from collections.abc import Sequence
from math import isnan

from surecut.jobs import jobs_taking
from surecut.schema.pairs import looks_like_pairs
from surecut.tables import Column, Table
from surecut.tables.spelling import parse_number
from surecut.workflows import catalogue
from surecut.workflows.request import TABLE, Input, Slot
from surecut.workflows.runner import kind_of

_PROBABILITY_NAME = re.compile(r"(p|probs?|proba|probability)[\W_]", re.I)
LABEL_NAMES = ("label", "class", "process", "population", "target", "category", "y")
_STREAM_SIGNS = ("timestamp", "time", "date", "datetime", "forecast", "score")


def offered_jobs(items: Sequence[Input]) -> list[str]:
    """The jobs that could take these files, likeliest first."""
    tables = [item for item in items if isinstance(item, Table)]
    kinds = [kind_of(item) for item in items if kind_of(item) != TABLE]
    if not tables:
        return ["inspect"]
    if kinds:
        return jobs_taking(kinds[0])
    if len(tables) == 1:
        first = _job_for(tables[0])
        others = ["certify", "train", "stream", "bin", "events", "similarity", "drift"]
    else:
        shared = set(tables[0].names) & set(tables[1].names)
        first = "drift" if shared else "similarity" if looks_like_pairs(tables[0]) else "train"
        others = ["drift", "similarity", "train"]
    return list(dict.fromkeys([first, *others]))


def arrange(job: str, items: Sequence[Input]) -> tuple[dict[Slot, list[int]], list[int]]:
    """Each slot's files, as positions in `items`, and the files that found no slot."""
    free = list(range(len(items)))
    # Rules first, so that a slot that takes either kind of input gets the rule.
    free.sort(key=lambda position: isinstance(items[position], Table))
    filled = {}
    for slot in sorted(catalogue.workflow(job).inputs, key=lambda slot: slot.option):
        fitting = [position for position in free if kind_of(items[position]) in slot.accepts]
        filled[slot] = fitting if slot.many else fitting[:1]
        free = [position for position in free if position not in filled[slot]]
    return filled, free


def _job_for(table: Table) -> str:
    # Imported here: this brings in the classifier, which start-up does not need.
    from surecut.schema.scores import looks_like_scores

    if looks_like_pairs(table):
        return "similarity"
    if looks_like_scores(table) or sum(map(_holds_probabilities, table.columns[:50])) > 1:
        return "certify"
    words = [column for column in table.columns if not column.is_numeric]
    label = table.find(*LABEL_NAMES)
    if label and (not label.is_numeric or _has_few_values(label)):
        weighted = any("weight" in name.lower() for name in table.names)
        return "events" if weighted and len(words) <= 2 else "train"
    if (table.find(*_STREAM_SIGNS) and len(words) <= 1) or len(table.columns) == 1:
        return "stream"
    if len(words) > 1 or any(map(_has_few_values, (*words, table.columns[-1]))):
        return "train"
    return "bin"


def _holds_probabilities(column: Column) -> bool:
    """Judged on the first rows, so that a fault further down is reported by the right job."""
    if not _PROBABILITY_NAME.match(column.name):
        return False
    values = (parse_number(cell.replace(",", "."), ".") for cell in column.head(20))
    return all(0 <= value <= 1.01 for value in values if value is not None and not isnan(value))


def _has_few_values(column: Column) -> bool:
    if "weight" in column.name.lower():
        return False
    return len(set(column.head(1000))) <= min(100, column.size // 5)
