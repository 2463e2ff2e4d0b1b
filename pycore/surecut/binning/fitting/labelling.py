"""The two solvers that label rows, exchange and guarded Lloyd, run as their settings ask."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator, default_rng

from surecut.binning.configs import GAIN_TOLERANCE, MahalanobisLloydConfig, PartitionConfig
from surecut.binning.fitting.problem import require_regular
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import nearest
from surecut.binning.solvers.exchange import Exchange, Outcome
from surecut.binning.solvers.lloyd import guarded_lloyd
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.search import starting_labels
from surecut.errors import RefusalError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import Backend
from surecut.steps import Steps

MAX_ROUNDS = 10
# Lloyd steps on the profiled criterion lose the nuisance, and single moves regain it very slowly.
# So it is approached through blends with D-optimality, whose `LogDet.profiling` is listed here.
# Each blend is solved until no move gains ROUGH_GAIN divided by the number of rows.
TOWARDS_PROFILED, ROUGH_GAIN = (0.97, 0.99, 0.997, 0.999), 5e-3


def label_atoms(
    atoms: Atoms,
    n_bins: int,
    objective: LogDet,
    config: PartitionConfig,
    backend: Backend,
    start: Indices | None = None,
) -> Steps[Outcome]:
    """`start` takes the place of the first restart's search."""
    exchange = Exchange(objective, n_bins, gain_tolerance(config), backend)
    if isinstance(config, MahalanobisLloydConfig):
        labels, _ = yield from _start(
            atoms, exchange, config.initializer_restarts, default_rng(config.seed), start
        )
        guard = exchange if config.guard == "exchange" else replace(exchange, max_scans=0)
        return (yield from _lloyd(atoms, labels, guard, config.max_iter))

    exchange = replace(
        exchange,
        max_scans=config.max_scans,
        batch_moves=config.batch_moves,
        first_improvement=config.first_improvement,
    )
    outcomes = []
    for restart in range(config.solver_restarts):
        rng, given = default_rng(config.seed + restart), None if restart else start
        if given is None and config.init == "random":
            given = rng.permutation(np.arange(atoms.size) % n_bins)
        labels, sums = yield from _start(atoms, exchange, config.initializer_restarts, rng, given)
        outcomes.append((yield from exchange.run(atoms, labels, sums)))
    return max(outcomes, key=lambda outcome: round(outcome.history[-1], 12))


def voronoi_outcome(
    atoms: Atoms, stable: Outcome, objective: LogDet, tolerance: float, backend: Backend
) -> Steps[Outcome]:
    """Go on until the labels given by the nearest-mean rule of the outcome are stable too.

    On large samples a row can lie a hair past a boundary and gain less than the tolerance.
    Moving all such rows is one more Lloyd step, which can leave a move that gains a little more.
    """
    exchange = Exchange(objective, len(stable.sums), tolerance, backend)
    for _ in range(MAX_ROUNDS):
        ruled, rows = stable.labels.copy(), stable.borderline
        ruled[rows] = nearest(objective.assess(stable.sums)[1], atoms.points.take(rows, axis=1))
        if (ruled == stable.labels).all():
            break
        if not np.bincount(ruled, minlength=exchange.n_bins).all():
            raise not_a_rule()
        further = yield from exchange.run(atoms, ruled, atoms.sums(ruled, exchange.n_bins))
        if not further.accepted_moves or further.history[-1] <= stable.history[-1]:
            break
        stable = replace(further, history=[*stable.history, further.history[-1]])
    return stable


def not_a_rule() -> RefusalError:
    return RefusalError(
        "No nearest-centre rule gives these labels: two bins have the same centre, since their "
        "rows differ only by rounding, or are equal and were not merged. Ask for fewer bins.",
        "CE-D-UNMERGED-DUPLICATES-001",
    )


def gain_tolerance(config: PartitionConfig) -> float:
    return GAIN_TOLERANCE if config.gain_tolerance is None else config.gain_tolerance


def require_stable(stable: bool, best_gain: float) -> None:
    if not stable:
        raise RefusalError(
            f"Only an exchange-stable partition makes a rule, and one move here still gains "
            f'{best_gain:.3g}. Leave max_scans unset, or use guard="exchange".',
            "CE-D-VORONOI-CONVERSE-001",
        )


def _start(
    atoms: Atoms, exchange: Exchange, restarts: int, rng: Generator, labels: Indices | None
) -> Steps[tuple[Indices, Floats]]:
    """The `labels` given, or else the search's, and their cell sums."""
    if labels is None:
        labels = yield from _searched(atoms, exchange, restarts, rng)
    sums = atoms.sums(labels, exchange.n_bins)
    require_regular(sums, exchange.objective)
    return labels, sums


def _searched(atoms: Atoms, exchange: Exchange, restarts: int, rng: Generator) -> Steps[Indices]:
    n_bins, nuisance = exchange.n_bins, exchange.objective.nuisance
    if nuisance is None:
        return (yield from starting_labels(atoms, n_bins, exchange.objective, restarts, rng))
    first, *later = (LogDet(nuisance, profiling) for profiling in TOWARDS_PROFILED)
    labels = yield from starting_labels(atoms, n_bins, first, restarts, rng)
    for blend in later:
        require_regular(sums := atoms.sums(labels, n_bins), blend)
        rough = Exchange(blend, n_bins, ROUGH_GAIN / atoms.size, exchange.backend)
        labels = (yield from rough.run(atoms, labels, sums)).labels
    return labels


def _lloyd(atoms: Atoms, labels: Indices, guard: Exchange, max_iter: int) -> Steps[Outcome]:
    labels, history, proposals = yield from guarded_lloyd(
        atoms, labels, guard.n_bins, guard.objective, max_iter, guard.tolerance, guard.backend
    )
    outcome = yield from guard.run(atoms, labels, atoms.sums(labels, guard.n_bins))
    return replace(
        outcome,
        history=[*history[:-1], *outcome.history],
        lloyd_iterations=proposals,
        accepted_lloyd_steps=len(history) - 1,
    )
