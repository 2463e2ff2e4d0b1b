import shlex

from samples.events import resonance
from surecut.bridge import Session
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows import catalogue
from surecut.workflows.recipes import Recipe
from surecut.workflows.request import Request

EVENTS = csv_bytes(Table.of(resonance(400)))


def test_awkward_names_stay_single_words():
    slot = catalogue.workflow("stream").inputs[0]
    recipe = Recipe("stream", {slot: ["-a b.csv"]}, {"score": "$(x); 'y'", "lambda": 50})
    words = ["surecut", "stream", "./-a b.csv", "--score", "$(x); 'y'", "--lambda", "50"]
    assert shlex.split(recipe.command())[:7] == words
    assert "lambda_=50" in recipe.python()
    compile(recipe.python(), "recipe", "exec")


def test_any_option_of_events_selects_that_job():
    settings = [{"bins": 4}, {"label": "y"}, {"pyhf": "a.json"}, {"label": None}, {"typo": 1}]
    jobs = [catalogue.routed("bin", given) for given in settings]
    assert jobs == ["bin", "events", "events", "bin", "bin"]


def test_a_refused_events_job_keeps_its_label():
    session = Session()
    finish(session.open(0, "events.csv", EVENTS))
    refused = finish(session.run([0], "events", {"classifier": "boosting"}))["problem"]["command"]
    assert "--label label" in refused
    assert "--classifier boosting" in refused
    assert "--label label" in session.admit("events.csv", 10**9, EVENTS)["command"]


def test_a_job_too_large_for_the_page_is_not_held_to_the_pages_model():
    request = Request({}, {}, used={"model": "logistic", "target": ("team",)})
    request.offered = {"model": ("logistic",), "target": ("team",)}
    assert Recipe.of_refusal("train", {}, request).settings == {"target": "team"}
