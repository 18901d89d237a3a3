"""Dask arrays and DataFrames are summed up on their cluster, here a real one with two processes."""

import os
import subprocess
import sys
import uuid

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from dask import delayed
from distributed import Client
from numpy.testing import assert_allclose
from scipy import sparse

from homotopy import Gram, compute_path, cross_validate
from tests.checks import assert_same_path
from tests.problems import awkward

pytestmark = pytest.mark.filterwarnings("ignore")  # the cluster's own, about ports and closing
X, Y = awkward(3000, mean=1e6)
NAMES = [f"v{j}" for j in range(X.shape[1])]
TABLE = pd.DataFrame(X, columns=NAMES).assign(y=Y, w=np.arange(3000) % 3)


@pytest.fixture(scope="module", autouse=True)
def client():
    with Client(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None) as own:
        yield own


@pytest.fixture
def dd():
    return pytest.importorskip("dask.dataframe", exc_type=ImportError)


def assert_path_of_rows(chunked, response, X=X, y=Y, weights=(None, None)):
    path = compute_path(chunked, response, fit_intercept=True, sample_weight=weights[0])
    expected = compute_path(X, y, fit_intercept=True, sample_weight=weights[1])
    assert_same_path(path, expected)
    assert_allclose(path.intercepts, expected.intercepts, rtol=1e-8)
    return path


@pytest.mark.parametrize("y_chunks", [700, 450, -1, (0, 1, 2999, 0), None])
@pytest.mark.parametrize("chunks", [(700, -1), (170, 5), ((1000, 0, 1, 1999), -1)])
def test_any_chunks_give_the_path_of_the_rows(chunks, y_chunks):
    response = Y.tolist() if y_chunks is None else da.from_array(Y, (y_chunks,))
    assert_path_of_rows(da.from_array(X, chunks), response)


@pytest.mark.parametrize("y_chunks", [500, 550, 1000])
def test_chunks_of_unknown_size_give_the_path_of_the_rows(y_chunks):
    kept = (np.arange(3000) % 7 > 0) & (np.arange(3000) // 500 != 2)  # one chunk is left empty
    chunked = da.from_array(X, (500, 9))[da.from_array(kept, 500)]
    response = da.from_array(Y, y_chunks)[da.from_array(kept, y_chunks)]
    assert np.isnan(chunked.shape[0])
    assert_path_of_rows(chunked, response, X[kept], Y[kept])
    assert_path_of_rows(chunked, Y[kept], X[kept], Y[kept])


@pytest.mark.parametrize("kind", ["f4", "i2"])
def test_narrow_and_sparse_chunks_give_the_path_of_the_rows(kind):
    rows, y = (part.astype(kind) for part in (np.round(awkward(3000)[0] * 8), Y - 1e6))
    chunked = da.from_array(rows, (700, -1))
    assert_path_of_rows(chunked, da.from_array(y, 700), rows, y)
    assert_path_of_rows(chunked.map_blocks(sparse.csr_array), y, rows, y)


def test_a_frame_gives_the_names_and_the_path_of_its_rows(dd):
    frame = dd.from_pandas(TABLE, npartitions=6)
    frame, table = frame[frame.v11 == 0], TABLE[TABLE.v11 == 0]
    rows = table[NAMES], table.y
    path = assert_path_of_rows(frame[NAMES], frame.y, *rows, weights=(frame.w, table.w))
    assert path.names == tuple(NAMES)
    for y in (frame.y.repartition(npartitions=4), frame.y.values, frame[["y"]], table.y):
        assert_path_of_rows(frame[NAMES], y, *rows)
    with pytest.raises(ValueError, match="index of y and that of X differ"):
        compute_path(frame[NAMES], table.y[::-1])


def logged_rows(top, folder):
    (folder / f"{top} {os.getpid()} {uuid.uuid4()}").touch()
    return TABLE[top : top + 500]


@pytest.mark.parametrize("is_frame", [False, True])
def test_each_chunk_is_read_once_and_stays_on_the_cluster(is_frame, tmp_path, client, request):
    tops = range(0, 3000, 500)
    if is_frame:
        dd = request.getfixturevalue("dd")
        frame = dd.from_map(logged_rows, tops, args=[tmp_path], meta=TABLE[:0])
        data = frame[NAMES], frame.y
    else:
        blocks = [delayed(logged_rows)(top, tmp_path).to_numpy() for top in tops]
        table = da.vstack([da.from_delayed(block, (500, 19), float) for block in blocks])
        data = table[:, :-2], table[:, -2]
    client.run(lambda dask_worker: dask_worker.transfer_outgoing_log.clear())
    assert_path_of_rows(*data)
    reads = [file.name.split() for file in tmp_path.iterdir()]
    assert sorted(int(top) for top, _, _ in reads) == list(tops)
    assert str(os.getpid()) not in {pid for _, pid, _ in reads}
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_outgoing_log)).values()
    to_client = [sent["total"] for log in logs for sent in log if sent["who"] is None]
    assert 0 < sum(to_client) < X[:500].nbytes / 4


def test_a_gram_of_chunks_adds_to_one_of_rows():
    gram = Gram.of(da.from_array(X[:2000], 300).persist(), Y[:2000]) + Gram.of(X[2000:], Y[2000:])
    assert_path_of_rows(gram, None)


@pytest.mark.parametrize("chunks", [700, 3])
def test_cross_validation_deals_every_row_to_one_shuffled_fold(chunks, client):
    """A last column holds a power of two for each row, so that a fold's sum names its rows."""
    rows, y = np.c_[X[::100, :3] - X[0, :3], 2.0 ** np.arange(30)], Y[::100]
    chunked, options = da.from_array(rows, (chunks, -1)), {"penalty_factor": [1, 1, 1, np.inf]}
    result = cross_validate(chunked, da.from_array(y, 21), cv=4, executor=client, **options)
    sums = [round(test.n * test.means[-1]) for _, test in result.folds]
    tests = [np.array([total >> row & 1 for row in range(30)], bool) for total in sums]
    assert len(tests) == 4 and (np.sum(tests, axis=0) == 1).all()
    expected = cross_validate(rows, y, [(~test, test) for test in tests], **options)
    assert_allclose([result.lam_min, result.lam_1se], [expected.lam_min, expected.lam_1se])
    assert_allclose(result.fold_errors(0.1), expected.fold_errors(0.1))
    errors = [cross_validate(chunked, y, 4, seed=seed, **options).error(0) for seed in (1, 1, 2)]
    assert errors[0] == errors[1] != errors[2]


def test_cross_validation_of_a_frame_has_the_path_of_its_rows(dd):
    frame = dd.from_pandas(TABLE, npartitions=6)
    result = cross_validate(frame[NAMES], frame.y, sample_weight=frame.w)
    assert len(result.folds) == 10 and result.path.names == tuple(NAMES)
    assert_same_path(result.path, compute_path(X, Y, fit_intercept=True, sample_weight=TABLE.w))
    for given in ({"cv": "loo"}, {"groups": frame.w}):
        with pytest.raises(ValueError, match=r"a Gram\.of for each"):
            cross_validate(frame[NAMES], frame.y, **given)


def test_bad_chunks_are_refused_with_their_place(dd):
    bad = TABLE.copy()
    bad.loc[2900, "v3"] = np.nan
    with pytest.raises(ValueError, match=r"starts at row 2800: .* missing .* row 100, column 3"):
        compute_path(da.from_array(bad[NAMES].to_numpy(), (700, -1)), Y)
    frame = dd.from_pandas(bad.assign(town="Ayr"), npartitions=6)
    with pytest.raises(ValueError, match=r"chunk 5: .* row 400 \(2900\), column 3 \('v3'\)"):
        compute_path(frame[NAMES], frame.y)
    with pytest.raises(TypeError, match="text"):
        compute_path(frame[["v0", "town"]], frame.y)


def test_what_cannot_be_summed_is_refused():
    chunked = da.from_array(X, 700)
    with pytest.raises(ValueError, match="X has 3000 rows but y has 2999"):
        compute_path(chunked, Y[1:])
    with pytest.raises(ValueError, match="X is empty"):
        compute_path(chunked[:0], Y[:0])
    with pytest.raises(TypeError, match="response is missing"):
        compute_path(chunked)
    with pytest.raises(ValueError, match="100,000 columns"):
        compute_path(da.zeros((10, 100_000)), Y[:10])


def test_rows_in_memory_do_not_import_dask():
    code = "import sys, homotopy; homotopy.Gram.of([[1]], [1]); sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
