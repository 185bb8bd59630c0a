import ast
from importlib import import_module
from pathlib import Path

import pytest

PUBLIC = {
    "wingmirror",
    *(f"wingmirror.{name}" for name in ("presentation", "chat", "mods")),
    *(f"wingmirror.{name}" for name in ("engine", "parts", "vectors", "level", "lab")),
}
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_an_example_uses_public_names_only(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("wingmirror") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("wingmirror"):
            assert node.module in PUBLIC
            names = {each.name for each in node.names if f"{node.module}.{each.name}" not in PUBLIC}
            assert names <= set(import_module(node.module).__all__)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if (module := f"wingmirror.{ast.unparse(node.value)}") in PUBLIC - {"wingmirror.level"}:
                assert node.attr in import_module(module).__all__
