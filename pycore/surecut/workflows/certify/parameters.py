"""The settings that `certify` and `train` share, in the order in which they are shown."""

from surecut.classifier import settings as answers
from surecut.decisions.settings import TARGETS
from surecut.parameters import Parameter
from surecut.workflows.certify.certifying import SEGMENT
from surecut.workflows.certify.deciding.settings import POSITIVE, PROMISE
from surecut.workflows.relations import GROUP, REPEATS, SPLIT, TIME

PARAMETERS: tuple[Parameter, ...] = (
    PROMISE, *answers.PARAMETERS, *TARGETS.values(), POSITIVE, GROUP, SEGMENT, TIME, SPLIT, REPEATS,
)  # fmt: skip
