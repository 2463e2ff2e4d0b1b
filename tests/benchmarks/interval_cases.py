"""Real regression problems. Each model is trained on rows that are then thrown away.

The constants of `surecut.regression` were chosen on `TUNING`; the targets are judged on `REPORTED`.
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor


class Case(NamedTuple):
    features: pd.DataFrame
    prediction: np.ndarray
    actual: np.ndarray


def read(name):
    return pd.read_csv(Path(os.environ["SURECUT_DATA"]) / name)


def modelled(features, actual):
    """Boosted trees trained on a random 40% of the rows; the case is the other 60%."""
    words = features.select_dtypes(exclude="number").columns
    features = features.astype(dict.fromkeys(words, "category"))
    trains = np.random.default_rng(0).random(len(actual)) < 0.4
    model = HistGradientBoostingRegressor(random_state=0).fit(features[trains], actual[trains])
    rest = features[~trains].reset_index(drop=True)
    return Case(rest, model.predict(rest), actual[~trains].to_numpy(float))


def by_calendar(table, target):
    time = pd.to_datetime(table["timestamp"]).dt
    calendar = {"hour": time.hour + time.minute / 60, "weekday": time.weekday}
    return modelled(
        pd.DataFrame(calendar | {"month": time.month, "year": time.year}), table[target]
    )


def by_lags(series):
    lags = pd.DataFrame({f"lag{k}": series.shift(k) for k in (1, 2, 3)})
    lags["change"] = series.diff().abs().shift(1).rolling(12).mean()
    return modelled(lags[13:], series[13:])


def census(target):
    table = read("mixed_adult.csv.gz").drop(columns=["split", "fnlwgt"])
    return modelled(table.drop(columns=target), table[target])


def diamonds():
    table = read("regression_diamonds.csv.gz")
    features = table[["carat"]].join(table[["cut", "color", "clarity"]].astype("category"))
    return Case(features, table["prediction"].to_numpy(), table["actual"].to_numpy(float))


def higgs_mass():
    table = read("events_atlas_higgs.csv.gz").replace(-999, np.nan).dropna(subset="DER_mass_MMC")
    return modelled(table.filter(like="PRI_"), table["DER_mass_MMC"])


def cell_marker():
    table = read("cells_hipc_w2_1.csv.gz").drop(columns="population")
    return modelled(table.drop(columns="HLADR"), table["HLADR"])


def tweets():
    table = read("streams_nab.csv.gz")
    return by_lags(table["value"][table["series"].str.contains("Twitter")][:15_000])


REPORTED = {
    "Diamond prices": diamonds,
    "Bike rentals": lambda: by_calendar(read("bike_hourly.csv"), "rentals"),
    "Higgs candidate mass": higgs_mass,
    "Census working hours": lambda: census("hours_per_week"),
}
TUNING = {
    "Taxi passengers": lambda: by_calendar(read("nyc_taxi.csv"), "passengers"),
    "Oil price": lambda: by_lags(read("brent_daily.csv")["usd_per_barrel"]),
    "Machine temperature": lambda: by_lags(read("machine_temperature.csv")["temperature"]),
    "Cell marker": cell_marker,
    "Tweet volume": tweets,
    "Census age": lambda: census("age"),
}
