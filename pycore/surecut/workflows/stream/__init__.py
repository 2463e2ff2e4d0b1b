"""Threshold a stream: scores in, or forecasts and actuals; thresholds or intervals out."""

from surecut.online.calibrator import ALPHA, CLIP, DELAY
from surecut.online.history import WINDOW
from surecut.online.ranking import RANK_BY
from surecut.online.registry import METHOD
from surecut.workflows.stream.columns import ACTUAL, FORECAST, SCORE
from surecut.workflows.stream.follow import StreamFollower
from surecut.workflows.stream.order import TIME
from surecut.workflows.stream.replay import replay_table
from surecut.workflows.stream.settings import (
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
        SCORE, FORECAST, ACTUAL, TIME,
        METHOD, ALPHA, DELAY, *METHOD_PARAMETERS, WINDOW, CLIP, SKIP,
        RANK, RANK_BY, RANK_STEPS,
    ),
    destinations=(
        Destination("out", "rows", "OUT.csv", "Write the rows with their thresholds and misses."),
        Destination("save", "rule", "RULE", "Write a checkpoint, from which to resume exactly."),
    ),
    follow=StreamFollower,
)  # fmt: skip
