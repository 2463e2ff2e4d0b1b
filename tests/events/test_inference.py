import math

import numpy as np
import pytest

from surecut import ContractError
from surecut.events import FREE, Likelihood, Templates, fit_counts, pyhf_workspace
from surecut.events.histfactory import HistFactory
from surecut.events.profile_likelihood import ProfileLikelihood
from tests.events.pyhf_answers import pyhf_fit

YIELDS = np.array([[2, 6, 14, 22, 16], [900, 400, 150, 50, 9], [60, 70, 50, 20, 4]], float).T
TILT = np.linspace(-1, 1, 5)[:, None] * [0.05, 0.12, 0.0]


def templates_of(scale=1.0, weight=0.2):
    yields = scale * YIELDS
    sums = [
        yields / weight,
        yields,
        weight * yields,
        yields * (1 + TILT),
        yields * (1 - 0.6 * TILT),
    ]
    return Templates(("s", "b1", "b2"), ("jes",), np.dstack(sums))


LIKELIHOODS = {
    "free": Likelihood((0,), (FREE, FREE, 0.3), 1),
    "wide": Likelihood((0,), (FREE, 0.05, 0.8), 1),
    "acceptance": Likelihood((0,), (FREE, 0.1, 0), 1, acceptances=(0.15,)),
}


def test_a_counting_experiment_matches_the_closed_form():
    templates = Templates.of({"s": [20.0], "b": [100.0]})
    fit = fit_counts(templates, Likelihood((0,), (FREE, 0)), [130])

    def deviance(mu):
        expected = 100 + 20 * mu
        return 2 * (expected - 130 + 130 * math.log(130 / expected))

    assert fit.mu == pytest.approx(1.5)
    assert fit.significance == pytest.approx(deviance(0) ** 0.5)
    assert [*map(deviance, fit.interval)] == pytest.approx([1, 1], abs=1e-3)
    assert [*map(deviance, fit.interval_95)] == pytest.approx([3.8415] * 2, abs=1e-3)
    assert fit.p_value is None


@pytest.mark.parametrize("case", LIKELIHOODS)
def test_the_gradient_is_that_of_the_value(case):
    model, rng = HistFactory.of(templates_of(), LIKELIHOODS[case]), np.random.default_rng(0)
    data = model.observed(np.array([990.0, 450, 230, 0, 33]))
    for _ in range(6):
        point = model.start + rng.uniform(-1.2, 1.2, len(model.names)) * (
            model.is_constrained + 0.1
        )
        rises = [
            model.expansion(point + step, data).value - model.expansion(point - step, data).value
            for step in 1e-6 * np.eye(len(point))
        ]
        assert model.expansion(point, data).gradient == pytest.approx(np.divide(rises, 2e-6), 1e-4)


@pytest.mark.parametrize("counts", [[0] * 5, [0, 0, 0, 0, 500], [3, 0, 0, 0, 0], [10**7] * 5])
def test_odd_counts_give_ordered_results(counts):
    fit = fit_counts(templates_of(), LIKELIHOODS["free"], counts)
    assert 0 <= fit.interval_95[0] <= fit.interval[0] <= fit.mu < fit.interval[1]
    assert fit.mu < fit.upper_limit


def test_a_signal_that_a_free_background_can_replace_is_not_seen():
    templates = Templates.of({"s": [1.0, 3], "b": [10.0, 30]})
    fit = fit_counts(templates, Likelihood((0,), (FREE, FREE)), [12, 33])
    assert fit.significance < 1e-3
    assert fit.interval[0] == 0
    assert fit.interval[1] > 45 / 4


def test_events_where_none_can_be_are_refused():
    with pytest.raises(ContractError, match="Bin 1 holds observed events"):
        fit_counts(Templates.of({"s": [1, 0], "b": [9, 0]}), Likelihood((0,), (FREE, 0)), [9, 1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "scale", "mu"), [("free", 1, 1), ("wide", 1, 0), ("acceptance", 0.2, 2)]
)
def test_pyhf_agrees_on_the_workspace(case, scale, mu):
    templates = templates_of(scale)
    counts = np.random.default_rng(1).poisson(templates.up[..., 0] @ [mu, 1.05, 0.8])
    fit = fit_counts(templates, LIKELIHOODS[case], counts)
    theirs = pyhf_fit(pyhf_workspace(templates, LIKELIHOODS[case], counts), fit)
    ours = (fit.mu, *fit.interval, fit.significance, fit.upper_limit)
    assert ours == pytest.approx(theirs, rel=0.002, abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "mu"), [(1, 1), (0.1, 3)])
def test_intervals_cover_in_toy_experiments(scale, mu):
    """The truth's nuisances, the simulation and the data all fluctuate."""
    rng, truth, misses = np.random.default_rng(0), templates_of(scale), []
    for _ in range(400):
        noise = rng.poisson(truth.yields / (0.2 * scale)) * 0.2 * scale / truth.yields
        simulated = templates_of(scale, 0.2 * scale).sums * noise[..., None]
        model = HistFactory.of(Templates(truth.classes, ("jes",), simulated), LIKELIHOODS["free"])
        pull, size = rng.normal(size=2)
        yields = truth.yields * (1 + TILT * pull * (1 if pull > 0 else 0.6))
        counts = rng.poisson(yields @ [mu, 1, max(1 + 0.3 * size, 0)]).astype(float)
        misses.append(ProfileLikelihood(model, model.observed(counts), 0).sigmas(mu))
    # Three standard errors of 400 toys are 0.07 and 0.033.
    assert np.mean(np.less(misses, 1)) == pytest.approx(0.683, abs=0.07)
    assert np.mean(np.less(misses, 1.96)) == pytest.approx(0.95, abs=0.033)
