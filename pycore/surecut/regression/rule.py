"""The saved rule: which columns it reads, and the interval that it gives each row."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from surecut.errors import listed, quoted
from surecut.numerics.arrays import Floats, Indices
from surecut.regression.calibration import Bounds, Calibration
from surecut.regression.inputs import Inputs, feature_values
from surecut.regression.metrics import covered
from surecut.regression.packing import pack_calibration, unpack_calibration
from surecut.regression.settings import Settings
from surecut.rulefile import Archive, HashedTexts, Rule, hiding_order
from surecut.rulefile.baseline import Baseline, Signals
from surecut.schema.profile import Profile, Screened
from surecut.schema.reasons import Reasons
from surecut.stats.promises import Promise
from surecut.tables import Column, Table, fold
from surecut.tables.answers import Answers
from surecut.tables.spelling import MISSING_TEXT

MOST_DECIMALS = 15
TOO_FEW_ROWS = "too few labelled rows"
# The settings that may be infinite, which JSON cannot hold.
_LIMITS = ("minimum", "maximum")


@dataclass(frozen=True, eq=False)
class InputColumns:
    """The names of a rule's columns, and hashes of the `categories` of those that have any.

    `spread` is empty, or names the standard deviation, or the lower and the upper quantile.
    """

    prediction: str
    spread: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    segment: str | None = None
    categories: Mapping[str, HashedTexts] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        segment = [self.segment] if self.segment else []
        return list(dict.fromkeys([self.prediction, *self.spread, *self.features, *segment]))

    @property
    def n_segments(self) -> int:
        return len(self.categories[self.segment]) if self.segment else 1

    def read(self, table: Screened) -> tuple[Inputs, Indices | None, Reasons]:
        """The inputs and the segments. A row that has a reason holds harmless values."""
        reasons, own = table.reasons, []
        for name in (self.prediction, *self.spread):
            values = table.column(name).try_numbers().values
            faults = {"is blank": np.isnan(values)}
            if self.spread == (name,):
                faults["is negative"] = values < 0
            reasons = reasons.adding({f"column {quoted(name)} {k}": v for k, v in faults.items()})
            own.append(np.where(reasons.given, 0.0, values))
        features = np.empty((len(self.features), table.n_rows))
        for row, name in zip(features, self.features, strict=True):
            row[:] = self._codes(table, name) if name in self.categories else _numbers(table, name)
        inputs = Inputs(own[0], features, tuple(name in self.categories for name in self.features))
        if self.spread:
            inputs = inputs.with_std(own[1]) if len(own) == 2 else inputs.with_quantiles(*own[1:])
        if self.segment is None:
            return inputs, None, reasons
        segments = self._codes(table, self.segment)
        unknown = {
            f"column {quoted(self.segment)} has a value that the rule never saw": segments < 0
        }
        return inputs, np.maximum(segments, 0), reasons.adding(unknown)

    def pack(self) -> Archive:
        manifest = {**vars(self), "categories": list(self.categories)}
        parts = {str(at): known.pack() for at, known in enumerate(self.categories.values())}
        return Archive("columns", manifest, version=2).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        names, entries = enumerate(archive.texts("categories")), archive.manifest
        categories = {name: HashedTexts.unpack(archive.part(str(at))) for at, name in names}
        spread, segment = archive.texts("spread"), entries["segment"] and str(entries["segment"])
        if len(spread) > 2 or (segment is not None and not len(categories[segment])):
            raise archive.damaged("its columns are impossible")
        return cls(
            str(entries["prediction"]), spread, archive.texts("features"), segment, categories
        )

    def _codes(self, table: Table, name: str) -> Indices:
        column = table.column(name)
        return self.categories[name].positions(_category_keys(column))[column.distinct.codes]


def hashed_categories(column: Column) -> HashedTexts:
    """A column's values, however they are spelled. Blank cells are one value."""
    return HashedTexts.of(hiding_order(list(dict.fromkeys(_category_keys(column)))))


@dataclass(frozen=True, eq=False)
class Intervals(Answers):
    """A closed interval for each row.

    Attributes
    ----------
    lower, upper : array of float
        NaN for a row that gets none. A one-sided rule leaves the other end infinite, or at a limit.
    reason : array of str
        Why a row gets none; otherwise empty.
    """

    lower: Floats
    upper: Floats
    reason: NDArray[Any]

    def columns(self) -> dict[str, Any]:
        return {"lower": self.lower, "upper": self.upper, "reason": self.reason}


@dataclass(frozen=True, eq=False)
class IntervalRule(Rule):
    """Gives each row an interval that holds its actual value at a certified rate.

    `surecut.intervals` makes one. Bounds are rounded outwards to `decimals` places. A rule that is
    `withdrawn` was refuted by its own latest rows, and gives no interval.

    Examples
    --------
    >>> import surecut
    >>> rows = {"prediction": np.arange(40.0), "actual": np.arange(40) + np.tile([0, 2], 20)}
    >>> found = surecut.intervals(rows).rule.predict({"prediction": [1.0, 20.0]})
    >>> found.lower.tolist(), found.upper.tolist()
    ([0.0, 18.0], [3.0, 22.0])
    """

    kind: ClassVar[str] = "intervals"

    calibration: Calibration
    inputs: InputColumns
    settings: Settings
    profile: Profile
    decimals: int = MOST_DECIMALS
    withdrawn: bool = False
    baseline: Baseline | None = None

    @property
    def truth_column(self) -> str | None:
        return self.profile.truth

    def predict(self, rows: Any) -> Intervals:
        """The interval of each row of a frame, a mapping of columns or a list of records.

        A rule that reads nothing but the prediction also takes a plain array of them.
        """
        table = Table.of(rows, "The rows")
        if table.names == ("0",) and len(self.inputs.names) == 1:
            table = table.aligned({self.inputs.prediction: table.columns[0]})
        screened = self.profile.screen(table)
        if screened.memo.get("rule") is not self:
            screened.memo.update(rule=self, intervals=self._intervals(screened))
        return Intervals(*screened.memo["intervals"], rows=table)

    def promises(self, table: Table, truth: Column) -> list[Promise]:
        """The coverage of all rows, then that of each segment."""
        served = np.isfinite(self.calibration.factors)
        if self.withdrawn or not served.any():
            return []
        screened = self.profile.screen(table)
        found, actual = self.predict(screened), truth.numbers(missing=True)
        counted = ~np.isnan(actual) & ~np.isnan(found.lower)
        failed = ~covered(Bounds(found.lower, found.upper), actual)
        limits = 1 - self.calibration.coverage_ranges(self.settings.delta)[:, 0]
        if (name := self.inputs.segment) is None:
            return [Promise("coverage", float(limits[0]), counted, failed, "interval")]
        column, segments = table.column(name), self.inputs.read(screened)[1]
        # An audit divides the rows by each column of words in any case.
        parts = {name: np.array(column.texts())} if column.is_numeric else {}
        whole = Promise("coverage", float(limits.max()), counted, failed, "interval", parts=parts)
        return [whole] + [
            Promise(
                "coverage", float(limits[k]), counted & (segments == k), failed, "interval",
                f"segment {k + 1} of {quoted(name)}", parts,
            )
            for k in np.flatnonzero(served).tolist()
        ]  # fmt: skip

    def signals(self, table: Table) -> Signals:
        """The predictions, which a drift check can watch without actual values."""
        screened = self.profile.screen(table)
        prediction = screened.column(self.inputs.prediction).try_numbers().values
        abstain = np.isnan(self.predict(screened).lower)
        return Signals("prediction", prediction, np.zeros(table.n_rows, np.intp), (), abstain)

    def facts(self) -> dict[str, str]:
        settings, segment = self.settings, self.inputs.segment
        how = f"with confidence {1 - settings.delta:.4g}" if settings.strict else "on average"
        where = f", for each value of {quoted(segment)}" if segment else ""
        gives = {
            "both": "A lower and an upper bound",
            "upper": "An upper bound",
            "lower": "A lower bound",
        }
        stands = not self.withdrawn and np.isfinite(self.calibration.factors).any()
        return {
            "Takes": f"The columns {listed(self.inputs.names, 60)}",
            "Gives": f"{gives[self.calibration.side]} on {quoted(self.truth_column)}",
            "Promise": f"Coverage {settings.coverage:.4g} {how}{where}" if stands else "None",
        }

    def pack(self) -> Archive:
        chosen = {
            k: repr(v) if k in _LIMITS and v is not None else v
            for k, v in asdict(self.settings).items()
        }
        manifest = {"settings": chosen, "decimals": self.decimals, "withdrawn": self.withdrawn}
        return Archive(self.kind, manifest, version=2).with_parts(
            calibration=pack_calibration(self.calibration),
            columns=self.inputs.pack(),
            profile=self.profile.pack(),
            **({"baseline": self.baseline.pack()} if self.baseline else {}),
        )

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries, inputs = archive.manifest, InputColumns.unpack(archive.part("columns"))
        chosen = dict(entries["settings"])
        chosen |= {key: float(chosen[key]) for key in _LIMITS if chosen[key] is not None}
        n_covariates = 1 + bool(inputs.spread) + len(inputs.features)
        return cls(
            unpack_calibration(archive.part("calibration"), n_covariates, inputs.n_segments),
            inputs,
            Settings(**chosen),
            Profile.unpack(archive.part("profile")),
            max(int(entries["decimals"]), 0),
            bool(entries["withdrawn"]),
            Baseline.unpack(archive.part("baseline"), 0) if "baseline" in entries else None,
        )

    def _intervals(self, table: Screened) -> tuple[Floats, Floats, NDArray[Any]]:
        inputs, segments, reasons = self.inputs.read(table)
        places = np.zeros(table.n_rows, np.intp) if segments is None else segments
        few = TOO_FEW_ROWS + (" in this segment" if self.inputs.segment else "")
        reasons = reasons.adding(
            {
                "the promise was withdrawn": np.full(table.n_rows, self.withdrawn),
                few: np.isinf(self.calibration.factors)[places],
            }
        )
        lower, upper = self.calibration.bounds(inputs, segments)
        if self.decimals < MOST_DECIMALS:
            scale = 10.0**self.decimals
            lower, upper = np.floor(lower * scale) / scale, np.ceil(upper * scale) / scale
        lower[reasons.given] = upper[reasons.given] = np.nan
        return lower, upper, reasons.texts()


def _numbers(table: Table, name: str) -> Floats:
    return feature_values(table.column(name).try_numbers().values)


def _category_keys(column: Column) -> list[str]:
    return ["" if key in MISSING_TEXT else key for key in map(fold, column.distinct.spellings)]
