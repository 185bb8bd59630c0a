"""The manual describes each public name where a reader would look, and links to what exists."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from wingmirror import Level
from wingmirror.lab import Match

ROOT = Path(__file__).parents[2]
# Each public module, and the pages to which the reference's first table sends a reader for it.
PAGES = {
    "wingmirror": ["reference"],
    "wingmirror.engine": ["reference", "embedding"],
    "wingmirror.vectors": ["reference"],
    "wingmirror.presentation": ["presentation"],
    "wingmirror.chat": ["reference"],
    "wingmirror.parts": ["reference"],
    "wingmirror.level": ["levels"],
    "wingmirror.level.osm": ["maps"],
    "wingmirror.lab": ["lab"],
    "wingmirror.mods": ["mods"],
}


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def names_in(text):
    """Return the names with which code spans begin, such as `Box` in `Box(half)`."""
    text = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    return {re.match(r"[\w.]*", code)[0] for code in re.findall(r"`([^`\n]+)`", text)}


def members_in(heading):
    """Return the names in the first column of the tables of members in a part of the reference."""
    section = re.search(rf"^## {heading}\n(.*?)(?=^## )", page("reference"), re.DOTALL | re.M)[1]
    tables = re.findall(r"^\| (?:Member|Method) \|.*\n((?:\|.*\n)+)", section, re.M)
    return names_in(" ".join(re.findall(r"^\|([^|]*)\|", "".join(tables), re.M)))


def has(thing, dotted_name):
    first, _, rest = dotted_name.partition(".")
    return hasattr(thing, first) and (not rest or has(getattr(thing, first), rest))


@pytest.fixture(scope="module")
def match():
    match = Match(Level.flat())
    ann = match.join("ann")
    match.world.seat(ann.character, match.world.spawn("car", (9, 9)))
    return match


@pytest.mark.parametrize("module", PAGES)
def test_every_public_name_exists_and_is_described_on_its_own_page(module):
    described = names_in("\n".join(map(page, PAGES[module])))
    module = import_module(module)
    assert all(hasattr(module, name) for name in module.__all__)
    assert set(module.__all__) - described == set()


def test_every_member_in_the_reference_exists(match):
    ann = match.players[0]
    character = match.world[ann.character]
    operators = {"world", "id", "iter", "len"}
    for heading, thing in {
        "World": match.world,
        "Entities": character,
        "Kinds and bodies": character.body,
        "Client": ann.client,
    }.items():
        members = members_in(heading) - operators
        assert len(members) > 5
        assert [name for name in members if not has(thing, name)] == []


def test_the_reference_has_every_member_of_a_world_but_the_engines_own(match):
    members = {name for name in dir(match.world) if not name.startswith("_")}
    described = {name.partition(".")[0] for name in members_in("World")}
    assert members - described == {"entities", "lap", "outbox"}


@pytest.mark.parametrize(
    ("pattern", "heading"),
    [
        (r"\bworld\.((?:space\.|guided\.)?\w+)", "World"),
        (r"\bbody\.(?!solid\b)(\w+)(?=\()", "Kinds and bodies"),
    ],
)
def test_the_city_uses_no_member_of_the_engine_that_the_reference_lacks(pattern, heading):
    source = "".join(
        file.read_text(encoding="utf-8")
        for part in ("rules", "ambient")
        for file in (ROOT / "src/wingmirror/city" / part).rglob("*.py")
    )
    used = set(re.findall(pattern, source)) - {"space", "guided"}
    assert len(used) > 3
    assert used - members_in(heading) == set()


def test_the_protocol_names_all_that_the_city_declares():
    declared = list(import_module("wingmirror.parts").CITY.declaration)[1:]
    names = {re.split(r"[ .]", line)[-1] for line in declared}
    assert names - set(re.findall(r"`(\w+)", page("protocol"))) == set()


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings}

    broken = []
    for file in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        text = file.read_text(encoding="utf-8")
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            target = file.parent / path if path else file
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{file.name}: {path}#{anchor}")
    assert broken == []


def test_every_function_or_class_that_a_link_names_is_in_the_file_that_it_leads_to():
    links = [
        (name, file.parent / path)
        for file in [ROOT / "CONTRIBUTING.md", *(ROOT / "docs").glob("*.md")]
        for name, path in re.findall(r"\[`([\w.]+)`\]\(([\w./]+\.py)\)", file.read_text("utf-8"))
        if not name.endswith(".py")
    ]
    assert len(links) > 20
    missing = [
        f"{name} in {path.name}"
        for name, path in links
        for part in name.split(".")
        if not re.search(rf"^\s*(def |class )?{part}\b", path.read_text("utf-8"), re.MULTILINE)
    ]
    assert missing == []
