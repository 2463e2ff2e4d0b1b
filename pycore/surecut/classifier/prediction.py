"""What a classifier rule says of each row."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surecut.classifier.scores import Label, label_text
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile.baseline import Signals
from surecut.schema.reasons import Reasons
from surecut.tables.answers import Answers


@dataclass(frozen=True, eq=False)
class Prediction(Answers):
    """What `predict` gives for a classifier or a model: one entry for each row.

    Attributes
    ----------
    label : array
        The predicted class, in the type that the labels had. None where there were no scores.
    confidence : array of float
        Its calibrated probability.
    sets : array of bool, [rows, classes]
        Whether each of `classes` is in the row's label set.
    abstain : array of bool
        The confidence is below the certified threshold, or the row has a reason.
    reason : array of str
        Empty, unless the rule could not read the row. Its label set then holds every class.
    index : array of int
        The label's position in `classes`, or -1.
    has_labels : bool
        False for a rule on a confidence alone, which never sees the answer that it judges.

    Examples
    --------
    >>> import surecut
    >>> rule = surecut.classifier.certify([0.1, 0.9] * 100, [0, 1] * 100).rule
    >>> out = rule.predict([0.95, float("nan")])
    >>> out.label.tolist(), out.abstain.tolist(), out.reason.tolist()
    ([1, None], [False, True], ['', "column 'score' is blank"])
    """

    classes: tuple[Label, ...]
    class_names: tuple[str, ...]
    index: Indices
    confidence: Floats
    sets: Bools
    abstain: Bools
    reasons: Reasons
    has_labels: bool = True

    @property
    def label(self) -> NDArray[Any]:
        """The predicted classes."""
        if self.index.min(initial=0) < 0:
            return np.array([*self.classes, None], object)[self.index]
        mixed = len(set(map(type, self.classes))) > 1
        return np.array(self.classes, object if mixed else None)[self.index]

    @property
    def reason(self) -> NDArray[Any]:
        """Why the rule could not read each row, or an empty text."""
        return self.reasons.texts()

    def signals(self) -> Signals:
        """What a drift check watches."""
        return Signals("confidence", self.confidence, self.index, self.class_names, self.abstain)

    def columns(self, *, as_written: bool = False) -> dict[str, Any]:
        """The columns that `surecut predict` adds.

        Parameters
        ----------
        as_written : bool
            Keep the labels' own spelling, such as ``TRUE``, where their type would lose it.
        """
        if not self.has_labels:
            return {"confidence": self.confidence, "abstain": self.abstain, "reason": self.reason}
        respelled = as_written and tuple(map(label_text, self.classes)) != self.class_names
        texts = respelled or all(isinstance(label, str) for label in self.classes)
        return {
            "prediction": np.array([*self.class_names, ""], object)[self.index]
            if texts
            else self.label,
            "confidence": self.confidence,
            "label_set": _written_sets(self.sets, self.class_names),
            "abstain": self.abstain,
            "reason": self.reason,
        }


def _written_sets(sets: Bools, names: tuple[str, ...]) -> NDArray[Any]:
    """`cat|dog`, or a JSON list if a class has a bar in its name. Each set is written only once."""
    packed = np.ascontiguousarray(np.packbits(sets, axis=1))
    # Whole numbers sort many times faster than raw bytes.
    keys = packed.view(f"{'u' if packed.shape[1] in (1, 2, 4) else 'V'}{packed.shape[1]}").ravel()
    _, first_rows, positions = np.unique(keys, return_index=True, return_inverse=True)
    members = [[names[k] for k in np.flatnonzero(sets[row]).tolist()] for row in first_rows]
    if any("|" in name for name in names):
        return np.array([json.dumps(one, ensure_ascii=False) for one in members], object)[positions]
    return np.array(["|".join(one) for one in members], object)[positions]
