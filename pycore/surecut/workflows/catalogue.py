"""From a job's record to its code, which is imported on first use."""

import sys
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

from surecut.errors import ContractError, listed, quoted
from surecut.jobs import JOBS, RULE_KINDS
from surecut.steps import Progress, Steps
from surecut.workflows.workflow import Application, Recertifier, Workflow


def routed(command: str, settings: Mapping[str, object], n_inputs: int = 1) -> str:
    """The job that a command runs: `bin` with a label, say, or several files, runs events."""
    own = workflow(command)
    others = {key for key, value in settings.items() if value is not None} - own.keys
    variants = [job.name for job in JOBS.values() if job.variant_of == command]
    if variants and n_inputs > len(own.inputs):
        return variants[0]
    return next((name for name in variants if others and others & workflow(name).keys), command)


def workflow(name: str) -> Workflow:
    if name not in JOBS:
        raise ContractError(f"There is no job {quoted(name)}. Choose from {listed(JOBS, 20)}.")
    found: Workflow = _module(JOBS[name].module).WORKFLOW
    return found


def load(name: str) -> Steps[None]:
    """Import the large packages that a job needs, in steps."""
    for package in JOBS[name].loads:
        if package not in sys.modules:
            import_module(package)
            yield Progress("Loading the job")


def application(kind: str) -> Application:
    found: Application = _maker(kind).APPLICATION
    return found


def recertifier(kind: str) -> Recertifier:
    found: Recertifier = _maker(kind).recertify
    return found


def _maker(kind: str) -> ModuleType:
    made = RULE_KINDS[kind]
    return _module(made.module or next(job.module for job in JOBS.values() if job.makes is made))


def _module(name: str) -> ModuleType:
    return import_module(f"surecut.workflows.{name}")
