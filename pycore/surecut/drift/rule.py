"""The rows that new batches are compared with."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from surecut.drift.comparisons import Fault
from surecut.drift.encoded import Reading, ReadingKind
from surecut.drift.prediction import mean_dates, model_outputs
from surecut.drift.reading import (
    column_faults,
    one_row_per_group,
    read_again,
    read_column,
    stray_inputs,
)
from surecut.drift.sample import Sample, baseline_sample, rule_outputs, unpack_outputs
from surecut.errors import ContractError, RefusalError, listed
from surecut.models import ModelRule
from surecut.models.text import TextEncoder
from surecut.numerics.arrays import Floats
from surecut.rulefile import Archive, HashedTexts, Rule
from surecut.rulefile.baseline import Watchable
from surecut.schema.known_texts import known_texts, repeats
from surecut.schema.periods import in_time_order
from surecut.schema.profile import Profile
from surecut.schema.times import guess_time
from surecut.schema.watched import UNTESTED, is_label, tested_kind, watched_kinds
from surecut.tables import Table, fold

_READ_AS: Mapping[str, ReadingKind] = {
    "numeric": "numeric",
    "categorical": "categorical",
    "text": "text",
    "identifier": "identifier",
}
# With no more runs than this for each class, a table was sorted by its labels.
_SORTED_RUNS = 3


class Pairing(NamedTuple):
    """A reference and a batch, ready to be compared, and what was noticed in reading the batch."""

    reference: Sample
    batch: Sample
    faults: tuple[Fault, ...]
    repeats: int
    respelt: Mapping[str, list[str]]


@dataclass(frozen=True, eq=False)
class Reference(Rule):
    """Rows from the time when all was well, and optionally the model that was certified on them.

    A saved reference holds its numbers as they are, and its categories, identifiers and words only
    as keyed hashes. Make one with `Reference.of`.

    Attributes
    ----------
    set_aside : mapping
        The kind of each column that is not tested.
    pinned_dates : mapping
        One value for each of the model's date columns, so that the passing of time alone moves no
        confidence.
    known_texts : HashedTexts or None
        The texts of the model's training table, of which the model is surer than of new ones.
    rule : rule or None
        A rule whose own record of its held-out rows stands in for the rows.

    Examples
    --------
    >>> Reference.of({"id": range(50), "price": [9.5, 12.0] * 25}).columns
    ('price',)
    """

    kind: ClassVar[str] = "reference"

    sample: Sample
    model: ModelRule | None = None
    group: str | None = None
    set_aside: Mapping[str, str] = field(default_factory=dict)
    pinned_dates: Mapping[str, str] = field(default_factory=dict)
    known_texts: HashedTexts | None = None
    rule: Watchable | None = None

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
        trained_on: Any = None,
    ) -> Self:
        """A reference made of the rows of a table, or of what a rule remembers.

        Parameters
        ----------
        data : data frame, mapping of columns, array or rule
        model : ModelRule, optional
            Only its input columns are kept. The rows must be ones that it was not fitted on.
        label : str, optional
            The column of true classes, which allows estimates of a batch's class mix and accuracy.
        group : str, optional
            One random row stands for each of this column's values.
        include, ignore : collection of str
            Columns to test although they are identifiers or dates, and columns not to test.
        trained_on : table, optional
            The whole table from which the model's rows and `data` were drawn. A text that occurs
            elsewhere in it is left out of the reference, and of every batch.
        """
        if isinstance(data, Rule):
            return cls._of_rule(data)
        table = one_row_per_group(Table.of(data, "reference"), group)
        table = in_time_order(table, guess_time(table))
        kinds: dict[str, str]
        if model:
            kinds = {encoder.column: encoder.kind for encoder in model.model.featuriser.encoders}
        else:
            roles = [table.find(name) for name in (label, group, *ignore) if name]
            kinds = {**watched_kinds([column for column in table.columns if column not in roles])}
        kinds |= {column.name: tested_kind(column) for column in table.select(include)}
        set_aside = {name: kind for name, kind in kinds.items() if kind in UNTESTED}
        reference = cls(Sample(0, ()), model, group, set_aside)
        readings = tuple(
            read_column(table.column(name), _READ_AS[kind], reference._text_encoders)
            for name, kind in kinds.items()
            if kind in _READ_AS
        )
        reference = replace(reference, sample=Sample(table.n_rows, readings))
        reference = reference._with_outputs(table, label)
        if trained_on is not None:
            reference = reference._without_repeats(table, Table.of(trained_on))
        return reference.without(ignore)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that are tested."""
        return tuple(reading.column for reading in self.sample.tested)

    @property
    def answers(self) -> tuple[str, ...]:
        """The classes or decisions that the model or rule gives."""
        if self.rule and self.rule.baseline:
            return self.rule.baseline.answers
        return self.model.model.classes if self.model else ()

    @property
    def learnt_texts(self) -> bool:
        """Whether the rule is a model of texts, which is surer of any that it was trained on."""
        encoders = self.rule.model.featuriser.encoders if isinstance(self.rule, ModelRule) else ()
        return any(encoder.kind == "text" for encoder in encoders)

    def without(self, columns: Collection[str]) -> Self:
        """This reference with these columns left untested. A model still reads them."""
        keys = set(map(fold, columns))
        kept = tuple(each for each in self.sample.readings if fold(each.column) not in keys)
        return replace(self, sample=replace(self.sample, readings=kept))

    def beside(self, data: Any) -> Pairing:
        """The reference's rows and a batch's, both with just the columns that they share."""
        table = Table.of(data, "batch")
        if table.n_rows == 0:
            return Pairing(self.sample, Sample(0, ()), (Fault("", "empty"),), 0, {})
        table = one_row_per_group(table, self.group, optional=True)
        table = in_time_order(table, guess_time(table, self.columns))
        shared = [(old, c) for old in self.sample.readings if (c := table.find(old.column))]
        if self.rule is None and all(old.kind == "identifier" for old, _ in shared):
            raise RefusalError(
                f"There is nothing to compare: {table.name} has {listed(table.names)}, and the "
                f"reference tests {listed(self.columns) or 'no column'}. Check the files, or name "
                "an identifier or date with the include setting to have it tested.",
                setting="include",
            )
        lost = [name for name in self.columns if not table.find(name)]
        faults = [Fault(name, "lost") for name in lost if self.model or not is_label(name)]
        pairs, respelt = [], {}
        for old, column in shared:
            new = read_column(column, old.kind, self._text_encoders)
            pairs.append(old.beside(replace(new, column=old.column)))
            faults += column_faults(column, old, new)
            if old.kind == "categorical":
                respelt[old.column] = [*old.respelt(new), *column.categories(missing=True).merged]
        faults += stray_inputs(getattr(self.rule, "profile", None) or Profile(), table)
        try:
            outputs = self._outputs(table)
        except ContractError as error:
            outputs, faults = {}, faults or [Fault("", "refused", table.n_rows, str(error))]
        batch = Sample(table.n_rows, tuple(new for _, new in pairs), outputs)
        fresh = np.arange(table.n_rows)
        if self.known_texts:
            fresh = fresh[~repeats(self.known_texts, table, self._text_encoders)]
        return Pairing(
            replace(self.sample, readings=tuple(old for old, _ in pairs)),
            batch.take(fresh) if len(fresh) < batch.size else batch,
            tuple(faults),
            table.n_rows - len(fresh),
            {column: spellings for column, spellings in respelt.items() if spellings},
        )

    def facts(self) -> dict[str, str]:
        return {
            "Holds": (
                f"{self.sample.size:,} rows of your data. Guard this file as you guard them: its "
                "numbers can be read, and a guess at a value or word can be tested."
            ),
            "Tests": listed(self.columns, most=40),
            "Model": f"Classes {listed(self.model.classes)}" if self.model else "None",
        }

    def pack(self) -> Archive:
        if self.rule:
            raise ContractError("A rule is its own reference. Save the rule instead.")
        sample = self.sample
        manifest = {
            "rows": sample.size,
            "columns": len(sample.readings),
            "ordered": sample.ordered,
            "group": self.group,
            "set_aside": dict(self.set_aside),
            "pinned_dates": dict(self.pinned_dates),
        }
        parts = {f"column{place}": each.pack() for place, each in enumerate(sample.readings)}
        if self.model:
            parts["model"] = self.model.pack()
        if self.known_texts:
            parts["known_texts"] = self.known_texts.pack()
        return Archive(self.kind, manifest, sample.outputs, version=2).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        size = int(entries["rows"])
        parts = (archive.part(f"column{place}") for place in range(entries["columns"]))
        readings = tuple(Reading.unpack(part, size) for part in parts)
        if size < 1 or len({reading.column for reading in readings}) < len(readings):
            raise archive.damaged("it has no rows, or lists a column twice")
        model = ModelRule.from_archive(archive.part("model")) if "model" in entries else None
        outputs = unpack_outputs(archive, size, len(model.classes)) if model else {}
        set_aside, pinned_dates = (
            {name: str(text) for name, text in entries[key].items()}
            for key in ("set_aside", "pinned_dates")
        )
        group = None if entries["group"] is None else str(entries["group"])
        known = (
            HashedTexts.unpack(archive.part("known_texts")) if "known_texts" in entries else None
        )
        sample = Sample(size, readings, outputs, bool(entries.get("ordered", _in_order(outputs))))
        reference = cls(sample, model, group, set_aside, pinned_dates, known)
        if archive.version == 1:
            readings = tuple(read_again(each, reference._text_encoders) for each in readings)
        return replace(reference, sample=replace(sample, readings=readings))

    @classmethod
    def _of_rule(cls, rule: Rule) -> Self:
        if isinstance(rule, cls):
            return rule
        if not isinstance(rule, Watchable) or rule.baseline is None:
            raise ContractError(
                f"This {rule.kind} rule keeps no record of the rows that it was made on, as rules "
                "from Surecut 0.1.0 do not. Give those rows as the reference, or certify it again."
            )
        return cls(baseline_sample(rule.baseline), rule=rule)

    @property
    def _text_encoders(self) -> dict[str, TextEncoder]:
        encoders = self.model.model.featuriser.encoders if self.model else ()
        return {fold(each.column): each for each in encoders if isinstance(each, TextEncoder)}

    def _without_repeats(self, table: Table, whole: Table) -> Self:
        known, once = known_texts(whole, table, self._text_encoders)
        # Where most texts repeat they serve as categories, and too few rows would be left.
        if not known or once.mean() < 0.5:
            return self
        return replace(self, sample=self.sample.take(np.flatnonzero(once)), known_texts=known)

    def _with_outputs(self, table: Table, label: str | None) -> Self:
        if self.model is None:
            return self
        pinned = replace(self, pinned_dates=mean_dates(self.model, self.set_aside))
        outputs = pinned._outputs(table)
        if label:
            labels = table.column(label).labels_among(self.model.model.classes, "model's classes")
            outputs["labels"] = labels.astype(np.float64)
        sample = replace(self.sample, outputs=outputs, ordered=_in_order(outputs))
        return replace(pinned, sample=sample)

    def _outputs(self, table: Table) -> dict[str, Floats]:
        if self.rule and self.rule.baseline:
            return rule_outputs(self.rule.baseline, self.rule.signals(table))
        if self.model is None:
            return {}
        return model_outputs(self.model, table, self.pinned_dates)


def _in_order(outputs: Mapping[str, Floats]) -> bool:
    if "labels" not in outputs:
        return True
    labels = outputs["labels"]
    return bool(np.count_nonzero(np.diff(labels)) >= _SORTED_RUNS * len(np.unique(labels)))
