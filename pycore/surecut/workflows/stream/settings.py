"""The stream job's settings, and the calibrator that they describe."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from surecut.errors import ContractError, quoted
from surecut.online import CALIBRATORS, Checkpoint, ScoreCalibrator
from surecut.online.calibrator import ALPHA, CLIP, DELAY
from surecut.online.history import WINDOW
from surecut.online.registry import METHOD
from surecut.parameters import Number, Switch
from surecut.workflows.request import Request, Slot

STREAM = Slot(
    "stream", "Stream", help="A row for each step: a score, or a forecast and an actual value."
)
RESUME = Slot("resume", "Checkpoint to resume from", accepts=(Checkpoint.kind,), option=True)

SKIP = Number(
    "skip",
    "Warm-up steps",
    default=0,
    low=0,
    high=2000,
    step=50,
    minimum=0,
    integer=True,
    advanced=True,
    help="Leave this many first steps out of the figures. They still get thresholds.",
)
RANK = Switch("rank", "Rank the methods", help="Try every method on the end of this stream.")
RANK_STEPS = Number(
    "rank_steps",
    "Steps to rank on",
    default=20_000,
    low=1000,
    high=50_000,
    step=1000,
    minimum=1,
    integer=True,
    advanced=True,
    help="The ranking uses at most this many of the latest steps.",
)


def _naming_its_methods(parameter: Number) -> Number:
    methods = [spec.id for spec in CALIBRATORS.values() if parameter in spec.parameters]
    return replace(parameter, help=f"For {', '.join(methods)}. {parameter.help}")


METHOD_PARAMETERS = tuple(
    dict.fromkeys(
        _naming_its_methods(parameter)
        for spec in CALIBRATORS.values()
        for parameter in spec.parameters
    )
)


class Setup(NamedTuple):
    """Plain values, so that a stage can tell when nothing has changed."""

    method: str
    alpha: float
    window: int
    clip: bool
    params: tuple[tuple[str, float], ...]
    delay: int
    checkpoint: Checkpoint | None = None

    def calibrator(self) -> ScoreCalibrator:
        if self.checkpoint:
            return self.checkpoint.resume()
        params: dict[str, Any] = dict(self.params)
        return ScoreCalibrator(
            self.method, alpha=self.alpha, window=self.window, clip=self.clip, **params
        )

    @property
    def remembered_columns(self) -> Mapping[str, str]:
        return self.checkpoint.columns if self.checkpoint else {}


def read_setup(request: Request) -> Setup:
    if checkpoint := request.rule(RESUME):
        return _resumed_setup(request, checkpoint)
    method, alpha, delay = request.choice(METHOD), request.number(ALPHA), request.integer(DELAY)
    params = tuple((item.key, request.number(item)) for item in CALIBRATORS[method].parameters)
    return Setup(method, alpha, request.integer(WINDOW), request.switch(CLIP), params, delay)


def _resumed_setup(request: Request, checkpoint: Checkpoint) -> Setup:
    """A state only makes sense under the settings that it was learned with."""
    calibrator = checkpoint.resume()
    # The page hides these controls here, but keeps whatever values they had.
    given = {} if request.in_browser else request.settings
    for key, saved in calibrator.settings.items():
        if key in given:
            if given[key] != saved:
                raise ContractError(
                    f"The checkpoint was saved with {key} {quoted(saved)}, but the {key} setting "
                    f"is {quoted(given[key])}. Leave the setting out, or start afresh.",
                    setting=key,
                )
            request.used[key] = saved
    return Setup(
        calibrator.spec.id,
        calibrator.alpha,
        calibrator.history.window,
        calibrator.clip,
        tuple(calibrator.params.items()),
        request.integer(DELAY, checkpoint.delay),
        checkpoint,
    )
