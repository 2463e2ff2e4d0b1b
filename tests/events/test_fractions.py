import numpy as np
import pytest

from surecut import ContractError
from surecut.events import Templates, estimate_fractions

SHAPES = np.array([[50, 25, 15, 7, 3], [10, 30, 35, 20, 5], [2, 5, 13, 30, 50]]).T / 100


def templates_of(counts):
    return Templates(("a", "b", "c"), (), np.stack([counts] * 3, axis=-1).astype(float))


def test_expected_counts_give_back_their_fractions():
    estimate = estimate_fractions(templates_of(SHAPES * 1e6), SHAPES @ [7000, 2900, 100])
    assert estimate.fractions == pytest.approx([0.7, 0.29, 0.01], abs=1e-6)
    assert estimate.p_value == pytest.approx(1)


def test_an_absent_class_is_zero_with_an_error():
    counts = SHAPES @ [700, 330, -30]
    estimate = estimate_fractions(templates_of(SHAPES * 1e6), counts)
    assert estimate.fractions[2] == pytest.approx(0, abs=1e-8)
    assert estimate.errors[2] > 0.005


def test_counts_that_fit_no_mixture_are_noticed():
    assert estimate_fractions(templates_of(SHAPES * 1e4), [500, 20, 900, 20, 500]).p_value < 1e-9


@pytest.mark.parametrize("counts", [[1, 2], [0] * 5, [1, 1, 1, 1, -1]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(ContractError, match="each of the 5 bins"):
        estimate_fractions(templates_of(SHAPES * 100), counts)


@pytest.mark.slow
@pytest.mark.parametrize(("labelled", "new"), [(100_000, 2_000), (2_000, 100_000)])
def test_errors_match_the_scatter_whichever_sample_is_the_smaller(labelled, new):
    rng, truth = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    estimates = [
        estimate_fractions(
            templates_of(rng.poisson(SHAPES * labelled)), rng.multinomial(new, SHAPES @ truth)
        )
        for _ in range(400)
    ]
    pulls = np.array([(each.fractions - truth) / each.errors for each in estimates])
    assert pulls.mean(axis=0) == pytest.approx([0] * 3, abs=0.2)
    assert pulls.std(axis=0) == pytest.approx([1] * 3, abs=0.1)
    assert 0.02 < np.mean([each.p_value < 0.05 for each in estimates]) < 0.09
