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


def two_classes(n, boundary):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(n, 6))
    above = boundary(features) + rng.logistic(0, 0.1, n) > 0
    return dict(zip("abcdef", features.T, strict=True)) | {"label": np.where(above, "yes", "no")}


def test_train_keeps_an_ensemble_only_where_it_is_better(monkeypatch):
    monkeypatch.setattr(ensemble, "MIN_STEPS", 200)
    monkeypatch.setattr("surecut.workflows.train.choice._TREES", ())
    flat = surecut.train(two_classes(2500, lambda x: x.sum(axis=1)), target="label").values
    assert (flat["model"], set(flat["models"])) == ("logistic", {"logistic", "ensemble"})
    rows = two_classes(2500, lambda x: x[:, :3].sum(axis=1) * x[:, 3:].sum(axis=1))
    curved = surecut.train(rows, target="label")
    assert (curved.values["model"], curved.values["accuracy"] > 0.85) == ("ensemble", True)
    loaded = surecut.load(curved.rule.to_bytes())
    assert loaded.predict(rows).confidence.tolist() == curved.rule.predict(rows).confidence.tolist()


def test_a_named_ensemble_is_fitted_to_few_rows_and_not_in_the_page():
    rows = two_classes(300, lambda x: np.abs(x[:, 0]) - 0.7)
    assert list(surecut.train(rows, target="label", model="ensemble").values["models"]) == [
        "ensemble"
    ]
    problem = in_page("train", rows, target="label", model="ensemble")["problem"]
    assert "--model ensemble" in problem["command"]


def test_saved_ensembles_predict_as_they_did(fixtures):
    events = surecut.load(fixtures / "rules" / "events-v2_ensemble.rule")
    assert events.predict(resonance(12, 1)).tolist() == [0, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0]
    model = surecut.load(fixtures / "rules" / "model-v2_ensemble.rule")
    found = model.model.probabilities(two_classes(3, lambda x: x[:, 0]))[:, 0]
    assert found == pytest.approx([0.692063625, 0.312878753, 0.256802737], abs=1e-8)


def test_rounding_for_the_trees_keeps_order_and_rare_values():
    from surecut.desktop.trees import coarsened

    values = np.random.default_rng(0).normal(size=(2000, 2)).astype(np.float32)
    values[:, 1] = np.arange(2000) == 7
    coarse = coarsened(values, 63)
    assert len(np.unique(coarse[:, 0])) == 63
    assert (np.diff(coarse[np.argsort(values[:, 0]), 0]) >= 0).all()
    assert (coarse[:, 1] == values[:, 1]).all()
