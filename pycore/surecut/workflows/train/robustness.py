"""The trained model's robustness on test rows, measured and put into words."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.charts import Chart
from surecut.charts.models import noise_chart, radius_chart
from surecut.models import LinearModel, exact_radii, noise_stability
from surecut.models.model import ModelFit
from surecut.models.robustness import NOISE_LEVELS
from surecut.numerics.arrays import Floats, Indices
from surecut.workflows.view import Detail
from surecut.workflows.wording import counted, number, percent, target

MAX_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Robustness:
    """`radii` is empty unless the model is linear."""

    n_rows: int
    radii: Floats
    kept: Floats

    @classmethod
    def measure(cls, fit: ModelFit, test_rows: Indices, seed: int) -> Self:
        rows = np.random.default_rng(seed).permutation(test_rows)[:MAX_ROWS]
        predictor, features = fit.model.predictor, fit.features[rows]
        radii = np.zeros(0)
        if isinstance(predictor, LinearModel):
            radii = exact_radii(predictor, features).radius
        kept = noise_stability(predictor, features, seed=seed)
        return cls(len(rows), radii[np.isfinite(radii)], kept)

    @property
    def median_radius(self) -> float | None:
        return float(np.median(self.radii)) if len(self.radii) else None

    def values(self) -> dict[str, object]:
        by_level = dict(zip(map(str, NOISE_LEVELS), self.kept.tolist(), strict=True))
        return {"median_radius": self.median_radius, "noise_stability": by_level}

    def chart(self) -> Chart:
        return radius_chart(self.radii) if len(self.radii) else noise_chart(NOISE_LEVELS, self.kept)

    def detail(self) -> Detail:
        rows = [
            (f"Same label under {target(level)} noise", percent(share), "no certificate")
            for level, share in zip(NOISE_LEVELS, self.kept, strict=True)
        ]
        caption = (
            f"On {counted(self.n_rows, 'test row')}. Noise is random, and sized relative to each "
            "feature. The radius is the least change to a row's features that alters the model's "
            "label; only logistic regression has an exact one."
        )
        if len(self.radii):
            rows.insert(0, ("Median L2 radius", number(self.median_radius), "exact"))
        return Detail("Robustness", ("Measure", "Value", "Standing"), rows, caption)
