"""The roles of the events' columns: what the user set, and else what the schema proposes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surecut.errors import ContractError, RefusalError, listed, quoted
from surecut.events import Labelling, Variation
from surecut.events.reading.dataset import Samples
from surecut.events.reading.sampling import TrainingSample
from surecut.events.reading.shifted import Shifted
from surecut.numerics.arrays import Floats
from surecut.schema import events as guesses
from surecut.schema import weights
from surecut.schema.groups import group_codes, repeated_items
from surecut.stats.copies import row_keys
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.bins.settings import WEIGHT
from surecut.workflows.events import settings
from surecut.workflows.request import Request


class Roles(NamedTuple):
    """`totals` holds each class's unscaled sum of weights. `event_id` and `donor` are guesses."""

    labelling: Labelling
    proposal: guesses.Proposal
    totals: Floats
    event_id: str | None
    donor: str | None


class Copies(NamedTuple):
    """`factors` raise each class's variance. The copies of an event may differ in its number."""

    factors: tuple[float, ...] = ()
    rows: int = 0
    differ_in_number: bool = False


def read_roles(
    request: Request, files: Samples | None, sample: TrainingSample, label: str
) -> Steps[Roles]:
    table = sample.table
    # Columns that the user has passed over are not read, so a fault in one is no obstacle.
    chosen = [
        name
        for role in (settings.SCORE, settings.FEATURES)
        for name in role.coerce(request.settings.get(role.key, ""))
    ]
    others = (settings.EVENT_ID, settings.GROUP)
    taken = [name for role in others for name in role.coerce(request.settings.get(role.key, ""))]
    guess = None
    if WEIGHT.key not in request.settings:
        guess = weights.guess_weight(table, [label, *chosen])
    column = request.column(WEIGHT, table, guess)
    weight = column.name if column else None
    if weight == label:
        raise ContractError(
            f"{label!r} cannot be both the label and the weight. Change one.", setting=WEIGHT.key
        )
    partial = _not_in_every_file(files, label, weight) if files else []
    guessed, paired = yield from request.stage(_guess_variations, table, weight)
    scales = settings.read_scales(request, sample.classes)
    variations = settings.read_variations(request, table, weight, guessed)
    paired = [*paired, *settings.named_variation_columns(request)]
    labelling = Labelling(label, sample.classes, scales, weight, variations)
    roles = yield from request.stage(
        _roles, table, chosen or table.names, taken, partial, unscaled(labelling), paired
    )
    return roles._replace(labelling=labelling)


def read_features(request: Request, table: Table, roles: Roles) -> tuple[tuple[str, ...], bool]:
    """The columns that the bins depend on, and whether that is one score to cut into intervals."""
    proposed, guess = roles.proposal.features, None
    if not {settings.CLASSIFIER.key, settings.SCORE.key} & set(request.settings):
        named = settings.FEATURES.coerce(request.settings.get(settings.FEATURES.key, proposed))
        if len(named) == 1 and guesses.is_score(table.column(named[0])):
            guess = table.column(named[0])
    score = request.column(settings.SCORE, table, guess)
    columns = [score] if score else []
    if score is None or guess:
        columns = request.columns(settings.FEATURES, table, table.select(proposed))
    names, key = tuple(each.name for each in columns), "score" if score else "features"
    if barred := [name for name in names if name in roles.labelling.columns]:
        raise ContractError(
            f"{key} names {listed(barred)}, which real events will not have: labels and weights "
            "cannot be features. Take it out.",
            setting=key,
        )
    if not names:
        raise RefusalError(
            f"{table.name} has no column to tell the classes by. {left_out(roles.proposal, ())} "
            "Add features or a classifier's outputs, or name columns with the features setting.",
            setting=key,
        )
    return names, score is not None


def unscaled(labelling: Labelling) -> Labelling:
    """What the classifier is trained on: it balances the classes, so no scale can change it."""
    return labelling._replace(scales=(1.0,) * len(labelling.classes))


def left_out(proposal: guesses.Proposal, used: Sequence[str | None]) -> str:
    items = [f"{name!r} ({why})" for name, why in proposal.left_out.items() if name not in used]
    more = f" and {len(items) - 8} more" if items[8:] else ""
    return f"Not used as features: {', '.join(items[:8]) or 'the label and the weights'}{more}."


def find_copies(
    table: Table, labelling: Labelling, features: Sequence[str], event_id: str | None
) -> Steps[Copies]:
    yield Progress("Looking for copies")
    codes = repeated_items(table, guesses.feature_kinds(table, features))
    if codes is None:
        return Copies()
    events = labelling.read(table)
    codes = row_keys([codes, events.labels, events.weights])
    totals = np.bincount(codes, events.weights)[codes]
    factors = events.class_sums(events.weights * totals) / events.class_sums(events.weights**2)
    numbered = row_keys([codes, group_codes(table.column(event_id))]) if event_id else codes
    repeats = table.n_rows - int(codes.max()) - 1
    if not repeats:
        return Copies()
    return Copies(tuple(factors.tolist()), repeats, bool(numbered.max() > codes.max()))


def check_names(variations: Sequence[Variation | Shifted]) -> None:
    names = [each.name for each in variations]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ContractError(
            f"Two variations are both named {listed(sorted(repeated))}. Give each its own name.",
            setting=settings.VARIATION.key,
        )


def _guess_variations(table: Table, weight: str | None) -> Steps[tuple[list[Variation], list[str]]]:
    yield Progress("Reading the columns")
    found = weights.varied_columns(table, settings.nominal_weights(table, weight))
    guessed = [settings.variation(name, found[name], table, weight) for name in found]
    return guessed, [name for names in found.values() for name in names]


def _roles(
    table: Table,
    among: Sequence[str],
    taken: Sequence[str],
    partial: Sequence[str],
    labelling: Labelling,
    paired: Sequence[str],
) -> Steps[Roles]:
    """`paired` are the columns of variations, which are no features even if they go unused."""
    events = labelling.read(table)
    totals = events.class_sums(events.weights)
    labelling.require_positive(totals)
    used = {*labelling.columns, *(column.name for column in table.select(taken))}
    reasons = dict.fromkeys(partial, "not in every file")
    reasons |= dict.fromkeys((each.name for each in table.select(paired)), "a weight")
    names = [each.name for each in table.select(among) if each.name not in {*used, *reasons}]
    proposal = yield from guesses.propose_features(
        table, names, labelling.classes, events.labels, events.weights
    )
    reasons = {name: why for name, why in reasons.items() if name not in used}
    numbers = guesses.guess_event_id(table, [*labelling.columns, *partial])
    donor = guesses.guess_donor(table, events.labels, [*labelling.columns, *partial])
    proposal = proposal._replace(left_out=proposal.left_out | reasons)
    return Roles(
        labelling, proposal, totals, *(each.name if each else None for each in (numbers, donor))
    )


def _not_in_every_file(data: Samples, label: str, weight: str | None) -> list[str]:
    """Such a column, as of generator truth, would betray the class or be absent from data."""
    pairs = list(zip(data.tables, data.classes, strict=True))
    simulated = [
        table for table, name in pairs if table.find(label) or not guesses.is_observed(name)
    ]
    if weight and (bare := [table.name for table in simulated if not table.find(weight)]):
        raise ContractError(
            f"{listed(bare)} has no column {quoted(weight)}, by which the other files are "
            "weighted. If it holds observed events, name it data. If not, add the column, or use "
            "another or none in the weight setting.",
            setting=WEIGHT.key,
        )
    names = dict.fromkeys(name for table in data.tables for name in table.names)
    return [name for name in names if not all(table.find(name) for table in data.tables)]
