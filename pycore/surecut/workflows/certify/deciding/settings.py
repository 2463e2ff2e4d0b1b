"""Which promise a run makes, and about which class."""

from surecut.decisions.settings import TARGETS, Targets
from surecut.numerics.arrays import Indices
from surecut.parameters import Choice, Names, Switch
from surecut.schema.sought import guess_sought, sought_position
from surecut.stats.settings import DELTA
from surecut.workflows.request import Request

PROMISE = Choice(
    "promise",
    "Promise",
    default="risk",
    options={
        "risk": "Few wrong answers",
        "recall": "Find one class (recall)",
        "fpr": "Few false alarms",
        "precision": "Flags that are right (precision)",
        "recall+fpr": "Triage: recall and false alarms",
        "recall+precision": "Triage: recall and precision",
    },
    help="What to certify. By default, it follows from the rates that you give.",
)
POSITIVE = Names(
    "positive",
    "Positive class",
    help="The class that is to be found or flagged, and that a lone score is for.",
    metavar="CLASS",
)
LOW_SCORES = Switch(
    "low_scores",
    "Low scores mean that class",
    help="To find or flag a class by a lone score: take its low values, not its high ones.",
    default_text="on if the score is named after the other class",
    advanced=True,
)


def read_targets(request: Request) -> Targets | None:
    """None for a promise about all answers."""
    given = [measure for measure in TARGETS if measure in request.settings]
    if PROMISE.key not in request.settings and "+".join(given) not in ("", *PROMISE.options):
        measures = given  # For `Targets` to refuse.
    elif (promise := request.choice(PROMISE, "+".join(given) or None)) == PROMISE.default:
        return None
    else:
        measures = promise.split("+")
    rates = {measure: request.number(TARGETS[measure]) for measure in measures}
    return Targets(**rates, delta=request.number(DELTA))


def read_sought(
    request: Request, classes: tuple[str, ...], labels: Indices, score: str | None = None
) -> int:
    """The position of the class to find. `score` is the name of a lone score."""
    guess = guess_sought(classes, labels, score)
    named = request.names(POSITIVE, [guess] if guess else [], classes)
    return sought_position(classes, next(iter(named), None))
