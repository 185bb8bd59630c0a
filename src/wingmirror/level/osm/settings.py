"""The limits of an import, and the measurements that a map leaves open."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ImportLimits:
    # Metres to a side, which with its margin fits the coordinates of a level.
    widest: float = 15_000.0
    # Objects held at once. More would not fit in a level, and would take long to say so.
    nodes: int = 1_000_000
    ways: int = 250_000
    # Bytes of XML, once decompressed, that are read without a box to crop them to.
    xml_bytes: int = 500_000_000
    # Parked vehicles, which leaves most of a world's ids to everything else.
    bays: int = 20_000
    # Mapped pieces, which leaves room in a level for planted trees.
    pieces: int = 40_000
    # Metres of streets and paths. With their kerbs, more would have too many points for a level.
    highways: float = 1_500_000.0


@dataclass(frozen=True, slots=True)
class TownSettings:
    # Metres round a cropping box within which a way needs a node to be noticed.
    catchment: float = 300.0
    # Metres from the map's edge to the terrain's at least, which is room to turn round in, and from
    # there back to the boundary wall.
    margin: float = 24.0
    wall_inset: float = 4.0
    wall_height: float = 3.0
    # Metres to a cell of flat terrain, and the least of one that has water to dig.
    cell: float = 32.0
    fine_cell: float = 8.0
    # Metres. The narrowest lane is what two trucks need to pass in a bend.
    lane_width: float = 3.25
    narrow_lane: float = 3.0
    single_lane: float = 3.75
    service_width: float = 3.6
    aisle_width: float = 5.6
    path_width: float = 2.8
    promenade_width: float = 6.0
    pavement_width: float = 3.0
    # Metres to each side of a turn's line that are tarmac: half a truck, and its swing.
    swept: float = 2.1
    # Metres of radius to which a bend is rounded.
    bend_radius: float = 10.0
    # Metres. A shorter stretch with lanes or a limit of its own takes its neighbour's.
    shortest_stretch: float = 50.0
    # Metres. A tunnel up to this long only passes under something, and comes to the surface.
    longest_underpass: float = 150.0
    # Metres of a storey, and under an arch: a truck with room to spare.
    storey: float = 3.2
    headroom: float = 4.0
    # Metres. Water lies this far above the ground, and away from its shores is this deep.
    water_surface: float = 0.05
    water_depth: float = 4.0
    # The share of bays that are taken, so that streets do not look gridlocked.
    occupancy: float = 0.8
    # Players start beside this many parked cars. A map with fewer at the kerb is given more.
    spawns: int = 32
    # Metres of lane for each ambient car and of footway for each person, and the most of each:
    # as in the generated city.
    lane_per_car: float = 130.0
    footway_per_person: float = 50.0
    most_traffic: int = 200
    most_crowd: int = 400


LIMITS = ImportLimits()
TOWN = TownSettings()
