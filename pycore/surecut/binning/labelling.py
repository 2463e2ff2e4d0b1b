"""The two solvers that label rows, exchange and guarded Lloyd, run as their settings ask."""

from dataclasses import replace

import numpy as np
from numpy.random import default_rng

from surecut.binning.configs import (
    GAIN_TOLERANCE,
    DExchangeConfig,
    MahalanobisLloydConfig,
    PartitionConfig,
)
from surecut.binning.problem import require_regular
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import nearest
from surecut.binning.solvers.exchange import Exchange, Outcome
from surecut.binning.solvers.lloyd import guarded_lloyd
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.search import starting_labels
from surecut.errors import RefusalError
from surecut.numerics.arrays import Indices
from surecut.numerics.backend import Backend
from surecut.steps import Steps

MAX_ROUNDS = 10


def label_atoms(
    atoms: Atoms,
    n_bins: int,
    objective: LogDet,
    config: PartitionConfig,
    backend: Backend,
    start: Indices | None = None,
) -> Steps[Outcome]:
    """`start` takes the place of the first restart's search."""
    exchange = Exchange(objective, n_bins, gain_tolerance(config), backend=backend)
    outcomes = []
    for restart in range(config.solver_restarts if isinstance(config, DExchangeConfig) else 1):
        rng = default_rng(config.seed + restart)
        if start is not None and restart == 0:
            labels = start
        elif isinstance(config, DExchangeConfig) and config.init == "random":
            labels = rng.permutation(np.arange(atoms.size) % n_bins)
        else:
            labels = yield from starting_labels(
                atoms, n_bins, objective, config.initializer_restarts, rng
            )
        require_regular(atoms.sums(labels, n_bins), objective)
        if isinstance(config, DExchangeConfig):
            outcomes.append((yield from _exchanged(atoms, labels, exchange, config)))
        else:
            outcomes.append((yield from _lloyd(atoms, labels, exchange, config)))
    return max(outcomes, key=lambda outcome: round(outcome.history[-1], 12))


def voronoi_outcome(
    atoms: Atoms, stable: Outcome, objective: LogDet, tolerance: float, backend: Backend
) -> Steps[Outcome]:
    """Go on until the labels given by the nearest-mean rule of the outcome are stable too.

    On large samples a row can lie a hair past a boundary and gain less than the tolerance.
    Moving all such rows is one more Lloyd step, which can leave a move that gains a little more.
    """
    exchange = Exchange(objective, len(stable.sums), tolerance, backend=backend)
    for _ in range(MAX_ROUNDS):
        ruled = nearest(objective.assess(stable.sums)[1], atoms.points, backend)
        if (ruled == stable.labels).all():
            break
        if not np.bincount(ruled, minlength=exchange.n_bins).all():
            raise not_a_rule()
        further = yield from exchange.run(atoms, ruled)
        if not further.accepted_moves or further.history[-1] <= stable.history[-1]:
            break
        stable = replace(further, history=[*stable.history, further.history[-1]])
    return stable


def not_a_rule() -> RefusalError:
    return RefusalError(
        "No nearest-centre rule gives these labels: two bins have the same centre. "
        "Leave collapse_duplicates unset, or ask for fewer bins.",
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


def _exchanged(
    atoms: Atoms, labels: Indices, exchange: Exchange, config: DExchangeConfig
) -> Steps[Outcome]:
    return replace(
        exchange,
        max_scans=config.max_scans,
        batch_moves=config.batch_moves,
        first_improvement=config.first_improvement,
    ).run(atoms, labels)


def _lloyd(
    atoms: Atoms, labels: Indices, exchange: Exchange, config: MahalanobisLloydConfig
) -> Steps[Outcome]:
    labels, history, proposals = yield from guarded_lloyd(
        atoms,
        labels,
        exchange.n_bins,
        exchange.objective,
        config.max_iter,
        exchange.tolerance,
        exchange.backend,
    )
    guard = exchange if config.guard == "exchange" else replace(exchange, max_scans=0)
    outcome = yield from guard.run(atoms, labels)
    return replace(
        outcome,
        history=[*history[:-1], *outcome.history],
        lloyd_iterations=proposals,
        accepted_lloyd_steps=len(history) - 1,
    )
