"""Which column holds each row's weight, and which hold that weight under a variation."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from surecut.errors import Question, listed
from surecut.numerics.arrays import Floats
from surecut.schema.names import spaced, words
from surecut.tables import Column, Table

_WEIGHT = r"weights?|wgts?|wts?|w"
# With these words around it, a weight is a statistical one, and not a mass.
_STATISTICAL = (
    r"total|tot|final|full|nominal|nom|event|evt|ev|sample|sampling|row|case|obs|importance|survey"
    r"|mc|gen|generator|lumi|xsec|xs|norm|scaled|central"
)
_PLAIN_NAME = re.compile(_WEIGHT)
_CLEAR_NAME = re.compile(rf"(({_STATISTICAL}) ?)*({_WEIGHT})( ?({_STATISTICAL}))*")
_WHOLE_NAME = re.compile(r"tot|final|full")
_ANY_NAME = re.compile(r"weight(?!ed)|wgt|(^| )wts?( |$)|^w$")
_UP = re.compile(r"(?<![A-Za-z])(?:up|UP)(?![a-z])|Up(?![a-z])")
_SIDE_WORDS = {"up", "down", "dn"}
_FACTOR_WORDS = {"w", "sf", "scale", "factor", "scalefactor", "syst", "sys"}
# A generator's weights may be negative, but far less often than a score or a coordinate is.
_MOST_NEGATIVE = 0.35


def named_like_weight(name: str) -> bool:
    """`weight`, `totalWeight`, `wgt_pileup` or `w`, but not `W_mass` or `weighted_sum`."""
    return bool(_ANY_NAME.search(spaced(name)) or _CLEAR_NAME.fullmatch(spaced(name)))


def guess_weight(table: Table, taken: Collection[str] = ()) -> Column | None:
    """The column of weights. Asks where one may or may not be, or where several could.

    Call it only if the user has not named one. `taken` are columns that have another role: of
    those, only one whose name leaves no doubt is still returned, so that the clash can be named.
    """
    named = [
        column
        for column in table.columns
        if (column.name not in taken or _is_certain(column.name))
        and named_like_weight(column.name)
        and not words(column.name) & _SIDE_WORDS
        and _may_be_weights(column)
    ]
    plain = [column for column in named if _PLAIN_NAME.fullmatch(spaced(column.name))]
    clear = [column for column in named if _CLEAR_NAME.fullmatch(spaced(column.name))]
    whole = [column for column in clear if _WHOLE_NAME.search(spaced(column.name))]
    # Beside `h`, or `x`, `y` and `z`, a `w` may be a width or a coordinate.
    if table.find("h") or all(map(table.find, "xyz")):
        plain, clear = ([each for each in found if len(each.name) > 1] for found in (plain, clear))
    if whole and plain:
        whole = plain = []
    for found in (plain, whole, clear):
        if len(found) == 1:
            return found[0]
    if not named:
        return None
    raise Question(
        f"{table.name} has {listed(column.name for column in named)}, and a weight that goes "
        "unused gives a wrong uncertainty. Which column says how much each row counts?",
        setting="weight",
        options={**{column.name: column.name for column in named[:8]}, "": "Rows count equally"},
    )


def varied_columns(table: Table, nominal: Floats) -> dict[str, tuple[str, ...]]:
    """By name, the variations such as `w_jes_up` and `w_jes_down`, or `w_jes_up` alone.

    Their values must lie near the `nominal` weights or, as factors, near 1.
    """
    found: dict[str, tuple[str, ...]] = {}
    for up in (column for column in table.columns if _UP.search(column.name)):
        down = table.find(*(_UP.sub(word, up.name) for word in ("down", "dn")))
        sides = [up, down] if down else [up]
        is_named = named_like_weight(up.name) or bool(words(up.name) & _FACTOR_WORDS)
        if (down or is_named) and all(column.is_numeric for column in sides):
            values = _filled(sides)
            centre = np.ones(table.n_rows) if are_factors(sides, nominal) else nominal
            near = (np.abs(values - centre) <= np.abs(centre) / 2)[~np.isnan(values)]
            if near.size and near.mean() > 0.8:
                stem = _UP.sub("", up.name)
                name = re.sub(rf"^({_WEIGHT})[_\W]+(?=\w)", "", stem, flags=re.I).strip("_- ")
                found[name if name and name not in found else up.name] = tuple(
                    c.name for c in sides
                )
    return found


def are_factors(sides: Sequence[Column], nominal: Floats) -> bool:
    """Whether these columns lie nearer 1 than the `nominal` weights, and so multiply them."""
    middle = _filled(sides).mean(axis=0)
    rows = ~np.isnan(middle) & (nominal != 0)
    as_factors, as_weights = (
        np.minimum(np.abs(middle[rows] / centre - 1), 1).sum() for centre in (1, nominal[rows])
    )
    return bool(as_factors < as_weights)


def _filled(sides: Sequence[Column]) -> Floats:
    """[sides, rows], with NaN where a row has no variation: blank, or zero on every side."""
    values = np.array([column.try_numbers().values for column in sides])
    return np.where((values == 0).all(axis=0), np.nan, values)


def _is_certain(name: str) -> bool:
    return len(name) > 1 and bool(_CLEAR_NAME.fullmatch(spaced(name)))


def _may_be_weights(column: Column) -> bool:
    if not column.is_numeric or len(column.name) > 1:
        return column.is_numeric
    return bool(np.mean(column.try_numbers().values < 0) <= _MOST_NEGATIVE)
