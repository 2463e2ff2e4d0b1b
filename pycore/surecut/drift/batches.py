"""One batch against the reference: three families of tests that share one false-alarm level."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surecut.drift.columns import category_finding, column_findings, number_finding
from surecut.drift.findings import Finding
from surecut.drift.levels import LEVEL, holm, spend
from surecut.drift.mix import LabelShift, label_shift
from surecut.drift.reference import Reference
from surecut.drift.sample import Observations, Sample, observations
from surecut.drift.two_sample import TwoSample, two_sample_test
from surecut.models.text import TextEncoder
from surecut.parameters import SEED
from surecut.steps import Progress, Steps, finish

# Each has a third of the level, even if another cannot run: a column's verdict needs no model.
FAMILIES = 3


@dataclass(frozen=True, eq=False)
class DriftCheck:
    """If both samples are independent draws from one source, P(`alarm`) is at most `level`.

    The families are `columns`, a model's `outputs`, and `two_sample`. `shift` needs a model too.
    `rows` and `reference_rows` count what was compared, without the `overlap` and the copies.
    """

    columns: tuple[Finding, ...]
    outputs: tuple[Finding, ...]
    two_sample: TwoSample | None
    shift: LabelShift | None
    rows: int
    reference_rows: int
    overlap: int
    copies: int
    reference_copies: int
    level: float = LEVEL.default

    @property
    def p(self) -> float:
        """The smallest level at which this batch would raise the alarm."""
        tests = (*self.columns, *self.outputs, self.two_sample)
        return min(test.adjusted_p for test in tests if test)

    @property
    def alarm(self) -> bool:
        return self.p <= self.level

    @property
    def moved(self) -> tuple[Finding, ...]:
        """The column tests that fired, largest effect first."""
        return tuple(filter(self.fired, self.columns))

    def fired(self, test: Finding | TwoSample | None) -> bool:
        return test is not None and test.adjusted_p <= self.level

    def at(self, level: float) -> "DriftCheck":
        """The same tests, judged at another level."""
        return replace(self, level=LEVEL.coerce(level))


def check(reference: Any, batch: Any, *, level: float = LEVEL.default, seed: int = 0) -> DriftCheck:
    """Test a batch for drift. `reference` is a `Reference`, or a table, as the batch is."""
    return check_series(reference, [batch], level=level, seed=seed)[0]


def check_series(
    reference: Any,
    batches: Iterable[Any],
    *,
    level: float = LEVEL.default,
    horizon: int = 1,
    seed: int = 0,
) -> list[DriftCheck]:
    """Test several batches, with a chance of at most `level` that any alarm is false.

    `horizon` is the number of batches planned, if more are to come than are given here.
    """
    batches = list(batches)
    each = spend(level, len(batches), horizon)
    reference = reference if isinstance(reference, Reference) else Reference.of(reference)
    return [finish(checking(reference, batch, seed)).at(each) for batch in batches]


def checking(reference: Reference, batch: Any, seed: int = 0) -> Steps[DriftCheck]:
    """`check` as steps, at the default level."""
    rng = np.random.default_rng(int(SEED.coerce(seed)))
    yield Progress("Reading the batch")
    kept = observations(*reference.beside(batch), rng)
    columns = yield from column_tests(kept, _vocabularies(reference), seed)
    two_sample = yield from two_sample_test(kept.reference, kept.batch, rng)
    outputs = _output_tests(kept, reference.model.classes, seed) if reference.model else []
    return DriftCheck(
        _adjusted(columns),
        _adjusted(outputs),
        two_sample and replace(two_sample, adjusted_p=min(FAMILIES * two_sample.p, 1)),
        _shift(kept.reference, kept.batch),
        kept.batch.size,
        kept.reference.size,
        kept.overlap,
        kept.batch_copies,
        kept.reference_copies,
    )


def column_tests(
    kept: Observations, vocabularies: Mapping[str, tuple[str, ...]], seed: int
) -> Steps[list[Finding]]:
    """The first family, before any adjustment."""
    findings: list[Finding] = []
    pairs = list(zip(kept.reference.tested, kept.batch.tested, strict=True))
    for done, (old, new) in enumerate(pairs):
        yield Progress("Testing the columns", done / len(pairs))
        findings += column_findings(old, new, vocabularies.get(old.column), seed)
    return findings


def _vocabularies(reference: Reference) -> dict[str, tuple[str, ...]]:
    encoders = reference.model.model.featuriser.encoders if reference.model else ()
    return {each.column: each.vocabulary for each in encoders if isinstance(each, TextEncoder)}


def _output_tests(kept: Observations, classes: tuple[str, ...], seed: int) -> list[Finding]:
    """The second family: how sure the model is, and which classes it predicts."""
    old, new = kept.reference.outputs, kept.batch.outputs
    return [
        number_finding("", "confidence", old["confidence"], new["confidence"]),
        category_finding("", "predictions", classes, old["predictions"], new["predictions"], seed),
    ]


def _adjusted(family: list[Finding]) -> tuple[Finding, ...]:
    """Holm's adjustment within the family's part of the level. Largest effect first."""
    adjusted = np.minimum(FAMILIES * holm([finding.p for finding in family]), 1).tolist()
    findings = [replace(each, adjusted_p=p) for each, p in zip(family, adjusted, strict=True)]
    return tuple(sorted(findings, key=lambda finding: -finding.effect))


def _shift(reference: Sample, batch: Sample) -> LabelShift | None:
    old, new = reference.outputs, batch.outputs
    if "labels" not in old:
        return None
    return label_shift(old["probabilities"], old["labels"], new["probabilities"])
