"""Tables of a level's buildings and of their walls, with the style that each is drawn in."""

import zlib
from itertools import pairwise

import numpy as np
import shapely

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.shaders import (
    STOREY,
    WINDOW_BAY,
    BuildingStyle,
    WallFront,
    WallMaterial,
)
from wingmirror.level import Level
from wingmirror.level.ground import ground_height
from wingmirror.level.prisms import FOOTING
from wingmirror.level.shapes import dots, lines_of, places, polygons_of
from wingmirror.viewer.render.colours import from_hex

# The heights (m) and areas (m²) that decide a building's style.
_HOUSE_HEIGHT, _HOUSE_AREA, _SHED_HEIGHT, _LOW, _TOWER_HEIGHT = 9.0, 240.0, 8.5, 12.5, 30.0
_STORE_AREA = 700.0
_CORNICE = 0.5
# A wall is a street front if it faces a road within this many metres.
_STREET_RANGE = 26.0
# After this many bays, walls get no awnings or balconies, which bounds the number of triangles.
_MAX_DRESSED_BAYS = 60_000
_STYLES = {
    "house": BuildingStyle.HOUSE,
    "flats": BuildingStyle.FLATS,
    "office": BuildingStyle.OFFICE,
    "shop": BuildingStyle.STORE,
    "shed": BuildingStyle.SHED,
    "church": BuildingStyle.CHURCH,
    "station": BuildingStyle.STATION,
    "civic": BuildingStyle.CIVIC,
    "plain": BuildingStyle.PLAIN,
    "statue": BuildingStyle.PLAIN,
}
# The width of a window bay and the height of a storey, in the styles that have larger ones.
_CELLS = {
    BuildingStyle.CHURCH: (4.4, 10.0),
    BuildingStyle.STATION: (4.0, 9.0),
    BuildingStyle.CIVIC: (3.4, 4.4),
}
# No paint is quite black or quite white. These bound a mapped colour, in linear light.
_DARKEST, _LIGHTEST = 0.035, 0.88
# A sign belongs to the wall that is within this many metres of it.
SIGN_SLACK = 0.3


class BuildingTable:
    """Arrays with a row for each building: its footprint, heights, style and colour."""

    def __init__(self, level: Level) -> None:
        self.parts = parts = level.buildings
        self.footprints = np.asarray(shapely.orient_polygons(polygons_of(parts)))
        self.heights = np.array([part.height for part in parts])
        self.hollow = np.array([part.hollow for part in parts], bool)
        clearances = np.array([part.clearance for part in parts])
        # The look comes from the footprint, so that every player sees the same building.
        self.seeds = np.array([zlib.crc32(repr(p.outline).encode()) % 997 for p in parts], np.intp)

        outlines = shapely.get_exterior_ring(self.footprints)
        corners, owners = shapely.get_coordinates(outlines, return_index=True)
        ground = ground_height(level.terrain, corners[:, 0], corners[:, 1])
        self.floors, lowest = np.full(len(parts), -np.inf), np.full(len(parts), np.inf)
        np.maximum.at(self.floors, owners, ground)
        np.minimum.at(lowest, owners, ground)
        self.raised = clearances > 0
        self.bottoms = np.where(self.raised, self.floors + clearances, lowest - FOOTING)
        self.roofs = self.floors + self.heights
        self.eaves = self.roofs - np.minimum(_CORNICE, (self.heights - clearances) / 4)
        self.roof_shapes = np.array([part.roof for part in parts])
        self.shaped = ~np.isin(self.roof_shapes, ("any", "flat"))
        materials = np.array([part.material for part in parts])
        self.materials = np.array([WallMaterial.__members__.get(m.upper(), 0) for m in materials])

        self.styles = self._styles(level, materials)
        is_plain = self.styles == BuildingStyle.PLAIN
        self.eaves[is_plain] = self.roofs[is_plain]
        self.bay_widths, storey = np.array(
            [_CELLS.get(style, (WINDOW_BAY, STOREY)) for style in self.styles]
        ).T
        # A church and a station are halls, whatever their number of floors.
        given = np.array([part.storeys for part in parts]) * (storey < 5)
        guessed = np.maximum(np.round((self.eaves - self.floors) / storey), 1)
        self.storeys = np.where(given, given, guessed)
        # Shutters are made up, so a real town, with its real shops, gets none.
        self.has_shutters = not level.signs
        self.colours = self.pick(palette.FACADES)
        for style, table in (
            (BuildingStyle.TOWER, palette.TOWER_WALLS),
            (BuildingStyle.SHED, palette.SHED_WALLS),
        ):
            self.colours[self.styles == style] = self.pick(table)[self.styles == style]
        for which, table in (
            (
                (self.styles >= BuildingStyle.CHURCH) | np.isin(materials, ("stone", "concrete")),
                palette.STONES,
            ),
            (materials == "brick", palette.BRICKS),
        ):
            self.colours[which] = self.pick(table)[which]
        self.colours = painted([part.colour for part in parts], self.colours)

    def pick(self, table: np.ndarray) -> np.ndarray:
        """Return an entry of the table for each building, chosen by its seed."""
        return table.take(self.seeds % len(table), axis=0)

    def _styles(self, level: Level, materials: np.ndarray) -> np.ndarray:
        heights, areas = self.heights, shapely.area(self.footprints)

        def beside(*uses: str) -> np.ndarray:
            lots = shapely.STRtree(polygons_of([lot for lot in level.lots if lot.use in uses]))
            near = lots.query(self.footprints, "dwithin", 4.0)[0]
            return np.isin(np.arange(len(heights)), near) & (heights < _LOW)

        dice = self.seeds // 10 % 4
        dice[self.shaped] = 1
        choices = {
            BuildingStyle.SHED: beside("loading_dock") | self.hollow & (heights < _LOW),
            BuildingStyle.HOUSE: (heights < _HOUSE_HEIGHT) & (areas < _HOUSE_AREA),
            BuildingStyle.STORE: beside("dealer") | beside("car_park") & (areas > _STORE_AREA),
            BuildingStyle.TOWER: (heights > _TOWER_HEIGHT) & (dice > 0),
            BuildingStyle.OFFICE: (heights > _TOWER_HEIGHT) | (heights > _LOW) & (dice == 0),
        }
        others = np.where(heights < _SHED_HEIGHT, BuildingStyle.SHED, BuildingStyle.FLATS)
        guessed = np.select(list(choices.values()), list(choices), others)
        if level.signs:
            # In a real town, a hut with pavement all round it is a kiosk and not a house.
            huts = np.flatnonzero(guessed == BuildingStyle.HOUSE)
            rims = shapely.buffer(self.footprints[huts], 1.0, join_style="mitre")
            corners, owners = shapely.get_coordinates(rims, return_index=True)
            paved = touched(np.asarray(shapely.points(corners)), polygons_of(level.pavements))
            shares = np.bincount(owners, paved, len(huts)) / shapely.get_num_coordinates(rims)
            guessed[huts[shares > 0.7]] = BuildingStyle.STORE
        given = np.array([_STYLES.get(part.use, -1) for part in self.parts])
        styles = np.where(given < 0, guessed, given)
        styles[(styles == BuildingStyle.HOUSE) & (heights > _LOW)] = BuildingStyle.FLATS
        styles[(materials == "glass") & (styles != BuildingStyle.PLAIN)] = BuildingStyle.TOWER
        return styles


def painted(codes: list[str], usual: np.ndarray) -> np.ndarray:
    """Return the colours that the level gives, and the usual ones where it gives none."""
    colours = np.array(usual, np.float32)
    for row, code in enumerate(codes):
        if code:
            colours[row] = np.clip(from_hex(code[1:]), _DARKEST, _LIGHTEST)
    return colours


class WallTable:
    """Arrays with a row for each outside wall, which runs anticlockwise round its building."""

    def __init__(self, level: Level, buildings: BuildingTable) -> None:
        footprints = shapely.remove_repeated_points(buildings.footprints, 1e-3)
        rings, ring_owners = shapely.get_rings(footprints, return_index=True)
        corners, ring_of = shapely.get_coordinates(rings, return_index=True)
        firsts = np.flatnonzero(ring_of[1:] == ring_of[:-1])
        ring_of = ring_of[firsts]
        self.owners = ring_owners[ring_of]
        self.starts, self.ends = corners[firsts], corners[firsts + 1]
        self.lengths = np.maximum(np.linalg.norm(self.ends - self.starts, axis=1), 1e-9)
        self.along = (self.ends - self.starts) / self.lengths[:, None]
        self.outward = self.along[:, ::-1] * (1, -1)

        following = np.arange(1, len(firsts) + 1)
        is_last = np.diff(ring_of, append=-1) != 0
        following[is_last] = np.searchsorted(ring_of, ring_of[is_last])
        # A mitre is how a wall's end moves when all walls move a metre outward. Sharp corners are
        # capped.
        turns = (self.outward * self.outward[following]).sum(axis=1, keepdims=True)
        self.end_mitres = (self.outward + self.outward[following]) / np.maximum(1 + turns, 0.3)
        self.start_mitres = np.empty_like(self.end_mitres)
        self.start_mitres[following] = self.end_mitres

        # A wall has a whole number of window bays, so that no window is cut by a corner.
        self.bays = np.floor(self.lengths / buildings.bay_widths[self.owners] + 0.3)
        # The many narrow sides of a tower or an apse still get a window each.
        self.bays[
            (buildings.styles[self.owners] == BuildingStyle.CHURCH)
            & (self.bays == 0)
            & (self.lengths > 1.6)
        ] = 1
        self.lines = np.asarray(shapely.linestrings(np.stack([self.starts, self.ends], axis=1)))
        self.fronts, self.is_free = self._surroundings(level, buildings)

    def _surroundings(
        self, level: Level, buildings: BuildingTable
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what each wall has at ground level, and whether it stands clear of neighbours."""
        middles = (self.starts + self.ends) / 2

        def meets(shapes: np.ndarray, reach: float) -> np.ndarray:
            ends = np.stack([middles + self.outward * 0.02, middles + self.outward * reach], axis=1)
            return touched(np.asarray(shapely.linestrings(ends)), shapes)

        roads = lines_of(level.roads)
        lots = polygons_of([lot for lot in level.lots if lot.use not in ("street", "driveway")])
        is_free = ~meets(buildings.footprints, 3.0) & ~buildings.raised[self.owners]
        on_street = (meets(roads, _STREET_RANGE) | meets(lots, 5.0)) & is_free & (self.bays > 1)
        fronts = np.where(on_street, WallFront.DOORS, WallFront.WINDOWS)
        if level.signs:
            boards = shapely.STRtree(dots(places(sign.at for sign in level.signs)))
            fronts[on_street] = WallFront.ENTRANCES
            fronts[boards.query(self.lines, "dwithin", SIGN_SLACK)[0]] = WallFront.SIGNED
        return np.where(buildings.hollow[self.owners], WallFront.BLANK, fronts), is_free

    def band(self, which: np.ndarray, *profile: tuple[float, np.ndarray]) -> np.ndarray:
        """Return the quads of a moulding along the chosen walls.

        Each point of its profile is a distance out from the wall, and a height for each wall.
        """
        rims = [
            np.stack(
                [
                    np.column_stack([self.starts + self.start_mitres * out, z])[which],
                    np.column_stack([self.ends + self.end_mitres * out, z])[which],
                ],
                axis=1,
            )
            for out, z in profile
        ]
        return np.concatenate([np.hstack([low, high[:, ::-1]]) for low, high in pairwise(rims)])

    def each_bay(self, which: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each bay of the chosen walls: its wall, its number along it, and its centre."""
        bays = self.bays * which
        walls, numbers = counted(bays * (bays.cumsum() <= _MAX_DRESSED_BAYS))
        shares = (numbers + 0.5) / self.bays[walls]
        return (
            walls,
            numbers,
            self.starts[walls] + (self.ends - self.starts)[walls] * shares[:, None],
        )


def touched(small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Return a mask of the small shapes that intersect any of the large ones.

    The small shapes go in the tree, so that each large shape is prepared only once.
    """
    tree, found = shapely.STRtree(small), np.zeros(len(small), bool)
    for shape in large:
        found[tree.query(shape, "intersects")] = True
    return found


def counted(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each index repeated by its count, and a running number from 0 within each index."""
    indices = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    return indices, np.arange(len(indices)) - np.searchsorted(indices, indices)
