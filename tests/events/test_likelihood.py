import numpy as np
import pytest

from surecut.events import FREE, Labelling, Likelihood, Templates, Variation
from surecut.events.likelihood import errors
from surecut.events.occupancy import Occupancy
from surecut.tables import Table


def templates_of(yields, variances=None):
    yields = np.array(yields, float)
    variances = yields if variances is None else np.array(variances, float)
    classes = tuple("abcd"[: yields.shape[1]])
    return Templates(classes, (), np.stack([np.ones_like(yields), yields, variances], axis=-1))


@pytest.mark.parametrize("known_to", [0, 0.1, 2])
def test_a_counting_experiment_matches_the_textbook(known_to):
    templates = templates_of([[20, 100]], [[1, 50]])
    likelihood = Likelihood((0,), (FREE, known_to))
    variance = 120 + (100 * known_to) ** 2
    assert errors(likelihood.covariance(templates)) == pytest.approx([variance**0.5 / 20])
    with_simulation = errors(likelihood.covariance(templates, simulation=True))
    assert with_simulation == pytest.approx([(variance + 51) ** 0.5 / 20])


def test_separated_classes_have_multinomial_fractions():
    templates = templates_of(np.diag([100, 300, 600]))
    covariance = Likelihood((0, 1, 2), (FREE,) * 3, fractions=True).covariance(templates)
    shares = np.array([0.1, 0.3, 0.6])
    assert covariance == pytest.approx((np.diag(shares) - np.outer(shares, shares)) / 1000)


def test_backgrounds_of_one_shape_act_as_one():
    twins = Likelihood((0,), (FREE,) * 3).covariance(templates_of([[1, 60, 30], [9, 8, 4]]))
    single = Likelihood((0,), (FREE,) * 2).covariance(templates_of([[1, 90], [9, 12]]))
    assert twins == pytest.approx(single, rel=1e-6)


def test_a_signal_with_the_shape_of_a_free_background_is_not_measured():
    covariance = Likelihood((0,), (FREE, FREE)).covariance(templates_of([[1, 10], [3, 30]]))
    assert errors(covariance)[0] > 1e5


def test_templates_are_sums_that_add_and_merge():
    table = Table.of(
        {
            "y": ["a", "b", "a", "b", "a"],
            "w": [1, 2, -0.5, 0, 3],
            "hi": [2, 2, -1, 0, 3],
            "lo": [0, 2, 0, 0, 1],
        }
    )
    labelling = Labelling("y", ("a", "b"), (2.0, 1.0), "w", (Variation("v", "hi", "lo"),))
    bins = np.array([0, 0, 0, 1, 1])
    whole = labelling.read(table).fill(bins, 2)
    assert whole.yields.tolist() == [[1, 2], [6, 0]]
    assert whole.variances.tolist() == [[5, 4], [36, 0]]
    assert whole.rows.tolist() == [[2, 1], [1, 0]]
    assert whole.slopes[..., 0].tolist() == [[1, 0], [2, 0]]
    first, second = (
        labelling.read(table.take(rows)).fill(bins[rows], 2) for rows in np.split(np.arange(5), [2])
    )
    assert (first + second).sums.tolist() == whole.sums.tolist()
    assert whole.merged(np.array([0, 0])).yields.tolist() == [[7, 2]]


def test_plenty_of_signal_does_not_make_up_for_two_background_events():
    templates = templates_of([[50, 10], [5, 100]], [[0.5, 50], [0.1, 100]])
    occupancy = Occupancy.of(20, Likelihood((0,), (FREE, FREE)))
    assert occupancy.effective_events(templates).tolist() == [2, 100]
    assert occupancy.is_met(occupancy.content(templates)).tolist() == [False, True]
