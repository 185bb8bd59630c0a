"""Imports a map file as a level: reads it, builds the town, and adds missions and trees."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.errors import GEOSException

from wingmirror.columns import Floats
from wingmirror.errors import WingmirrorError
from wingmirror.level.checks import MAX_PARTS, MAX_POINTS, size_faults
from wingmirror.level.decoding import LevelError, check_level
from wingmirror.level.format import RoadSide, Terrain
from wingmirror.level.level import Level
from wingmirror.level.osm.bounds import Bounds
from wingmirror.level.osm.building_tags import is_building
from wingmirror.level.osm.driving_side import driving_side
from wingmirror.level.osm.estimate import expected_points
from wingmirror.level.osm.extract import Extract, OsmWay
from wingmirror.level.osm.features import features_of
from wingmirror.level.osm.highways import highways_of, is_drivable
from wingmirror.level.osm.reading import Progress, check_size, read_map
from wingmirror.level.osm.settings import LIMITS, TOWN
from wingmirror.level.osm.shape_ops import ShapeIndex
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags
from wingmirror.level.osm.town import TownBuilder
from wingmirror.level.sites import furnish
from wingmirror.level.sites.trees import TREES, plant_trees

CREDIT = "© OpenStreetMap contributors, ODbL (openstreetmap.org/copyright)"
# This many metres beyond a map's bounds are kept, so that the buildings on its edge stay whole.
_FRINGE = 40.0
# The shifts of the map to try, in degrees. GEOS, Shapely's geometry library, fails on some edges
# that coincide exactly, and a few millimetres undo that.
_SHIFTS = (0.0, 2.3e-8, -3.7e-8)


class _ImportJob(NamedTuple):
    path: Path
    extract: Extract
    bbox: Bounds | None
    drive_on: RoadSide | None
    seed: int
    progress: Progress


def import_map(
    path: str | PathLike[str],
    *,
    bbox: Bounds | None = None,
    drive_on: RoadSide | None = None,
    name: str | None = None,
    seed: int = 0,
    progress: Progress = lambda doing, share: None,
) -> tuple[Level, Summary]:
    """Return a level made from an OpenStreetMap file, and a summary of what was used.

    The same map and seed always give the same level. `progress` is called with what is being done
    and the share of that which is finished. Without `drive_on`, the side of the road is taken from
    the map. A bad map raises WingmirrorError.
    """
    path = Path(path)
    if drive_on not in ("left", "right", None):
        raise WingmirrorError(f"drive_on is {drive_on!r}; give 'left' or 'right'")
    if name is not None and not (len(name) <= 100 and name.isprintable()):
        raise WingmirrorError(f"name is {name!r:.40}; give up to 100 printable characters")
    if bbox is not None:
        bbox = Bounds.parse(",".join(map(str, bbox)))
        check_size(bbox, "the box")
    extract = read_map(path, bbox, progress)
    bounds = bbox or _bounds_of(extract)
    if bounds is None:
        raise _roadless(path, extract.declared, bbox)
    check_size(bounds, f"{path}: the map")
    blank = Terrain((0, 0), 1, ((0, 0), (0, 0)))
    start = Level(name or _name_of(path), blank, credit=CREDIT)
    for shift in _SHIFTS:
        try:
            frame = Bounds(*(degrees + shift for degrees in bounds))
            return _built(start, _ImportJob(path, extract, bbox, drive_on, seed, progress), frame)
        except GEOSException as error:
            cause = error
    raise WingmirrorError(
        f"{path}: some shapes of the map could not be joined ({cause}); "
        "choose another part with --bbox WEST,SOUTH,EAST,NORTH"
    )


def _built(start: Level, job: _ImportJob, bounds: Bounds) -> tuple[Level, Summary]:
    """Return the level within `bounds`, and its summary. `start` has the name and the credit."""
    path, extract, bbox, drive_on, seed, progress = job
    summary = Summary()
    summary.skipped["objects: deleted"] += len(extract.deleted)
    progress("Sorting the map's objects", 0)
    features = features_of(extract, bounds, summary)
    ways = highways_of(features, summary)
    if not ways.streets:
        raise _roadless(path, extract.declared, bbox)
    length = sum(way.shape.length for way in (*ways.streets, *ways.services, *ways.paths))
    if length > LIMITS.highways:
        raise _too_much(path, f"it has over {LIMITS.highways / 1000:,.0f} km of streets and paths")
    if sum(is_building(area.tags) for area in features.areas) > MAX_PARTS:
        raise _too_much(path, f"it has over {MAX_PARTS:,} buildings")
    if (points := expected_points(features, ways)) > MAX_POINTS:
        raise _too_much(
            path, f"it would have about {round(points, -3):,} points, over {MAX_POINTS:,}"
        )

    def check_counts(level: Level) -> None:
        for fault in size_faults(level):
            raise _too_much(path, fault.partition(";")[0])

    start = replace(start, drive_on=driving_side(features, ways.streets, drive_on, summary))
    level = TownBuilder(start, features, ways, summary).build(seed, progress, check_counts)
    progress("Placing the missions", 0)
    level = _furnished(level, seed, summary)
    try:
        check_level(level)
    except LevelError as error:
        raise _too_much(path, error.faults[0].partition(";")[0]) from None
    summary.taken.update(
        {
            "streets": len(ways.streets),
            "service ways": len(ways.services),
            "paths": len(ways.paths),
            "bodies of water": len(level.waters),
            "parked vehicles": sum(len(lot.bays) for lot in level.lots),
            "spawn points": len(level.spawns),
            "missions": len(level.missions),
        }
    )
    return level, Summary(+summary.taken, +summary.skipped, +summary.adjusted)


def _furnished(level: Level, seed: int, summary: Summary) -> Level:
    """Return the level with missions and more trees.

    The mapped trees are set aside meanwhile: they line so many streets that they would leave no
    room for the missions.
    """
    trees = [piece for piece in level.pieces if piece.kind == "tree"]
    others = tuple(piece for piece in level.pieces if piece.kind != "tree")
    level = furnish(replace(level, pieces=others), seed, within=TOWN.short_drive)
    small = [door.at for door in level.doors] + [chest.at for chest in level.containers]
    small += [job.contact.at for job in level.missions]
    jobs = (at for job in level.missions for at in (job.start.at, job.goal))
    needed = ShapeIndex(
        [shapely.Point(at).buffer(TREES.from_props) for at in small]
        + [shapely.Point(at).buffer(TREES.from_missions) for at in jobs]
    )
    kept = [tree for tree in trees if not needed.touching(shapely.Point(tree.at))]
    summary.taken["trees"] = len(kept)
    summary.skipped["trees: in a mission's or a door's way"] += len(trees) - len(kept)
    planted = plant_trees(replace(level, pieces=(*others, *kept)))
    added = len(planted.pieces) - len(others) - len(kept)
    summary.adjusted["trees planted in parks, gardens and streets"] += added
    return planted


def _bounds_of(extract: Extract) -> Bounds | None:
    """Return the bounds to import, or None if the map has no roads.

    They are those that the file states, if those fit in a level and hold a road. Otherwise they are
    the bounds of the map's roads and buildings.
    """

    def places(ways: Iterable[OsmWay]) -> Floats:
        nodes = (extract.nodes.get(ref) for way in ways for ref in way.refs)
        return np.array([node.degrees for node in nodes if node is not None]).reshape(-1, 2)

    roads = places(way for way in extract.ways.values() if is_drivable(way.tags))
    if not len(roads):
        return None
    if extract.declared is not None:
        stated = extract.declared.grown(_FRINGE)
        within = (np.abs(stated.project(roads)) < np.divide(stated.size, 2)).all(axis=1)
        if within.any() and max(stated.size) <= LIMITS.widest:
            return stated
    # Rivers, forests and railways may run on for miles, and so do not count.
    relations = [each for each in extract.multipolygons.values() if _is_of_a_town(each.tags)]
    members = {ref for relation in relations for ref, _ in relation.members}
    built = places(w for n, w in extract.ways.items() if n in members or _is_of_a_town(w.tags))
    spots = [node.degrees for node in extract.nodes.values() if _is_of_a_town(node.tags)]
    return Bounds.around(np.concatenate([roads, built, np.reshape(spots, (-1, 2))])).grown(_FRINGE)


def _is_of_a_town(tags: Tags) -> bool:
    return "building" in tags or "amenity" in tags or "shop" in tags


def _too_much(path: Path, cause: str) -> WingmirrorError:
    return WingmirrorError(
        f"{path}: the map does not fit in a level, as {cause}; "
        "choose a smaller part with --bbox WEST,SOUTH,EAST,NORTH"
    )


def _roadless(path: Path, declared: Bounds | None, bbox: Bounds | None) -> WingmirrorError:
    if bbox is None:
        return WingmirrorError(
            f"{path}: the map has no roads to drive on; "
            "export an area with streets, and their nodes too"
        )
    covered = "" if declared is None else f", within the map's {declared}"
    return WingmirrorError(
        f"{path}: there are no roads in the box {bbox}; "
        f"give WEST,SOUTH,EAST,NORTH with longitude first{covered}"
    )


def _name_of(path: Path) -> str:
    words = path.name.partition(".")[0].replace("-", " ").replace("_", " ").title()
    return "".join(filter(str.isprintable, words))[:100].strip() or "Town"
