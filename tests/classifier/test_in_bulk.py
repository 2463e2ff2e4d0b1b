"""Many rows at once take a shortcut, which must give what a few rows at a time are given."""

from dataclasses import replace

import numpy as np
import pytest

from surecut.classifier import certify
from surecut.classifier.calibration import Temperature
from surecut.classifier.tempered import FEWEST_SCORES
from surecut.numerics.powers import HIGHEST_EXPONENT, raise_in_place
from tests.classifier.simulated import classifier


@pytest.fixture(params=[False, True], ids=["tabled", "vector"])
def either_processor(request, monkeypatch):
    monkeypatch.setattr("surecut.numerics.powers.has_vector_power", lambda: request.param)


@pytest.mark.usefixtures("either_processor")
@pytest.mark.parametrize("exponent", [0.02, 0.67, 1, 2, 2.6, HIGHEST_EXPONENT])
@pytest.mark.parametrize("floor", [1e-300, 3e-7, 0.25])
def test_powers_are_numpys(exponent, floor):
    rng = np.random.default_rng(0)
    shares = np.concatenate(
        [rng.random(5000), 10 ** rng.uniform(-40, 0, 4996), [-1e-7, 0, 1, 1.01]]
    )
    shares = shares.reshape(100, 100)
    for laid in (shares, shares.T, shares[::-2, ::3]):
        expected = laid.clip(floor, 1) ** exponent
        raise_in_place(found := np.array(laid), exponent, floor)
        np.testing.assert_allclose(found, expected, rtol=5e-15, atol=1e-305)


@pytest.mark.usefixtures("either_processor")
@pytest.mark.parametrize("n_classes", [3, 70])
@pytest.mark.parametrize("options", [{}, {"per_class": True}])
@pytest.mark.parametrize("temperature", [0.2, 0.3, 1.7])
def test_a_large_batch_is_answered_as_small_ones_are(n_classes, options, temperature, monkeypatch):
    monkeypatch.setattr("surecut.classifier.blocks._SHARED_CELLS", 30_000)
    probs, labels = classifier(3000, n_classes)
    segments = np.arange(len(labels)) % 2
    rule = certify(probs, labels, segments=segments, calibration="temperature", **options).rule
    scorer = replace(rule.scorer, calibrator=Temperature(temperature))
    rule = replace(rule, scorer=scorer, thresholds=np.full(n_classes, 0.4))
    smooth, _ = classifier(80_000 // n_classes, n_classes, seed=1)
    # As a forest sums its votes: with zeros, exact ties, and ties but for the last bit.
    rng = np.random.default_rng(0)
    new = np.vstack([smooth, sum(0.05 * rng.multinomial(2, smooth) for _ in range(10))])
    segments, few = np.arange(len(new)) % 3, FEWEST_SCORES // n_classes - 1
    whole = rule.predict(new, segments)
    parts = [
        rule.predict(new[start : start + few], segments[start : start + few])
        for start in range(0, len(new), few)
    ]
    for name in ("index", "confidence", "sets", "abstain"):
        expected = np.concatenate([getattr(part, name) for part in parts])
        np.testing.assert_array_equal(getattr(whole, name), expected, name)


@pytest.mark.parametrize("spoiled", [100.0, np.inf, np.nan, -1.0])
def test_a_whole_block_of_bad_rows_is_found(spoiled, monkeypatch):
    """Percentages would pass if their block were judged alone."""
    monkeypatch.setattr("surecut.classifier.blocks._SHARED_CELLS", 300)
    probs, labels = classifier(1000, 3)
    rule, bad = certify(probs, labels).rule, np.arange(1000) // 100 == 7
    answers = rule.predict(np.where(bad[:, None], spoiled * probs, probs))
    np.testing.assert_array_equal(answers.reasons.given, bad)
