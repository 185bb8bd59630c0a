import re
from pathlib import Path

from wingmirror.lab import Match

ROOT = Path(__file__).parents[2]
BUILDING, TESTING = (ROOT / "docs/tutorial.md").read_text("utf-8").split("\n## Test it under lag\n")


def code_in(text):
    return "\n\n".join(re.findall(r"^```python\n(.*?)^```$", text, re.DOTALL | re.MULTILINE))


def test_the_tutorials_blocks_are_the_examples():
    assert code_in(BUILDING) == (ROOT / "examples/football.py").read_text("utf-8")
    assert code_in(TESTING) == (ROOT / "examples/test_football_lag.py").read_text("utf-8")


def test_the_tutorials_game_can_be_joined():
    names = {"__name__": __name__}
    exec(compile(code_in(BUILDING), "tutorial.md", "exec"), names)
    ann = Match(game=names["GAME"]).join("ann")
    assert ann.client.world[ann.character].kind == "coupe"
