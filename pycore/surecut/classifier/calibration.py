"""Calibrators: each is fitted on logits and outcomes, and turns logits into probabilities."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.classifier.blocks import laid_out, row_blocks
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.softmax import softmax_in_place
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps


class Calibrator(ABC):
    """Takes logits as `ScoreFormat.logits` gives them: each row's largest is between -13 and 0."""

    name: ClassVar[str]

    @classmethod
    @abstractmethod
    def fit(cls, logits: Floats, outcomes: Indices) -> Steps[Self]:
        """From [rows, K] logits and the column that came true in each row."""

    @abstractmethod
    def apply(self, logits: Floats) -> Floats:
        """Probabilities whose rows add up to 1. May overwrite `logits`."""

    @abstractmethod
    def pack(self) -> Archive:
        """An archive whose kind is `name`."""

    @classmethod
    @abstractmethod
    def unpack(cls, archive: Archive, n_outcomes: int) -> Self:
        """The inverse of `pack`."""

    def describe(self) -> str:
        return self.name


@dataclass(frozen=True)
class Uncalibrated(Calibrator):
    """The model's own probabilities."""

    name = "none"

    @classmethod
    def fit(cls, logits: Floats, outcomes: Indices) -> Steps[Self]:
        yield from ()
        return cls()

    def apply(self, logits: Floats) -> Floats:
        return softmax_in_place(logits)

    def pack(self) -> Archive:
        return Archive(self.name, {})

    @classmethod
    def unpack(cls, archive: Archive, n_outcomes: int) -> Self:
        return cls()


@dataclass(frozen=True)
class Temperature(Calibrator):
    """softmax(logits / T), with T chosen by likelihood (Guo et al., 2017).

    A standard normal prior on ln T weighs about as much as a few rows. Without it, rows that are
    all right would drive T to 0, and every confidence to the same useless 1.
    """

    name = "temperature"
    temperature: float

    @classmethod
    def fit(cls, logits: Floats, outcomes: Indices) -> Steps[Self]:
        """Newton's method on ln(1 / T), kept inside a bracket of the optimum."""
        below_top = logits - logits.max(axis=1, keepdims=True)
        observed = below_top[np.arange(len(outcomes)), outcomes].sum()
        gaps = [laid_out(below_top[rows]) for rows in row_blocks(*logits.shape)]
        guess = centre = _plausible_log_scale(gaps[0])
        low, high = -math.inf, math.inf
        for _ in range(200):
            yield Progress("Fitting the temperature")
            scale = math.exp(guess)
            mean, variance = np.sum([_moments(block, scale) for block in gaps], axis=0)
            slope = scale * (mean - observed) + guess - centre
            step = float(np.clip(-slope / (scale**2 * variance + 1), -2, 2))
            low, high = (low, guess) if slope > 0 else (guess, high)
            if abs(step) < 1e-4 or high - low < 1e-8:
                guess += step
                break
            guess = guess + step if abs(step) < 0.75 * (high - low) else (low + high) / 2
        return cls(math.exp(-guess))

    def apply(self, logits: Floats) -> Floats:
        return softmax_in_place(logits, 1 / self.temperature)

    def pack(self) -> Archive:
        return Archive(self.name, {}, {"temperature": np.array([self.temperature])})

    @classmethod
    def unpack(cls, archive: Archive, n_outcomes: int) -> Self:
        (temperature,) = archive.floats("temperature", 1).tolist()
        if temperature < 1e-200:
            raise archive.damaged("its temperature is not positive")
        return cls(temperature)

    def describe(self) -> str:
        return f"temperature {self.temperature:.3g}"


def _plausible_log_scale(gaps: Floats) -> float:
    """0, unless the logits are so far apart that every probability would round to 0 or 1."""
    closest = -gaps.max(axis=1, initial=-np.inf, where=gaps < 0)
    closest = closest[np.isfinite(closest)]
    return min(0.0, math.log(20) - math.log(np.median(closest))) if closest.size else 0.0


def _moments(gaps: Floats, scale: float) -> tuple[float, float]:
    """Each row's mean and variance of `gaps` under softmax(scale * gaps), summed over rows."""
    weights = gaps * scale
    total = np.einsum("ij->i", np.exp(weights, out=weights))
    weights *= gaps
    mean = np.einsum("ij->i", weights) / total
    return mean.sum(), (np.einsum("ij,ij->i", weights, gaps) / total - mean**2).sum()
