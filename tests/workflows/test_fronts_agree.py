"""The page, the command and Python give one result, for every job.

The page runs first. The command and the Python are those that it offers to copy.
"""

import json
import shlex
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from samples import every_sample
from surecut.bridge import Session
from surecut.bridge.labels import with_labels
from surecut.cli import main
from surecut.jobs import JOBS, PREDICTING_KINDS
from surecut.parameters import Number
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows import catalogue
from surecut.workflows.request import TABLE

pytestmark = pytest.mark.slow

# The page trains no trees and ranks every stream, so its defaults differ there. These are quick.
SETTINGS = {
    "train": {"model": "logistic"},
    "events": {"classifier": "logistic"},
    "stream": {"rank": False},
}
MOST_ROWS = 1500
MAKERS = {job.makes.name: job.name for job in JOBS.values() if job.makes}


@cache
def sample_of(job, key=None):
    """The tables and settings of the job's first sample; None if it has none."""
    for sample in (each for each in every_sample() if each.job == job and key in (None, each.key)):
        given = sample.files()
        rules = {name: content for name, content in given.items() if isinstance(content, bytes)}
        tables = {name: Table.of(given[name]) for name in given if name not in rules}
        if len(tables) == 1:
            tables = {
                name: table.take(evenly_spaced(table.n_rows)) for name, table in tables.items()
            }
        files = rules | {name: csv_bytes(table) for name, table in tables.items()}
        return files, {**sample.settings, **SETTINGS.get(job, {})}
    return None


def evenly_spaced(n_rows):
    return np.arange(0, n_rows, -(-n_rows // MOST_ROWS))


def in_page(job, files, settings):
    session = Session()
    for id, (name, content) in enumerate(files.items()):
        finish(session.open(id, name, content))
    reply = finish(session.run(list(range(len(files))), job, settings))
    assert (reply["job"], reply.get("problem")) == (job, None)
    return session, json.loads(json.dumps(reply["result"]))


@cache
def rule_of(kind):
    """A rule of this kind as the page saves it, and the table that it was made from."""
    job, key = ("certify", "fraud") if kind == "decision" else (MAKERS[kind], None)
    files, settings = sample_of(job, key)
    session, _ = in_page(job, files, settings)
    if kind == "similarity":
        return finish(session.output("rule")), csv_bytes(Table.of({"similarity": [0.1, 0.5, 0.99]}))
    return finish(session.output("rule")), next(iter(files.values()))


def case_of(job):
    """A job without a sample works on a rule that another job's sample makes."""
    if sample := sample_of(job):
        return sample
    slots = [slot for slot in catalogue.workflow(job).inputs if not slot.option]
    rule, table = rule_of(slots[0].accepts[0])
    return {"saved.rule": rule, **({"rows.csv": table} if TABLE in slots[-1].accepts else {})}, {}


def one_slider_moved(job):
    numbers = (each for each in catalogue.workflow(job).parameters if isinstance(each, Number))
    first = next((each for each in numbers if not each.advanced), None)
    return {first.key: first.coerce(round(first.default + first.step, 6))} if first else {}


@pytest.mark.parametrize("job", JOBS)
def test_page_command_and_python_agree(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files, settings = case_of(job)
    for name, content in files.items():
        Path(name).write_bytes(content)
    _, page = in_page(job, files, {**one_slider_moved(job), **settings})

    scope = {}
    exec(page["python"], scope)
    assert f"surecut.{JOBS[job].function or 'run'}(" in page["python"]
    python = json.loads(json.dumps(scope["result"].view.text()))

    words = shlex.split(page["command"].partition(" --out ")[0])[1:]
    done = CliRunner().invoke(main, [*words, "--json"], catch_exceptions=False)
    printed = json.loads(done.stdout)

    assert python["values"] == page["values"]
    assert page["values"].items() <= printed.items()
    for part in ("headline", "findings", "assumptions"):
        assert python[part] == printed[part]
    # The page names a setting by its label.
    said = partial(with_labels, parameters=catalogue.workflow(job).parameters)
    assert (page["headline"], page["findings"]) == (said(python["headline"]), python["findings"])
    assert page["assumptions"] == list(map(said, python["assumptions"]))
    assert python["provenance"] == printed["provenance"]
    assert python["provenance"]["columns"] == page["provenance"]["columns"]
    assert done.exit_code == (3 if page["values"].get("alarm") else 0)


@pytest.mark.parametrize("kind", PREDICTING_KINDS)
def test_predictions_come_back_as_the_frame_that_went_in(kind, tmp_path):
    pd = pytest.importorskip("pandas")
    content, table = rule_of(kind)
    (tmp_path / "rows.csv").write_bytes(table)
    frame = pd.read_csv(tmp_path / "rows.csv").iloc[::-2].head(50)
    rule = surecut.load(content)
    answers = rule.predict(frame).to_frame()
    assert answers.index.equals(frame.index)
    as_the_command = surecut.run("predict", rule, frame).rows().to_frame()
    tally = catalogue.application(kind).tally
    assert answers[tally].tolist() == as_the_command[tally].tolist()
