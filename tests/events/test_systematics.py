"""Variations in each of the forms in which they come."""

import json

import numpy as np
import pytest

import surecut
from surecut import ContractError, RefusalError
from surecut.events.likelihood import errors
from tests.events.pyhf_answers import asimov_uncertainty
from tests.events.toys import jets, rows_of, two_normals, without

pytestmark = pytest.mark.slow

EVENTS = two_normals(2000, 0, spread=0.5)
WEIGHT, BACKGROUND = EVENTS["weight"], EVENTS["label"] == "b"
FACTOR = 1 + 0.2 * EVENTS["p_s"] * BACKGROUND
BLANK = np.where(BACKGROUND, 1, np.nan)
FORMS = {
    "weights": {"w_pu_up": WEIGHT * FACTOR, "w_pu_down": WEIGHT * (2 - FACTOR)},
    "blank": {"w_pu_up": WEIGHT * FACTOR * BLANK, "w_pu_down": WEIGHT * (2 - FACTOR) * BLANK},
    "zero": {"pu_up": WEIGHT * FACTOR * BACKGROUND, "pu_dn": WEIGHT * (2 - FACTOR) * BACKGROUND},
    "factors": {"puUp": FACTOR, "puDown": 2 - FACTOR},
    "blank factors": {"pu_up": FACTOR * BLANK, "pu_down": (2 - FACTOR) * BLANK},
    "equal sides": {"w_pu_up": WEIGHT * FACTOR, "w_pu_down": WEIGHT * FACTOR},
    "one side": {"w_pu_up": WEIGHT * FACTOR},
}
NOMINAL, UP, DOWN = (jets(3000, 0, scale) for scale in (1, 1.03, 0.97))
QUICK = {"classifier": "logistic", "bins": 6}


def said(result, text):
    return any(text in finding.message for finding in result.findings)


def sums_by_bin(rule, events, weights=None):
    slots = 2 * rule.predict(events) + (events["label"] == "s")
    weights = events["weight"] if weights is None else weights
    return np.bincount(slots, weights, 2 * rule.n_bins).reshape(-1, 2)


@pytest.mark.parametrize("form", FORMS)
def test_a_weight_variation_is_the_same_in_every_form(form):
    result = surecut.bin_events(EVENTS | FORMS[form])
    rule = surecut.load(result.rule.to_bytes())
    assert rule.templates.variations == ("pu",)
    assert rule.templates.up[..., 0] == pytest.approx(sums_by_bin(rule, EVENTS, WEIGHT * FACTOR))
    assert rule.templates.up[..., 0] + rule.templates.down[..., 0] == pytest.approx(
        2 * rule.templates.yields
    )
    assert rule.fill(EVENTS | FORMS[form]).sums == pytest.approx(rule.templates.sums)
    assert said(result, "multiply the weight") == ("factors" in form)
    assert said(result, "reflection") == ("side" in form)


@pytest.mark.parametrize("name", ["totalWeight", "wgt", "w", "EventWeight", "weight_nominal"])
def test_a_weight_is_found_under_its_usual_names(name):
    rule = surecut.bin_events(without(EVENTS, "weight") | {name: WEIGHT}).rule
    assert rule.templates.yields.sum() == pytest.approx(WEIGHT.sum())


@pytest.mark.parametrize("names", [["molecular_weight"], ["mcWeight", "lumi_weight"]])
def test_an_unclear_weight_is_a_question(names):
    events = without(EVENTS, "weight") | dict.fromkeys(names, WEIGHT)
    with pytest.raises(surecut.Question) as asked:
        surecut.bin_events(events)
    assert [*asked.value.options] == [*names, ""]
    assert surecut.bin_events(events, weight="").rule.templates.yields.sum() == 2000


def test_an_uncertain_signal_is_still_the_one_measured():
    plain, result = (surecut.bin_events(EVENTS, normalisation=each) for each in ("", "s=5%"))
    sigma = np.hypot(plain.values["uncertainty"]["s"], 0.05)
    assert result.values["uncertainty"] == {"s": pytest.approx(sigma)}
    assert said(result, "'s' is still what is measured")


def test_a_constraint_is_exported_as_it_was_given():
    result = surecut.bin_events(EVENTS, normalisation="b=30%")
    background = json.loads(result.outputs()["pyhf"].content())["channels"][0]["samples"][0]
    assert background["modifiers"][0]["data"] == {"hi": 1.3, "lo": 0.7}


def test_few_bins_never_keep_more_than_the_best_count_does():
    for seed in range(4):
        values = surecut.bin_events(two_normals(1500, seed, spread=0.5), bins=3).values
        best = min(values["uncertainty_by_bins"].values()) / values["uncertainty"]["s"]
        assert values["d_efficiency"] <= min(best**2, values["binning_efficiency"]) < 1


def test_shifted_events_are_found_by_their_numbers_in_any_order():
    up = rows_of(UP, np.flatnonzero(UP["pt"] > 20)[::-1])
    files = {"nominal": NOMINAL, "jes_up": up, "jes_down": DOWN}
    rule = surecut.load(surecut.bin_events(files, **QUICK).rule.to_bytes())
    templates = rule.templates
    assert templates.variations == ("jes",)
    assert templates.up[..., 0] == pytest.approx(sums_by_bin(rule, up))
    assert templates.down[..., 0] == pytest.approx(sums_by_bin(rule, DOWN))
    doubled = rule.fill(NOMINAL | {"weight": 2 * NOMINAL["weight"]})
    assert doubled.slopes == pytest.approx(2 * templates.slopes)


def sample(events, name):
    return without(rows_of(events, events["label"] == name), "label")


SAMPLES = {
    f"{name}{side}": sample(events, name)
    for name in "bs"
    for side, events in (("", NOMINAL), ("_jes_up", UP), ("_jes_down", DOWN))
}


@pytest.mark.parametrize(
    ("names", "shifted", "message"),
    [
        ("b_jes_up s_jes_down", "jes=b_jes_up:s_jes_down", "'b' is in b_jes_up, but not in s_jes"),
        ("b_jes_up s_jes_down", None, "some go up and some down"),
        ("b_jes_up b_jes_down s_jes_up", None, "only one in 's_jes_up'"),
        ("b_jes_up", ["jes=b_jes_up"] * 2, "has a file twice"),
    ],
)
def test_sides_that_do_not_match_are_refused(names, shifted, message):
    files = {name: SAMPLES[name] for name in ["b", "s", *names.split()]}
    with pytest.raises(ContractError, match=message):
        surecut.bin_events(files, shifted=shifted, score="mass")


def test_files_of_one_name_are_all_read_and_a_class_without_any_stays_put():
    names = ["b", "s", "b_jes_up"]
    years = [{name: rows_of(SAMPLES[name], slice(at, None, 2)) for name in names} for at in (0, 1)]
    rule = surecut.bin_events(*years, score="mass").rule
    assert rule.templates.up[:, 0, 0] == pytest.approx(sums_by_bin(rule, UP)[:, 0])
    assert rule.templates.up[:, 1, 0] == pytest.approx(rule.templates.yields[:, 1])


def test_without_numbers_shifted_events_take_the_folds_of_their_rows():
    nominal, up = without(NOMINAL, "event"), without(UP, "event")
    rule = surecut.bin_events({"nominal": nominal, "jes_up": up}, **QUICK).rule
    model, table = rule.classifier, surecut.tables.Table.of
    folds = model.folds(table(nominal), model.features(table(nominal)))
    bins = rule.bins[rule.cells.cells(model.classify(table(up), folds))]
    assert (bins != rule.predict(up)).any()
    assert rule.templates.up[..., 0].sum(axis=1) == pytest.approx(np.bincount(bins, up["weight"]))
    assert rule.templates.slopes[..., 0] == pytest.approx(
        rule.templates.up[..., 0] - rule.templates.yields
    )


@pytest.mark.parametrize(
    ("dropped", "up", "message"),
    [
        ("event", rows_of(UP, np.arange(2900)), "cannot be matched to the nominal ones by row"),
        ("event", rows_of(UP, np.arange(3000)[::-1]), "in another order"),
        ("", UP | {"weight": 3 * UP["weight"]}, "takes the yield of 'b' below zero"),
        ("", UP | {"event": UP["event"][::-1]}, "do not resemble the nominal ones"),
    ],
)
def test_shifted_events_that_cannot_be_used_are_refused(dropped, up, message):
    files = {"nominal": without(NOMINAL, dropped), "jes_up": without(up, dropped)}
    with pytest.raises(RefusalError, match=message):
        surecut.bin_events(files, **QUICK)


def test_another_generator_of_another_size_changes_only_the_shape_if_it_has_no_weights():
    nominal, other = (without(each, "weight", "event") for each in (NOMINAL, jets(5000, 1, 1.03)))
    files = {"nominal": nominal, "herwig": other}
    rule = surecut.bin_events(files, alternative="shower=herwig", **QUICK).rule
    filled = sums_by_bin(rule, other, np.ones(5000))
    scaled = filled * rule.templates.yields.sum(axis=0) / filled.sum(axis=0)
    assert rule.templates.up[..., 0] == pytest.approx(scaled)


@pytest.mark.parametrize("text", ["jes", "jes=", "=up", "jes=a:b:c"])
def test_a_malformed_variation_is_explained(text):
    with pytest.raises(ContractError, match="a name and one or two files"):
        surecut.bin_events(NOMINAL, shifted=text)


@pytest.mark.parametrize("settings", [{"classifier": "logistic"}, {"score": "mass", "bins": 4}])
def test_bins_made_against_an_energy_scale_do_better_on_fresh_events(settings):
    nominal, up, down = (jets(20_000, 0, scale) for scale in (1, 1.03, 0.97))
    aware = surecut.bin_events({"mc": nominal, "jes_up": up, "jes_down": down}, **settings)
    blind = surecut.bin_events(nominal, **settings)
    fresh = [jets(150_000, 1, scale) for scale in (1, 1.03, 0.97)]

    def sigma(rule):
        templates = rule.fill(fresh[0])
        templates = surecut.events.Templates(rule.classes, (), templates.sums[..., :3])
        varied = templates.with_variation("jes", *(sums_by_bin(rule, each) for each in fresh[1:]))
        return errors(aware.rule.likelihood.covariance(varied))[0]

    assert sigma(aware.rule) < 0.9 * sigma(blind.rule)
    assert aware.values["uncertainty"]["s"] == pytest.approx(sigma(aware.rule), rel=0.15)
    spec = json.loads(aware.outputs()["pyhf"].content())
    assert asimov_uncertainty(spec) == pytest.approx(aware.values["uncertainty"]["s"], rel=0.03)
