"""Adds missions, buildings to enter and containers to a level, in order of their claim to space."""

from dataclasses import dataclass, field
from itertools import count, cycle
from random import Random
from typing import Any

import numpy as np
import shapely
from msgspec.structs import replace

from wingmirror.level.format import (
    AnyLevel,
    Container,
    Door,
    DoorLock,
    Lot,
    Mission,
    MissionKind,
    Spawn,
    Stock,
)
from wingmirror.level.shapes import dots, heading, point
from wingmirror.level.sites import interiors, outdoors
from wingmirror.level.sites.outdoors import BerthNeeds
from wingmirror.level.sites.survey import DrivableStreets, ShapeLayer, SiteSurvey

# For each driving mission: what its start needs, what its goal needs, and their ideal distance.
_DRIVES: dict[MissionKind, tuple[BerthNeeds, BerthNeeds, float]] = {
    "haul": (
        BerthNeeds(-1.8, 12.2, 4.0, 15.0, {"loading_dock": 0, "car_park": 0, "dealer": 300}),
        # The van pulls the trailer in, so it stands on the far side from the street.
        BerthNeeds(
            -5.5, 2.0, 5.0, 9.0, {"loading_dock": 0, "car_park": 900, "dealer": 1100}, stays=False
        ),
        360.0,
    ),
    "steal": (
        BerthNeeds(-2.6, 2.6, 3.6, 7.5, {"dealer": 0, "car_park": 900, "loading_dock": 1100}),
        BerthNeeds(
            -2.5, 2.5, 4.0, 9.0, {"car_park": 0, "loading_dock": 300, "driveway": 500}, stays=False
        ),
        320.0,
    ),
}
# The least and the most metres from a mission's start to its contact.
_CONTACT = {"steal": (14.0, 60.0), "haul": (10.0, 60.0), "break_in": (40.0, 90.0)}
# In choosing the warehouse, a building with no loading dock counts as this many metres further.
_DOCK_WORTH = 400.0
# Each metre of height above `_WAREHOUSE_HEIGHT` counts as this many metres further.
_LOW_WORTH = 15.0
_WAREHOUSE_HEIGHT = 12.0
# One building in `_ONE_IN` can be entered, plus `_FEW` in every level, up to `_MOST` in all.
_ONE_IN, _FEW, _MOST = 45, 4, 80
# The buildings to enter take their lock and their containers' stocks from this list, in turn.
_ROOMS: tuple[tuple[DoorLock, tuple[Stock, ...]], ...] = (
    ("none", ("supplies", "tools")),
    ("key", ("weapons", "supplies")),
    ("keypad", ("weapons", "tools")),
    ("none", ("supplies",)),
)
# This many buildings are tried for each one wanted, which bounds the time on a large map.
_TRIES = 8


@dataclass(slots=True)
class _Furnishing:
    """The state of one call to `furnish`."""

    survey: SiteSurvey
    random: Random
    # The parts that the level gains, by its field, and the buildings that become hollow.
    parts: dict[str, list[Any]] = field(default_factory=dict)
    hollow: set[int] = field(default_factory=set)
    sites: set[str] = field(default_factory=set)

    def add(self, **parts: list[Any]) -> None:
        for name, more in parts.items():
            self.parts.setdefault(name, []).extend(more)

    def new_site(self, stem: str) -> str:
        """Return a site name that is not yet in use, such as "warehouse 2"."""
        site = next(name for n in count(1) if (name := f"{stem} {n}") not in self.sites)
        self.sites.add(site)
        return site


def furnish(level: AnyLevel, seed: int = 0, *, within: float = np.inf) -> AnyLevel:
    """Return the level with missions, buildings to enter and containers, wherever it has room.

    What it has already is kept, and it gets no second mission of a kind. If there is room, the
    missions start `within` that many metres of the first spawn, even in the wrong sort of lot.
    """
    furnishing = _Furnishing(SiteSurvey(level), Random(f"sites {seed}"))
    for parts in (level.doors, level.cameras, level.terminals, level.containers, level.missions):
        furnishing.sites.update(part.site for part in parts)
    _add_starting_containers(furnishing)
    had = {mission.kind for mission in level.missions}
    for kind in _DRIVES:
        if kind not in had and not _add_driving_mission(furnishing, kind, within):
            # A crop may cut its one-way streets, so that hardly any of them lead round again.
            survey = furnishing.survey
            streets = DrivableStreets(level, survey.home, obey_rules=False)
            if len(streets) > len(survey.streets):
                survey.streets = streets
                _add_driving_mission(furnishing, kind, within)
    if "break_in" not in had:
        _add_break_in(furnishing, within)
    _open_buildings(furnishing)
    buildings = tuple(
        replace(building, hollow=True) if index in furnishing.hollow else building
        for index, building in enumerate(level.buildings)
    )
    gains = {name: (*getattr(level, name), *parts) for name, parts in furnishing.parts.items()}
    return replace(level, buildings=buildings, **gains)


def _add_starting_containers(furnishing: _Furnishing) -> None:
    """Put weapons and tools in view of the first spawn.

    Friends start in the first eight spawns, so a second pair serves the far end of a long line.
    """
    spawns = furnishing.survey.level.spawns[:8] or (Spawn((0.0, 0.0)),)
    apart = abs(complex(*spawns[-1].at) - complex(*spawns[0].at))
    stocks: tuple[Stock, ...] = ("weapons", "tools")
    for spawn in (spawns[0], spawns[-1]) if apart > 20 else spawns[:1]:
        for stock in stocks:
            if spot := outdoors.spot_in_view(furnishing.survey, spawn):
                furnishing.add(containers=[Container(spot.at, spot.heading, stock)])


def _add_driving_mission(furnishing: _Furnishing, kind: MissionKind, within: float) -> bool:
    """Add a `steal` or `haul` mission, and return whether there was room for all its places."""
    at_start, at_goal, distance = _DRIVES[kind]
    survey, slacks = furnishing.survey, dict.fromkeys((within, 1.5 * within, np.inf))
    berths = (outdoors.berth_near(survey, at_start, survey.home, 0.0, None, s) for s in slacks)
    start = next(filter(None, berths), None)
    goal = start and outdoors.berth_near(furnishing.survey, at_goal, start.at, distance, start.lot)
    if start and goal:
        contact = outdoors.spot_near(furnishing.survey, start.at, *_CONTACT[kind])
        if contact:
            pose = Spawn(point(start.at), heading(start.out))
            furnishing.add(missions=[Mission(kind, contact, pose, point(goal.at))])
            furnishing.add(
                lots=[berth.lot for berth in (start, goal) if isinstance(berth.lot, Lot)]
            )
            return True
    return False


def _add_break_in(furnishing: _Furnishing, within: float) -> None:
    """Turn the best building near the start into a warehouse, and add a mission to rob it."""
    survey, level = furnishing.survey, furnishing.survey.level
    shapes = survey.buildings
    least_area = interiors.WAREHOUSE.width * interiors.WAREHOUSE.least_depth
    docks = ShapeLayer(survey.lots.shapes[[lot.use == "loading_dock" for lot in level.lots]])
    heights = np.array([building.height for building in level.buildings])
    costs = shapely.distance(shapes, dots(survey.home)) + _DOCK_WORTH * docks.clear(shapes, 3.0)
    costs += _LOW_WORTH * (heights - _WAREHOUSE_HEIGHT).clip(0)
    order = np.lexsort((costs, shapely.distance(shapes, dots(survey.home)) > within))
    for index in order[shapely.area(shapes[order]) > least_area][: 25 * _TRIES].tolist():
        entrance = interiors.entrance_to(survey, index, interiors.WAREHOUSE)
        contact = entrance and outdoors.spot_near(survey, entrance.at, *_CONTACT["break_in"])
        if entrance and contact:
            site = furnishing.new_site("warehouse")
            inside = interiors.lay_out_warehouse(survey, entrance, site)
            furnishing.hollow.add(index)
            furnishing.add(
                walls=inside.walls,
                doors=inside.doors,
                cameras=inside.cameras,
                terminals=[inside.terminal],
                containers=[inside.note],
                missions=[Mission("break_in", contact, inside.safe, contact.at, site)],
            )
            return


def _open_buildings(furnishing: _Furnishing) -> None:
    """Make some buildings enterable, preferring low ones and those near the start."""
    survey, buildings = furnishing.survey, furnishing.survey.level.buildings
    wanted = min(_FEW + len(buildings) // _ONE_IN, _MOST)
    costs = shapely.distance(survey.buildings, dots(survey.home)) + 150
    costs *= [max(b.height, _WAREHOUSE_HEIGHT) * furnishing.random.random() for b in buildings]
    opened, rooms = 0, cycle(_ROOMS)
    for index in np.argsort(costs, kind="stable")[: wanted * _TRIES].tolist():
        if opened < wanted and (entrance := interiors.entrance_to(survey, index, interiors.ROOM)):
            _open(furnishing, entrance, *next(rooms))
            opened += 1


def _open(
    furnishing: _Furnishing, entrance: interiors.Entrance, lock: DoorLock, stocks: tuple[Stock, ...]
) -> None:
    """Add a building's door and containers.

    The door is locked only if there is somewhere near it to keep its key or its code.
    """
    hidden = (
        None if lock == "none" else outdoors.spot_near(furnishing.survey, entrance.at, 7.0, 30.0)
    )
    site, door = furnishing.new_site("building"), entrance.pose(0)
    furnishing.hollow.add(entrance.building)
    furnishing.add(doors=[Door(door.at, door.heading, lock if hidden else "none", site)])
    if hidden:
        opener: Stock = "key" if lock == "key" else "note"
        furnishing.add(containers=[Container(hidden.at, hidden.heading, opener, site)])
    for stock, left in zip(stocks, (1.4, -1.4), strict=False):
        spot = entrance.pose(entrance.depth - 0.5, left)
        furnishing.add(containers=[Container(spot.at, spot.heading, stock, site)])
