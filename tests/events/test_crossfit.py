import numpy as np
import pytest

from surecut.events.calibration import Calibration
from surecut.events.crossfit import train_logistic
from surecut.events.labelled import Events
from surecut.events.reading.trained import CrossFitted
from surecut.models.network import Network, fit_network
from surecut.steps import finish
from surecut.tables import Table

TRAINERS = (train_logistic, fit_network)


def probabilities(features, labels, trainers=TRAINERS):
    table = Table.of(features)
    kinds = dict.fromkeys(table.names, "numeric")
    events = Events(("a", "b"), (), labels, np.ones(len(labels)), np.empty((len(labels), 0)))
    model = finish(CrossFitted.fit(table, kinds, events, None, trainers, seed=0))
    return model, model.classify(table).probabilities


def test_copies_of_a_row_do_not_teach_the_model_that_scores_it():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(100, 80)), rng.integers(2, size=100)
    _, found = probabilities(np.tile(features, (5, 1)), np.tile(labels, 5), (train_logistic,))
    assert np.mean(found.argmax(axis=1) == np.tile(labels, 5)) < 0.65


def test_a_common_discrete_value_is_learnt_by_every_fold():
    values = np.arange(600) % 2
    _, found = probabilities(values[:, None].astype(float), values, (train_logistic,))
    assert (found.argmax(axis=1) == values).all()


@pytest.mark.slow
def test_the_network_is_chosen_for_a_boundary_that_is_not_linear():
    features = np.random.default_rng(0).normal(size=(1500, 2))
    labels = (features[:, 0] * features[:, 1] > 0).astype(np.intp)
    model, found = probabilities(np.exp(3 * features), labels)
    assert isinstance(model.models[0], Network)
    assert np.mean(found.argmax(axis=1) == labels) > 0.9


def test_calibration_undoes_a_wrong_prior_and_overconfidence():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=20_000)
    log_odds = 2 * (rng.normal(size=len(labels)) + 2 * labels) - 2
    distorted = 1 / (1 + np.exp(np.outer(2 * log_odds - 1, [1, -1])))
    calibration = finish(Calibration.fit(distorted, labels, np.ones(len(labels))))
    truth = 1 / (1 + np.exp(-log_odds))
    assert np.abs(calibration.posteriors(distorted)[:, 1] - truth).max() < 0.03
