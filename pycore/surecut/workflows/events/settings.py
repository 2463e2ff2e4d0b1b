"""The settings of the jobs on labelled events, and the reading of those written `name=value`."""

import math
import re
from collections.abc import Sequence

from surecut.errors import ContractError, listed, quoted
from surecut.events import FREE, Labelling, Likelihood, Variation
from surecut.events.crossfit import MODEL_TITLES
from surecut.parameters import Choice, Names, Number
from surecut.tables import Column, Table
from surecut.tables.column import Origin
from surecut.tables.spelling import parse_number
from surecut.workflows.bins.settings import INTEREST
from surecut.workflows.request import Request

LABEL = Names("label", "Label column", help="Each event's true class.")
FEATURES = Names(
    "features",
    "Feature columns",
    help="What the bins may depend on. By default a classifier's probabilities if the table has "
    "them, "
    "and otherwise every column that is not an identifier, a label or a weight.",
    many=True,
)
SCALE = Names(
    "scale",
    "Scale per class",
    help="Multiplies a class's weights, to add up to its expected yield: s=0.01, or s=700/9000.",
    many=True,
    metavar="CLASS=X",
)
NORMALISATION = Names(
    "normalisation",
    "Normalisation uncertainty",
    help="How well a class's yield is known beforehand: b=0.1 or b=10%, and b=0 if exactly. "
    "A class that is not named floats freely.",
    many=True,
    metavar="CLASS=X",
)
VARIATION = Names(
    "variation",
    "Weight variations",
    help="A nuisance, and the columns of weights at plus and minus one standard deviation: "
    "jes=w_jes_up:w_jes_down. By default, such pairs are found by name.",
    many=True,
    metavar="NAME=UP:DOWN",
    advanced=True,
)
MIN_EVENTS = Number(
    "min_events",
    "Fewest events in a bin",
    default=10,
    low=0,
    high=200,
    step=5,
    minimum=0,
    help="The effective number of labelled background events that every bin must hold.",
)
MEASURE = Choice(
    "measure",
    "Measure",
    default="auto",
    options={"auto": "Automatic", "yields": "Yields", "fractions": "Fractions of a mixture"},
    help="Automatic measures yields if a class is of interest or constrained, and else fractions.",
    advanced=True,
)
CLASSIFIER = Choice(
    "classifier",
    "Classifier",
    default="auto",
    options={"auto": "Network or logistic, whichever is better", **MODEL_TITLES},
    help="The model that is trained on the features. Trees are fitted on the desktop only.",
    advanced=True,
)

LARGEST_SCALE = 1e30
LARGEST_NORMALISATION = 10


def read_scales(
    request: Request, classes: Sequence[str], otherwise: Sequence[float] | None = None
) -> tuple[float, ...]:
    given = _per_class(request, SCALE, classes, 1 / LARGEST_SCALE, LARGEST_SCALE)
    return tuple(given.get(*each) for each in enumerate(otherwise or [1.0] * len(classes)))


def read_variations(
    request: Request, table: Table, guess: Sequence[Variation]
) -> tuple[Variation, ...]:
    guessed = {f"{each.name}={each.up}:{each.down}": each for each in guess}
    texts = request.names(VARIATION, list(guessed))
    variations = tuple(guessed.get(text) or _variation(text, table) for text in texts)
    if len({each.name for each in variations}) < len(variations):
        raise ContractError(f"variation repeats a name in {listed(texts)}. Give each its own.")
    return variations


def read_likelihood(request: Request, labelling: Labelling, signal: str | None) -> Likelihood:
    classes, measure = labelling.classes, request.choice(MEASURE)
    every = range(len(classes))
    known = {}
    if measure != "fractions":
        known = _per_class(request, NORMALISATION, classes, 0, LARGEST_NORMALISATION)
    free = [label for label in every if label not in known]
    guess = [
        classes[label] for label in free if classes[label] == signal and measure != "fractions"
    ]
    named = request.names(INTEREST, guess, classes)
    interest = sorted({_class_named(name, classes, INTEREST) for name in named})
    if not free or set(interest) & set(known):
        raise ContractError(
            f"normalisation constrains {listed(classes[label] for label in known)}, but a class "
            "that is measured must float freely. Constrain only the backgrounds."
        )
    fractions = measure == "fractions" or (measure == "auto" and not interest and not known)
    normalisations = tuple(known.get(label, FREE) for label in every)
    return Likelihood(tuple(interest or free), normalisations, len(labelling.variations), fractions)


def _variation(text: str, table: Table) -> Variation:
    name, _, columns = (part.strip() for part in text.partition("="))
    names = [column.strip() for column in re.split("[:,]", columns)]
    if not name or len(names) != 2 or names[0] == names[1]:
        raise ContractError(
            "variation takes a name and two columns, as in jes=w_up:w_down, but it is "
            f"{quoted(text)}."
        )
    return Variation(name, *(table.column(column).name for column in names))


def _per_class(
    request: Request, setting: Names, classes: Sequence[str], least: float, most: float
) -> dict[int, float]:
    found = {}
    for text in request.names(setting):
        name, _, written = text.rpartition("=")
        value = _quotient(written)
        if not name or not least <= value <= most:
            raise ContractError(
                f"{setting.key} takes a class and a number from {least:g} to {most:g}, as in "
                f"{classes[0]}=0.1, but it is {quoted(text)}."
            )
        label = _class_named(name, classes, setting)
        if label in found:
            raise ContractError(f"{setting.key} names {quoted(name)} twice. Give it one value.")
        found[label] = value
    return found


def _quotient(text: str) -> float:
    """A number, or one divided by another. NaN for anything else."""
    top, slash, bottom = text.partition("/")
    numerator, denominator = parse_number(top, "."), parse_number(bottom, ".") if slash else 1
    return numerator / denominator if numerator is not None and denominator else math.nan


def _class_named(name: str, classes: Sequence[str], setting: Names) -> int:
    label = int(Column.of_values(setting.key, Origin(setting.key), [name]).codes_for(classes)[0])
    if label < 0:
        raise ContractError(
            f"{setting.key} names {quoted(name)}, which is none of the classes: "
            f"{listed(classes, 12)}. Check the spelling."
        )
    return label
