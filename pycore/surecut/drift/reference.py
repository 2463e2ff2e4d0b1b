"""The rows that new batches are compared with. This is the one kind of rule that holds rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from surecut.drift.readings import Reading, ReadingKind
from surecut.drift.sample import Sample
from surecut.drift.watched import UNTESTED, tested_kind, watched_kinds
from surecut.errors import ContractError, RefusalError, listed
from surecut.models import ModelRule
from surecut.numerics.arrays import Floats
from surecut.rulefile import Archive, Rule
from surecut.stats.splits import one_per_group
from surecut.tables import Column, Table, fold

_READ_AS: Mapping[str, ReadingKind] = {
    "numeric": "numeric",
    "categorical": "categorical",
    "text": "text",
    "identifier": "identifier",
}


@dataclass(frozen=True, eq=False)
class Reference(Rule):
    """Rows from the time when all was well, and optionally the model that was certified on them.

    `set_aside` gives the kind of each column that is not tested. `pinned_dates` holds one value for
    each of the model's date columns, so that the passing of time alone moves no confidence.
    """

    kind: ClassVar[str] = "reference"

    sample: Sample
    model: ModelRule | None = None
    group: str | None = None
    set_aside: Mapping[str, str] = field(default_factory=dict)
    pinned_dates: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        data: Any,
        *,
        model: ModelRule | None = None,
        label: str | None = None,
        group: str | None = None,
        include: Collection[str] = (),
        ignore: Collection[str] = (),
    ) -> Self:
        """A reference made of the rows of a table, data frame or array.

        With a `model`, only its input columns are kept, and the rows must be ones it was not fitted
        on; their `label` column allows estimates of a batch's class mix and accuracy. With `group`,
        one random row stands for each group. Identifiers and dates are tested only if in `include`.
        """
        table = _one_row_per_group(Table.of(data, "reference"), group)
        kinds: dict[str, str]
        if model:
            kinds = {encoder.column: encoder.kind for encoder in model.model.featuriser.encoders}
        else:
            roles = [table.find(name) for name in (label, group, *ignore) if name]
            kinds = {**watched_kinds([column for column in table.columns if column not in roles])}
        kinds |= {column.name: tested_kind(column) for column in table.select(include)}
        readings = tuple(
            Reading.of(table.column(name), _READ_AS[kind])
            for name, kind in kinds.items()
            if kind in _READ_AS
        )
        set_aside = {name: kind for name, kind in kinds.items() if kind in UNTESTED}
        reference = cls(Sample(table.n_rows, readings), model, group, set_aside)
        return reference._with_outputs(table, label).without(ignore)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that are tested."""
        return tuple(reading.column for reading in self.sample.tested)

    def without(self, columns: Collection[str]) -> Self:
        """This reference with these columns left untested. A model still reads them."""
        keys = set(map(fold, columns))
        kept = tuple(each for each in self.sample.readings if fold(each.column) not in keys)
        return replace(self, sample=replace(self.sample, readings=kept))

    def beside(self, data: Any) -> tuple[Sample, Sample]:
        """The reference's rows and a batch's, both with just the columns that they share."""
        table = _one_row_per_group(Table.of(data, "batch"), self.group, optional=True)
        outputs = self._outputs(table)
        shared = self.without([r.column for r in self.sample.readings if not table.find(r.column)])
        if not shared.columns:
            raise RefusalError(
                f"There is nothing to compare: {table.name} has {listed(table.names)}, and the "
                f"reference tests {listed(self.columns) or 'no column'}. Check the files, or name "
                "an identifier or date with the include setting to have it tested."
            )
        readings = tuple(each.read(table.column(each.column)) for each in shared.sample.readings)
        return shared.sample, Sample(table.n_rows, readings, outputs)

    def facts(self) -> dict[str, str]:
        return {
            "Holds": f"{self.sample.size:,} rows of your data. Guard this file as you guard them.",
            "Tests": listed(self.columns, most=40),
            "Model": f"Classes {listed(self.model.classes)}" if self.model else "None",
        }

    def pack(self) -> Archive:
        sample = self.sample
        manifest = {
            "rows": sample.size,
            "columns": len(sample.readings),
            "group": self.group,
            "set_aside": dict(self.set_aside),
            "pinned_dates": dict(self.pinned_dates),
        }
        parts = {f"column{place}": each.pack() for place, each in enumerate(sample.readings)}
        if self.model:
            parts["model"] = self.model.pack()
        return Archive(self.kind, manifest, sample.outputs).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        size = int(entries["rows"])
        parts = (archive.part(f"column{place}") for place in range(entries["columns"]))
        readings = tuple(Reading.unpack(part, size) for part in parts)
        if size < 1 or len({reading.column for reading in readings}) < len(readings):
            raise archive.damaged("it has no rows, or lists a column twice")
        model = ModelRule.from_archive(archive.part("model")) if "model" in entries else None
        outputs = _unpack_outputs(archive, size, len(model.classes)) if model else {}
        set_aside, pinned_dates = (
            {name: str(text) for name, text in entries[key].items()}
            for key in ("set_aside", "pinned_dates")
        )
        group = None if entries["group"] is None else str(entries["group"])
        return cls(Sample(size, readings, outputs), model, group, set_aside, pinned_dates)

    def _with_outputs(self, table: Table, label: str | None) -> Self:
        if self.model is None:
            return self
        dates = table.select(name for name, kind in self.set_aside.items() if kind == "date")
        pinned = replace(self, pinned_dates={each.name: _typical(each) for each in dates})
        outputs = pinned._outputs(table)
        if label:
            labels = table.column(label).labels_among(self.model.classes, "model's classes")
            outputs["labels"] = labels.astype(np.float64)
        return replace(pinned, sample=replace(self.sample, outputs=outputs))

    def _outputs(self, table: Table) -> dict[str, Floats]:
        if self.model is None:
            return {}
        probabilities = timeless = self.model.probabilities(table)
        if self.pinned_dates:
            dates = table.select(self.pinned_dates)
            others = tuple(column for column in table.columns if column not in dates)
            pinned = Table.of({n: [cell] * table.n_rows for n, cell in self.pinned_dates.items()})
            timeless = self.model.probabilities(Table(table.name, others + pinned.columns))
        # Rounded, as equal rows must tie on every machine and whatever rows come with them.
        confidence = timeless.max(axis=1).round(10)
        predictions = timeless.argmax(axis=1).astype(np.float64)
        return {
            "probabilities": probabilities,
            "confidence": confidence,
            "predictions": predictions,
        }


def _one_row_per_group(table: Table, group: str | None, *, optional: bool = False) -> Table:
    if table.n_rows == 0:
        raise ContractError(f"{table.name} has no rows. A drift check needs some on both sides.")
    if not group or (optional and not table.find(group)):
        return table
    groups = Reading.of(table.column(group), "categorical").identities()
    return table.take(one_per_group(np.arange(table.n_rows), groups, np.random.default_rng(0)))


def _typical(column: Column) -> str:
    names = column.categories(missing=True, exact=True).names
    return names[len(names) // 2] if names else ""


def _unpack_outputs(archive: Archive, size: int, classes: int) -> dict[str, Floats]:
    shapes = {"probabilities": (size, classes), "confidence": (size,), "predictions": (size,)}
    if "labels" in archive.arrays:
        shapes["labels"] = (size,)
    outputs = {key: archive.floats(key, *shape) for key, shape in shapes.items()}
    if not np.isin(
        np.append(outputs["predictions"], outputs.get("labels", 0)), range(classes)
    ).all():
        raise archive.damaged("a row's class is not one of the model's classes")
    return outputs
