"""Settings for the solvers, for certification and for execution. Each is checked when made."""

from dataclasses import dataclass, field, fields
from typing import TypeAlias

import numpy as np

from surecut.binning.checks import instance, whole
from surecut.binning.records import Record
from surecut.numerics.backend import BACKEND, Backend, select_backend
from surecut.parameters import Choice, Number, Switch

GAIN_TOLERANCE = 1e-10
RANK_RTOL = 1e-10
# Measured on two cores. Handing JAX a row costs as much as JAX_FREE_BINS bins, and it is repaid
# once the rows, times the further bins, times the scans, reach JAX_SCANNED.
JAX_FREE_BINS, JAX_SCANNED = 32, 5e8
FIT_SCANS, PREDICT_SCANS = 8, 0.3


def _real(name: str, most: float = np.inf, *, zero: bool, top: bool = True) -> Number:
    return Number(name, name, 0, 0, most, 0, 0, most, not zero, not top)


def _one_of(name: str, *options: str) -> Choice:
    return Choice(name, name, options[0], dict(zip(options, options, strict=True)))


_COUNTS = (
    "initializer_restarts", "solver_restarts", "max_scans", "max_iter", "kmeans_max_iter",
    "max_steps", "record_every", "max_nodes", "max_rows", "max_points",
)  # fmt: skip
_ACCEPTED: tuple[Number | Choice | Switch, ...] = (
    *(whole(name, 1) for name in _COUNTS),
    *(Switch(n, n) for n in ("whiten", "batch_moves", "first_improvement", "collapse_duplicates")),
    whole("seed", 0),
    whole("order", 2),
    _real("rank_rtol", 1, zero=True, top=False),
    _real("gain_tolerance", zero=True),
    _real("tolerance", zero=True),
    _real("learning_rate", zero=False),
    _real("gradient_clip", zero=False),
    _real("temperature_end_ratio", 1, zero=False),
    _one_of("init", "kmeans++", "random"),
    _one_of("guard", "exchange", "reject"),
    _one_of("precision", "preserve", "float32", "float64"),
    _one_of("device", "default", "cpu", "gpu", "tpu"),
    BACKEND,
)
SETTINGS = {setting.key: setting for setting in _ACCEPTED}


def tolerance(name: str, value: float | None, default: float) -> float:
    return default if value is None else float(SETTINGS[name].coerce(value))


class Config(Record):
    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if item.init and not (value is None and item.default is None):
                self._settle(**{item.name: SETTINGS[item.name].coerce(value)})


@dataclass(frozen=True)
class DExchangeConfig(Config):
    """Moves rows between cells by their exact gain, until no move gains `gain_tolerance`.

    The search for a start grows with `initializer_restarts`. With `max_scans` or
    `first_improvement` set, or `batch_moves` off, each scan is followed by one plain step;
    otherwise a step also settles the rows near the boundaries.
    """

    method: str = field(default="d_exchange", init=False)
    rank_rtol: float | None = None
    seed: int = 0
    initializer_restarts: int = 8
    max_scans: int | None = None
    batch_moves: bool = True
    solver_restarts: int = 1
    init: str = "kmeans++"
    gain_tolerance: float | None = None
    first_improvement: bool = False
    collapse_duplicates: bool | None = None


@dataclass(frozen=True)
class MahalanobisLloydConfig(Config):
    """Moves every row to its nearest mean while that helps; the "exchange" guard then finishes."""

    method: str = field(default="mahalanobis_lloyd", init=False)
    rank_rtol: float | None = None
    seed: int = 0
    initializer_restarts: int = 8
    max_iter: int = 100
    guard: str = "exchange"
    gain_tolerance: float | None = None
    collapse_duplicates: bool | None = None


@dataclass(frozen=True)
class KMeansConfig(Config):
    """Weighted k-means. The only solver that can use fewer bins than there are parameters."""

    method: str = field(default="kmeans", init=False)
    whiten: bool = True
    rank_rtol: float | None = None
    seed: int = 0
    solver_restarts: int = 8
    max_iter: int = 100
    tolerance: float = 1e-6
    record_every: int = 1


@dataclass(frozen=True)
class SoftVoronoiConfig(Config):
    """Gradient ascent on soft cells that harden as they cool, starting from k-means."""

    method: str = field(default="soft_voronoi", init=False)
    whiten: bool = True
    rank_rtol: float | None = None
    seed: int = 0
    initializer_restarts: int = 8
    kmeans_max_iter: int = 100
    tolerance: float = 1e-6
    max_steps: int = 1000
    learning_rate: float = 0.01
    gradient_clip: float = 10.0
    temperature_end_ratio: float = 0.05
    record_every: int = 10


@dataclass(frozen=True)
class ScalarDPConfig(Config):
    """The exact best intervals for scores of rank one. `seed` has no effect.

    More than `max_rows` distinct rows are refused; by default there is no limit.
    """

    method: str = field(default="scalar_dp", init=False)
    whiten: bool = True
    rank_rtol: float | None = None
    seed: int = 0
    max_rows: int | None = None


PartitionConfig: TypeAlias = DExchangeConfig | MahalanobisLloydConfig
SolverConfig: TypeAlias = PartitionConfig | KMeansConfig | SoftVoronoiConfig | ScalarDPConfig


@dataclass(frozen=True)
class CertificationConfig(Config):
    """Budgets for branch and bound, whose work is exponential in the distinct rows."""

    method: str = field(default="branch_and_bound", init=False)
    max_nodes: int = 2_000_000
    max_rows: int = 64
    gain_tolerance: float = GAIN_TOLERANCE

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("max_rows", 1, 512).coerce(self.max_rows)


@dataclass(frozen=True)
class GaussLegendreConfig(Config):
    """`order` nodes on each axis, and at most `max_points` in the whole grid."""

    order: int = 16
    max_points: int = 1_000_000


@dataclass(frozen=True)
class ExecutionConfig(Config):
    """Where the passes over all rows run. Arithmetic is float64 whatever `precision` asks for."""

    backend: str = "auto"
    precision: str = "preserve"
    device: str = "default"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backend == "numpy":
            self.select()

    def select(self, repays: bool = False) -> Backend:
        return select_backend(self.backend, repays, self.device)

    def for_scans(self, n_rows: int, n_bins: int, scans: float = FIT_SCANS) -> Backend:
        """The backend for work worth so many exchange scans of all rows against all bins."""
        return self.select(n_rows * (n_bins - JAX_FREE_BINS) * scans >= JAX_SCANNED)


def as_execution(execution: object) -> ExecutionConfig:
    if execution is None:
        return ExecutionConfig()
    return instance(execution, ExecutionConfig, "execution")
