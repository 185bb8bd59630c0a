"""Gathers the licence of everything in a bundle, and refuses a file whose origin it cannot tell."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from contents import ROOT

_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|authors)", re.IGNORECASE)
# Debian keeps the standard texts here, to which its own files and some wheels only refer.
_STANDARD = Path("/usr/share/common-licenses")
_STANDARD_TEXTS = ("Apache-2.0", "LGPL-2", "LGPL-2.1")
_INTRODUCTION = """\
This bundle holds the parts below. Each one's folder has the licence files that it came with, and
the folder `standard` has the texts that some only name. No part has been changed. The libraries are
separate files in `_internal`, and you may replace them.

Panda3D's builds hold other projects' code that its own licence file does not list, among them
OpenAL Soft (LGPL 2), FreeType, HarfBuzz, libpng, libjpeg, zlib, Ogg Vorbis, Opus and NVIDIA's Cg
runtime. The builds of Rapier, qh3, cryptography, pydantic and copykitten likewise hold the Rust
crates that they use.

"""


class Part(NamedTuple):
    name: str
    version: str
    licence: str
    texts: tuple[Path, ...]


def write_licences(sources: Iterable[str], folder: Path) -> None:
    """Copy into `folder` the licences of the parts that the files in `sources` came from."""
    python = _python()
    # A conda package of Python's own counts as Python, and a wheel wins over a conda package.
    owners = dict(_conda_files()) | dict(_wheel_files())
    parts = {Part("wingmirror", metadata.version("wingmirror"), "MIT", (ROOT / "LICENSE",))}
    for source in filterfalse(_is_ours, set(map(Path, sources))):
        if source in owners:
            parts.add(owners[source])
        elif source.resolve().is_relative_to(sys.base_prefix) and sys.base_prefix != "/usr":
            parts.add(python)
        else:
            parts.add(_debian_package(source))
    lines = []
    for part in sorted(parts):
        lines.append(f"{part.name} {part.version}: {part.licence}\n")
        if not part.texts and part.licence not in (*_STANDARD_TEXTS, "blessing"):
            sys.exit(f"{part.name} came with no text of its licence, {part.licence!r}.")
        _copy(part.texts, folder / part.name)
    _copy([_STANDARD / name for name in _STANDARD_TEXTS], folder / "standard")
    (folder / "README.txt").write_text(_INTRODUCTION + "".join(lines), "utf-8")


def _copy(texts: Iterable[Path], folder: Path) -> None:
    for text in texts:
        folder.mkdir(parents=True, exist_ok=True)
        # A wheel may have several files of one name, for the code that it has taken in.
        name = f"{text.parent.name}-{text.name}" if (folder / text.name).exists() else text.name
        shutil.copyfile(text, folder / name)


def _is_ours(source: Path) -> bool:
    made_here = (ROOT / "src", ROOT / "bundle", ROOT / "build" / "bundle")
    is_metadata = any(re.fullmatch(r"wingmirror-.*\.dist-info", part) for part in source.parts)
    return is_metadata or any(map(source.is_relative_to, made_here))


def _python() -> Part:
    places = (
        Path(sysconfig.get_path("stdlib"), "LICENSE.txt"),
        Path(sys.base_prefix, "LICENSE.txt"),
    )
    return Part("python", sys.version.split()[0], "PSF-2.0", tuple(filter(Path.exists, places)))


def _wheel_files() -> Iterator[tuple[Path, Part]]:
    for wheel in metadata.distributions():
        if wheel.name == "wingmirror":
            continue
        files = [Path(str(file.locate())) for file in wheel.files or ()]
        texts = tuple(f for f in files if _LICENCE_FILE.match(f.name) and ".py" not in f.suffix)
        fields = wheel.metadata
        named = fields.get("License-Expression") or fields.get("License") or ""
        licence = named if 0 < len(named) < 80 else "see its folder"
        part = Part(wheel.name, wheel.version, licence, texts)
        yield from ((file, part) for file in files)


def _conda_files() -> Iterator[tuple[Path, Part]]:
    for record in Path(sys.base_prefix, "conda-meta").glob("*.json"):
        package = json.loads(record.read_text("utf-8"))
        found = Path(package["extracted_package_dir"], "info", "licenses").rglob("*")
        texts = tuple(sorted(filter(Path.is_file, found)))
        part = Part(package["name"], package["version"], package["license"], texts)
        yield from ((Path(sys.base_prefix, file), part) for file in package["files"])


def _debian_package(source: Path) -> Part:
    if shutil.which("dpkg-query"):
        real = source.resolve()
        # /lib is a link to /usr/lib, and a package may list its file under either.
        for path in (str(real), str(real).removeprefix("/usr")):
            if found := _dpkg_query("--search", path):
                name = found.partition(":")[0]
                version = _dpkg_query("--show", "--showformat=${Version}\n", name).split()[0]
                text = Path("/usr/share/doc", name, "copyright")
                return Part(name, version, "see its folder", (text,))
    sys.exit(f"{source} would be in the bundle, but its licence is not known.")


def _dpkg_query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout
