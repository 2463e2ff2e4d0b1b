"""Surecut's promises as scikit-learn estimators, for pipelines, `clone` and cross-validation."""

from surecut.errors import import_extra

import_extra("sklearn", extra="desktop", purpose="surecut.sklearn")

from surecut.sklearn.classifier import CertifiedClassifier  # noqa: E402
from surecut.sklearn.regressor import IntervalRegressor  # noqa: E402

__all__ = ["CertifiedClassifier", "IntervalRegressor"]
