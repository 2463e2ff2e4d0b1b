import numpy as np
import pytest

from surecut import RefusalError
from surecut.drift import Fault, Reference, by_period, check, check_series


def orders(n, seed, *, shift=0.0):
    rng = np.random.default_rng(seed)
    return {
        "amount": rng.normal(50 + shift, 10, n).round(2),
        "units": rng.poisson(2, n).astype(float),
        "channel": rng.choice(["web", "phone", "shop"], n, p=[0.6, 0.3, 0.1]),
    }


def repeated(table, times):
    return {name: np.repeat(cells, times) for name, cells in table.items()}


def moved(result):
    return [(each.column, each.aspect) for each in result.moved]


def test_only_the_column_that_moved_is_named():
    assert not check(orders(600, 0), orders(300, 1)).alarm
    result = check(orders(600, 0), orders(300, 1, shift=8))
    assert moved(result) == [("amount", "values")]
    assert np.diff(result.moved[0].summary.means) == pytest.approx(8, abs=2)


def test_column_order_letter_case_and_spelling_are_no_drift():
    batch = orders(300, 1)
    respelt = {"CHANNEL": np.char.upper(batch["channel"]), "Units": batch["units"]}
    result = check(orders(600, 0), {**respelt, "amount": batch["amount"]})
    assert len(result.columns) == 3
    assert not result.alarm


def test_a_change_in_how_columns_go_together_is_found_by_the_classifier():
    rng = np.random.default_rng(0)
    old, new = (rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 400) for r in (0.7, -0.7))
    result = check(old, new)
    assert result.alarm
    assert not result.moved
    assert result.two_sample.clues[0] == "0 × 1"


def stamps(n, first):
    counter = np.arange(first, first + n)
    return {
        "row": counter,
        "ticket_id": [f"T-{number}" for number in counter],
        "created": (np.datetime64("2024-01-01T00:00") + counter * np.timedelta64(37, "m")).astype(
            str
        ),
        "timestamp": 1_700_000_000 + counter * 61,
        "exported": [f"2024-03-{1 + first % 28:02}"] * n,
        "serial": counter * 7,
        "time": counter / 2,
        "order_date": 20240000 + counter[::-1] // 30,
        "run_id": [first] * n,
        "split": ["test" if first else "train"] * n,
    }


def test_identifiers_and_timestamps_raise_no_alarm():
    reference = Reference.of(orders(400, 0) | stamps(400, 0))
    assert reference.columns == ("amount", "units", "channel")
    assert not check(reference, orders(200, 1) | stamps(200, 400)).alarm


def test_an_identifier_is_tested_on_request():
    reference = Reference.of(orders(400, 0) | stamps(400, 0), include=["row"])
    assert moved(check(reference, orders(200, 1) | stamps(200, 400))) == [("row", "values")]


def test_a_lone_counting_column_is_data_unless_named_as_an_identifier():
    assert check({"x": range(100)}, {"x": range(200, 300)}).alarm
    with pytest.raises(RefusalError, match="nothing to compare"):
        check({"id": range(100)}, {"id": range(200, 300)})


@pytest.mark.parametrize("columns", [("amount", "units", "channel"), ("units", "channel")])
def test_tripled_rows_count_once(columns):
    reference, batch = ({n: orders(400, seed)[n] for n in columns} for seed in (0, 1))
    result = check(reference, repeated(batch, 3))
    assert result.rows == pytest.approx(400, abs=10)
    assert not result.alarm


def test_uneven_copies_count_once():
    times = np.random.default_rng(0).geometric(0.3, 200)
    result = check(orders(400, 0), repeated(orders(200, 1), times))
    assert result.rows == pytest.approx(200, abs=10)
    assert not result.alarm


def test_rows_that_are_equal_by_chance_all_count():
    reference, batch = ({"channel": orders(n, n)["channel"]} for n in (2_000, 300))
    result = check(reference, batch)
    assert (result.reference_rows, result.rows) == (2_000, 300)


def test_ties_that_look_like_copies_raise_no_alarm():
    """A tree gives few values often and many rarely. Counting each once would move the mass."""
    rng = np.random.default_rng(0)
    values = np.sort(rng.normal(size=6_000))
    chances = np.where(np.arange(6_000) < 1_500, 6.0, 1.0)
    old, new = ({"x": rng.choice(values, n, p=chances / chances.sum())} for n in (10_000, 1_000))
    assert not check(old, new).alarm


def test_a_flood_of_one_row_is_drift_and_not_copying():
    rng = np.random.default_rng(0)
    batch = np.append(rng.normal(size=200), np.full(100, np.nan))
    assert moved(check({"x": rng.normal(size=500)}, {"x": batch})) == [("x", "missing")]


@pytest.mark.parametrize(("name", "group"), [("customer_id", None), ("household", "household")])
def test_one_customers_rows_count_once(name, group):
    def visits(seed):
        table = repeated({**orders(100, seed), name: np.arange(100) + 100 * seed}, 8)
        return table | {"amount": table["amount"] + np.random.default_rng(seed).normal(size=800)}

    result = check(Reference.of(visits(0), group=group), visits(1))
    assert (result.reference_rows, result.rows) == (100, 100)
    assert not result.alarm


def test_a_table_does_not_drift_from_itself():
    assert not check(orders(300, 0), orders(300, 0)).alarm


@pytest.mark.parametrize(
    ("reference", "batch", "alarm"),
    [
        ([1.0], [2.0], False),
        ([None] * 40, [None] * 30, False),
        ([None] * 40, ["filled"] * 30, True),
        (np.linspace(0, 1, 40), [None] * 30, True),
        (["EUR"] * 40, ["USD"] * 30, True),
        (np.linspace(-1, 1, 40) * 1.7e308, np.linspace(-1, 1, 31) * 1.7e308, False),
        (np.linspace(0, 1, 40) * 1e-310, np.linspace(2, 3, 30) * 1e-310, True),
        (["a b c", "d e f", "... ... ..."], ["!", "?!"], False),
    ],
)
def test_degenerate_columns_get_a_verdict(reference, batch, alarm):
    assert check({"x": reference}, {"x": batch}).alarm == alarm


@pytest.mark.parametrize("cell", ["oops", "inf", "-Infinity"])
def test_a_stray_cell_is_an_alarm_and_the_rest_is_still_tested(cell):
    batch = orders(300, 1)
    batch |= {"amount": [cell, *map(str, batch["amount"][1:])], "units": batch["units"] + 2}
    result = check(orders(600, 0), batch)
    assert result.faults == (Fault("amount", "stray", 1, f"{cell!r} in row 0"),)
    assert moved(result) == [("units", "values")]


def test_strays_that_the_reference_has_too_are_judged_by_their_rate():
    def with_words(seed, every):
        return {
            "x": [x if at % every else "?!" for at, x in enumerate(orders(400, seed)["amount"])]
        }

    assert not check(with_words(0, 100), with_words(1, 100)).alarm
    assert moved(check(with_words(0, 100), with_words(1, 4))) == [("x", "missing")]


def test_a_lost_column_is_an_alarm_unless_it_held_the_labels():
    reference, batch = orders(400, 0) | {"label": [0, 1] * 200}, orders(200, 1)
    assert not check(reference, batch).alarm
    del batch["units"]
    result = check(reference, batch)
    assert (result.alarm, result.faults) == (True, (Fault("units", "lost"),))


def test_prices_that_the_table_was_sorted_by_are_tested():
    rng = np.random.default_rng(0)
    old, new = (np.sort(rng.choice(500_000, 200, replace=False)) + low for low in (0, 150_000))
    tables = ({"price": price, "units": rng.poisson(2, 200)} for price in (old, new))
    assert moved(check(*tables)) == [("price", "values")]


def test_version_numbers_are_categories_and_not_dates():
    old, new = (
        orders(200, seed) | {"client": [f"2.{seed + 1}.10", f"2.{seed + 1}.11"] * 100}
        for seed in (0, 1)
    )
    assert moved(check(old, new)) == [("client", "categories")]


def test_a_few_wild_values_are_found_in_the_tail():
    batch = orders(500, 1)
    batch["amount"][::20] = np.linspace(200, 900, 25)
    assert moved(check(orders(2_000, 0), batch)) == [("amount", "high values")]


def test_a_series_shares_its_level():
    batches = [orders(100, 1), orders(100, 2, shift=15), orders(100, 3), orders(100, 4)]
    results = check_series(orders(400, 0), batches)
    assert [each.alarm for each in results] == [False, True, False, False]
    assert sum(each.level for each in results) == pytest.approx(0.01)
    assert check_series(orders(400, 0), batches[:1], horizon=52)[0].level == 0.01 / 52


@pytest.mark.parametrize(
    ("period", "first", "count"),
    [("auto", "2024-01-01", 9), ("month", "2024-01", 3), ("day", "2024-01-03", 60)],
)
def test_rows_fall_into_periods_in_time_order(period, first, count):
    days = np.datetime64("2024-01-03") + (np.arange(1_200)[::-1] // 20).astype("m8[D]")
    for cells in (days.astype(str), days.astype("datetime64[s]").astype(np.int64)):
        parts = by_period({"when": cells}, "when", period)
        assert (next(iter(parts)), len(parts)) == (first, count)
        assert sum(part.n_rows for part in parts.values()) == 1_200


def test_plain_numbers_name_their_own_batches():
    assert list(by_period({"week": [10, 2, 2, 10]}, "week")) == ["week 2", "week 10"]


@pytest.mark.slow
def test_false_alarms_over_whole_series_keep_the_level():
    runs, alarms = 80, 0
    for run in range(runs):
        batches = [orders(50, (run, week)) for week in range(1, 9)]
        alarms += any(each.alarm for each in check_series(orders(200, run), batches, level=0.1))
    # Eight separate checks at this level would give over half.
    assert alarms <= 0.1 * runs + 2 * np.sqrt(0.09 * runs)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "runs"), [("mixed_adult", 80), ("text_banking77", 40)])
@pytest.mark.parametrize("copies", [1, 3])
def test_false_alarms_on_real_data_keep_the_level(real_data, name, runs, copies):
    from tests.benchmarks.drift_cases import no_drift_p_values, population

    p = no_drift_p_values(population(name), 500, 50, runs, copies=copies)
    assert np.mean(p <= 0.1) <= 0.1 + 2 * np.sqrt(0.09 / runs)
    assert np.count_nonzero(p <= 0.01) <= 3
