"""What goes into a bundle, by rule: all of the package, and all that it declares it needs."""

import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src"


def distributions() -> dict[str, metadata.Distribution]:
    """Return the installed distributions that the game and its window need, however indirectly."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (*project["dependencies"], *project["optional-dependencies"]["view"])
    wanted, seen, found = [(line, "") for line in lines], set(), {}
    while wanted:
        line, for_extra = wanted.pop()
        requirement = Requirement(line)
        if requirement.marker and not requirement.marker.evaluate({"extra": for_extra}):
            continue
        name = canonicalize_name(requirement.name)
        found[name] = metadata.distribution(name)
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                wanted += [(each, extra) for each in found[name].requires or ()]
    return dict(sorted(found.items()))


def packages() -> tuple[list[str], list[str]]:
    """Return the importable names that those distributions have, and those of all the others.

    The others must be kept out, or an optional import would bring in whatever is installed.
    """
    needed, inside, outside = {*distributions(), "wingmirror"}, [], []
    for package, owners in metadata.packages_distributions().items():
        if package.isidentifier() and package not in ("wingmirror", "__pycache__"):
            is_needed = any(canonicalize_name(owner) in needed for owner in owners)
            (inside if is_needed else outside).append(package)
    # In another order, PyInstaller would not reuse its last analysis.
    return sorted(inside), sorted(outside)


def own_files() -> Iterator[Path]:
    """Yield every file of the package: modules, shaders, templates and whatever else it holds."""
    for path in sorted((SOURCE / "wingmirror").rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path


def own_modules() -> list[str]:
    """Return the names of the package's modules, since many are imported only by name."""
    modules = [path for path in own_files() if path.suffix == ".py"]
    in_packages = (path for path in modules if (path.parent / "__init__.py").exists())
    names = (".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in in_packages)
    return [name.removesuffix(".__init__") for name in names]
