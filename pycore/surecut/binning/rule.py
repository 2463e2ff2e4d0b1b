"""The rule that is deployed: project the score, then take the nearest centre."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from surecut.binning.configs import PREDICT_SCANS, ExecutionConfig, as_execution
from surecut.binning.criteria import (
    Criterion,
    DOptimality,
    ProfiledDOptimality,
    criterion_from_dict,
    resolved,
)
from surecut.binning.information import InformationReport, Unbinned
from surecut.binning.provenance import ScoreProvenance
from surecut.binning.records import Record
from surecut.binning.sample import ScoreSample, ScoreSchema, frame_schema, parameter_names
from surecut.binning.solvers.cells import nearest_rows, planes_of
from surecut.binning.transform import FisherTransform
from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Floats, Indices, as_floats, finite_floats
from surecut.numerics.backend import matmul
from surecut.rulefile import Archive, Rule
from surecut.schema.profile import Profile
from surecut.schema.vectors import score_candidates
from surecut.tables import Table
from surecut.tables.answers import AnswerArray

TRANSFORM_ARRAYS = ("matrix", "eigenvectors", "eigenvalues", "retained_eigenvalues")


@dataclass(frozen=True, eq=False)
class Quantizer(Rule, Record):
    """A binning rule: transform the score, then take the nearest centre.

    The bin of s is the k that minimises (u − cₖ)ᵀ·M·(u − cₖ), where u is its transform; the lowest
    on a tie. The saved file is also a ScoreQuant `.sqz`.

    Attributes
    ----------
    transform
        Takes s to u.
    centers
        The cₖ, [bins, rank].
    metric
        M; None for the identity.
    schema, provenance, criterion, execution
        The parameters' names, and how the rule was fitted.
    profile
        What the score columns looked like, if the rule was fitted from a table.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> rule = sq.fit_quantizer([[-3], [-1], [1], [3]], n_bins=2).quantizer
    >>> rule.predict_scores([[-0.5], [7]]).tolist()
    [0, 1]
    """

    kind: ClassVar[str] = "binning"
    suffix: ClassVar[str] = ".sqz"
    format_version: ClassVar[int] = 1
    _omitted = ("evidence", "profile")
    _derived = ("format_version", "input_dim", "n_bins", "rank")

    transform: FisherTransform
    centers: Floats
    metric: Floats | None = None
    schema: ScoreSchema | None = None
    provenance: ScoreProvenance = field(default_factory=ScoreProvenance)
    criterion: Criterion = field(default_factory=DOptimality)
    execution: ExecutionConfig = field(default_factory=ExecutionConfig)
    profile: Profile | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        self._settle(
            centers=finite_floats(self.centers, "centers", 2),
            criterion=resolved(self.criterion, self.schema, self.input_dim),
        )
        if self.centers.size == 0 or self.centers.shape[1] != self.rank:
            raise ContractError(
                f"The centres have shape {self.centers.shape} for rank {self.rank}."
            )
        if self.schema and self.schema.dimension != self.input_dim:
            raise ContractError(
                f"The schema has {self.schema.dimension} names for {self.input_dim} columns."
            )
        if self.metric is not None:
            self._settle(metric=_checked_metric(self.metric, self.rank))
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(self.planes).all():
                raise ContractError("The centres are too large to compare with.")

    @property
    def n_bins(self) -> int:
        return len(self.centers)

    @property
    def rank(self) -> int:
        return self.transform.rank

    @property
    def input_dim(self) -> int:
        return self.transform.input_dim

    @property
    def information_kind(self) -> str:
        return self.provenance.information_kind

    @property
    def planes(self) -> Floats:
        """[K, P + 1]: the bin of s is the largest entry of planes @ (s, 1)."""
        # Measuring from one of the centres keeps digits when all of them are far from zero.
        origin = self.centers[np.abs(self.centers).sum(axis=1).argmin()]
        planes = planes_of(self.centers - origin, self.metric)
        offsets = planes[:, -1] - planes[:, :-1] @ origin
        return np.column_stack([matmul(planes[:, :-1], self.transform.matrix.T), offsets])

    def predict(self, rows: Any) -> AnswerArray:
        """The bin of each row, or the reason why it has none. Scores in another unit are refused.

        Parameters
        ----------
        rows : data frame, mapping of columns, or array [N, P]
            Columns are found by name. Those of an array are in the rule's order.

        Returns
        -------
        AnswerArray
            The bins, with −1 for a row that cannot be read. Its `to_frame()` adds the `reason`,
            and keeps a frame's index.
        """
        is_frame = hasattr(rows, "columns")
        numbered = is_frame and all(isinstance(name, int) for name in rows.columns)
        if isinstance(rows, Mapping) or (is_frame and not numbered):
            table = Table.of(rows, "rows")
            added = self.columns(table)
            return AnswerArray.of("bin", added["bin"], table, reason=added["reason"])
        scores = as_floats(
            self.in_order(rows) if isinstance(rows, ScoreSample) else rows, "rows", 2
        )
        self.transform.require_columns(scores)
        table = Table.of(dict(zip(self._names, scores.T, strict=True)), "rows")
        added = self._bins(table, self._names)
        # A frame with numbered columns is read as an array, and still has an index to keep.
        source = Table.of(rows) if numbered else None
        return AnswerArray.of("bin", added["bin"], source, reason=added["reason"])

    def columns(self, table: Table) -> dict[str, Any]:
        """The columns that `surecut predict` adds to `table`."""
        return self._bins(table, self._score_columns(table))

    def predict_scores(self, scores: Any, *, execution: ExecutionConfig | None = None) -> Indices:
        """The bin of each row, as a plain array. A data frame's columns are found by name.

        Parameters
        ----------
        scores
            Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
        execution
            Where passes over all rows run; see `ExecutionConfig`.
        """
        rows, execution = self.in_order(scores), as_execution(execution or self.execution)
        backend = execution.for_scans(len(rows), self.n_bins, PREDICT_SCANS)
        return nearest_rows(self.planes, rows, backend)

    def evaluate_scores(
        self,
        scores: Any,
        weights: Any = None,
        *,
        rank_rtol: float | None = None,
        execution: ExecutionConfig | None = None,
    ) -> InformationReport:
        """What this rule keeps of the information in other scores.

        Parameters
        ----------
        scores
            Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
        weights
            Each row's weight [N], zero or more. By default all are 1.
        rank_rtol
            A direction with less than this share of the best one's information is left out. By
            default 1e-10.
        execution
            Where passes over all rows run; see `ExecutionConfig`.
        """
        if isinstance(scores, ScoreSample):
            if weights is not None:
                raise ContractError("A ScoreSample carries its own weights. Leave weights out.")
            weights = scores.weights
        sample = ScoreSample(self.in_order(scores), weights)
        full = Unbinned.of(sample, self.transform.rank_rtol if rank_rtol is None else rank_rtol)
        return full.report(self.predict_scores(sample.scores, execution=execution), self.n_bins)

    def facts(self) -> dict[str, str]:
        names = self._names
        facts = {
            "Bins": str(self.n_bins),
            "Score columns": ", ".join(names) if self.schema else f"{len(names)}, by position",
            "Criterion": self.criterion.name,
            "Scores": self.provenance.description or self.provenance.kind,
        }
        if isinstance(self.criterion, ProfiledDOptimality):
            facts["Of interest"] = ", ".join(names[at] for at in self.criterion.interest_indices)
        return facts

    def pack(self) -> Archive:
        arrays = {f"transform/{name}": getattr(self.transform, name) for name in TRANSFORM_ARRAYS}
        arrays["centers"] = self.centers
        if self.metric is not None:
            arrays["metric"] = self.metric
        transform = self.transform.to_dict()
        manifest = {
            "arrays": sorted(arrays),
            "transform": {name: transform[name] for name in ("rank_rtol", "threshold", "whiten")},
            "schema": self.schema and self.schema.to_dict(),
            "criterion": self.criterion.to_dict(),
            "provenance": self.provenance.to_dict(),
            # Nothing depends on this entry, but ScoreQuant 0.2 does not load a file without it.
            "execution": ExecutionConfig("jax").to_dict(),
        }
        archive = Archive(self.kind, manifest, arrays)
        if self.profile is None:
            return archive
        # ScoreQuant opens only version 1. A reader that ignores the profile gives the same bins.
        return replace(archive.with_parts(profile=self.profile.pack()), version=1)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        manifest, settings = archive.manifest, archive.manifest["transform"]
        matrix = archive.floats("transform/matrix", None, None)
        columns, rank = matrix.shape
        transform = FisherTransform(
            matrix,
            archive.floats("transform/eigenvectors", columns, columns),
            archive.floats("transform/eigenvalues", columns),
            archive.floats("transform/retained_eigenvalues", rank),
            float(settings["rank_rtol"]),
            float(settings["threshold"]),
            bool(settings["whiten"]),
        )
        has_metric = "metric" in archive.arrays or "metric" in manifest.get("arrays", ())
        return cls(
            transform,
            archive.floats("centers", None, rank),
            archive.floats("metric", rank, rank) if has_metric else None,
            None if manifest["schema"] is None else ScoreSchema(manifest["schema"]["parameters"]),
            ScoreProvenance.from_dict(manifest["provenance"]),
            criterion_from_dict(manifest["criterion"]),
            profile=Profile.within(archive),
        )

    def in_order(self, scores: Any) -> Floats:
        """`scores` as an array whose columns are in the order that was fitted."""
        is_sample = isinstance(scores, ScoreSample)
        given = scores.schema if is_sample else frame_schema(scores)
        if not (given and self.schema) or given == self.schema:
            return self.transform.accepted(scores.scores if is_sample else scores)
        names = self.schema.parameters
        if missing := [name for name in names if name not in given.parameters]:
            raise ContractError(
                f"The scores have no column named {listed(missing)}. Rename the columns, or pass "
                "a plain array in the rule's order."
            )
        chosen = scores.scores[:, given.select(*names)] if is_sample else scores[list(names)]
        return self.transform.accepted(chosen)

    @property
    def _names(self) -> tuple[str, ...]:
        return parameter_names(self.schema, self.input_dim)

    def _bins(self, table: Table, names: tuple[str, ...]) -> dict[str, Any]:
        screened = (self.profile or Profile()).screen(table)
        scores = np.column_stack([column.try_numbers().values for column in screened.select(names)])
        unread = zip(names, ~np.isfinite(scores).T, strict=True)
        reasons = screened.reasons.adding(
            {f"column {quoted(name)} holds no number": rows for name, rows in unread}
        )
        bins = np.full(table.n_rows, -1, np.intp)
        if (read := ~reasons.given).any():
            bins[read] = self.predict_scores(scores if read.all() else scores[read])
        return {"bin": bins, "reason": reasons.texts()}

    def _score_columns(self, table: Table) -> tuple[str, ...]:
        """By name. A rule that was not fitted from a table may know its parameters by other names,
        or by none, and then takes the table's score columns in order.
        """
        names = self.schema.parameters if self.schema else ()
        if names and (self.profile or self.evidence is not None or any(map(table.find, names))):
            return names
        found = tuple(column.name for column in score_candidates(table))
        if len(found) != self.input_dim:
            raise ContractError(
                f"The rule takes {self.input_dim} score column{'s' * (self.input_dim > 1)}"
                f"{f' ({listed(names)})' if names else ', in order'}, but {table.name} has "
                f"{len(found)}{': ' if found else ''}{listed(found, 12)}. "
                "Keep just the score columns."
            )
        return found


def _checked_metric(values: Any, rank: int) -> Floats:
    metric = finite_floats(values, "metric", 2)
    if metric.shape != (rank, rank):
        raise ContractError(f"The metric has shape {metric.shape} for rank {rank}.")
    metric = (metric + metric.T) / 2
    lengths = np.linalg.eigvalsh(metric)
    if not lengths[-1] > 0 or lengths[0] < -1e-4 * lengths[-1]:
        raise ContractError("The metric does not measure distance: it is zero or negative.")
    return metric
