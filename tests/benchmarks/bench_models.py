"""Fitting and applying models, beside scikit-learn on the same rows."""

import os
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from surecut.desktop.trees_export import export_boosting, export_forest
from surecut.models import Examples, SparseMatrix
from surecut.models.logistic import fit_logistic
from surecut.models.model import fit_model
from surecut.schema.kinds import column_kinds
from surecut.steps import finish
from surecut.tables import Table
from tests.benchmarks.measure import Row, best_time

PEER = "scikit-learn"


class Task:
    """A real table, with 60% of its rows to train on and the rest to test."""

    def __init__(self, filename, target):
        self.frame = pd.read_csv(Path(os.environ["SURECUT_DATA"]) / filename)
        self.table = Table.of(self.frame)
        self.target = self.table.column(target).categories()
        self.kinds = column_kinds(self.table, [target])
        order = np.random.default_rng(0).permutation(self.table.n_rows)
        self.training, self.test = np.split(order, [len(order) * 6 // 10])
        self.fit = self.train()
        self.examples = Examples.of(self.fit.features, self.target.codes, len(self.target.names))

    def train(self):
        return finish(fit_model(self.table, self.kinds, self.target, self.training))


def accuracies(labels, *probabilities):
    ours, theirs = (np.mean(each.argmax(axis=1) == labels) for each in probabilities)
    return f"accuracy {ours:.1%} against {theirs:.1%}"


def for_peer(features):
    if not isinstance(features, SparseMatrix):
        return features
    return csr_array((features.values, (features.rows, features.columns)), features.shape)


def logistic_row(case, training, test, penalty, repeats=3):
    """The same objective on both sides, each stopping at its own default tolerance."""
    strength = (2 if training.n_classes == 2 else 1) / penalty
    peer, inputs = LogisticRegression(C=strength, max_iter=1000), for_peer(training.features)
    theirs = best_time(lambda: peer.fit(inputs, training.labels), repeats)
    ours = best_time(lambda: finish(fit_logistic(training, penalty)), repeats)
    model = finish(fit_logistic(training, penalty))
    probabilities = model.probabilities(test.features)
    remark = accuracies(test.labels, probabilities, peer.predict_proba(for_peer(test.features)))
    rows = np.arange(len(training)), training.labels
    our_loss = penalty / 2 * np.sum(model.weights**2)
    our_loss -= np.log(model.probabilities(training.features)[rows]).sum()
    their_loss = np.sum(peer.coef_**2) / (2 * strength) - peer.predict_log_proba(inputs)[rows].sum()
    return Row(
        case, ours, PEER, theirs, f"{remark}; loss {our_loss:,.0f} against {their_loss:,.0f}"
    )


def embeddings(rows, width, n_classes):
    """Correlated and off centre, as real embeddings are."""
    rng = np.random.default_rng(0)
    labels = rng.integers(n_classes, size=rows)
    latent = 0.2 * rng.normal(size=(n_classes, width))[labels] + rng.normal(size=(rows, width))
    mixing = rng.normal(size=(width, width)) / np.arange(1, width + 1)[:, None] ** 0.6
    features = latent @ mixing
    return Examples.of(features / features.std(axis=0), labels, n_classes)


def text_rows():
    task = Task("text_banking77.csv.gz", "category")
    training, test = task.examples[task.training], task.examples[task.test]
    yield logistic_row("Logistic fit, Banking77 TF-IDF", training, test, 1 / 64, repeats=1)

    texts = task.frame["text"].to_numpy()
    vectoriser = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    peer = make_pipeline(vectoriser, LogisticRegression(C=64, max_iter=1000))
    theirs = best_time(lambda: peer.fit(texts[task.training], training.labels), 1)
    remark = accuracies(
        test.labels, task.fit.probabilities(task.test), peer.predict_proba(texts[task.test])
    )
    case = "Banking77, raw text to a tuned model"
    yield Row(case, best_time(task.train, 1), f"{PEER}, one untuned fit", theirs, remark)

    # A model that was saved must hash the terms that it looks up.
    saved = task.fit.model.unpack(task.fit.model.pack())
    for case, rows in [("all 13,083 texts", texts), ("one text", texts[:1])]:
        ours = best_time(lambda rows=rows: saved.probabilities({"text": rows}))
        theirs = best_time(lambda rows=rows: peer.predict_proba(rows))
        yield Row(f"Banking77, predict {case}", ours, PEER, theirs)


def table_rows():
    task = Task("mixed_adult.csv.gz", "income")
    training, features = task.examples[task.training], task.fit.features
    yield logistic_row("Logistic fit, Adult", training, task.examples[task.test], 1)

    for name, peer, export in [
        ("boosting", HistGradientBoostingClassifier(random_state=0), export_boosting),
        ("forest", RandomForestClassifier(min_samples_leaf=2, random_state=0), export_forest),
    ]:
        model = export(peer.fit(training.features, training.labels), np.arange(features.shape[1]))
        for case, rows in [("all 48,842 rows", features), ("one row", features[:1])]:
            ours = best_time(lambda model=model, rows=rows: model.probabilities(rows), 2)
            theirs = best_time(lambda peer=peer, rows=rows: peer.predict_proba(rows), 2)
            yield Row(f"Adult, {name}, predict {case}", ours, PEER, theirs)
            if name == "forest" and len(rows) > 1:
                # Ours uses every core, as the peer's boosting does, and its forest if asked.
                threaded = copy(peer).set_params(n_jobs=-1)
                theirs = best_time(partial(threaded.predict_proba, rows), 2)
                yield Row("The same", ours, f"{PEER}, n_jobs=-1", theirs)


def measure():
    yield from text_rows()
    yield from table_rows()
    examples = embeddings(25_000, 384, 20)
    training, test = examples[np.arange(20_000)], examples[np.arange(20_000, 25_000)]
    yield logistic_row("Logistic fit, 20,000 × 384 embeddings, 20 classes", training, test, 1, 1)
