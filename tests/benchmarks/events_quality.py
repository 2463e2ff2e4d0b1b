"""The quality of bins for labelled events, and the coverage of their errors, as means over seeds.

python -m tests.benchmarks.events_quality higgs|cells|shifted|toys|donors
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas

import surecut
from surecut.events import Templates, fit_counts
from surecut.events.likelihood import errors
from surecut.tables import Table
from tests.events.pyhf_answers import asimov_uncertainty
from tests.events.toys import jets

SCALES = (1, 1.03, 0.97)


def real(name):
    return pandas.read_csv(Path(os.environ["SURECUT_DATA"]) / f"{name}.csv.gz")


def show(**columns):
    for name, values in columns.items():
        print(f"{name}: {np.mean(values):.4g} ± {np.std(values, ddof=1) / len(values) ** 0.5:.1g}")


def against_the_peer(case, seeds):
    from tests.benchmarks.bench_events import CASES, peer_templates

    (name, settings), rows = list(CASES.values())[case], []
    frame = real(name)
    for seed in seeds:
        result = surecut.bin_events(frame, **settings, seed=seed)
        rule, keys = result.rule, ("", "_equal_width", "_equal_count")
        found = [[*result.values[f"uncertainty{key}"].values()] for key in keys]
        found.append(errors(rule.likelihood.covariance(peer_templates(frame, rule, seed))))
        rows.append(np.exp(np.log(found).mean(axis=1)))
    show(
        **dict(zip(("ours", "equal_width", "equal_count", "peer"), np.transpose(rows), strict=True))
    )


def higgs():
    # The network's defaults were chosen with seeds 0 to 9.
    against_the_peer(0, range(10, 30))


def cells():
    against_the_peer(1, range(10, 13))


def made_against_the_scale(seed):
    names = ("mc", "jes_up", "jes_down")
    files = {name: jets(20_000, seed, scale) for name, scale in zip(names, SCALES, strict=True)}
    return surecut.bin_events(files, seed=seed, classifier="small")


def fresh_templates(rule):
    nominal, *sides = (rule.fill(jets(300_000, 99, scale)) for scale in SCALES)
    plain = Templates(rule.classes, (), nominal.sums[..., :3])
    return plain.with_variation("jes", *(side.yields for side in sides))


def shifted():
    rows = []
    for seed in range(10, 15):
        aware, blind = (
            made_against_the_scale(seed),
            surecut.bin_events(jets(20_000, seed), seed=seed, classifier="small"),
        )
        covariance, reported = aware.rule.likelihood.covariance, aware.values["uncertainty"]["s"]
        fresh = [errors(covariance(fresh_templates(each.rule)))[0] for each in (aware, blind)]
        pyhf = asimov_uncertainty(json.loads(aware.outputs()["pyhf"].content()))
        rows.append([*fresh, reported, abs(pyhf / reported - 1)])
    show(**dict(zip(("aware", "blind", "reported", "pyhf_gap"), np.transpose(rows), strict=True)))


def toys():
    """Each toy has new simulated events, a new true energy scale and new counts, in fixed bins."""
    rule, rng, rows = made_against_the_scale(10).rule, np.random.default_rng(0), []
    pool = [jets(400_000, 99, scale) for scale in SCALES]
    slots = [2 * rule.predict(each) + (each["label"] == "s") for each in pool]
    weight, size = pool[0]["weight"], 2 * rule.n_bins
    nominal, up, down = (np.bincount(each, weight, size).reshape(-1, 2) for each in slots)
    for _ in range(500):
        drawn = rng.integers(400_000, size=20_000)
        fills = [(0, 0), (0, 1), (0, 2), (1, 1), (2, 1)]
        sums = [np.bincount(slots[at][drawn], (20 * weight[drawn]) ** n, size) for at, n in fills]
        templates = Templates(rule.classes, ("jes",), np.transpose(sums).reshape(-1, 2, 5))
        pull = rng.normal()
        truth = nominal + abs(pull) * ((up if pull > 0 else down) - nominal)
        fit = fit_counts(templates, rule.likelihood, rng.poisson(truth.sum(axis=1).clip(0)))
        held = [low <= 1 <= high for low, high in (fit.interval, fit.interval_95)]
        rows.append([*held, fit.upper_limit >= 1, fit.mu])
    show(**dict(zip(("at_68", "at_95", "limit", "mu"), np.transpose(rows), strict=True)))


def donors():
    frame, rows = real("cells_hipc_donors"), []
    for donor, left_out in frame.groupby("donor"):
        rule = surecut.bin_events(
            frame[frame["donor"] != donor], group="donor", seed=10, classifier="small"
        ).rule
        for _, sample in left_out.groupby("sample"):
            truth, estimate = (
                np.bincount(sample["population"] - 1) / len(sample),
                rule.estimate_fractions(sample),
            )
            low, high = estimate.intervals.T
            found = rule.classifier.classify(Table.of(sample)).probabilities
            labels = (found * rule.templates.yields.sum(axis=0)).argmax(axis=1)
            counted = np.bincount(labels, minlength=len(truth)) / len(sample)
            missed = (np.abs(each - truth) for each in (estimate.fractions, counted))
            rows.append(np.mean([(low <= truth) & (truth <= high), high - low, *missed], axis=1))
    names = ("covered", "width", "error", "classify_and_count")
    show(**dict(zip(names, np.transpose(rows), strict=True)))


if __name__ == "__main__":
    {each.__name__: each for each in (higgs, cells, shifted, toys, donors)}[sys.argv[1]]()
