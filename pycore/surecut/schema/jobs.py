"""Which jobs a table is probably for. Where more than one fits, the user must be asked."""

import re
from collections.abc import Sequence
from math import isnan

from surecut.schema.identifiers import named_like_identifier
from surecut.schema.labels import LABEL_NAMES, TRUTH_NAMES
from surecut.schema.names import words
from surecut.schema.pairs import looks_like_pairs
from surecut.schema.regression import looks_like_regression
from surecut.schema.sample_files import guess_shifted, stem
from surecut.schema.scores import OUTPUT_WORDS, looks_like_scores
from surecut.schema.stream import SURE_SERIES_NAMES, looks_like_long_table
from surecut.schema.times import named_like_time
from surecut.tables import Column, Table, fold
from surecut.tables.spelling import parse_number

_PROBABILITY_NAME = re.compile(r"(p|probs?|proba|probability)[\W_]", re.I)
_EMBEDDING_WORDS = {"embedding", "embeddings", "vectors"}
_WEIGHT_WORDS = {"weight", "weights", "wgt", "w"}
_EVENT_LABEL_NAMES = ("process", "population")
_SIGNAL_OR_BACKGROUND = {"s", "sig", "signal", "bkg", "background"}


def fitting_jobs(tables: Sequence[Table]) -> list[str]:
    """One job if the tables make it clear, and otherwise those to choose from, likeliest first."""
    if len(tables) == 1:
        return _jobs_for(tables[0])
    names = [table.name for table in tables]
    labelled = [table.name for table in tables if table.find(*LABEL_NAMES)]
    if (
        guess_shifted(names, labelled)
        or {fold(stem(name)) for name in names} & _SIGNAL_OR_BACKGROUND
    ):
        return ["events"]
    if all(name.lower().endswith((".root", ".fcs")) for name in names):
        return ["events", "drift"]
    if set(tables[0].names) & set(tables[1].names):
        return ["drift"]
    return ["similarity" if looks_like_pairs(tables[0]) else "train"]


def named_like_embeddings(table: Table) -> bool:
    return table.name.lower().endswith(".npy") or bool(words(stem(table.name)) & _EMBEDDING_WORDS)


def _jobs_for(table: Table) -> list[str]:
    if looks_like_pairs(table):
        return ["similarity"]
    # A column named score may be a model's output that lacks its labels, which is asked below.
    if looks_like_long_table(table) and not table.find("score"):
        return ["stream"]
    if looks_like_regression(table):
        return ["intervals"]
    if looks_like_scores(table) or sum(map(_holds_probabilities, table.columns[:50])) > 1:
        return ["certify"]
    label = table.find(*LABEL_NAMES)
    if label and (not label.is_numeric or _has_few_values(label)):
        return _jobs_for_labelled(table, label)
    worded = [column for column in table.columns if not column.is_numeric]
    timed = any(named_like_time(column.name) or column.is_dated for column in table.columns)
    streams = len(worded) <= 1 or table.find(*SURE_SERIES_NAMES)
    if len(table.columns) == 1 or ((timed or table.find("forecast")) and streams):
        return ["stream"]
    # A model's output with no labels beside it: nothing says what is wanted of it.
    outputs = any(words(name) & OUTPUT_WORDS for name in table.names)
    if outputs and len(table.columns) <= 4 and not table.find(*TRUTH_NAMES):
        vectors = not worded and all(words(name) & OUTPUT_WORDS for name in table.names)
        if not vectors or any(map(_has_few_values, table.columns)):
            return ["stream", "certify", "bin"]
    if len(worded) > 1 or any(map(_has_few_values, (*worded, table.columns[-1]))):
        return ["train"]
    measured = [name for name in table.names if not named_like_identifier(name)]
    return ["bin"] if len(measured) > 1 else ["stream", "bin"]


def _jobs_for_labelled(table: Table, label: Column) -> list[str]:
    """A `weight` may be an event's, or just a measurement beside a height."""
    others = [column for column in table.columns if column is not label]
    if sum(not column.is_numeric for column in others) > 1:
        return ["train"]
    physics = set(map(fold, label.head(1000))) & _SIGNAL_OR_BACKGROUND
    weighted = any(words(column.name) & _WEIGHT_WORDS for column in others)
    if (physics and weighted) or fold(label.name) in _EVENT_LABEL_NAMES:
        return ["events"]
    return ["train", "events"] if weighted else ["train"]


def _holds_probabilities(column: Column) -> bool:
    """Judged on the first rows, so that a fault further down is reported by the right job."""
    if not _PROBABILITY_NAME.match(column.name):
        return False
    values = (parse_number(cell.replace(",", "."), ".") for cell in column.head(20))
    return all(0 <= value <= 1.01 for value in values if value is not None and not isnan(value))


def _has_few_values(column: Column) -> bool:
    if words(column.name) & _WEIGHT_WORDS:
        return False
    return len(set(column.head(1000))) <= min(100, column.size // 5)
