"""The code of each recipe is one program, which checks its own results."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

RECIPES = sorted((Path(__file__).parents[2] / "docs/recipes").glob("*.md"))


@pytest.mark.parametrize("page", RECIPES, ids=lambda page: page.stem)
def test_a_recipe_runs(page, monkeypatch, tmp_path):
    text = page.read_text("utf-8")
    code = "\n\n".join(re.findall(r"^```python\n(.*?)^```$", text, re.DOTALL | re.MULTILINE))
    assert "assert " in code
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "recipe", module := ModuleType("recipe"))
    exec(compile(code, page.name, "exec"), vars(module))
