"""Threshold a stream: scores in, or forecasts and actuals; thresholds or intervals out."""

from surecut.online.calibrator import CLIP, DELAY
from surecut.online.history import WINDOW
from surecut.online.ranking import RANK_BY
from surecut.online.registry import METHOD
from surecut.workflows.stream.columns import ACTUAL, FORECAST, SCORE, SERIES, TIME
from surecut.workflows.stream.follow import StreamFollower
from surecut.workflows.stream.replay import replay_table
from surecut.workflows.stream.settings import (
    ALARMS,
    ALPHA,
    ASYMMETRIC,
    BOUNDS,
    FOCUS,
    METHOD_PARAMETERS,
    RANK,
    RANK_STEPS,
    RESUME,
    SKIP,
    STREAM,
)
from surecut.workflows.workflow import Destination, Workflow

WORKFLOW = Workflow(
    replay_table,
    inputs=(STREAM, RESUME),
    parameters=(
        FOCUS, SCORE, FORECAST, ACTUAL, SERIES, TIME, ALARMS,
        METHOD, ALPHA, DELAY, ASYMMETRIC, BOUNDS, *METHOD_PARAMETERS, WINDOW, CLIP, SKIP,
        RANK, RANK_BY, RANK_STEPS,
    ),
    destinations=(
        # Files are put in place last to first, so the state never gets ahead of the rows.
        Destination(
            "save", "rule", "RULE", "Write a checkpoint. It may replace the one that is resumed.",
            continues=RESUME.key,
        ),
        Destination("out", "rows", "OUT.csv", "Write the rows with their thresholds and misses."),
    ),
    follow=StreamFollower,
)  # fmt: skip
