"""Templates and their likelihood as a pyhf workspace (HistFactory in JSON, schema 1.0.0)."""

import math
from typing import Any, TypeAlias

import numpy as np

from surecut.events.likelihood import FREE, Likelihood, errors
from surecut.events.templates import Templates

Json: TypeAlias = dict[str, Any]

CHANNEL = "bins"
SIMULATION_ERROR = f"staterror_{CHANNEL}"


def pyhf_workspace(templates: Templates, likelihood: Likelihood) -> Json:
    """A workspace whose observed counts are the expected ones (the Asimov data set).

    Its first measurement, `expected`, holds the per-bin simulation errors fixed. The second,
    `with_simulation_statistics`, lets them float.
    """
    samples = [
        {
            "name": name,
            "data": templates.yields[:, label].tolist(),
            "modifiers": _modifiers(templates, label, likelihood.normalisations[label]),
        }
        for label, name in enumerate(templates.classes)
    ]
    poi = _multiplier(templates.classes[likelihood.interest[0]])
    bounds = _bounds(templates, likelihood)
    fixed = [*bounds, {"name": SIMULATION_ERROR, "fixed": True}]
    return {
        "version": "1.0.0",
        "channels": [{"name": CHANNEL, "samples": samples}],
        "observations": [{"name": CHANNEL, "data": templates.yields.sum(axis=1).tolist()}],
        "measurements": [
            {"name": "expected", "config": {"poi": poi, "parameters": fixed}},
            {"name": "with_simulation_statistics", "config": {"poi": poi, "parameters": bounds}},
        ],
    }


def _multiplier(name: str) -> str:
    return f"mu_{name}"


def _modifiers(templates: Templates, label: int, normalisation: float) -> list[Json]:
    name = templates.classes[label]
    found: list[tuple[str, str, object]] = []
    if normalisation == FREE:
        found.append((_multiplier(name), "normfactor", None))
    elif normalisation:
        factors = {"hi": math.exp(normalisation), "lo": math.exp(-normalisation)}
        found.append((f"norm_{name}", "normsys", factors))
    for position, variation in enumerate(templates.variations):
        up, down = templates.up[:, label, position], templates.down[:, label, position]
        found.append((variation, "histosys", {"hi_data": up.tolist(), "lo_data": down.tolist()}))
    found.append((SIMULATION_ERROR, "staterror", np.sqrt(templates.variances[:, label]).tolist()))
    return [dict(zip(("name", "type", "data"), each, strict=True)) for each in found]


def _bounds(templates: Templates, likelihood: Likelihood) -> list[Json]:
    """pyhf's default upper bound of 10 would cut off the interval of a weakly measured yield."""
    free = tuple(label for label, size in enumerate(likelihood.normalisations) if size == FREE)
    multipliers = Likelihood(free, likelihood.normalisations, likelihood.n_variations)
    spreads = errors(multipliers.covariance(templates, simulation=True))
    return [
        {"name": _multiplier(templates.classes[label]), "bounds": [[0, max(10, 1 + 10 * spread)]]}
        for label, spread in zip(free, spreads.tolist(), strict=True)
    ]
