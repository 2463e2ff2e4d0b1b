"""Each job's typed function says what its workflow takes, and its example runs."""

import doctest
import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pytest

import surecut
from surecut.jobs import JOBS
from surecut.parameters import Choice, Names, Number, python_name
from surecut.workflows import catalogue
from surecut.workflows.reading import READING
from surecut.workflows.typed import Name, Reading

TYPED = [job for job in JOBS.values() if job.function]
each_typed_job = pytest.mark.parametrize("job", TYPED, ids=lambda job: job.name)


def annotation_for(parameter):
    if isinstance(parameter, Names):
        return Name | Sequence[Name] if parameter.many else Name
    if isinstance(parameter, Number):
        return int if parameter.integer else float
    return str if isinstance(parameter, Choice) else bool


@each_typed_job
def test_signature_has_every_input_and_setting(job):
    workflow = catalogue.workflow(job.name)
    *arguments, last = inspect.signature(getattr(surecut, job.function)).parameters.values()
    assert (last.kind, last.annotation) == (last.VAR_KEYWORD, Unpack[Reading])
    keywords = [each for each in arguments if each.kind is each.KEYWORD_ONLY]
    assert [each.name for each in arguments if each not in keywords] == [
        slot.key for slot in workflow.inputs if not slot.option
    ]
    assert {each.name: each.annotation for each in keywords} == {
        **{slot.key: object for slot in workflow.inputs if slot.option},
        **{python_name(each.key): annotation_for(each) | None for each in workflow.parameters},
    }
    # The default belongs to the parameter, and a workflow must be able to tell what was chosen.
    assert {each.default for each in keywords} == {None}


@each_typed_job
def test_editors_can_find_it(job):
    line = f"from surecut.workflows.{job.module}.api import {job.function} as {job.function}"
    assert line in Path(surecut.__file__).read_text("utf-8")


@each_typed_job
def test_help_lists_every_argument_and_its_example_runs(job):
    function = getattr(surecut, job.function)
    listed = re.findall(r"^(\w+) : ", function.__doc__, re.M)
    assert listed == [
        *list(inspect.signature(function).parameters)[:-1],
        *(each.key for each in READING),
    ]
    (examples,) = doctest.DocTestFinder().find(function, globs={})
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted and not outcome.failed


def test_frames_go_in_and_come_back_with_their_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {"a": [-2.0, -1.0, 1.0, 2.0], "b": [1.0, 0.0, 3.0, 0.5]}, index=[7, 5, 3, 1]
    )
    binned = surecut.bin_scores(frame, scores=frame.columns[:1], bins=2).to_frame()
    pd.testing.assert_frame_equal(binned[["a", "b"]], frame)
    assert binned["bin"][7] == binned["bin"][5] != binned["bin"][3] == binned["bin"][1]


def test_takes_the_settings_for_reading_and_refuses_others(tmp_path):
    (tmp_path / "x.txt").write_text(
        "a~b\n" + "".join(f"{n % 7 - 3}.5~{n % 5 - 2}.5\n" for n in range(70))
    )
    result = surecut.bin_scores(tmp_path / "x.txt", separator="~", bins=4)
    assert result.values["parameters"] == ["a", "b"]
    with pytest.raises(surecut.ContractError, match="no setting 'bims'"):
        surecut.bin_scores(tmp_path / "x.txt", bims=4)


def test_help_takes_default_and_range_from_the_parameter():
    text = " ".join(surecut.certify.__doc__.split())
    assert "risk : float, default 0.05 The largest share of wrong answers" in text
    assert "Takes a number that is above 0 and below 1." in text


@pytest.mark.parametrize(
    ("job", "key", "default"),
    [
        ("similarity", "prevalence", "as in the file"),
        ("train", "na_is_class", "judged from the other labels"),
        ("certify", "unit", "judged from their names and values"),
        ("recertify", "risk", "the rule's own"),
        ("stream", "alpha", "0.1, or 0.001 with alarms"),
    ],
)
def test_help_shows_no_fixed_default_where_the_job_picks_the_value(job, key, default):
    pytest.importorskip("click")
    from surecut.cli.options import options_of

    text = getattr(surecut, JOBS[job].function).__doc__
    kind, entry = re.search(rf"^{key} : (.*)((\n    .*)+)", text, re.M).group(1, 2)
    assert kind.endswith(", optional") and " ".join(entry.split()).endswith(f"Default: {default}.")
    (option,) = (each for each in options_of(catalogue.workflow(job)) if each.name == key)
    assert option.help.endswith(f"[default: {default}]")
    assert option.help.lower().count("default") == 1
