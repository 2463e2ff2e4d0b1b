import io
from dataclasses import replace

import numpy as np
import pytest

from surecut.errors import ContractError
from surecut.models import Examples
from surecut.models.backpropagation import adamw_schedule, adamw_step, forward, gradient, ramps
from surecut.models.ensemble import Ensemble, backend_for, best_tree_share, wide_training
from surecut.models.network import Network, Training, fit_network, fit_networks
from surecut.numerics.backend import select_backend
from surecut.numerics.softmax import softmax
from surecut.rulefile import Archive
from surecut.steps import finish

QUICK = Training(
    networks=2, hidden=(8, 8), ramps=4, steps=75, learning_rate=0.03, precision=np.float32
)


def peaked(n, seed=0):
    features = np.random.default_rng(seed).normal(size=(n, 3))
    return Examples.of(features, (np.abs(features[:, 0]) < 0.6).astype(np.intp), 2)


@pytest.fixture(scope="module")
def ensemble():
    return Ensemble(*finish(fit_networks(peaked(1000), QUICK, 0)))


@pytest.mark.parametrize("count", [0, 3])
def test_the_gradient_is_the_slope_of_the_log_loss(count):
    rng = np.random.default_rng(0)
    layers = tuple(rng.normal(size=shape) / 2 for shape in [(3 + 2 * count, 5), (6, 4), (5, 3)])
    inputs, labels = rng.normal(size=(2, 30)), rng.integers(3, size=30)
    direction = [rng.normal(size=layer.shape) for layer in layers]

    def loss(distance):
        moved = tuple(layer + distance * way for layer, way in zip(layers, direction, strict=True))
        return -np.log(softmax(forward(np, moved, inputs).logits.T)[np.arange(30), labels]).mean()

    slope = sum(map(np.vdot, gradient(np, layers, inputs, labels), direction))
    assert slope == pytest.approx((loss(1e-7) - loss(-1e-7)) / 2e-7, rel=1e-5)


def test_the_steps_are_those_of_adamw_as_published():
    examples = peaked(30)
    learner = QUICK._replace(precision=np.float64).start(examples, np.random.default_rng(0))
    expected, mean, square = learner.layers[0], 0, 0
    for count, row in enumerate(adamw_schedule(10), 1):
        slope = gradient(np, learner.layers, examples.features.T, examples.labels)[0]
        mean, square = 0.8 * mean + 0.2 * slope, 0.95 * square + 0.05 * slope**2
        step = mean / (1 - 0.8**count) / np.sqrt(square / (1 - 0.95**count) + 1e-16)
        share = min(count / 5, 1) * (11 - count) / 10
        expected = expected - share * (learner.decays[0] * expected + learner.rates[0] * step)
        learner = adamw_step(np, learner, examples.features, examples.labels, row)
    assert learner.layers[0] == pytest.approx(expected, abs=1e-4)


def test_the_ramps_lie_end_to_end():
    scores = np.linspace(-3, 3, 61)[None]
    expected = [2 * (scores[0] - centre).clip(-0.35, 0.35) for centre in (-1.05, -0.35, 0.35, 1.05)]
    assert ramps(np, scores, 4) == pytest.approx(np.array(expected))


def test_a_saved_network_keeps_its_ramps():
    network, features = finish(fit_network(peaked(200), 0)), peaked(50, 1).features
    archive = Archive.unpack(io.BytesIO(network.pack().to_bytes()), "saved")
    found = Network.unpack(archive, 3, 2).probabilities(features)
    assert (archive.version, found.tolist()) == (2, network.probabilities(features).tolist())


def test_the_networks_differ_and_their_average_finds_a_peak(ensemble):
    fresh = peaked(1000, 1)
    assert np.mean(ensemble.probabilities(fresh.features).argmax(axis=1) == fresh.labels) > 0.93
    alone = [replace(ensemble, networks=(layers,)) for layers in ensemble.networks]
    one, other = (each.network_logits(fresh.features) for each in alone)
    assert np.abs(one - other).max() > 0.1
    assert ensemble.network_logits(fresh.features) == pytest.approx((one + other) / 2)


def test_a_saved_ensemble_gives_the_very_same_probabilities(ensemble):
    archive = Archive.unpack(io.BytesIO(ensemble.pack().to_bytes()), "saved")
    features = peaked(50, 1).features
    found = Ensemble.unpack(archive, 3, 2).probabilities(features)
    assert (archive.version, found.tolist()) == (2, ensemble.probabilities(features).tolist())


@pytest.mark.parametrize("entry", [{"tree_share": 2}, {"ramps": 3}, {"ramps": -1}, {"hidden": [8]}])
def test_a_damaged_ensemble_is_refused(ensemble, entry):
    archive = ensemble.pack()
    with pytest.raises(ContractError, match="damaged"):
        Ensemble.unpack(replace(archive, manifest={**archive.manifest, **entry}), 3, 2)


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.75])
def test_the_share_that_made_the_labels_is_found(share):
    rng = np.random.default_rng(0)
    networks, trees = rng.normal(0, 2, (2, 3000, 2))
    chances = softmax((1 - share) * networks + share * trees)[:, 1]
    rows = Examples.of(networks, (rng.random(3000) < chances).astype(np.intp), 2)
    assert best_tree_share(networks, softmax(trees), [rows]) == share


def test_a_small_fit_compiles_nothing_and_a_large_one_sees_every_row_twice():
    assert backend_for("auto", peaked(2000), 20).name == "numpy"
    many = Examples.of(np.zeros((1_000_000, 1)), np.zeros(1_000_000, np.intp), 2)
    assert wide_training(many).steps * 256 == pytest.approx(2e6, rel=0.01)


@pytest.mark.slow
def test_jax_trains_what_numpy_does():
    pytest.importorskip("jax")
    training = QUICK._replace(steps=25)
    on_numpy, on_jax = (
        finish(fit_networks(peaked(1000), training, 0, select_backend(name)))[1]
        for name in ("numpy", "jax")
    )
    for ours, theirs in zip(sum(on_numpy, ()), sum(on_jax, ()), strict=True):
        assert (type(theirs), theirs.dtype, ours.dtype) == (np.ndarray, np.float32, np.float32)
        np.testing.assert_allclose(theirs, ours, atol=2e-3)
