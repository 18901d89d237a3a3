"""The compiled forms of the linear operations against numpy, at every edge of their tiles."""

import ctypes
from itertools import product

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from homotopy.arithmetic import linear
from homotopy.compiled import blas, runnable
from homotopy.engine.driver import job
from homotopy.engine.screening import coarse

RNG = np.random.default_rng(0)
GUARD = 1e9
SIZES = [1, 3, 4, 7, 8, 9, 15, 16, 17, 33]


@pytest.fixture(scope="module", autouse=True)
def _compiled_forms():
    runnable(job.work, True)


def framed(height, width):
    """Return a matrix of guard values, and a random block inside it."""
    frame = np.full((height + 2, width + 40), GUARD)
    block = frame[1:-1, 20:-20]
    block[...] = RNG.normal(size=block.shape)
    return frame, block


def assert_only_block_changed(frame, block):
    assert np.count_nonzero(frame == GUARD) == frame.size - block.size


@numba.njit
def multiply(out, left, right, flip_left, flip_right, subtract):
    left, right = left[:, :].T if flip_left else left, right[:, :].T if flip_right else right
    if subtract:
        linear.subtract_product(out, left, right)
    else:
        linear.set_product(out, left, right)


@numba.njit
def gram(out, rows):
    linear.set_gram(out, rows)
    linear.mirror(out, 0, len(out) // 3)
    linear.mirror(out, len(out) // 3, len(out))


@numba.njit
def transpose(out, matrix):
    linear.transpose(out, matrix)


@pytest.mark.parametrize("flips", [*product([False, True], repeat=2)])
@pytest.mark.parametrize("subtract", [False, True])
def test_products_match_numpy(flips, subtract):
    for height, width, depth in product([1, 2, 4, 5], SIZES, [1, 7, 8, 128, 131, 300]):
        frame, out = framed(height, width)
        left = framed(*(height, depth)[:: -1 if flips[0] else 1])[1]
        right = framed(*(depth, width)[:: -1 if flips[1] else 1])[1]
        expected = (left.T if flips[0] else left) @ (right.T if flips[1] else right)
        if subtract:
            expected = out - expected
        else:
            out[...] = np.nan
        multiply(out, left, right, *flips, subtract)
        assert_allclose(out, expected, atol=1e-12, rtol=0)
        assert_only_block_changed(frame, out)


@pytest.mark.parametrize("count", [*SIZES, 112, 113, 129, 401])
def test_gram_matrices_match_numpy(count):
    for length in [1, 7, 130, 515]:
        (frame, out), rows = framed(count, count), RNG.normal(size=(count, length))
        out[...] = np.nan
        gram(out, rows)
        assert_allclose(out, rows @ rows.T, atol=1e-11, rtol=0)
        assert_array_equal(out, out.T)
        assert_only_block_changed(frame, out)


def test_transposition_is_exact():
    for height, width in product([*SIZES, 65, 130], repeat=2):
        (frame, out), matrix = framed(width, height), framed(height, width)[1]
        transpose(out, matrix)
        assert_array_equal(out, matrix.T)
        assert_only_block_changed(frame, out)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("shape", [(1, 3), (63, 7), (65, 70), (9, 640)])
@pytest.mark.parametrize("spike", [0, -1.41, 1 - 1e-6])
def test_coarse_products_stay_within_their_bound_in_the_worst_directions(compiled, shape, spike):
    columns = RNG.normal(size=shape)
    columns *= 1.41 / np.linalg.norm(columns, axis=1, keepdims=True)
    if spike:
        columns[-1], columns[-1, -1] = 0, spike
    blocks, unit = rounded = coarse.coarsened(columns, compiled)
    errors = np.hstack(blocks).T[: len(columns)] * unit - columns
    assert abs(errors).max() <= unit / 2
    directions = np.vstack([errors[:3] + 1e-30, columns[-2:]])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    cosines = coarse.blank_cosines(len(directions), len(columns))
    runnable(coarse.multiply_coarsely, compiled)(rounded, directions, cosines)
    misses = cosines[:, : len(columns)] - directions @ columns.T
    assert abs(misses).max() <= coarse.coarse_error(rounded)


@pytest.mark.parametrize("width", [ctypes.c_int32, ctypes.c_int64])
@pytest.mark.parametrize("kind", ["i4", "i8"])
def test_a_blas_with_integers_of_either_width_reads_the_same_numbers(width, kind, monkeypatch):
    pointer, read = ctypes.POINTER(width), []
    mock = ctypes.CFUNCTYPE(None, pointer, pointer)(lambda a, b: read.extend([a[0], b[0]]))
    address = ctypes.cast(mock, ctypes.c_void_p).value
    monkeypatch.setattr(blas, "get_cython_function_address", lambda *_: address)
    routine = blas._routine(f"mock_{width.__name__}_{kind}")
    numba.njit(lambda a, b: routine((a, b)))(*np.array([-3, 7], kind))
    assert read == [-3, 7]
