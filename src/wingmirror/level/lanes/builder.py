"""Builds the lane graph from a level's roads.

After the lanes are laid out and connected, those are removed on which traffic would meet head-on,
come to a dead end or be trapped. A *circuit* is a set of lanes that all lead to each other: a
strongly connected component of the graph.
"""

from collections.abc import Iterator

import numpy as np
import shapely
from msgspec.structs import replace

from wingmirror.level.format import Footway, LevelData, Point
from wingmirror.level.lanes.connectors import connect_all
from wingmirror.level.lanes.curves import as_points, stations
from wingmirror.level.lanes.graph import LANES, Lane, LaneGraph
from wingmirror.level.lanes.roads import Carriageway, DraftLane, carriageways, index_of, trim_roads
from wingmirror.level.shapes import lines_of, polygons_of


def lane_graph(level: LevelData) -> LaneGraph:
    """Return the lanes of a level, on its side of the road."""
    # Left-hand traffic is right-hand traffic in a mirror.
    mirrored = level.drive_on == "left"
    roads, footways = level.roads, level.footways
    solids = _obstacles(level)
    if mirrored:
        roads = tuple(replace(road, points=_mirror(road.points)) for road in roads)
        footways = tuple(Footway(_mirror(way.points)) for way in footways)
        solids = list(shapely.transform(solids, lambda points: points * (1, -1)))
    open_roads = (each for each in trim_roads(roads, footways) if not each.road.is_closed)
    ways = [way for trimmed in open_roads for way in carriageways(trimmed)]
    _drop_coinciding(ways)
    ways = [way for way in ways if way.lanes or way.trimmed.in_junction]
    _drop_connectors_over_lanes(ways, connect_all(ways, shapely.STRtree(solids)))
    streets = _keep_circuits([lane for way in ways for lane in way.lanes])
    owners = {lane: number for number, way in enumerate(ways) for lane in way.lanes}
    return LaneGraph(_numbered(streets, owners, mirrored))


def _obstacles(level: LevelData) -> list[shapely.Geometry]:
    """Return the shapes that a U-turn must keep clear of."""
    areas = (*(building for building in level.buildings if not building.clearance), *level.waters)
    bays = np.reshape([bay.at for lot in level.lots for bay in lot.bays], (-1, 2))
    return [*polygons_of(areas), *lines_of(level.walls), *np.asarray(shapely.points(bays))]


def _mirror(points: tuple[Point, ...]) -> tuple[Point, ...]:
    return tuple((x, -y) for x, y in points)


def _crossing(connectors: list[DraftLane]) -> dict[DraftLane, list[DraftLane]]:
    """Return, for each connector, those whose swept paths cross its own or merge with it."""
    crosses: dict[DraftLane, list[DraftLane]] = {connector: [] for connector in connectors}
    index, widths = index_of(connectors), np.array([connector.width for connector in connectors])
    lines = index.geometries
    first, second = index.query(lines, "dwithin", widths.max(initial=0))
    first, second = first[first < second], second[first < second]
    near = shapely.dwithin(lines[first], lines[second], (widths[first] + widths[second]) / 2)
    for a, b in zip(first[near].tolist(), second[near].tolist(), strict=True):
        # Vehicles from one lane are already in a queue, and only part ways here.
        if connectors[a].source is not connectors[b].source:
            crosses[connectors[a]].append(connectors[b])
            crosses[connectors[b]].append(connectors[a])
    return crosses


def _numbered(streets: list[DraftLane], owners: dict[DraftLane, int], mirrored: bool) -> list[Lane]:
    """Return the finished lanes, which refer to each other by index."""
    connectors = [connector for lane in streets for connector in lane.next]
    crosses = _crossing(connectors)
    numbers = {track: number for number, track in enumerate(streets + connectors)}
    return [
        Lane(
            as_points(track.path.conj() if mirrored else track.path),
            float(stations(track.path)[-1]),
            track.speed_limit,
            tuple(numbers[onward] for onward in track.next),
            track.junction,
            frozenset(numbers[other] for other in crosses.get(track, ())),
            owners.get(track),
        )
        for track in numbers
    ]


def _drop_coinciding(ways: list[Carriageway]) -> None:
    """Remove a lane wherever two roads share tarmac.

    The road with more lanes gives one up or, if they have as many, the shorter road does.
    """
    owners = [(way, lane) for way in ways for lane in way.lanes]
    index = index_of([lane for _, lane in owners])
    lines = index.geometries
    for a, b in sorted(index.query(lines, "dwithin", LANES.passing_room).T.tolist()):
        (first, _), (second, _) = pair = owners[a], owners[b]
        if a >= b or first.trimmed is second.trimmed:
            continue
        if all(lane in way.lanes for way, lane in pair):
            shared = shapely.intersection(lines[a], lines[b].buffer(LANES.passing_room)).length
            if shared > LANES.longest_overlap:
                way, lane = max(pair, key=lambda owner: _dispensability(owner[0]))
                way.lanes.remove(lane)


def _dispensability(way: Carriageway) -> tuple[int, float]:
    """Return a key that is larger for the carriageway that can better spare a lane."""
    return len(way.lanes), -way.trimmed.length


def _drop_connectors_over_lanes(ways: list[Carriageway], connectors: list[DraftLane]) -> None:
    """Remove each connector that runs over another road's lane, where cars may be queueing."""
    owners = {lane: way for way in ways for lane in way.lanes}
    lanes = [lane for lane, size in _largest_reachable_circuits(list(owners)).items() if size]
    lines = index_of(connectors).geometries
    for a, b in index_of(lanes).query(lines, "dwithin", LANES.passing_room).T.tolist():
        connector, source = connectors[a], connectors[a].source
        assert source is not None
        own = owners[source].trimmed, owners[connector.next[0]].trimmed
        if owners[lanes[b]].trimmed not in own and connector in source.next:
            source.next.remove(connector)


def _keep_circuits(lanes: list[DraftLane]) -> list[DraftLane]:
    """Return the street lanes from which traffic can go on for ever, with their best connectors."""
    lanes = _towards_the_largest(lanes)
    for lane in lanes:
        best = min(connector.rank for connector in lane.next)
        lane.next = [connector for connector in lane.next if connector.rank == best]
    return _towards_the_largest(lanes)


def _towards_the_largest(lanes: list[DraftLane]) -> list[DraftLane]:
    """Remove each connector that gives up the largest reachable circuit, and return the lanes left.

    Random routes would otherwise drain the town's traffic into any loop with a way in and none out.
    """
    largest = _largest_reachable_circuits(lanes)
    for lane in lanes:
        lane.next = [c for c in lane.next if largest[c.next[0]] == largest[lane]]
    least = min(LANES.least_circuit, max(largest.values(), default=0))
    return [lane for lane in lanes if largest[lane] and largest[lane] >= least]


def _largest_reachable_circuits(lanes: list[DraftLane]) -> dict[DraftLane, float]:
    """Return, for each lane, the metres of the largest circuit that it leads to, or zero."""
    largest: dict[DraftLane, float] = {}
    for component in _strongly_connected_components(lanes):
        beyond = [connector.next[0] for lane in component for connector in lane.next]
        own = sum(float(stations(lane.path)[-1]) for lane in component)
        size = max((largest.get(lane, own) for lane in beyond), default=0)
        largest.update(dict.fromkeys(component, size))
    return largest


def _strongly_connected_components(lanes: list[DraftLane]) -> Iterator[list[DraftLane]]:
    """Yield the components by Tarjan's algorithm, each after all those that it leads to."""
    lowest: dict[DraftLane, float] = {}
    stack: list[DraftLane] = []
    for root in lanes:
        if root in lowest:
            continue
        lowest[root] = len(stack)
        calls = [(root, len(stack), iter(root.next))]
        stack.append(root)
        while calls:
            lane, depth, rest = calls[-1]
            if fresh := next((c.next[0] for c in rest if c.next[0] not in lowest), None):
                lowest[fresh] = len(stack)
                calls.append((fresh, len(stack), iter(fresh.next)))
                stack.append(fresh)
                continue
            calls.pop()
            lowest[lane] = min([depth, *(lowest[c.next[0]] for c in lane.next)])
            if lowest[lane] == depth:
                component, stack[depth:] = stack[depth:], []
                lowest.update(dict.fromkeys(component, float("inf")))
                yield component
