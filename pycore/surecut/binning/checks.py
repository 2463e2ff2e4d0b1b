"""Checks at the door: a caller's scores, weights, labels and shares become trusted arrays."""

from typing import Any, TypeVar

import numpy as np

from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices, as_floats, finite_floats
from surecut.parameters import Number

T = TypeVar("T")

# Reports hold a few numbers for each declared cell, so a stray huge label must not declare them.
MAX_CELLS = 10_000_000


def whole(name: str, least: int, most: float = np.inf) -> Number:
    return Number(
        name,
        name,
        default=least,
        low=least,
        high=most,
        step=1,
        minimum=least,
        maximum=most,
        integer=True,
    )


def bin_count(n_bins: object) -> int:
    return int(whole("n_bins", 1, MAX_CELLS).coerce(n_bins))


def instance(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise ContractError(
            f"{name} must be a {kind.__name__}, but it is a {type(value).__name__}."
        )
    return value


def matrix(values: Any, name: str) -> Floats:
    """Finite [rows, columns], with at least one of each."""
    array = finite_floats(values, name, 2)
    if array.size == 0:
        raise ContractError(f"{name} has shape {array.shape}. It needs a row and a column.")
    return array


def not_negative(array: Floats, name: str) -> Floats:
    if array.size and array.min() < 0:
        index = np.unravel_index(np.argmax(array < 0), array.shape)
        raise ContractError(
            f"{name} has {array[index]:g} at row {index[0]} (counting from 0). "
            "No value may be negative: fix or remove that row."
        )
    return array


def row_weights(weights: Any, n_rows: int, name: str = "weights") -> Floats:
    if weights is None:
        return np.ones(n_rows)
    array = not_negative(finite_floats(weights, name, 1), name)
    same_length(array, n_rows, name)
    if not array.any():
        raise ContractError(f"All {name} are zero. At least one must be positive.")
    return array


def same_length(array: Floats, n_rows: int, name: str) -> None:
    if len(array) != n_rows:
        raise ContractError(f"{name} has {len(array):,} rows, but {n_rows:,} are needed.")


def bin_labels(values: Any, weights: Floats, n_bins: object, name: str) -> tuple[Indices, int]:
    """The labels and the number of cells. Rows of no weight count for nothing, and get label 0."""
    labels = as_floats(values, name, 1)
    same_length(labels, len(weights), name)
    labels = np.where(weights > 0, labels, 0.0)
    limit = MAX_CELLS if n_bins is None else bin_count(n_bins)
    valid = (labels >= 0) & (labels < limit) & (labels == np.floor(labels))
    if not valid.all():
        row = np.argmin(valid)
        raise ContractError(
            f"{name} has {labels[row]:g} at row {row} (counting from 0). "
            f"A bin label must be a whole number from 0 to {limit - 1:,}."
        )
    return labels.astype(np.intp), int(labels.max()) + 1 if n_bins is None else limit


def positive(values: Any, name: str, ndim: int = 1) -> Floats:
    array = finite_floats(values, name, ndim)
    if array.size == 0 or array.min() <= 0:
        raise ContractError(f"{name} must hold positive numbers, but it is {array.tolist()}.")
    return array.copy()


def summing_to_one(array: Floats, name: str, slack: float = 1e-5 + 1e-7) -> Floats:
    """`array`, whose last axis must sum to one. It is not renormalised."""
    totals = np.atleast_1d(array.sum(axis=-1))
    wrong = np.abs(totals - 1) > slack
    if wrong.any():
        index = np.unravel_index(np.argmax(wrong), totals.shape)
        place = f"row {index[0]} (counting from 0) sums" if array.ndim > 1 else "they sum"
        raise ContractError(f"{name} must sum to one, but {place} to {totals[index]:.6g}.")
    return array
