"""Errors of fractions for a sample from a new donor."""

from dataclasses import replace

import numpy as np
import pytest

import surecut
from samples.events import MARKERS, blood_cells
from surecut.events import Templates, estimate_fractions
from surecut.events.donors import DonorSpread
from surecut.numerics.tails import normal_cdf
from surecut.tables import read_table

CENTRES, EDGES = np.array([0, 2.5, 5, 8]), np.array([-np.inf, 0, 1.2, 2.5, 3.7, 5, 6.5, 8, np.inf])


def donor_counts(rng, shared):
    """[bins, classes] and the true shares. The peaks move together if `shared`, else each alone."""
    shares, shift = rng.dirichlet([8, 6, 4, 2]), rng.normal(0, 0.2, 1 if shared else 4)
    shapes = np.diff(normal_cdf(EDGES[:, None] - CENTRES - shift), axis=0)
    return rng.poisson(20_000 * shapes * shares), shares


@pytest.mark.slow
@pytest.mark.parametrize(("n_donors", "shared"), [(2, True), (6, True), (2, False)])
def test_intervals_cover_a_new_donor(n_donors, shared):
    rng, covered, by_counting = np.random.default_rng(0), [], []
    for _ in range(100):
        counts = np.array([donor_counts(rng, shared)[0] for _ in range(n_donors)], float)
        by_donor = Templates(tuple("abcd"), (), np.stack([counts] * 3, axis=-1))
        total, (new, truth) = (
            replace(by_donor, sums=by_donor.sums.sum(0)),
            donor_counts(rng, shared),
        )
        plain = estimate_fractions(total, new.sum(axis=1))
        widened = DonorSpread.of(total, by_donor).widened(total, plain)
        for hits, (low, high) in ((covered, widened.intervals.T), (by_counting, plain.intervals.T)):
            hits.append((low <= truth) & (truth <= high))
    assert np.mean(by_counting) < 0.7
    assert np.mean(covered) >= 0.92
    assert n_donors < 6 or np.mean(covered) < 0.995, "an interval can cover by saying nothing"


def test_the_headlines_say_which_error_they_give():
    cells, new = blood_cells(2400), blood_cells(600, 1)
    gains = np.tile([0.8, 1, 1.25], 800)
    donors = cells | {name: cells[name] * gains for name in MARKERS} | {"donor": [*"abc"] * 800}
    alone, several = (surecut.bin_events(each, classifier="logistic") for each in (cells, donors))
    rule = surecut.load(several.rule.to_bytes())
    assert "donors differ by more" in alone.headline
    assert "donors differ by more" in surecut.run("predict", alone.rule, new).headline
    assert "3 labelled donors" in several.headline
    assert "3 labelled donors" in surecut.run("predict", rule, new).headline
    assert rule.columns == MARKERS
    counting = replace(rule, spread=None).estimate_fractions(new)
    assert (rule.estimate_fractions(new).errors > counting.errors).all()


@pytest.mark.slow
def test_intervals_cover_each_real_donor_that_is_left_out(real_data):
    table, covered = read_table(real_data / "cells_hipc_donors.csv.gz"), []
    donors, samples = table.column("donor").cells, table.column("sample").cells
    for donor in "abc":
        labelled = table.take(np.flatnonzero(donors != donor)[::3])
        rule = surecut.bin_events(labelled, group="donor", classifier="logistic").rule
        for sample in np.unique(samples[donors == donor]):
            new = table.take(np.flatnonzero(samples == sample))
            truth = np.bincount(new.column("population").codes_for(rule.classes)) / new.n_rows
            low, high = rule.estimate_fractions(new).intervals.T
            covered.append((low <= truth) & (truth <= high))
    assert np.mean(covered) >= 0.9
