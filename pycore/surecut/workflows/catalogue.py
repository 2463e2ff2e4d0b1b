"""Every workflow, and the module that applies each kind of rule. Imported on first use."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from surecut.errors import ContractError, listed, quoted

if TYPE_CHECKING:
    from surecut.workflows.workflow import Application, Workflow


class Entry(NamedTuple):
    """`module`, under `surecut.workflows`, defines `WORKFLOW`."""

    module: str
    command: str
    title: str
    summary: str


ENTRIES = {
    "certify": Entry(
        "certify",
        "certify",
        "Trust a classifier",
        "Turn a classifier's scores into label sets and answers with a certified error.",
    ),
    "train": Entry(
        "train",
        "train",
        "Train and certify",
        "Train a classifier on a labelled table, then calibrate and certify it.",
    ),
    "stream": Entry(
        "stream",
        "stream",
        "Threshold a stream",
        "Keep a threshold at its miss rate while a stream of scores moves.",
    ),
    "drift": Entry(
        "drift",
        "drift",
        "Check for drift",
        "Test whether new batches still look like the reference.",
    ),
    "similarity": Entry(
        "similarity",
        "similarity",
        "Certify a similarity cut-off",
        "Find the lowest similarity cut-off with a certified precision.",
    ),
    "bin": Entry(
        "bins",
        "bin",
        "Bin for inference",
        "Find a few bins that keep the information in score vectors or labelled events.",
    ),
    "events": Entry(
        "events",
        "bin",
        "Bin labelled events",
        "Go from labelled events to bins, templates and an expected uncertainty.",
    ),
    "predict": Entry("predict", "predict", "Apply a rule", "Apply a saved rule to new rows."),
    "templates": Entry(
        "events.refill",
        "templates",
        "Fill templates",
        "Fill an events rule's templates from other labelled events, of any number.",
    ),
    "inspect": Entry(
        "inspect", "inspect", "Inspect a rule", "Show a rule's promise and held-out figures."
    ),
}

# These modules define `APPLICATION`.
APPLIED_BY = {
    "binning": "bins",
    "classifier": "certify",
    "events": "events",
    "model": "train",
    "similarity": "similarity",
}


def routed(command: str, settings: Mapping[str, object]) -> str:
    """The job that a command runs: `bin` with an option of events, such as a label, runs those."""
    if command != "bin":
        return command
    others = {key for key, value in settings.items() if value is not None} - workflow("bin").keys
    return "events" if others and others & workflow("events").keys else "bin"


def workflow(name: str) -> "Workflow":
    if name not in ENTRIES:
        raise ContractError(f"There is no job {quoted(name)}. Choose from {listed(ENTRIES, 20)}.")
    found: Workflow = import_module(f"surecut.workflows.{ENTRIES[name].module}").WORKFLOW
    return found


def application(kind: str) -> "Application":
    found: Application = import_module(f"surecut.workflows.{APPLIED_BY[kind]}").APPLICATION
    return found
