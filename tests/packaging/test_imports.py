import ast
import subprocess
import sys
from pathlib import Path

import pytest

from wingmirror import engine


def loaded_by(code):
    program = f"{code}\nimport sys; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_the_public_modules_load_no_panda3d():
    loaded = loaded_by("import wingmirror.engine, wingmirror.parts, wingmirror.lab")
    assert {"wingmirror.city", "wingmirror.presentation"} <= loaded
    assert "panda3d" not in loaded


def test_the_engine_loads_nothing_of_the_city():
    loaded = loaded_by("from wingmirror.engine import *")
    assert "rapier3d" in loaded
    assert not loaded & {"wingmirror.city", "wingmirror.level"}


def test_help_loads_neither_rapier_nor_numpy():
    loaded = loaded_by(
        "from wingmirror.cli.app import run; run(['--help']); run(['demo', '--help'])"
    )
    assert "--game" in loaded
    assert not loaded & {"rapier3d", "numpy"}


@pytest.mark.parametrize("module", ["engine.transport.listener_process", "ops.remote_console"])
def test_the_quic_process_and_the_console_load_no_simulation(module):
    assert not loaded_by(f"import wingmirror.{module}") & {"rapier3d", "numpy", "numba"}


def test_the_engine_has_the_same_names_at_run_time_as_for_a_type_checker():
    tree = ast.parse(Path(engine.__file__).read_text(encoding="utf-8"))
    typed = {
        node.module: sorted(alias.name for alias in node.names)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("wingmirror")
    }
    assert typed == {module: sorted(names) for module, names in engine._NAMES_BY_MODULE.items()}
    assert sorted(name for names in typed.values() for name in names) == sorted(engine.__all__)
    assert set(engine.__all__) <= set(dir(engine))
    assert not hasattr(engine, "Wrold")
