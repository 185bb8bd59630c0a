"""Imports buildings: their footprints, their heights, and the arches where roads pass through."""

import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace as changed
from statistics import median

import shapely
from msgspec.structs import replace

from wingmirror.level.format import Building
from wingmirror.level.osm import building_parts, land_cover, supports, tag_values
from wingmirror.level.osm.building_tags import (
    GUESSED,
    SLAB,
    BuildingMass,
    is_building,
    is_buried,
    mass_of,
)
from wingmirror.level.osm.features import Feature, Features
from wingmirror.level.osm.highways import is_underground
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import (
    SCRAP,
    Shape,
    ShapeIndex,
    middle,
    opened,
    polygons,
    rings,
    union,
)
from wingmirror.level.osm.summary import Summary
from wingmirror.level.shapes import rectangle

# A building of no stated height has one storey if it covers fewer square metres than this.
_SHED = 50.0
# It has two if it covers fewer than this.
_HOUSE = 200.0
# A larger one takes the median height of its neighbours within this many metres.
_NEIGHBOURHOOD = 100.0
# In metres: a building under the first height is low, and neighbours of the second make a centre.
_LOW, _TOWN_HOUSE = 12.5, 9.0
# Half the least thickness of a wall that a cut leaves, in metres.
_SLIVER = 0.2
# Outlines that overlap by fewer square metres than this only share a wall.
_OVERLAP = 2.0
# A part is set this many metres inside a taller one, so that their walls do not flicker.
_SET_BACK = 0.04
# A pinnacle, a cross or a post of this many square metres is still kept.
_SMALLEST = 0.02
# The side and the height of a statue's plinth, in metres.
_PLINTH = (2.0, 2.6)
# A building that is in several pieces and has no colour gets one of these for them all.
_PLASTERS = ("#ead8b4", "#e3c48a", "#efe6d5", "#d9c7ad", "#dcb29c", "#c9cbc0", "#c99a6e")


def masses_of(features: Features, summary: Summary) -> list[BuildingMass]:
    """Return the buildings as they are mapped, except that the taller wins where two overlap."""
    frame = features.land.buffer(-2 * TOWN.wall_inset, join_style="mitre")
    areas = []
    for area in (area for area in features.areas if is_building(area.tags)):
        if is_buried(area.tags):
            summary.skipped["buildings: underground"] += 1
        elif (shape := union([area.shape.intersection(frame)])).area:
            areas.append(Feature(area.tags, shape))
    families = building_parts.families(areas)
    outlines = [mass_of(area.tags, area.shape, summary, None) for area, _ in families]
    _guess_heights(outlines, summary)
    _guess_uses(outlines, features)
    masses = []
    for number, (outline, (area, parts)) in enumerate(zip(outlines, families, strict=True)):
        own = [mass_of(part.tags, part.shape, summary, outline.look) for part in parts]
        for mass in (outline, *own):
            mass.family = number
        if own:
            masses += building_parts.with_parts(outline, own)
        elif outline.look.use == "church" and outline.look.roof == "any" and not outline.clearance:
            masses += building_parts.as_place_of_worship(outline, area.tags)
        else:
            masses.append(outline)
        summary.taken["building parts"] += len(own)
    _guess_heights(masses, summary)
    supports.settle(masses)
    kept = _without_overlaps([*masses, *_statues(features)])
    standing = len({mass.family for mass in kept} - {-1})
    summary.skipped["buildings: inside taller ones"] += len(families) - standing
    summary.taken["buildings"] += standing
    summary.taken["statues"] += sum(mass.look.use == "statue" for mass in kept)
    return kept


def _statues(features: Features) -> Iterator[BuildingMass]:
    side, height = _PLINTH
    for node in features.points:
        is_statue = "statue" in (node.tags.get("memorial"), node.tags.get("artwork_type"))
        if is_statue and not is_underground(node.tags) and not tag_values.floor(node.tags):
            look = Building((), use="statue", material="stone", roof="flat")
            yield BuildingMass(rectangle(middle(node.shape), 1, side, side), height, 0.0, look)


def _without_overlaps(masses: list[BuildingMass]) -> list[BuildingMass]:
    """Cut the taller masses out of the lower ones, unless that would spoil a part's roof."""
    masses = sorted(masses, key=lambda mass: (mass.clearance > 0, -mass.height))
    tree = shapely.STRtree([mass.shape for mass in masses])
    for number, mass in enumerate(masses):
        is_set_back = False
        for other in (masses[n] for n in sorted(tree.query(mass.shape)) if n < number):
            beside = mass.clearance < other.height and other.clearance < mass.height
            if not beside or mass.shape.intersection(other.shape).area <= _OVERLAP:
                continue
            is_kin = mass.family == other.family
            if is_kin and (mass.has_shaped_roof or other.height < mass.height):
                is_set_back = True
            elif other.height >= mass.height:
                mass.shape = _subtract(mass.shape, other.shape)
        if is_set_back:
            mass.shape = union([mass.shape.buffer(-_SET_BACK, join_style="mitre")])
    return [mass for mass in masses if mass.shape.area]


def _subtract(shape: Shape, other: Shape) -> Shape:
    """Return `shape` minus `other`, without the slivers that the cut leaves.

    Removing slivers can grow a corner, so the result is clipped to the plain difference again.
    """
    rest = shape.difference(other)
    return union([opened(rest, _SLIVER).intersection(rest)])


def _is_typical(mass: BuildingMass) -> bool:
    """Return whether a building says anything of its neighbours. A hut or a church does not."""
    return mass.shape.area >= _HOUSE and mass.look.use not in ("church", "plain")


def _guess_heights(masses: list[BuildingMass], summary: Summary) -> None:
    """Give each building that has no height one that suits its size and its neighbours."""
    known = [mass for mass in masses if mass.height and _is_typical(mass)]
    tree = shapely.STRtree([mass.shape.centroid for mass in known])
    for mass in (mass for mass in masses if not mass.height):
        summary.adjusted[GUESSED] += 1
        mass.height = TOWN.storey * (1 + (mass.shape.area >= _SHED) + (mass.shape.area >= _HOUSE))
        near = tree.query(mass.shape.centroid, "dwithin", _NEIGHBOURHOOD)
        if mass.shape.area >= _HOUSE and len(near):
            mass.height = median(known[n].height for n in near)


def _guess_uses(masses: list[BuildingMass], features: Features) -> None:
    """Give a use to each low building that has none, where its surroundings tell.

    From its size alone it would be drawn as a warehouse or a cottage, even in an old town's square.
    """
    works = ShapeIndex(a.shape for a in features.areas if land_cover.is_industrial(a.tags))
    large = [mass for mass in masses if _is_typical(mass)]
    tree = shapely.STRtree([mass.shape for mass in large])
    for mass in (mass for mass in masses if mass.look.use == "any" and mass.height < _LOW):
        near = tree.query(mass.shape, "dwithin", _NEIGHBOURHOOD)
        is_hut = mass.height < 1.5 * TOWN.storey
        if works.touching(mass.shape.centroid):
            mass.look = replace(mass.look, use="shed")
        elif sum(large[n].height >= _TOWN_HOUSE for n in near) >= max(len(near) / 3, 3):
            mass.look = replace(mass.look, use="shop" if is_hut else "flats")
        elif not is_hut and _is_typical(mass) and len(tree.query(mass.shape, "dwithin", 0.5)) > 1:
            # It stands wall to wall with another, as in an old street.
            mass.look = replace(mass.look, use="flats")


def footprints(masses: list[BuildingMass]) -> ShapeIndex:
    """Return an index of the footprints of the buildings that stand on the ground."""
    return ShapeIndex(
        part for mass in masses if not mass.clearance for part in polygons(mass.shape)
    )


def make_way(
    masses: list[BuildingMass], ground: ShapeIndex, centres: ShapeIndex, summary: Summary
) -> list[BuildingMass]:
    """Cut the shapes in `ground` out of the buildings, and return them with any new arches.

    An arch is left where one of the centre lines runs through a building that is tall enough.
    """
    arches = []
    for mass in masses:
        if mass.clearance or not (near := ground.touching(mass.shape)):
            continue
        taken = mass.shape.intersection(union(near))
        mass.shape = _subtract(mass.shape, union(near))
        through = [part for part in polygons(taken) if centres.touching(part)]
        if through and mass.height >= TOWN.headroom + SLAB:
            summary.adjusted["passages through buildings: left open under an arch"] += len(through)
            arches += [changed(mass, shape=part, clearance=TOWN.headroom) for part in through]
        elif taken.area > _OVERLAP:
            summary.adjusted["buildings in the way of a road: cut back"] += 1
    return [mass for mass in masses if mass.shape.area] + arches


def buildings_of(masses: list[BuildingMass]) -> Iterator[Building]:
    """Yield the finished buildings, one for each separate piece of a mass."""
    pieces = [
        (mass, ring)
        for mass in masses
        for ring in rings(mass.shape, least=_SMALLEST if mass.shape.area < SCRAP else SCRAP / 2)
    ]
    sizes = Counter(mass.family for mass, _ in pieces)
    for mass, (outline, holes) in pieces:
        look = mass.look
        if sizes[mass.family] > 1 and mass.family >= 0:
            look = _matched(mass)
        height, clearance = round(mass.height, 2), round(mass.clearance, 2)
        yield replace(look, outline=outline, holes=holes, height=height, clearance=clearance)


def _matched(mass: BuildingMass) -> Building:
    """Return a piece's look, with the choices made that the viewer would make anew for each."""
    look = mass.look
    if not look.colour and look.material == "plaster":
        look = replace(look, colour=_PLASTERS[zlib.crc32(b"%d" % mass.family) % len(_PLASTERS)])
    return replace(look, use="flats") if look.use == "any" and mass.height > TOWN.storey else look
