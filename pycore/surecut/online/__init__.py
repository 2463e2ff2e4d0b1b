"""A threshold that holds its miss rate on a stream of scores, with feedback that may be late."""

from surecut.online.calibrator import OnlineCalibrator
from surecut.online.history import LOOKBACK, ScoreHistory
from surecut.online.performance import Performance, evaluate
from surecut.online.ranking import rank_methods
from surecut.online.registry import CALIBRATORS, CalibratorParameter, CalibratorSpec, Coverage
from surecut.online.rule import Checkpoint, ScoreCalibrator

__all__ = [
    "CALIBRATORS",
    "LOOKBACK",
    "CalibratorParameter",
    "CalibratorSpec",
    "Checkpoint",
    "Coverage",
    "OnlineCalibrator",
    "Performance",
    "ScoreCalibrator",
    "ScoreHistory",
    "evaluate",
    "rank_methods",
]
