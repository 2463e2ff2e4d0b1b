import pickle
from dataclasses import replace
from datetime import UTC, date, datetime
from uuid import UUID

import numpy as np
import pytest

import surecut
from surecut import ContractError
from surecut.online import CALIBRATORS, Checkpoint, ScoreCalibrator

SCORES = np.random.default_rng(3).gamma(2, size=900) + 3 * (np.arange(900) % 12 == 0)


def carry_on(calibrator):
    calibrator.update("late", 2.5)
    return calibrator.replay(SCORES[600:], delay=4).tolist()


@pytest.mark.parametrize("method", [*CALIBRATORS, "detector"])
@pytest.mark.parametrize("steps", [0, 5, 600])
def test_every_method_resumes_exactly(method, steps, tmp_path):
    calibrator = ScoreCalibrator(method, alpha=0.15, window=60)
    calibrator.replay([*SCORES[:steps], np.nan], delay=4, missing=True)
    calibrator.predict("late")
    path = calibrator.save(tmp_path / "state")
    copies = [surecut.load(path).resume(), pickle.loads(pickle.dumps(calibrator))]
    assert [carry_on(copy) for copy in copies] == 2 * [carry_on(calibrator)]


def test_a_checkpoint_is_frozen():
    calibrator = ScoreCalibrator("auto", alpha=0.1).warm_start(SCORES[:100])
    checkpoint = calibrator.checkpoint()
    before = checkpoint.to_bytes()
    calibrator.replay(SCORES)
    checkpoint.resume().replay(SCORES)
    assert checkpoint.to_bytes() == before


def test_it_holds_only_the_scores_that_the_method_reads():
    checkpoint = ScoreCalibrator("aci", alpha=0.1, window=20).warm_start(SCORES).checkpoint()
    assert checkpoint.pack().arrays["history/scores"].tolist() == SCORES[-20:].tolist()


def test_pending_keys_keep_their_types(tmp_path):
    keys = [
        *(7, "7", 7.5, np.int64(8), None, b"\xff", ("sensor", 3, (1.5,)), UUID(int=5)),
        *(date(2025, 1, 2), datetime(2025, 1, 2, 3, tzinfo=UTC), np.datetime64("2025-02-03T04:05")),
    ]
    calibrator = ScoreCalibrator("qt", alpha=0.1, clip=True, lr=0.2)
    for key in keys:
        calibrator.predict(key)
    resumed = ScoreCalibrator.load(calibrator.save(tmp_path / "state.rule"))
    for key in keys:
        resumed.update(key, 1.0)
    assert not resumed.pending
    assert resumed.settings == calibrator.settings


def test_a_key_that_cannot_be_saved_is_named(tmp_path):
    calibrator = ScoreCalibrator("qt", alpha=0.1)
    calibrator.predict(frozenset([1]))
    with pytest.raises(ContractError, match="frozenset"):
        calibrator.save(tmp_path / "state.rule")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("manifest", "arrays"),
    [
        ({"settings": {"method": "nope", "alpha": 0.1}}, {}),
        ({"settings": {"method": "auto", "alpha": 2}}, {}),
        ({"pending_keys": [1, 1]}, {}),
        ({"pending_keys": [1, {"os.system": "x"}]}, {}),
        ({"delay": 0}, {}),
        ({}, {"history/scores": np.zeros(3)}),
        ({}, {"history/highest": np.array(-5.0)}),
        ({}, {"history/count": np.array(-1.0)}),
        ({}, {"method/debt": np.array(np.nan)}),
        ({}, {"method/mean_delay": np.array(-3.0)}),
        ({}, {"method/linear/coefficients": np.zeros(2)}),
        ({}, {"method/rows": np.zeros(20)}),
        ({}, {"pending": np.zeros((2, 3))}),
    ],
)
def test_a_damaged_state_is_refused(manifest, arrays):
    calibrator = ScoreCalibrator("auto", alpha=0.1).warm_start(SCORES[:50])
    calibrator.predict(1)
    calibrator.predict(2)
    good = calibrator.checkpoint().pack()
    bad = replace(good, manifest={**good.manifest, **manifest}, arrays={**good.arrays, **arrays})
    with pytest.raises(ContractError, match="damaged"):
        Checkpoint.from_archive(bad)


def test_a_version_1_file_still_resumes(fixtures):
    calibrator = surecut.load(fixtures / "rules" / "stream-v1.rule").resume()
    calibrator.update(("sensor", 1), 4.0)
    thresholds = calibrator.replay(np.arange(70) % 7, delay=3)
    assert thresholds[[0, 1, 69]] == pytest.approx([5.97299397, 6.06321283, 6.1980121], rel=1e-6)
