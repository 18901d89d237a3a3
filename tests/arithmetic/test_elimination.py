"""Elimination gives the same answers in every kind of number."""

from decimal import Decimal

import numpy as np
import pytest
from flint import fmpq
from numpy.testing import assert_allclose, assert_array_equal

from homotopy.arithmetic.elimination import exchange, inverse, null_space, reduce_rows, triangle


def converted(ints, kind):
    return np.array([[kind(entry) for entry in row] for row in ints.tolist()])


def gram_of_rank(rank, size):
    factor = np.random.default_rng(rank).integers(-9, 10, (rank, size))
    return factor.T @ factor


@pytest.mark.parametrize("kind", [float, Decimal, fmpq])
def test_the_inverse_undoes_the_matrix(kind):
    matrix = converted(gram_of_rank(9, 6), kind)
    assert_allclose((inverse(matrix) @ matrix).astype(float), np.eye(6), atol=1e-12)


@pytest.mark.parametrize("clean", [False, True])
@pytest.mark.parametrize("size", [5, 120])
def test_an_exchange_solves_one_equation_for_another_variable(size, clean):
    rng = np.random.default_rng(0)
    table, x = rng.normal(size=(size, size + 1)), rng.normal(size=size + 1)
    y = table @ x
    exchange(table, 1, 3, clean)
    x[3], y[1] = y[1], x[3]
    assert_allclose(table @ x, y)


@pytest.mark.parametrize("kind", [float, fmpq])
@pytest.mark.parametrize("rank", range(6))
def test_rows_that_cancel_do_not_count_towards_the_rank(rank, kind):
    assert len(reduce_rows(converted(gram_of_rank(rank, 7), kind) / 7)) == rank


@pytest.mark.parametrize("rank", range(6))
def test_a_semidefinite_matrix_is_a_sum_of_squares_with_the_rest_null(rank):
    matrix = converted(gram_of_rank(rank, 5), fmpq)
    squares = [np.outer(row, row) / row[j] for j, row in enumerate(triangle(matrix)) if row[j]]
    assert_array_equal(sum(squares, matrix * 0), matrix)
    null = null_space(matrix)
    assert len(squares) == rank == 5 - len(null)
    assert not (null @ matrix).any()
