import numpy as np
import pytest

from surecut.models.sparse import SparseMatrix, column_squares, dense, product, side_by_side


def ragged(seed):
    """A matrix whose rows run from empty to full."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 90, 2)
    return rng.normal(size=(rows, columns)) * (
        rng.random((rows, columns)) < rng.random((rows, 1)) ** 3
    )


@pytest.mark.parametrize("seed", range(20))
def test_every_operation_agrees_with_the_dense_one(seed):
    array, rng = ragged(seed), np.random.default_rng(seed)
    matrix = SparseMatrix.of(array)
    right, left = rng.normal(size=(array.shape[1], 1 + seed)), rng.normal(size=(len(array), 3))
    rows = rng.integers(len(array), size=2 * len(array)).astype(np.intp)
    columns = rng.permutation(array.shape[1])[::2]
    weights = rng.random(len(array))

    assert np.allclose(matrix @ right, array @ right)
    assert np.allclose(product(array, right), array @ right)
    assert np.allclose(matrix.T @ left, array.T @ left)
    assert np.array_equal(dense(matrix[rows]), array[rows])
    assert np.array_equal(dense(matrix, columns), array[:, columns])
    assert np.array_equal(dense(side_by_side([matrix, array])), np.hstack([array, array]))
    assert np.allclose(column_squares(matrix, weights), weights @ array**2)
    assert np.allclose(column_squares(array, weights), weights @ array**2)


def test_a_matrix_of_zeros_and_one_of_no_rows():
    zeros = SparseMatrix.of(np.zeros((3, 4)))
    assert np.array_equal(zeros @ np.ones((4, 2)), np.zeros((3, 2)))
    assert (zeros[np.arange(0)] @ np.ones((4, 2))).shape == (0, 2)
