"""Trust a classifier: calibrated probabilities, label sets, and answers with a certified error."""

from surecut.classifier.abstention import Certificate, abstention_threshold
from surecut.classifier.api import certify, certify_model, conformal_sets
from surecut.classifier.certification import Certification
from surecut.classifier.conformal import conformal_p_value, conformal_quantile
from surecut.classifier.rule import ClassifierRule, Prediction
from surecut.classifier.settings import Settings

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
