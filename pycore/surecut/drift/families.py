"""One batch against the reference: families of tests that share one false-alarm level."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from surecut.drift.columns import TAIL, Comparer
from surecut.drift.comparisons import Comparison, Fault
from surecut.drift.levels import LEVEL, holm
from surecut.drift.mix import LabelShift, label_shift
from surecut.drift.sample import Observations, Sample
from surecut.drift.two_sample import TwoSample, two_sample_test
from surecut.numerics.arrays import Floats
from surecut.steps import Progress, Steps

# Each family's part of the level. Rows that a model was not made for show first as low confidence,
# so where there is a confidence, that one test has half or more.
SHARES = {"columns": 1 / 3, "tails": 1 / 3, "together": 1 / 3}
MODEL_SHARES = {"columns": 1 / 3, "doubt": 1 / 2, "together": 1 / 12, "tails": 1 / 12}
TEXT_MODEL_SHARES = {"columns": 0.15, "doubt": 0.75, "together": 0.05, "tails": 0.05}
RULE_SHARES = {"doubt": 0.75, "tails": 0.25}
LOW_CONFIDENCE = 0.2


@dataclass(frozen=True, eq=False)
class DriftCheck:
    """Every test of one batch. If both samples come from one source, P(`alarm`) ≤ `level`.

    Attributes
    ----------
    columns, tails, outputs : tuple of Comparison
        The tests of each column, of each numeric column's two ends, and of a rule's outputs.
    two_sample : TwoSample or None
        The test of all columns together.
    shift : LabelShift or None
        With a model, the estimated class mix and accuracy.
    rows, reference_rows : int
        What was compared, without the `overlap` of the two, the `copies` and `reference_copies`,
        and the `repeats` of texts that the model was trained on.
    faults : tuple of Fault
        Signs of a broken feed. Any one raises the alarm.
    respelt : mapping
        For a column, the batch's spellings that were counted as other spellings of one category.
    """

    columns: tuple[Comparison, ...] = ()
    tails: tuple[Comparison, ...] = ()
    outputs: tuple[Comparison, ...] = ()
    two_sample: TwoSample | None = None
    shift: LabelShift | None = None
    rows: int = 0
    reference_rows: int = 0
    overlap: int = 0
    copies: int = 0
    reference_copies: int = 0
    repeats: int = 0
    faults: tuple[Fault, ...] = ()
    respelt: Mapping[str, list[str]] = field(default_factory=dict)
    level: float = LEVEL.default

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return self.columns + self.tails + self.outputs

    @property
    def p(self) -> float:
        """The smallest level at which a test of this batch would raise the alarm."""
        tests = (*self.comparisons, self.two_sample)
        return min((test.adjusted_p for test in tests if test), default=1.0)

    @property
    def alarm(self) -> bool:
        return self.p <= self.level or bool(self.faults)

    @property
    def moved(self) -> tuple[Comparison, ...]:
        """The column tests that fired, largest effect first; then tails, of other columns."""
        whole = tuple(filter(self.fired, self.columns))
        named = {each.column for each in whole if each.aspect == "values"}
        return whole + tuple(t for t in self.tails if self.fired(t) and t.column not in named)

    def fired(self, test: Comparison | TwoSample | None) -> bool:
        return test is not None and test.adjusted_p <= self.level

    def at(self, level: float) -> "DriftCheck":
        """The same tests, judged at another level."""
        return replace(self, level=LEVEL.coerce(level))


def run_families(
    kept: Observations,
    answers: tuple[str, ...],
    earlier: Mapping[str, Floats],
    seed: int,
    may_be_surer: bool = False,
) -> Steps[DriftCheck]:
    """Run every test, with Holm's adjustment within each family's part of the level.

    `answers` names a rule's predictions. `earlier` holds each numeric column's values in the few
    batches before this one. With `may_be_surer`, a rise in confidence is no sign of drift.
    """
    old, new = kept.reference, kept.batch
    comparer = Comparer((old.ordered, new.ordered), seed)
    found = yield from column_tests(kept, comparer, earlier)
    serial = {each.column for each in found if each.serial}
    pairs = zip(old.tested, new.tested, strict=True) if old.tested else ()
    # Held-out rows of a series resemble their neighbours, which would tell any two stretches apart.
    independent = [pair for pair in pairs if pair[0].column not in serial]
    together = yield from two_sample_test(independent, np.random.default_rng(seed))
    outputs = list(_output_tests(comparer, old.outputs, new.outputs, answers, earlier))
    if may_be_surer and outputs and _mean(new, "confidence") > _mean(old, "confidence"):
        surer = ("confidence", "abstain")
        outputs = [replace(each, p=1.0) if each.aspect in surer else each for each in outputs]
    shares = _shares(old)
    doubt = [each for each in outputs if each.aspect == "doubt"]
    tails = [each for each in found if each.aspect in ("low values", "high values")]
    columns = [each for each in found if each not in tails]
    rest = _adjusted(tails + [each for each in outputs if each not in doubt], shares["tails"])
    return DriftCheck(
        columns=_adjusted(columns, shares.get("columns", 1)),
        tails=tuple(each for each in rest if each.column),
        outputs=_adjusted(doubt, shares.get("doubt", 1)) + tuple(e for e in rest if not e.column),
        two_sample=together
        and replace(together, adjusted_p=min(together.p / shares["together"], 1)),
        shift=_shift(old, new),
        rows=new.size,
        reference_rows=old.size,
        overlap=kept.overlap,
        copies=kept.batch_copies,
        reference_copies=kept.reference_copies,
    )


def column_tests(
    kept: Observations, comparer: Comparer, earlier: Mapping[str, Floats]
) -> Steps[list[Comparison]]:
    """The tests of single columns, before any adjustment."""
    found: list[Comparison] = []
    columns = kept.reference.tested
    for done, (old, new) in enumerate(zip(columns, kept.batch.tested, strict=False)):
        yield Progress("Testing the columns", done / len(columns))
        found += comparer.column(old, new, earlier.get(old.column, np.empty(0)))
    return found


def _output_tests(
    comparer: Comparer,
    old: Mapping[str, Floats],
    new: Mapping[str, Floats],
    answers: tuple[str, ...],
    earlier: Mapping[str, Floats],
) -> Iterator[Comparison]:
    """How sure the rule is, what it predicts, and how often it abstains."""
    read = {
        key: (old[key][~np.isnan(old[key])], new[key][~np.isnan(new[key])])
        for key in ("confidence", "score", "predictions", "abstain")
        if key in old and key in new and not (np.isnan(old[key]).all() or np.isnan(new[key]).all())
    }
    before = earlier.get("", np.empty(0))
    if "confidence" in read:
        yield from comparer.numbers(
            "", "confidence", *read["confidence"], (-LOW_CONFIDENCE,), before
        )
    if "score" in read:
        yield from comparer.numbers("", "score", *read["score"], (-TAIL, TAIL), before)
    if "predictions" in read:
        yield comparer.categories("", "predictions", answers, *read["predictions"])
    if "abstain" in read:
        yield comparer.categories("", "abstain", ("answered", "abstained"), *read["abstain"])


def _shares(reference: Sample) -> Mapping[str, float]:
    kinds = {reading.kind for reading in reference.tested}
    if "confidence" not in reference.outputs:
        return SHARES if kinds else {"tails": 1.0}
    return TEXT_MODEL_SHARES if kinds == {"text"} else MODEL_SHARES if kinds else RULE_SHARES


def _mean(sample: Sample, output: str) -> float:
    values = sample.outputs[output]
    return float(np.nansum(values)) / max(int(np.count_nonzero(~np.isnan(values))), 1)


def _adjusted(family: list[Comparison], share: float) -> tuple[Comparison, ...]:
    """Largest effect first."""
    adjusted = np.minimum(holm([each.p for each in family]) / share, 1).tolist()
    found = [replace(each, adjusted_p=p) for each, p in zip(family, adjusted, strict=True)]
    return tuple(sorted(found, key=lambda each: -each.effect))


def _shift(reference: Sample, batch: Sample) -> LabelShift | None:
    old, new = reference.outputs, batch.outputs
    if "labels" not in old or "probabilities" not in new:
        return None
    known, read = ~np.isnan(old["confidence"]), ~np.isnan(new["confidence"])
    if not (known.any() and read.any()):
        return None
    return label_shift(
        old["probabilities"][known], old["labels"][known], new["probabilities"][read]
    )
