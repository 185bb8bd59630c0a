import importlib
import logging

import numpy as np
import pytest

from wingmirror import WingmirrorError, kernels

KERNEL = """
from scaling import scaled
from wingmirror.kernels import Ints1, kernel

@kernel
def pick(values: Ints1, at: int) -> int:
    return scaled(values[at])
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a kernel afresh, with a factor in another file."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(kernels, "_kernels", [])
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    (tmp_path / "picking.py").write_text(KERNEL)

    def load(factor):
        (tmp_path / "scaling.py").write_text(f"BY = {factor}\ndef scaled(n): return BY * n")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module("scaling"))
        return importlib.reload(importlib.import_module("picking")).pick

    return load


def test_compiled_code_is_kept_until_a_constant_in_another_file_changes(load):
    runs = [
        (pick(np.arange(5), 4), bool(pick.compiled.stats.cache_hits))
        for pick in map(load, (2, 2, 3))
    ]
    assert runs == [(8, False), (8, True), (12, False)]


def test_with_nowhere_to_keep_it_a_kernel_still_runs_and_checks_its_indices(
    load, monkeypatch, caplog
):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    kernels._warn_of_no_cache.cache_clear()
    monkeypatch.setattr(logging.getLogger("wingmirror"), "propagate", True)
    pick = load(2)
    assert pick(np.arange(5), 1) == 2
    assert "NUMBA_CACHE_DIR" in caplog.text
    with pytest.raises(IndexError):
        pick(np.arange(5), 5)


def test_with_numba_switched_off_the_error_says_so(load, monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    with pytest.raises(WingmirrorError, match="unset NUMBA_DISABLE_JIT"):
        load(2)(np.arange(5), 1)
