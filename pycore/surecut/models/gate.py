"""A model's profile, and the rows that are too unlike its training rows to be answered."""

from dataclasses import replace
from typing import cast

import numpy as np

from surecut.errors import quoted
from surecut.models.model import Inputs, Model
from surecut.models.sparse import Matrix, SparseMatrix
from surecut.numerics.arrays import Bools, Indices
from surecut.schema.column_profile import Role, missing_cells
from surecut.schema.profile import Profile
from surecut.tables import Table


def model_profile(model: Model, table: Table, features: Matrix, training: Indices) -> Profile:
    """The profile of the `training` rows of `table`, whose `features` are given."""
    roles = {each.column: cast(Role, each.kind) for each in model.featuriser.encoders}
    profile, wordless = Profile.of(table.take(training), roles), _wordless(model, table, features)
    columns = (
        replace(column, novel=float(wordless[column.name][training].mean()))
        if column.name in wordless
        else column
        for column in profile.columns
    )
    return replace(profile, columns=tuple(columns))


def gated_rows(profile: Profile, model: Model, table: Table, inputs: Inputs) -> Bools:
    """The rows that the finished rule would abstain on, whatever its confidence."""
    texts = unknown_texts(profile, model, table, inputs)
    return np.asarray(np.any([profile.gate(table), *texts.values()], axis=0))


def unknown_texts(profile: Profile, model: Model, table: Table, inputs: Inputs) -> dict[str, Bools]:
    """The rows whose text has no word that the model knows, where training had hardly any such,
    and those that an encoder finds off topic."""
    usual = {column.name for column in profile.columns if column.usual_share("unknown")}
    reasons = {
        f"column {quoted(name)} has no word that the rule knows": rows
        for name, rows in _wordless(model, table, inputs.features).items()
        if name not in usual
    }
    if model.meaning and inputs.vectors is not None:
        for name, rows in model.meaning.off_topic(inputs.vectors).items():
            reasons[f"column {quoted(name)} is unlike the training texts"] = rows
    return reasons


def _wordless(model: Model, table: Table, features: Matrix) -> dict[str, Bools]:
    """For each column of text, the rows that are not blank and yet give no feature."""
    found, start = {}, 0
    for encoder in model.featuriser.encoders:
        if encoder.kind == "text":
            entries = SparseMatrix.of(features)
            own = (entries.columns >= start) & (entries.columns < start + encoder.width)
            empty = np.bincount(entries.rows[own], minlength=table.n_rows) == 0
            found[encoder.column] = empty & ~missing_cells(table.column(encoder.column))
        start += encoder.width
    return found
