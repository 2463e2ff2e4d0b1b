"""Settings for the solvers and for execution. Each is checked when made."""

from dataclasses import dataclass, field, fields
from typing import TypeAlias

import numpy as np

from surecut.binning.checks import instance, whole
from surecut.binning.records import Record
from surecut.numerics.backend import BACKEND, Backend, select_backend
from surecut.parameters import Choice, Number, Switch

GAIN_TOLERANCE = 1e-10
RANK_RTOL = 1e-10
# JAX is faster than NumPy once rows × (bins − JAX_FREE_BINS) × scans reaches JAX_SCANNED, as
# measured on two cores: copying a row to JAX costs as much as comparing it with that many bins.
JAX_FREE_BINS, JAX_SCANNED = 32, 5e8
# The work of a prediction, in scans of every row against every bin. A fit usually makes one.
PREDICT_SCANS = 0.3


def _real(name: str, most: float = np.inf, *, zero: bool, top: bool = True) -> Number:
    """A number from 0 to `most`. `zero` and `top` say whether those ends are accepted."""
    return Number(
        name,
        name,
        default=0,
        low=0,
        high=most,
        step=0,
        minimum=0,
        maximum=most,
        exclusive_minimum=not zero,
        exclusive_maximum=not top,
    )


def _one_of(name: str, *options: str) -> Choice:
    return Choice(name, name, default=options[0], options=dict(zip(options, options, strict=True)))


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
    """The exchange solver: moves rows between bins by their exact gain, until no move gains.

    Between scans of all rows it also settles those near the boundaries, unless `max_scans`,
    `batch_moves` or `first_improvement` is changed.

    Parameters
    ----------
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    seed
        Seeds the random search.
    initializer_restarts
        The size of the search for a start.
    max_scans
        Stop after this many scans, stable or not.
    batch_moves
        Make all the gaining moves of a scan, and not only the best.
    solver_restarts
        Whole runs, of which the best is kept.
    init
        The start: "kmeans++" or "random".
    gain_tolerance
        A gain in log det below this does not count. By default 1e-10.
    first_improvement
        Make the first gaining move of a scan.
    collapse_duplicates
        False keeps identical rows apart. By default they move together.

    Examples
    --------
    >>> import numpy as np
    >>> import surecut.binning as sq
    >>> scores = np.random.default_rng(0).normal(size=(500, 2))
    >>> config = sq.DExchangeConfig(seed=1)
    >>> fit = sq.fit_quantizer(scores, n_bins=5, config=config)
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
    """The Lloyd solver: moves every row to its nearest mean in the metric B⁻¹, while that helps.

    Parameters
    ----------
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    seed
        Seeds the random search.
    initializer_restarts
        The size of the search for a start.
    max_iter
        The most Lloyd steps.
    guard
        What follows a step that does not help: "exchange" finishes with single moves, and "reject"
        stops.
    gain_tolerance
        A gain in log det below this does not count. By default 1e-10.
    collapse_duplicates
        False keeps identical rows apart. By default they move together.

    Examples
    --------
    >>> import numpy as np
    >>> import surecut.binning as sq
    >>> scores = np.random.default_rng(0).normal(size=(500, 2))
    >>> config = sq.MahalanobisLloydConfig(max_iter=20)
    >>> fit = sq.fit_quantizer(scores, n_bins=5, config=config)
    """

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
    """Weighted k-means, for `NormalizedTrace`. It alone can use fewer bins than parameters.

    Parameters
    ----------
    whiten
        Measure distances where the information is the identity, so that units do not matter.
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    seed
        Seeds the random search.
    solver_restarts
        The size of the search for a start.
    max_iter
        The most Lloyd steps.
    tolerance
        k-means stops when a step lowers its error by less than this share.
    record_every
        The trace records one step in this many.

    Examples
    --------
    >>> import numpy as np
    >>> import surecut.binning as sq
    >>> scores = np.random.default_rng(0).normal(size=(500, 2))
    >>> config = sq.KMeansConfig()
    >>> fit = sq.fit_quantizer(scores, n_bins=5, criterion=sq.NormalizedTrace(), config=config)
    """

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
    """The soft solver: Adam ascent on softmax cells that harden as they cool, from k-means.

    Parameters
    ----------
    whiten
        Measure distances where the information is the identity, so that units do not matter.
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    seed
        Seeds the random search.
    initializer_restarts
        The size of the search for a start.
    kmeans_max_iter
        The most Lloyd steps of the start.
    tolerance
        k-means stops when a step lowers its error by less than this share.
    max_steps
        The steps of ascent.
    learning_rate
        Adam's step, as a share of the distance between centres.
    gradient_clip
        A longer gradient is shortened to this.
    temperature_end_ratio
        The last temperature over the first.
    record_every
        The trace records one step in this many. With 1, every step reads every row.

    Examples
    --------
    >>> import numpy as np
    >>> import surecut.binning as sq
    >>> scores = np.random.default_rng(0).normal(size=(500, 2))
    >>> config = sq.SoftVoronoiConfig(max_steps=50)
    >>> fit = sq.fit_quantizer(scores, n_bins=5, config=config)
    """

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
    """The exact best intervals for scores of rank one, by dynamic programming.

    Parameters
    ----------
    whiten
        Measure distances where the information is the identity, so that units do not matter.
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    seed
        Has no effect.
    max_rows
        More distinct rows are refused. By default there is no limit.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> fit = sq.fit_quantizer([[-3], [-1], [1], [3]], n_bins=2, config=sq.ScalarDPConfig())
    >>> fit.labels.tolist()
    [0, 0, 1, 1]
    """

    method: str = field(default="scalar_dp", init=False)
    whiten: bool = True
    rank_rtol: float | None = None
    seed: int = 0
    max_rows: int | None = None


PartitionConfig: TypeAlias = DExchangeConfig | MahalanobisLloydConfig
SolverConfig: TypeAlias = PartitionConfig | KMeansConfig | SoftVoronoiConfig | ScalarDPConfig


@dataclass(frozen=True)
class ExecutionConfig(Config):
    """Where the passes over all rows run.

    Parameters
    ----------
    backend
        "numpy", "jax", or "auto", which takes JAX for work large enough to repay its compilation.
    precision
        Has no effect: results are those of float64.
    device
        JAX's device: "default", "cpu", "gpu" or "tpu".
    """

    backend: str = "auto"
    precision: str = "preserve"
    device: str = "default"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backend == "numpy":
            self.select()

    def select(self, repays: bool = False) -> Backend:
        """The backend. "auto" takes JAX if the work `repays` it."""
        return select_backend(self.backend, repays, self.device)

    def for_scans(self, n_rows: int, n_bins: int, scans: float = 1) -> Backend:
        """The backend for work worth `scans` comparisons of `n_rows` rows with `n_bins` bins."""
        return self.select(n_rows * (n_bins - JAX_FREE_BINS) * scans >= JAX_SCANNED)


def as_execution(execution: object) -> ExecutionConfig:
    if execution is None:
        return ExecutionConfig()
    return instance(execution, ExecutionConfig, "execution")
