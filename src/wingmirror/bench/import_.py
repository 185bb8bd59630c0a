"""Measures how the time and memory of a map's import grow with its size, whole and cropped."""

import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import osmium
from osmium.osm import mutable

from wingmirror.bench.report import Report
from wingmirror.errors import WingmirrorError
from wingmirror.level.osm import Bounds, import_map
from wingmirror.level.osm.extract import Extract
from wingmirror.level.osm.reading import read_map

# The larger maps are grids of copies: so many from west to east, and from south to north.
TENFOLD, HUNDREDFOLD = (5, 2), (10, 10)
# Targets: ten times the map takes at most this many times the time and the memory, and a crop from
# a file that is ten times larger takes at most this many times the memory.
MOST_TIME_GROWTH, MOST_GROWTH, MOST_CROP_GROWTH = 12.0, 10.0, 1.5


@dataclass(frozen=True, slots=True)
class ImportCost:
    file_bytes: int
    cpu_s: float
    # The peak resident memory, less that before the import. It is None without Linux's /proc.
    memory_bytes: int | None
    buildings: int
    bays: int


def _resident(field: str) -> int | None:
    """Return a memory field of this process's status in bytes, or None without Linux's /proc."""
    try:
        status = Path("/proc/self/status").read_text()
    except OSError:
        return None
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024


def _import(source: Path, output: Path, bbox: Bounds | None) -> ImportCost:
    before, start = _resident("VmRSS"), time.process_time()
    level, summary = import_map(source, bbox=bbox)
    level.save(output)
    seconds, peak = time.process_time() - start, _resident("VmHWM")
    memory = None if peak is None or before is None else peak - before
    taken = summary.taken
    return ImportCost(
        source.stat().st_size, seconds, memory, taken["buildings"], taken["parked vehicles"]
    )


def _cost(source: Path, folder: Path, bbox: Bounds | None = None) -> ImportCost:
    """Import a map in a new process, so that the process's peak memory is the import's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_import, source, folder / "level.json", bbox).result()


def _tile(extract: Extract, box: Bounds, copies: tuple[int, int], path: Path) -> Path:
    """Write copies of a map side by side, with ids as scattered as those of a real map."""
    shifts = list(product(range(copies[0]), range(copies[1])))
    stride = 2 * max(map(abs, (*extract.nodes, *extract.ways, *extract.multipolygons))) + 1
    with osmium.SimpleWriter(path) as writer:
        for copy, (column, row) in enumerate(shifts):
            east, north = column * (box.east - box.west), row * (box.north - box.south)
            for number, node in extract.nodes.items():
                place = node.lon + east, node.lat + north
                writer.add_node(
                    mutable.Node(id=number + copy * stride, location=place, tags=node.tags)
                )
        for first in range(0, len(shifts) * stride, stride):
            for number, way in extract.ways.items():
                refs = [ref + first for ref in way.refs]
                writer.add_way(mutable.Way(id=number + first, nodes=refs, tags=way.tags))
        for first in range(0, len(shifts) * stride, stride):
            for number, relation in extract.multipolygons.items():
                members = [("w", ref + first, role) for ref, role in relation.members]
                writer.add_relation(
                    mutable.Relation(id=number + first, members=members, tags=relation.tags)
                )
    return path


def run(map: Path | None = None) -> Report:
    if map is None:
        raise WingmirrorError("This benchmark needs a map of a town's centre. Give --map FILE.")
    extract = read_map(map, None, lambda doing, share: None)
    if not extract.nodes:
        raise WingmirrorError(f"{map}: the map has no nodes; give one of a town's centre")
    box = Bounds.around(np.array([node.degrees for node in extract.nodes.values()]))
    with TemporaryDirectory() as name:
        folder = Path(name)
        one, ten, hundred = (
            _tile(extract, box, copies, folder / f"{copies[0]}.osm.pbf")
            for copies in ((1, 1), TENFOLD, HUNDREDFOLD)
        )
        costs = {
            "The map": _cost(one, folder),
            "10 copies": _cost(ten, folder),
            "One cropped from 10": _cost(ten, folder, box),
            "One cropped from 100": _cost(hundred, folder, box),
        }
    single, tenfold, crop, far_crop = costs.values()
    growth = [(tenfold.cpu_s / single.cpu_s, MOST_TIME_GROWTH)]
    for small, large, most in ((single, tenfold, MOST_GROWTH), (crop, far_crop, MOST_CROP_GROWTH)):
        if small.memory_bytes and large.memory_bytes:
            growth.append((large.memory_bytes / small.memory_bytes, most))
    return Report(
        f"Importing {map.name}",
        ("", "PBF file", "CPU", "Memory", "Buildings", "Parked"),
        [
            (
                name,
                f"{cost.file_bytes / 1e6:.1f} MB",
                f"{cost.cpu_s:.1f} s",
                "unavailable" if cost.memory_bytes is None else f"{cost.memory_bytes / 1e6:.0f} MB",
                f"{cost.buildings:,}",
                f"{cost.bays:,}",
            )
            for name, cost in costs.items()
        ],
        {name: asdict(cost) for name, cost in costs.items()},
        all(ratio <= most for ratio, most in growth),
        "Each import, with saving, runs in a new process. Memory is its peak, less what Python and "
        f"the libraries took before. Ten copies may take {MOST_TIME_GROWTH:g} times the time "
        f"and {MOST_GROWTH:g} times the memory of one, and "
        f"the crop from 100 may take {MOST_CROP_GROWTH:g} times the memory of that from 10.",
    )
