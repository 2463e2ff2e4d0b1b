"""An event meets the model that did not train on it, however its features are stored or shifted."""

import numpy as np
import pytest

import surecut
from samples.events import resonance
from surecut import RefusalError
from tests.events.toys import jets, rows_of, without

EVENTS = jets(3000, 0)
UNNUMBERED = without(EVENTS, "event")


@pytest.fixture(scope="module")
def numbered():
    return surecut.bin_events(EVENTS, classifier="logistic").rule


@pytest.fixture(scope="module")
def unnumbered():
    return surecut.bin_events(UNNUMBERED, classifier="logistic").rule


def folds(rule, events):
    table = surecut.tables.Table.of(events)
    return rule.classifier.folds(table, rule.classifier.features(table))


def test_the_number_picks_the_fold_whatever_its_type_and_the_features(numbered):
    assert numbered.event_id == "event"
    assert "event" not in numbered.columns
    expected = folds(numbered, EVENTS)
    assert np.bincount(expected) == pytest.approx([600] * 5, rel=0.15)
    for numbers in (EVENTS["event"].astype(np.float32), [*map(str, EVENTS["event"])]):
        assert (folds(numbered, {**jets(3000, 0, 1.1), "event": numbers}) == expected).all()


def test_observed_events_need_no_number_but_templates_do(numbered):
    assert np.mean(numbered.predict(UNNUMBERED) == numbered.predict(EVENTS)) > 0.8
    with pytest.raises(RefusalError, match="no event numbers in 'event'"):
        numbered.fill(UNNUMBERED)


@pytest.mark.parametrize(
    "stored", [lambda x: x * 1.000001, lambda x: x.astype(np.float32), lambda x: x.round(3)]
)
def test_without_numbers_rounding_moves_few_events(unnumbered, stored):
    events = without(jets(40_000, 1), "event")
    copy = events | {name: stored(events[name]) for name in ("mass", "pt")}
    assert np.mean(unnumbered.predict(copy) != unnumbered.predict(events)) < 0.001
    own = UNNUMBERED | {"mass": stored(EVENTS["mass"])}
    assert unnumbered.fill(own).yields == pytest.approx(unnumbered.templates.yields, rel=0.01)


def test_a_shifted_copy_is_refused_and_fresh_events_of_the_same_number_are_not(unnumbered):
    shifted = without(jets(3000, 0, 1.05), "event")
    backwards = rows_of(shifted, np.arange(3000)[::-1])
    for copy in (shifted, backwards, rows_of(shifted, np.arange(2900))):
        with pytest.raises(RefusalError, match="would meet a model that trained on them"):
            unnumbered.fill(copy)
    assert unnumbered.fill(jets(3000, 1)).rows.sum() == 3000


def test_a_shifted_copy_is_refused_after_a_cut_too(unnumbered):
    shifted = without(jets(3000, 0, 1.03), "event")
    passing = shifted["pt"] > 35
    assert 0.85 < passing.mean() < 0.95
    with pytest.raises(RefusalError, match="would meet a model"):
        unnumbered.fill(rows_of(shifted, passing))
    assert unnumbered.fill(rows_of(UNNUMBERED, passing)).rows.sum() == passing.sum()
    for seed in range(1, 20):
        assert unnumbered.fill(jets(500, seed)).rows.sum() == 500


def test_fresh_events_are_no_copy_for_being_sorted_alike():
    fitted, fresh = (without(jets(1500, seed), "event", "pt", "angle") for seed in (0, 1))
    fitted, fresh = (rows_of(each, np.argsort(each["mass"])) for each in (fitted, fresh))
    assert surecut.bin_events(fitted, classifier="logistic").rule.fill(fresh).rows.sum() == 1500


def test_a_renumbered_copy_is_refused(numbered):
    with pytest.raises(RefusalError, match="would meet a model"):
        numbered.fill({**EVENTS, "event": np.arange(3000)})


def test_a_released_rule_refills_its_own_events_but_no_altered_copy(fixtures):
    rule = surecut.load(fixtures / "rules" / "events-v1.rule")
    events = resonance(int(rule.templates.rows.sum()))
    assert rule.fill(events).sums == pytest.approx(rule.templates.sums)
    with pytest.raises(RefusalError, match="would meet a model"):
        rule.fill({**events, "mass": events["mass"] * 1.000001})


def test_copies_share_a_fold_and_count_once_even_with_numbers_of_their_own():
    once = rows_of(UNNUMBERED, np.arange(1000))
    thrice = rows_of(once, np.tile(np.arange(1000), 3)) | {"event": np.arange(3000)}
    result = surecut.bin_events(thrice | {"weight": thrice["weight"] / 3}, classifier="logistic")
    plain = surecut.bin_events(once, classifier="logistic")
    assert (np.ptp(folds(result.rule, thrice).reshape(3, -1), axis=0) == 0).all()
    assert "copies" in [finding.code for finding in result.findings]
    variances = (each.rule.templates.variances.sum(axis=0) for each in (result, plain))
    assert next(variances) == pytest.approx(next(variances))


def test_an_unreadable_row_has_a_reason_and_another_unit_is_refused(numbered):
    rows = {"mass": ["120", "", "oops"], "pt": [60, 70, 80], "angle": [0, 1, 40]}
    bins = numbered.predict(rows)
    assert bins[0] >= 0
    assert bins[1:].tolist() == [-1, -1]
    assert bins.reason.tolist() == ["", "column 'mass' is blank", "column 'mass' cannot be read"]
    in_mev = {**EVENTS, "mass": EVENTS["mass"] * 1000}
    for use in (numbered.predict, numbered.fill, lambda rows: surecut.fit_signal(numbered, rows)):
        with pytest.raises(surecut.ContractError, match=r"'mass' holds numbers about 1,000 times"):
            use(in_mev)


def test_one_class_alone_is_not_taken_for_another_unit():
    signal = np.arange(3000) % 10 > 0
    events = {**EVENTS, "pt": EVENTS["pt"] * (1 + 4 * signal), "label": np.where(signal, "s", "b")}
    rule = surecut.bin_events(events, classifier="logistic", bins=2, min_events=0).rule
    assert rule.predict(rows_of(events, ~signal)).min() >= 0
