import errno
import importlib
import logging
import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from wingmirror import WingmirrorError
from wingmirror.engine import kernel_cache, kernel_process, kernels

KERNEL = """
from scaling import scaled
from wingmirror.engine.kernels import Ints1, kernel

@kernel
def pick(values: Ints1, at: int) -> tuple[int, bool]:
    return scaled(values[at]), values[at] > 0
"""
VALUES = np.arange(5)


def write_modules(folder, factor=2):
    (folder / "picking.py").write_text(KERNEL)
    (folder / "scaling.py").write_text(f"BY = {factor}\ndef scaled(n): return BY * n")


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a kernel afresh, with a factor in another file and a cache of its own."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(kernels, "_kernels", [])
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv(kernels.WAIT_VARIABLE)
    monkeypatch.setattr(logging.getLogger("wingmirror"), "propagate", True)

    def load(factor=2):
        write_modules(tmp_path, factor)
        importlib.invalidate_caches()
        for name in ("scaling", "picking"):
            sys.modules.pop(name, None)
        kernels._kernels.clear()
        return importlib.import_module("picking").pick

    return load


def wait_for_the_change_over():
    for thread in threading.enumerate():
        if thread.name == "kernels":
            thread.join()


def test_a_kernel_starts_as_python_and_changes_over_and_the_next_start_is_compiled(load):
    pick, interval = load(), sys.getswitchinterval()
    first = pick(VALUES, 4)
    assert not pick.is_compiled
    wait_for_the_change_over()
    assert pick.is_compiled
    assert repr(first) == repr(pick(VALUES, 4)) == "(8, True)"
    assert sys.getswitchinterval() == pytest.approx(interval, abs=1e-5)
    with pytest.raises(IndexError):
        pick(VALUES, 5)

    pick = load()
    assert (pick(VALUES, 4), pick.is_compiled) == ((8, True), True)


def test_short_scripts_do_not_wait_for_the_compiler_which_fills_the_cache_after_them(
    load, tmp_path
):
    entry, folder = load().entry, kernel_cache.writable_folder()
    script = "import picking, numpy, time; print(picking.pick(numpy.arange(5), 4)); time.sleep(0.5)"
    command = [sys.executable, "-W", "error", "-c", script]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # This module holds the compiler up until the scripts have ended.
    with (tmp_path / "picking.py").open("a") as module:
        module.write(
            "import os, time\nif os.getenv('NUMBA_DISABLE_JIT'):\n    for _ in range(1200):\n"
            "        if not os.path.exists(__file__ + '.go'): time.sleep(0.05)\n"
        )
    for _ in range(2):
        run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        assert (run.stdout, run.stderr) == ("(8, True)\n", "")
    assert entry.read() is None
    (tmp_path / "picking.py.go").touch()
    deadline = time.perf_counter() + 120
    while entry.read() is None and time.perf_counter() < deadline:
        time.sleep(0.05)
    assert entry.read() is not None
    assert sorted(path.suffix for path in folder.iterdir()) == [".kernel", ".lock"]


def test_code_is_kept_until_a_constant_in_another_file_changes_and_is_then_replaced(load):
    folder = kernel_cache.writable_folder()
    load(2).entry.write(folder, b"twice")
    assert [load(2).entry.read(), load(3).entry.read()] == [b"twice", None]
    load(3).entry.write(folder, b"thrice")
    assert (load(3).entry.read(), len(list(folder.iterdir()))) == (b"thrice", 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda was: was[: len(was) // 2],
        lambda was: bytes(len(was)),
        lambda was: b"\xcc" + was[1:],
    ],
    ids=["empty", "cut", "zeroed", "spoilt"],
)
def test_a_damaged_file_counts_as_missing(load, damage):
    entry, folder = load().entry, kernel_cache.writable_folder()
    entry.write(folder, b"machine code")
    [path] = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert entry.read() is None


def test_code_that_came_with_the_install_is_found_wherever_that_has_been_moved(
    load, tmp_path, monkeypatch
):
    (tmp_path / "built").mkdir()
    load().entry.write(tmp_path / "built", b"machine code")
    shutil.move(tmp_path / "built", tmp_path / "unpacked")
    monkeypatch.setattr(kernel_cache, "_BESIDE_THE_PACKAGE", tmp_path / "unpacked")
    assert load().entry.read() == b"machine code"


def test_where_the_install_cannot_be_written_in_the_users_cache_is(load, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setattr(kernel_cache, "_BESIDE_THE_PACKAGE", tmp_path / "file" / "__pycache__")
    for variable in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "users"))
    assert kernel_cache.writable_folder().parent == tmp_path / "users"


def test_a_kernel_that_cannot_be_kept_is_compiled_anyway_and_the_warning_names_the_cause(
    load, caplog
):
    pick, folder = load(), kernel_cache.writable_folder()
    pick.entry.write(folder, b"")
    [path] = folder.iterdir()
    path.unlink()
    path.mkdir()
    kernels.load_kernels(wait=True)
    assert (pick(VALUES, 4), pick.is_compiled) == ((8, True), True)
    assert os.strerror(errno.EACCES if os.name == "nt" else errno.EISDIR) in caplog.text
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_with_no_folder_the_code_comes_through_the_pipe(load):
    digest = load().entry.digest
    unkept, _ = kernel_process.compile_in_child(["picking"], None, urgent=True)
    assert list(unkept) == [digest]


def test_without_a_compiler_a_kernel_stays_python_unless_the_caller_insists(
    load, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    pick = load()
    kernels.load_kernels()
    wait_for_the_change_over()
    assert (pick(VALUES, 4), pick.is_compiled) == ((8, True), False)
    assert "could not be started" in caplog.text
    monkeypatch.setenv(kernels.WAIT_VARIABLE, "1")
    with pytest.raises(WingmirrorError, match="could not be started"):
        kernels.load_kernels()


def test_with_numba_switched_off_a_debugger_can_step_into_a_kernel(load, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    monkeypatch.setenv(kernels.WAIT_VARIABLE, "1")
    with pytest.raises(IndexError) as raised:
        load()(VALUES, 5)
    assert (raised.traceback[-1].name, raised.traceback[-1].locals["at"]) == ("pick", 5)


def test_the_command_compiles_every_kernel_that_a_server_has():
    command = [sys.executable, "-m", "wingmirror", "compile"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    importlib.import_module("wingmirror.engine.server.server")
    assert f"All {len(kernels._kernels)} kernels are ready" in said
    assert None not in [each.entry.read() for each in kernels._kernels]
