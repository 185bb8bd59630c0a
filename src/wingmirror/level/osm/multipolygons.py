"""Assembles multipolygons with osmium, which handles every valid one, whatever its roles say."""

from collections.abc import Mapping, Sequence

import osmium
from shapely import Polygon

from wingmirror.level.osm.shape_ops import Shape, union, valid

# osmium works in degrees with seven decimals. At this scale its last digit is a centimetre.
_METRES_PER_DEGREE = 1e5

# A way's points, in metres.
Path = Sequence[complex]


def assembled(relations: Mapping[int, Sequence[Path]]) -> dict[int, Shape]:
    """Return the shape of each relation, given its ways. An invalid one is left out.

    osmium needs a sorted file with positive ids, which a map need not be. So the ways are written
    out afresh, in its text format OPL.
    """
    if not relations:
        return {}
    nodes: dict[complex, int] = {}
    ways: list[str] = []
    members = []
    for paths in relations.values():
        members.append(",".join(f"w{len(ways) + n}@" for n in range(1, len(paths) + 1)))
        ways += [",".join(f"n{nodes.setdefault(at, len(nodes) + 1)}" for at in p) for p in paths]
    degrees = (at / _METRES_PER_DEGREE for at in nodes)
    lines = [f"n{n} x{at.real:.7f} y{at.imag:.7f}\n" for n, at in enumerate(degrees, 1)]
    lines += [f"w{n} N{refs}\n" for n, refs in enumerate(ways, 1)]
    lines += [f"r{n} Ttype=multipolygon,area=yes M{refs}\n" for n, refs in enumerate(members, 1)]
    places, keys = [0j, *nodes], [0, *relations]

    def corners(ring: osmium.osm.NodeRefList) -> list[tuple[float, float]]:
        return [(places[node.ref].real, places[node.ref].imag) for node in ring]

    text = "".join(lines).encode()
    shapes = {}
    for area in osmium.FileProcessor(osmium.io.FileBuffer(text, "opl")).with_areas():
        if isinstance(area, osmium.osm.Area) and not area.from_way() and area.num_rings()[0]:
            shapes[keys[area.orig_id()]] = union(
                valid(Polygon(corners(ring), [corners(hole) for hole in area.inner_rings(ring)]))
                for ring in area.outer_rings()
            )
    return shapes
