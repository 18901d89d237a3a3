"""The cache of compiled code may be damaged or unwritable, and is never stale."""

import errno
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import homotopy
from tests.compiled.processes import run


def doubled(number):
    return 2 * number


@pytest.fixture
def native(tmp_path, monkeypatch):
    """The module, with an empty cache. Imported at the top, it would change other tests' routes."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    return import_module("homotopy.compiled.native")


def is_cached(native):
    entry = native.Entry(doubled)
    assert entry(21) == 42
    return bool(entry._dispatcher.stats.cache_hits)


def damage(folder, suffix, share=0.5, zeros=False):
    [file] = folder.rglob(f"*.{suffix}")
    whole = file.read_bytes()
    file.write_bytes(whole[: int(share * len(whole))].ljust(len(whole) * zeros, b"\0"))


def fail(monkeypatch, method, code):
    def raising(*_):
        raise OSError(code, errno.errorcode[code])

    monkeypatch.setattr(f"numba.core.caching.{method}", raising)


def test_a_timeout_of_the_users_is_not_taken_for_a_fault_of_the_disk(native):
    entry, calls = native.Entry(doubled), []

    def interrupted(number):
        calls.append(number)
        raise TimeoutError

    entry._dispatcher = interrupted
    with pytest.raises(TimeoutError):
        entry(21)
    assert calls == [21]


@pytest.mark.parametrize("zeros", [False, True], ids=["cut", "zeroed"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"], ids=["index", "data"])
def test_a_damaged_file_is_written_again(native, tmp_path, suffix, share, zeros):
    assert not is_cached(native)
    damage(tmp_path, suffix, share, zeros)
    assert [is_cached(native), is_cached(native)] == [False, True]


@pytest.mark.parametrize(
    ("method", "code"),
    [
        ("IndexDataCacheFile._open_for_write", errno.ENOSPC),
        ("IndexDataCacheFile._save_data", errno.ENOSPC),
        ("IndexDataCacheFile._load_index", errno.EACCES),
        ("_CacheLocator.ensure_cache_path", errno.EROFS),
    ],
)
def test_kernels_run_without_a_usable_cache(native, monkeypatch, method, code):
    fail(monkeypatch, method, code)
    entry = native.Entry(doubled)
    assert [entry(21), entry(0.25), entry(1)] == [42, 0.5, 2]
    assert not is_cached(native)


def test_kernels_run_with_a_damaged_cache_that_cannot_be_mended(native, tmp_path, monkeypatch):
    is_cached(native)
    damage(tmp_path, "nbi")
    fail(monkeypatch, "IndexDataCacheFile._open_for_write", errno.ENOSPC)
    assert not is_cached(native)


def test_a_cache_that_becomes_unreadable_is_done_without(native, monkeypatch):
    entry = native.Entry(doubled)
    assert entry(21) == 42
    fail(monkeypatch, "IndexDataCacheFile._load_index", errno.EIO)
    assert entry(0.25) == 0.5


@pytest.fixture
def package(tmp_path):
    """A copy of the source."""
    source, copy = Path(homotopy.__file__).parent, tmp_path / "copy" / "homotopy"
    return shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))


def digest_of(place, **variables):
    """Return the cache's key, in a process that imports from a place and can compile."""
    code = f"""
import sys
sys.path.insert(0, {str(place)!r})
from homotopy.arithmetic.linear import larger
from homotopy.compiled import native
assert native.__file__.startswith(sys.path[0]) and native.Entry(larger)(1.0, 2.0) == 2
print(native._digest())
"""
    return run(code, NUMBA_CACHE_DIR=f"{place}_cache", **variables).stdout


def test_the_key_follows_nested_files_in_a_folder_and_in_a_zip(package, tmp_path):
    digests = []
    for name in ("before", "after"):
        archive = shutil.make_archive(tmp_path / name, "zip", package.parent)
        digests.append(digest_of(package.parent))
        assert digest_of(archive, XDG_CACHE_HOME=str(tmp_path)) == digests[-1]
        with (package / "engine" / "core" / "pivot.py").open("a") as file:
            file.write("# changed\n")
    assert digests[0] != digests[1]


def test_the_key_follows_the_processor(package):
    assert digest_of(package.parent) != digest_of(package.parent, NUMBA_CPU_NAME="generic")
