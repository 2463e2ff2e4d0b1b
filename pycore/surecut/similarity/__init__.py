"""When is a similarity high enough? The lowest cut-off whose precision is certified."""

from surecut.similarity.api import certify, certify_embeddings
from surecut.similarity.certificate import SimilarityFit
from surecut.similarity.precision import precision_at
from surecut.similarity.rule import SimilarityRule

__all__ = ["SimilarityFit", "SimilarityRule", "certify", "certify_embeddings", "precision_at"]
