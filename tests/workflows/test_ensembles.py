import shlex

import numpy as np
import pytest

import surecut
from samples.events import resonance
from surecut.bridge import Session
from surecut.events.reading import sampling
from surecut.models import ensemble
from surecut.steps import finish
from surecut.tables import Table, csv_bytes

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    monkeypatch.setattr(ensemble, "MIN_STEPS", 50)
    monkeypatch.setattr(ensemble, "MANY_STEPS", 50)


def in_page(job, columns, **settings):
    session = Session()
    finish(session.open(0, "rows.csv", csv_bytes(Table.of(columns))))
    return finish(session.run([0], job, settings))


def messages(result):
    return {finding.code: finding.message for finding in result.findings}


def test_the_desktop_fits_an_ensemble_to_every_event(monkeypatch):
    pytest.importorskip("sklearn")
    monkeypatch.setattr(sampling, "TRAINING_ROWS", 600)
    monkeypatch.setattr("surecut.desktop.trees.GENTLE_TREES", 30)
    events = resonance(1500)
    result = surecut.bin_events(events, bins=4)
    assert result.values["classifier"].startswith("Ensemble of 4 networks and boosting")
    assert "sampled" not in messages(result)
    assert len({model.tree_share for model in result.rule.classifier.models}) == 1
    loaded = surecut.load(result.rule.to_bytes())
    assert loaded.fill(events).sums == pytest.approx(result.rule.templates.sums)


def test_without_scikit_learn_or_jax_the_networks_stand_alone(monkeypatch):
    for module in ("desktop.ensemble", "numerics.backend", "workflows.events.training"):
        monkeypatch.setattr(f"surecut.{module}.find_spec", lambda name: None)
    monkeypatch.setattr(ensemble, "REPAYS_JAX", 0)
    monkeypatch.setattr(sampling, "TRAINING_ROWS", 300)
    monkeypatch.setattr(sampling, "MOST_VALUES", 600 * sampling.LEAST_WIDTH)
    result = surecut.bin_events(resonance(1500), bins=4)
    assert result.values["classifier"].startswith("Ensemble of 4 networks, cross")
    assert "Install scikit-learn" in messages(result)["no_trees"]
    learnt_from = int(messages(result)["sampled"].split("sample of ")[1].split()[0])
    assert 500 < learnt_from < 700


@pytest.mark.parametrize("settings", [{}, {"classifier": "auto"}])
def test_the_page_fits_the_small_classifier_and_its_command_names_it(settings):
    result = in_page("events", resonance(300), bins=3, **settings)["result"]
    words = shlex.split(result["command"])
    assert words[words.index("--classifier") + 1] == "small"
    assert "classifier='small'" in result["python"]
    assert "small_classifier" in [finding["code"] for finding in result["findings"]]


def test_the_page_leaves_an_ensemble_to_the_desktop():
    problem = in_page("events", resonance(300), classifier="ensemble")["problem"]
    assert "--classifier ensemble" in problem["command"]


def test_rounding_for_the_trees_keeps_order_and_rare_values():
    from surecut.desktop.trees import coarsened

    values = np.random.default_rng(0).normal(size=(2000, 2)).astype(np.float32)
    values[:, 1] = np.arange(2000) == 7
    coarse = coarsened(values, 63)
    assert len(np.unique(coarse[:, 0])) == 63
    assert (np.diff(coarse[np.argsort(values[:, 0]), 0]) >= 0).all()
    assert (coarse[:, 1] == values[:, 1]).all()
