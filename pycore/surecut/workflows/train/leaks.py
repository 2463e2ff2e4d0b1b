"""Columns that give the target away. Only the user knows whether they exist when predicting."""

from dataclasses import replace

import numpy as np

from surecut.errors import Question, listed, quoted
from surecut.findings import Finding
from surecut.parameters import Choice
from surecut.schema.leakage import leaking_columns
from surecut.stats.splits import one_per_group
from surecut.steps import Progress, Steps
from surecut.workflows.relations import Relations
from surecut.workflows.request import Request
from surecut.workflows.train.reading import Labelled

LEAKAGE = Choice(
    "leakage",
    "Columns that give the target away",
    default="ask",
    options={"ask": "Ask", "ignore": "Leave them out", "keep": "Keep them"},
    help="What to do with a column from which alone the target can be read.",
    advanced=True,
)


def with_leaks_settled(
    request: Request, labelled: Labelled, relations: Relations
) -> Steps[Labelled]:
    if not (leaks := (yield from request.stage(_leaks, labelled, relations))):
        return labelled
    return (yield from request.stage(_settled, labelled, leaks, request.choice(LEAKAGE)))


def _leaks(labelled: Labelled, relations: Relations) -> Steps[tuple[str, ...]]:
    yield Progress("Looking for columns that give the answer away")
    # Related rows share their label and nearly their values, which would look like a leak.
    rows = one_per_group(
        np.arange(relations.n_rows), relations.design.groups, np.random.default_rng(0)
    )
    return tuple(leaking_columns(labelled.table, labelled.guessed, labelled.target.codes, rows))


def _settled(labelled: Labelled, leaks: tuple[str, ...], choice: str) -> Steps[Labelled]:
    yield from ()
    found = f"{quoted(labelled.target_name)} can be read off {listed(leaks)} alone."
    if choice == "ask":
        raise Question(
            f"{found} If that is not known when you predict, every figure is too good. Is it?",
            setting=LEAKAGE.key,
            options={"ignore": "Not known: leave it out", "keep": "Known: keep it"},
        )
    kept, kinds = choice == "keep", labelled.kinds
    message = f"{found} " + ("The promise needs that to be known." if kept else "It was left out.")
    return replace(
        labelled,
        leaks=leaks,
        findings=[*labelled.findings, Finding("leakage", message, setting=LEAKAGE.key)],
        kinds={name: kinds[name] for name in kinds if kept or name not in leaks},
    )
