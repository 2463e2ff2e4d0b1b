"""Trust a classifier: calibrated probabilities, label sets, and answers with a certified error."""

from surecut.classifier.api import certify, certify_model, conformal_sets
from surecut.classifier.certification import Certification
from surecut.classifier.prediction import Prediction
from surecut.classifier.rule import ClassifierRule
from surecut.classifier.settings import Settings
from surecut.stats.abstention import Certificate, abstention_threshold
from surecut.stats.conformal import conformal_p_value, conformal_quantile

__all__ = [
    "Certificate",
    "Certification",
    "ClassifierRule",
    "Prediction",
    "Settings",
    "abstention_threshold",
    "certify",
    "certify_model",
    "conformal_p_value",
    "conformal_quantile",
    "conformal_sets",
]
