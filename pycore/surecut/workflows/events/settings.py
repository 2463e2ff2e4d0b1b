"""The settings of the jobs on labelled events, and the reading of those written `name=value`."""

import math
import re
from collections.abc import Sequence

import numpy as np

from surecut.errors import ContractError, listed, quoted
from surecut.events import FREE, Labelling, Likelihood, Variation
from surecut.events.crossfit import MODEL_TITLES
from surecut.events.likelihood import WIDEST
from surecut.numerics.arrays import Floats
from surecut.parameters import Choice, Names, Number
from surecut.schema.events import named_signal
from surecut.schema.weights import are_factors
from surecut.tables import Column, Table
from surecut.tables.column import Origin
from surecut.tables.spelling import parse_number
from surecut.workflows.bins.settings import INTEREST
from surecut.workflows.request import Request

LABEL = Names(
    "label",
    "Label column",
    help="Each event's true class, or data for an observed event. Of several files, one without "
    "this column is labelled by its name.",
)
SCORE = Names(
    "score",
    "Score column",
    help="Your own classifier's output, or any one variable. The bins are then intervals of it.",
)
EVENT_ID = Names(
    "event_id",
    "Event number",
    help="It picks the model that did not train on the event, also in a shifted sample. By "
    "default, a column such as event_id or eventNumber.",
    advanced=True,
)
GROUP = Names(
    "group",
    "Donor column",
    help="Whose sample each event comes from. The spread between them enters the errors of "
    "fractions. By default, a column such as donor or patient.",
)
SHIFTED = Names(
    "shifted",
    "Shifted samples",
    help="A nuisance, and the files of the same events at plus and minus one standard deviation: "
    "jes=up.csv:down.csv, or jes=up.csv for one side. Repeat a name to add files to it.",
    many=True,
    metavar="NAME=UP:DOWN",
)
ALTERNATIVE = Names(
    "alternative",
    "Alternative samples",
    help="A nuisance, and a file of other events that is one standard deviation away, as from "
    "another generator: shower=herwig.csv.",
    many=True,
    metavar="NAME=FILE",
    advanced=True,
)
FEATURES = Names(
    "features",
    "Feature columns",
    help="What the bins may depend on. By default a classifier's probabilities if the table has "
    "them, and otherwise every column that is not an identifier, a label or a weight.",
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
    "A class that is not named floats freely. The signal is measured whatever its own.",
    many=True,
    metavar="CLASS=X",
)
VARIATION = Names(
    "variation",
    "Weight variations",
    help="A nuisance, and the columns of weights or factors at plus and minus one standard "
    "deviation: pu=w_pu_up:w_pu_down, or pu=w_pu_up for one side. By default, found by name.",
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
    options={"auto": "Best available", "small": "Small network or logistic", **MODEL_TITLES},
    help="The model that is trained on the features. By default the desktop fits an ensemble, and "
    "the page the better of a small network and logistic regression.",
    advanced=True,
)

LARGEST_SCALE = 1e30


def read_scales(
    request: Request, classes: Sequence[str], otherwise: Sequence[float] | None = None
) -> tuple[float, ...]:
    given = _per_class(request, SCALE, classes, 1 / LARGEST_SCALE, LARGEST_SCALE)
    return tuple(given.get(*each) for each in enumerate(otherwise or [1.0] * len(classes)))


def read_variations(
    request: Request, table: Table, weight: str | None, guess: Sequence[Variation]
) -> tuple[Variation, ...]:
    guessed = {f"{each.name}={':'.join(each.columns)}": each for each in guess}
    texts = request.names(VARIATION, list(guessed))
    return tuple(guessed.get(text) or variation(*_parsed(text), table, weight) for text in texts)


def named_variation_columns(request: Request) -> list[str]:
    texts = VARIATION.coerce(request.settings.get(VARIATION.key, ""))
    return [name for text in texts for name in _parsed(text)[1]]


def variation(name: str, columns: Sequence[str], table: Table, weight: str | None) -> Variation:
    """Two sides that are equal are one side. Whether they are factors is seen from their values."""
    sides = table.select(columns)
    up, down = sides[0].numbers(missing=True), sides[-1].numbers(missing=True)
    if np.array_equal(up, down, equal_nan=True):
        sides = sides[:1]
    relative = are_factors(sides, nominal_weights(table, weight))
    return Variation(name, sides[0].name, sides[1].name if sides[1:] else None, relative)


def nominal_weights(table: Table, weight: str | None) -> Floats:
    if weight is None:
        return np.ones(table.n_rows)
    return np.nan_to_num(table.column(weight).numbers(missing=True))


def read_likelihood(
    request: Request, labelling: Labelling, totals: Floats, n_shifted: int
) -> Likelihood:
    """Of two weighted classes with no telling name, the smaller free one is the signal."""
    classes, measure = labelling.classes, request.choice(MEASURE)
    every, known, guess = range(len(classes)), {}, []
    if measure != "fractions":
        known = _per_class(request, NORMALISATION, classes, 0, WIDEST)
        smaller = int(np.argmin(totals * labelling.scales))
        weighted = labelling.weight or len(set(labelling.scales)) > 1
        if signal := named_signal(classes):
            guess = [signal]
        elif weighted and len(classes) == 2 and smaller not in known:
            guess = [classes[smaller]]
    named = request.names(INTEREST, guess, classes)
    chosen = sorted({class_named(name, classes, INTEREST) for name in named})
    interest = tuple(chosen or (label for label in every if label not in known))
    if not interest:
        raise ContractError(
            f"normalisation constrains every class: {listed(classes)}. Say which is measured with "
            "the interest setting.",
            setting=INTEREST.key,
        )
    return Likelihood(
        interest,
        tuple(FREE if label in interest else known.get(label, FREE) for label in every),
        len(labelling.variations) + n_shifted,
        measure == "fractions" or (measure == "auto" and not chosen and not known),
        tuple(known.get(label, 0.0) for label in interest) if set(interest) & set(known) else (),
    )


def _parsed(text: str) -> tuple[str, list[str]]:
    name, _, columns = (part.strip() for part in text.partition("="))
    names = [column.strip() for column in re.split("[:,]", columns)]
    if not name or len(names) > 2 or not all(names):
        raise ContractError(
            "variation takes a name and one or two columns, as in pu=w_up:w_down, but it is "
            f"{quoted(text)}.",
            setting=VARIATION.key,
        )
    return name, names


def _per_class(
    request: Request, setting: Names, classes: Sequence[str], least: float, most: float
) -> dict[int, float]:
    found = {}
    for text in request.names(setting, offered=classes):
        name, _, written = text.rpartition("=")
        value = _quotient(written)
        if not name or not least <= value <= most:
            raise ContractError(
                f"{setting.key} takes a class and a number from {least:g} to {most:g}, as in "
                f"{classes[0]}=0.1, but it is {quoted(text)}.",
                setting=setting.key,
            )
        label = class_named(name, classes, setting)
        if label in found:
            raise ContractError(
                f"{setting.key} names {quoted(name)} twice. Give it one value.", setting=setting.key
            )
        found[label] = value
    return found


def _quotient(text: str) -> float:
    """A number, or one divided by another. NaN for anything else."""
    top, slash, bottom = text.partition("/")
    numerator, denominator = parse_number(top, "."), parse_number(bottom, ".") if slash else 1
    return numerator / denominator if numerator is not None and denominator else math.nan


def class_named(name: str, classes: Sequence[str], setting: Names) -> int:
    label = int(Column.of_values(setting.key, Origin(setting.key), [name]).codes_for(classes)[0])
    if label < 0:
        raise ContractError(
            f"{setting.key} names {quoted(name)}, which is none of the classes: "
            f"{listed(classes, 12)}. Check the spelling.",
            setting=setting.key,
        )
    return label
