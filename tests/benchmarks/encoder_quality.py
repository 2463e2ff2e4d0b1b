"""`python -m tests.benchmarks.encoder_quality` prints the table in docs/encoder.md."""

import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import surecut
from surecut.desktop.hub import load_encoder
from surecut.embedding.encoder import RECOMMENDED
from surecut.models.model import fit_model
from surecut.steps import finish
from surecut.tables import Table

SEEDS = range(3)
HELD_OUT_INTENTS = 19
OFF_TOPIC = {"text": Path(__file__).with_name("off_topic.txt").read_text().splitlines()}


def accuracy(encoder, training, test):
    table = Table.of(training)
    arguments = (
        table,
        {"text": "text"},
        table.column("category").categories(),
        np.arange(len(training)),
    )
    model = finish(fit_model(*arguments, encoder=encoder)).model
    return np.mean(
        np.array(model.classes)[model.probabilities(test).argmax(axis=1)] == test.category
    )


def figures(frame, encoder, seed):
    def train(rows):
        settings = {"model": "logistic", "risk": 0.02, "seed": seed}
        named = RECOMMENDED if encoder else None
        return surecut.train(
            rows[["text", "category"]], target="category", encoder=named, **settings
        )

    values = train(frame).values
    yield "Accuracy", values["accuracy"]
    yield "Answered at a certified 2%", values["answered"]
    training, test = frame[frame.split == "train"], frame[frame.split == "test"]
    few = training.groupby("category").sample(10, random_state=seed)
    yield "Accuracy from 770 training rows", accuracy(encoder, few, test)
    intents = np.random.default_rng(seed).permutation(frame.category.unique())[:HELD_OUT_INTENTS]
    rule = train(training[~training.category.isin(intents)]).rule
    answers, unseen = rule.predict(test), test.category.isin(intents).to_numpy()
    for name, found, rows in [
        ("Texts of held-out intents", answers, unseen),
        ("Texts of known intents", answers, ~unseen),
        ("Plainly off-topic sentences", rule.predict(OFF_TOPIC), slice(None)),
    ]:
        yield f"{name} that abstain", found.abstain[rows].mean()
        yield f"{name} that are given a reason", found.reasons.given[rows].mean()


def main(encoder):
    frame = pd.read_csv(Path(os.environ["SURECUT_DATA"]) / "text_banking77.csv.gz")
    # One encoder for all the runs, as it remembers the texts that it has read.
    with patch("surecut.desktop.hub.load_encoder", return_value=encoder):
        for name, each in (("Words alone", None), ("With the encoder", encoder)):
            runs = pd.DataFrame([dict(figures(frame, each, seed)) for seed in SEEDS])
            print(name, (100 * runs.agg(["mean", "min", "max"]).T).round(1), sep="\n", flush=True)


if __name__ == "__main__":
    main(load_encoder(RECOMMENDED))
