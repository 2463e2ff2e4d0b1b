"""Out-of-fold probabilities of a logistic regression on two of scikit-learn's data sets."""

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from samples import Sample


def out_of_fold(data, strength=1.0):
    """Each row's probabilities come from a model that was trained without it."""
    model = make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=1000))
    folds = KFold(5, shuffle=True, random_state=0)
    probs = cross_val_predict(model, data.data, data.target, cv=folds, method="predict_proba")
    names = np.array(data.target_names, str)
    columns = {f"p_{name}": column for name, column in zip(names, probs.round(8).T, strict=True)}
    return {"label": names[data.target], **columns}


def digits():
    # A strong penalty leaves the model modest and underconfident, so there is something to fix.
    return out_of_fold(load_digits(), strength=0.01)


SAMPLES = [
    Sample(
        key="digits",
        job="certify",
        title="Handwritten digits",
        blurb="A modest model's probabilities for ten digits. When can it be trusted?",
        origin="real",
        credit="Alpaydin and Kaynak, UCI optical digits, as bundled with scikit-learn.",
        files=lambda: {"digits.csv": digits()},
        settings={"risk": 0.02, "coverage": 0.98},
    ),
    Sample(
        key="breast-cancer",
        job="certify",
        title="Breast cancer",
        blurb="Only 569 labelled cases: see what so few can and cannot certify.",
        origin="real",
        credit="Wolberg, Street and Mangasarian, UCI Wisconsin diagnostic breast cancer, "
        "as bundled with scikit-learn.",
        files=lambda: {"breast_cancer.csv": out_of_fold(load_breast_cancer())},
        settings={"risk": 0.02, "coverage": 0.98},
    ),
]
