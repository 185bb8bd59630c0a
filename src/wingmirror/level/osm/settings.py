"""The limits of an import, and the dimensions to use where a map does not give them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ImportLimits:
    """The most that an import accepts or keeps."""

    # The longest side in metres, which with its margin fits the coordinates of a level.
    widest: float = 15_000.0
    # The most objects in memory. More would not fit in a level, and it would take long to find out.
    nodes: int = 1_000_000
    ways: int = 250_000
    # The most bytes of XML, once decompressed, that are read without a box to crop them to.
    xml_bytes: int = 500_000_000
    # The most bytes of JSON, which is held in memory whole, with a box or without.
    json_bytes: int = 200_000_000
    # The most parked vehicles, which leaves most of a world's ids to everything else.
    bays: int = 20_000
    # The most mapped pieces, which leaves room in a level for planted trees.
    pieces: int = 40_000
    # The most metres of streets and paths. With their kerbs, more would be too many points.
    highways: float = 1_500_000.0


@dataclass(frozen=True, slots=True)
class TownSettings:
    """The dimensions of an imported town. Lengths are in metres."""

    # A way is noticed only if it has a node within this distance of the cropping box.
    catchment: float = 300.0
    # The terrain reaches at least `margin` beyond the map, which leaves room to turn round. The
    # boundary wall stands `wall_inset` inside the terrain's edge.
    margin: float = 24.0
    wall_inset: float = 4.0
    wall_height: float = 3.0
    # The cell size of flat terrain, and the smallest cell size of terrain with water to dig.
    cell: float = 32.0
    fine_cell: float = 8.0
    # These are widths. The narrowest lane is what two trucks need to pass in a bend.
    lane_width: float = 3.25
    narrow_lane: float = 3.0
    single_lane: float = 3.75
    service_width: float = 3.6
    aisle_width: float = 5.6
    path_width: float = 2.8
    promenade_width: float = 6.0
    pavement_width: float = 3.0
    # The tarmac reaches this far to each side of a turn's line: half a truck, plus its swing.
    swept: float = 2.1
    # The ground that a railway or a tram line takes is this wide.
    track_width: float = 3.2
    # Nobody walks or parks this near to a motorway's edge.
    verge: float = 5.0
    # Bends are rounded to this radius.
    bend_radius: float = 10.0
    # A stretch that is shorter than this takes its neighbour's lanes and speed limit.
    shortest_stretch: float = 50.0
    # A tunnel up to this long only passes under something, and is brought to the surface.
    longest_underpass: float = 150.0
    # The height of a storey, and the height under an arch, which fits a truck with room to spare.
    storey: float = 3.2
    headroom: float = 4.0
    # Water lies this far above the ground, and away from its shores it is this deep.
    water_surface: float = 0.05
    water_depth: float = 4.0
    # The share of bays that are taken, so that streets do not look gridlocked.
    occupancy: float = 0.8
    # Players start beside this many parked cars. A map with fewer at the kerb is given more.
    spawns: int = 32
    # A mission starts within this distance of the players, if there is room for it.
    short_drive: float = 300.0
    # The length of lane per ambient car and of footway per walker, and the most of each. These
    # match the generated city.
    lane_per_car: float = 130.0
    footway_per_person: float = 50.0
    most_traffic: int = 200
    most_crowd: int = 400


LIMITS = ImportLimits()
TOWN = TownSettings()
