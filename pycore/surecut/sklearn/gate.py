"""What an estimator remembers of its features, and the rows that are too unlike them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from surecut.numerics.arrays import Bools
from surecut.schema.column_profile import Role
from surecut.schema.profile import Profile
from surecut.schema.reasons import Reasons
from surecut.sklearn.related import kind_of
from surecut.tables import Table

# Anything wider is an image or an embedding, whose columns have no unit of their own.
MOST_COLUMNS = 500


def narrow_table(X: Any, most_columns: int) -> Table | None:
    """None for texts, images, sparse matrices and wider tables."""
    if not hasattr(X, "columns"):
        X = np.asarray(X)
    if len(X.shape) == 2 and 0 < X.shape[1] <= most_columns:
        return Table.of(X, "X").without_index_columns()
    return None


@dataclass(frozen=True, eq=False)
class Gate:
    """The profile of the numbers and categories among the columns called `names`."""

    profile: Profile
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, X: Any) -> Self:
        if (table := narrow_table(X, MOST_COLUMNS)) is None:
            return cls(Profile())
        roles: dict[str, Role] = {
            column.name: kind
            for column in table.columns
            if (kind := kind_of(column)) == "numeric" or kind == "categorical"
        }
        return cls(Profile.of(table, roles), table.names)

    def stops(self, X: Any, n_rows: int) -> Bools:
        """The rows that get no answer, whichever others come with them."""
        return self.profile.gate(self._table(X)) if self.profile.columns else np.zeros(n_rows, bool)

    def reasons(self, X: Any, n_rows: int) -> Reasons:
        if not (self.profile.columns and n_rows):
            return Reasons.none(n_rows)
        return self.profile.screen(self._table(X)).reasons

    def _table(self, X: Any) -> Table:
        """As in scikit-learn, columns go by position unless both sides have names."""
        table = Table.of(X if hasattr(X, "columns") else np.asarray(X), "X").without_index_columns()
        if len(table.names) != len(self.names) or set(table.names) == set(self.names):
            return table
        named = zip(table.columns, self.names, strict=True)
        return replace(table, columns=tuple(replace(column, name=name) for column, name in named))
