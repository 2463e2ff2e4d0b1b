"""Sources, providers and the ratio algebra, against derivatives worked by hand."""

import numpy as np
import pytest

import surecut.binning as sq

X = np.linspace(-2, 2, 41)[:, None]
MEANS = np.array([-1.0, 0.0, 1.5])
FRACTIONS = np.array([0.2, 0.5, 0.3])


def densities(x):
    return np.exp(-((x - MEANS) ** 2) / 2)


def posteriors(x):
    joint = densities(x) * [0.6, 0.3, 0.1]
    return joint / joint.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("reference", [-1, 0, 1])
def test_mixture_scores_are_derivatives_of_the_log_density(reference):
    steps = 1e-6 * np.delete(np.eye(3) - np.eye(3)[reference], reference, axis=0)
    above, below = (np.log(densities(X) @ (FRACTIONS + step).T) for step in (steps, -steps))
    found = sq.mixture_scores_from_ratios(7 * densities(X), FRACTIONS, reference)
    np.testing.assert_allclose(found, (above - below) / 2e-6, atol=1e-7)


def test_classifier_with_counted_priors_and_rounded_posteriors():
    provider = sq.DensityRatioScore.from_classifier(
        lambda x: posteriors(x).round(4), [600, 300, 100], sq.MixtureParameterization(FRACTIONS)
    )
    exact = sq.mixture_scores_from_ratios(densities(X), FRACTIONS)
    np.testing.assert_allclose(provider.score(X), exact, atol=2e-3)
    assert provider.provenance.ratio.training_priors == (0.6, 0.3, 0.1)
    assert provider.provenance.ratio.reference_component == 2
    assert not provider.provenance.exact_fisher
    with pytest.raises(sq.ContractError, match=r"row 1 .* sums to 1\.1"):
        sq.ratios_from_posteriors([[0.5, 0.5], [0.5, 0.6]], [1, 1])


def test_linear_components_agree_with_the_intensity_map_and_name_the_scores():
    parts = {"flat": lambda x: np.ones(len(x)), "peak": lambda x: densities(x)[:, 1]}
    model = sq.LinearComponents(parts, {"peak": 2, "flat": 5}, variables=["mass"])
    provider = sq.LinearComponentScore(model)
    expected = model.evaluate_components(X) / (5 + 2 * densities(X)[:, [1]])
    np.testing.assert_allclose(provider.score(X), expected)
    ratios = sq.DensityRatioScore(model.evaluate_components, sq.IntensityParameterization([5, 2]))
    np.testing.assert_allclose(ratios.score(X), expected)
    source = sq.ObservationSample(X)
    fit = sq.fit_quantizer(source, provider=provider, validation=source, n_bins=3)
    assert (fit.schema.parameters, fit.information_kind) == (("flat", "peak"), "exact_fisher")
    assert fit.source_kind == "observation_sample"
    assert set(model.to_dict()) == {"coefficients", "component_names", "variables"}


def test_central_log_ratio_recovers_a_location_score():
    def predict(x):
        joint = np.exp(-((x - [-0.1, 0.1]) ** 2) / 2) * [1, 3]
        return joint / joint.sum(axis=1, keepdims=True)

    provider = sq.CentralLogRatioScore(predict, [0.1], [25, 75])
    np.testing.assert_allclose(provider.score(X), X, atol=1e-12)
    assert provider.provenance.ratio.training_priors == ((0.25, 0.75),)


def test_quadrature_is_exact_for_polynomials():
    source = sq.IntegrationSource(
        [[0, 1], [1, 3]],
        density=lambda x: x[:, 0] ** 2 * x[:, 1],
        quadrature=sq.GaussLegendreConfig(3),
    )
    grid = source.materialize()
    assert grid.weights.sum() == pytest.approx(4 / 3)
    assert len(set(grid.observations[:3, 0])) == 1


def test_any_object_with_a_score_and_a_provenance_is_a_provider():
    class Location:
        provenance = sq.ScoreProvenance(kind="autodiff")

        def score(self, observations):
            return observations

    source = sq.IntegrationSource(
        [[-8, 8]], density=lambda x: densities(x)[:, 1], quadrature=sq.GaussLegendreConfig(200)
    )
    fit = sq.fit_quantizer(source, provider=Location(), n_bins=2)
    assert isinstance(Location(), sq.ScoreProvider)
    assert fit.source_kind == "integration_source"
    assert fit.train_report.geometric_mean_retention == pytest.approx(2 / np.pi, abs=1e-3)


def test_ratios_close_under_their_own_denominator():
    grid = np.linspace(-9, 9, 2001)[:, None]
    ratios = sq.ratios_from_posteriors(posteriors(grid), [6, 3, 1])
    assert sq.ratio_closure_report(ratios, densities(grid) @ [6, 3, 1]).max_residual < 1e-9
    assert sq.ratio_closure_report(ratios, densities(grid) @ FRACTIONS).max_residual > 0.1
