"""Templates and their likelihood as a pyhf workspace (HistFactory in JSON, schema 1.0.0)."""

from typing import Any, TypeAlias

import numpy as np

from surecut.events.histfactory import WIDEST_FACTOR, constraint_name, multiplier_name
from surecut.events.likelihood import FREE, Likelihood, errors
from surecut.events.templates import Templates
from surecut.numerics.arrays import Floats

Json: TypeAlias = dict[str, Any]

CHANNEL = "bins"
SIMULATION_ERROR = f"staterror_{CHANNEL}"


def pyhf_workspace(templates: Templates, likelihood: Likelihood, counts: object = None) -> Json:
    """The templates and their likelihood as a workspace that pyhf and cabinetry can fit.

    It has two measurements. `expected` holds the per-bin simulation errors fixed, and
    `with_simulation_statistics` lets them float.

    Parameters
    ----------
    templates, likelihood
        As a rule holds them.
    counts
        The observed counts. With them, the measurement that `fit_counts` makes comes first.
        Without them, `expected` comes first and observes the expected counts (the Asimov data set).

    Examples
    --------
    >>> from surecut.events import FREE, Likelihood, Templates, pyhf_workspace
    >>> templates = Templates.of({"signal": [20.0], "background": [100.0]})
    >>> likelihood = Likelihood(interest=(0,), normalisations=(FREE, 0.1))
    >>> pyhf_workspace(templates, likelihood, [130])["observations"]
    [{'name': 'bins', 'data': [130.0]}]
    """
    samples = [
        {
            "name": name,
            "data": templates.yields[:, label].tolist(),
            "modifiers": _modifiers(templates, likelihood, label),
        }
        for label, name in enumerate(templates.classes)
    ]
    observed = templates.yields.sum(axis=1) if counts is None else templates.checked_counts(counts)
    poi = multiplier_name(templates.classes[likelihood.interest[0]])
    bounds = _bounds(templates, likelihood, observed)
    fixed = [*bounds, {"name": SIMULATION_ERROR, "fixed": True}]
    measurements = [
        {"name": "expected", "config": {"poi": poi, "parameters": fixed}},
        {"name": "with_simulation_statistics", "config": {"poi": poi, "parameters": bounds}},
    ]
    return {
        "version": "1.0.0",
        "channels": [{"name": CHANNEL, "samples": samples}],
        "observations": [{"name": CHANNEL, "data": observed.tolist()}],
        "measurements": measurements if counts is None else measurements[::-1],
    }


def _modifiers(templates: Templates, likelihood: Likelihood, label: int) -> list[Json]:
    name, nominal = templates.classes[label], templates.yields[:, label]
    found: list[tuple[str, str, object]] = []
    if likelihood.normalisations[label] == FREE:
        found.append((multiplier_name(name), "normfactor", None))
    if (width := float(likelihood.widths[label])) > WIDEST_FACTOR:
        found.append(_morph(constraint_name(name), nominal * (1 + width), nominal * (1 - width)))
    elif width:
        found.append((constraint_name(name), "normsys", {"hi": 1 + width, "lo": 1 - width}))
    for position, variation in enumerate(templates.variations):
        up, down = templates.up[:, label, position], templates.down[:, label, position]
        found.append(_morph(variation, up, down))
    found.append((SIMULATION_ERROR, "staterror", np.sqrt(templates.variances[:, label]).tolist()))
    return [dict(zip(("name", "type", "data"), each, strict=True)) for each in found]


def _morph(name: str, up: Floats, down: Floats) -> tuple[str, str, object]:
    return name, "histosys", {"hi_data": up.tolist(), "lo_data": down.tolist()}


def _bounds(templates: Templates, likelihood: Likelihood, observed: Floats) -> list[Json]:
    """pyhf's default upper bound of 10 would cut off a weakly measured or a large yield."""
    free = tuple(label for label, size in enumerate(likelihood.normalisations) if size == FREE)
    multipliers = Likelihood(free, likelihood.normalisations, likelihood.n_variations)
    spreads = errors(multipliers.covariance(templates, simulation=True))
    # A rough fit, by least squares, of the free yields to what was not expected.
    expected = templates.yields.sum(axis=1)
    weights = np.maximum(expected, 1e-3) ** -0.5
    design = templates.yields[:, free] * weights[:, None]
    highest = 1 + 2 * np.abs(np.linalg.lstsq(design, (observed - expected) * weights)[0])
    return [
        {"name": multiplier_name(templates.classes[label]), "bounds": [[0, max(10, top)]]}
        for label, top in zip(free, (highest + 10 * spreads).tolist(), strict=True)
    ]
