"""What an estimator remembers of its features, and the rows that are too unlike them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import narwhals as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing

from surecut.errors import ContractError, quoted
from surecut.numerics.arrays import Bools
from surecut.schema.column_profile import Role
from surecut.schema.profile import Profile
from surecut.schema.reasons import Reasons
from surecut.sklearn.related import kind_of
from surecut.tables import Column, Table

# Anything wider is an image or an embedding, whose columns have no unit of their own.
MOST_COLUMNS = 500
# Each column of a frame this narrow is shuffled among so many rows, to see if it is used at all.
PROBED_COLUMNS, PROBED_ROWS = 50, 1000


@dataclass(frozen=True, eq=False)
class Gate:
    """The profile of the numbers and categories that an estimator uses.

    `names` are all the columns in order, and `used` those that it reads. A profile takes `Paid` for
    `paid`, but the estimator does not, so the exact `spellings` are kept as well.
    """

    profile: Profile = field(default_factory=Profile)
    names: tuple[str, ...] = ()
    used: tuple[str, ...] = ()
    by_name: bool = False
    spellings: Mapping[str, frozenset[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Any, outputs: Callable[[Any], Any]) -> Self:
        """Texts, images, sparse matrices and wide tables get a gate that stops nothing."""
        framed = hasattr(X, "columns")
        X = X if framed else np.asarray(X)
        if len(X.shape) != 2 or not 0 < X.shape[1] <= MOST_COLUMNS:
            return cls()
        table = Table.of(X, "X").without_index_columns()
        probed = framed and X.shape[1] <= PROBED_COLUMNS
        used = _used_columns(X, outputs) if probed else table.names
        roles = {column.name: role for column in table.select(used) if (role := _role(column))}
        spellings = {
            column.name: frozenset(column.distinct.spellings)
            for column in table.select(roles)
            if roles[column.name] == "categorical" and column.typed == "text"
        }
        return cls(Profile.of(table, roles), table.names, used, framed, spellings)

    def table(self, X: Any) -> Table:
        """As in scikit-learn, columns go by position unless both sides have names."""
        if self.by_name and hasattr(X, "columns"):
            return Table.of(X, "X")
        cells = X if hasattr(X, "columns") else X.toarray() if issparse(X) else np.asarray(X)
        columns = Table.of(cells, "X").without_index_columns().columns
        if len(columns) != len(self.names):
            raise ContractError(f"X has {len(columns)} columns, but fit had {len(self.names)}.")
        return Table("X", tuple(map(lambda c, name: c.renamed(name), columns, self.names)))

    def stops(self, X: Any, n_rows: int) -> Bools:
        """The rows that get no answer, whichever others come with them."""
        if not self.profile.columns:
            return np.zeros(n_rows, bool)
        table = self.table(X)
        return np.asarray(np.any([self.profile.gate(table), *self._respelled(table).values()], 0))

    def reasons(self, X: Any, n_rows: int) -> Reasons:
        if not (self.profile.columns and n_rows):
            return Reasons.none(n_rows)
        table = self.table(X)
        return self.profile.screen(table).reasons.adding(self._respelled(table))

    def _respelled(self, table: Table) -> dict[str, Bools]:
        found = {}
        for profile in (each for each in self.profile.columns if each.name in self.spellings):
            column, known = table.column(profile.name), self.spellings[profile.name]
            cells, codes = column.distinct
            new = np.array([column.typed != "text" or cell not in known for cell in cells])[codes]
            faults = profile.read(column).faults.values()
            reason = f"column {quoted(profile.name)} is spelled otherwise than in fit"
            found[reason] = new & ~np.any([*faults, np.zeros_like(new)], axis=0)
        return found


def _role(column: Column) -> Role | None:
    """The estimator may read a column that `train` would drop, as a constant or an identifier."""
    kind = kind_of(column)
    if kind == "categorical" or (kind in ("constant", "split") and not column.is_numeric):
        return "categorical"
    finite = column.is_numeric and not np.isinf(column.try_numbers().values).any()
    return "numeric" if finite and kind != "date" else None


def _used_columns(X: Any, outputs: Callable[[Any], Any]) -> tuple[str, ...]:
    """A pipeline may drop a column, such as a batch's name, whose new values then do no harm.

    One that shuffling leaves as it was cannot be shown to be unused.
    """
    rows = np.random.default_rng(0).permutation(X.shape[0])[:PROBED_ROWS]
    sample, shuffled = (
        nw.from_native(_safe_indexing(X, each), eager_only=True) for each in (np.sort(rows), rows)
    )
    usual = outputs(sample.to_native())
    return tuple(
        str(column.name)
        for column in shuffled.iter_columns()
        if (column == sample.get_column(column.name)).all()
        or not np.allclose(usual, outputs(sample.with_columns(column).to_native()), 1e-12, 0)
    )
