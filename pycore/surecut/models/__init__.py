"""From a raw table to a classifier that needs only NumPy to run."""

from surecut.models.examples import Examples
from surecut.models.featuriser import Featuriser
from surecut.models.logistic import LinearModel
from surecut.models.model import TITLES, Model
from surecut.models.penalty import LogisticFamily
from surecut.models.robustness import exact_radii, noise_stability
from surecut.models.rule import ModelRule
from surecut.models.selection import Family
from surecut.models.sparse import Matrix, SparseMatrix, dense

__all__ = [
    "TITLES",
    "Examples",
    "Family",
    "Featuriser",
    "LinearModel",
    "LogisticFamily",
    "Matrix",
    "Model",
    "ModelRule",
    "SparseMatrix",
    "dense",
    "exact_radii",
    "noise_stability",
]
