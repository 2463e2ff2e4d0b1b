import numpy as np
import pytest

from surecut import ContractError
from surecut.drift import label_shift


def scored(n, mix, rng):
    """Exact posteriors, under equal priors, of three unit normals."""
    labels = rng.choice(3, n, p=mix)
    centres = np.array([0.0, 1.5, 4.0])
    odds = np.exp(-((rng.normal(centres[labels])[:, None] - centres) ** 2) / 2)
    return odds / odds.sum(axis=1, keepdims=True), labels


def test_both_estimates_recover_a_planted_mix_and_the_accuracy_follows():
    rng, mix = np.random.default_rng(0), [0.1, 0.2, 0.7]
    probs, labels = scored(8_000, mix, rng)
    shift = label_shift(*scored(8_000, [1 / 3] * 3, rng), probs)
    assert shift.em == pytest.approx(mix, abs=0.03)
    assert shift.bbse == pytest.approx(mix, abs=0.04)
    assert shift.accuracy == pytest.approx(np.mean(probs.argmax(axis=1) == labels), abs=0.015)
    assert shift.accuracy > shift.reference_accuracy + 0.04


def test_bbse_by_hand():
    sure = np.eye(2)
    reference, labels = sure[[0] * 8 + [1] * 2 + [0] * 2 + [1] * 8], [0] * 10 + [1] * 10
    shift = label_shift(reference, labels, sure[[0] * 13 + [1] * 7])
    assert shift.bbse == pytest.approx([0.75, 0.25])
    assert shift.condition == pytest.approx(0.5 / 0.3)


def test_a_class_that_never_occurs_gives_shares_and_an_infinite_condition_number():
    shift = label_shift([[1, 0, 0], [0, 1, 0]], [0, 1], [[0, 0, 1], [1, 0, 0]])
    assert (shift.em.sum(), shift.bbse.sum()) == pytest.approx((1, 1))
    assert shift.condition == np.inf


@pytest.mark.parametrize(
    ("labels", "batch"), [([0, 2], [[1, 0]]), ([0], [[1, 0]]), ([0, 1], [[3, 1]]), ([0, 1], [[1]])]
)
def test_malformed_input_is_refused(labels, batch):
    with pytest.raises(ContractError):
        label_shift(np.eye(2), labels, batch)
