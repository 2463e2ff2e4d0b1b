"""Texts as vectors, by a pretrained sentence encoder that needs only NumPy to run."""

from surecut.embedding.encoder import SentenceEncoder

__all__ = ["SentenceEncoder"]
