import pickle
from dataclasses import replace

import numpy as np
import pytest

import surecut
from samples.events import resonance
from surecut.events import EventRule
from tests.events.toys import rows_of, three_normals, two_normals

CASES = {
    "score": lambda: two_normals(1500, 0),
    "probabilities": lambda: three_normals(1500, 0),
    "features": lambda: resonance(1500),
}


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    events = CASES[request.param]()
    settings = {"classifier": "logistic"} if request.param == "features" else {}
    return events, surecut.run("events", events, bins=5, **settings).rule


def test_the_rule_refills_the_templates_that_were_reported(fitted):
    events, rule = fitted
    assert rule.fill(events).sums == pytest.approx(rule.templates.sums)


def test_a_row_has_its_bin_whatever_comes_with_it(fitted):
    events, rule = fitted
    bins, order = rule.predict(events), np.random.default_rng(0).permutation(1500)
    raw = {name: events[name][order] for name in reversed(events) if name != "label"}
    assert rule.predict(raw).tolist() == bins[order].tolist()
    assert [rule.predict(rows_of(events, [row]))[0] for row in range(20)] == bins[:20].tolist()


def test_saving_and_pickling_keep_the_bins(fitted, tmp_path):
    events, rule = fitted
    for copy in (surecut.load(rule.save(tmp_path / "bins")), pickle.loads(pickle.dumps(rule))):
        assert copy.predict(events).tolist() == rule.predict(events).tolist()
        assert copy.facts() == rule.facts()


def test_an_array_of_the_wrong_shape_is_refused(fitted):
    archive = fitted[1].pack()
    for key, array in archive.arrays.items():
        damaged = replace(archive, arrays={**archive.arrays, key: array[..., None]})
        with pytest.raises(surecut.ContractError, match="damaged"):
            EventRule.from_archive(damaged)


def test_a_version_1_file_still_gives_its_bins(fixtures):
    rule = surecut.load(fixtures / "rules" / "events-v1.rule")
    rows = {
        "mass": [103.0, 118.0, 124.5, 125.2, 150.0],
        "resolution": [2.0, 4.5, 3.0, 1.2, 3.0],
        "pt": [20.0, 40.0, 30.0, 110.0, 15.0],
        "cos_theta": [0.9, -0.2, 0.8, 0.1, -0.5],
    }
    assert rule.predict(rows).tolist() == [1, 1, 2, 4, 0]


PROBABILITIES = {
    "p_b1": [0.9, 0.1, 0.2, 0.05],
    "p_b2": [0.05, 0.8, 0.2, 0.05],
    "p_s": [0.05, 0.1, 0.6, 0.9],
}
JETS = {
    "mass": [70.0, 100, 118, 130, 160],
    "pt": [30.0, 55, 70, 95, 120],
    "angle": [-1, 0.3, 0, 1, 2],
    "event": [1, 2, 3, 4, 5],
}
SAVED = {
    "v1_score": ({"bdt": [-0.9, -0.3, 0.2, 0.9]}, [3, 1, 0, 0]),
    "v1_probabilities": (PROBABILITIES, [1, 2, 1, 3]),
    "v2_score": ({"p_s": [0.05, 0.3, 0.6, 0.95]}, [0, 2, 2, 3]),
    "v2_shifted": (JETS, [2, 0, 1, 2, 3]),
    "v2_donors": (PROBABILITIES, [0, 1, 3, 3]),
}


@pytest.mark.parametrize("layout", SAVED)
def test_every_saved_layout_gives_the_bins_that_it_gave_when_it_was_saved(fixtures, layout):
    rule, (rows, bins) = surecut.load(fixtures / "rules" / f"events-{layout}.rule"), SAVED[layout]
    assert rule.predict(rows).tolist() == bins
    assert rule.pack().version == int(layout[1])
    assert surecut.load(rule.to_bytes()).predict(rows).tolist() == bins
