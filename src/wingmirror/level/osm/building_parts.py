"""Puts a building together from its outline and its parts, and shapes a bare church or mosque.

Parts should replace the outline, but mappers often draw only some of them, such as a tower. So
what they leave of the outline is kept.
"""

from statistics import median

import shapely
from msgspec.structs import replace

from wingmirror.level.osm.building_tags import BuildingMass
from wingmirror.level.osm.features import Feature
from wingmirror.level.osm.shape_ops import Shape, middle, opened, spot, union, widest_circle
from wingmirror.level.osm.tag_values import Tags, is_set
from wingmirror.level.shapes import frame_of, heading, rectangle

# Parts that cover this share of an outline are the whole building.
_ALL = 0.9
# A strip that the parts leave, and that is under twice this many metres wide, is only bad drawing.
_GAP = 0.5
# A church of under this many square metres is a chapel, and gets no steeple.
_CHAPEL = 120.0
# The height of the wall under a mosque's dome, in metres.
_DRUM = 1.0

Area = Feature[Shape]


def families(areas: list[Area]) -> list[tuple[Area, list[Area]]]:
    """Return each outline with its parts. A part that lies in no outline counts as one itself."""
    found: list[tuple[Area, list[Area]]] = [
        (area, []) for area in areas if not is_set(area.tags, "building:part")
    ]
    tree = shapely.STRtree([outline.shape for outline, _ in found])
    for part in (area for area in areas if is_set(area.tags, "building:part")):
        around = [
            found[number]
            for number in sorted(tree.query(part.shape))
            if found[number][0].shape.intersection(part.shape).area > part.shape.area / 2
            and is_set(found[number][0].tags, "building")
        ]
        if around:
            min(around, key=lambda family: family[0].shape.area)[1].append(part)
        else:
            found.append((part, []))
    return found


def with_parts(outline: BuildingMass, parts: list[BuildingMass]) -> list[BuildingMass]:
    """Return the parts, and what they leave of the outline. Its height may become unknown."""
    for part in parts:
        part.height = part.height or outline.height
    standing = [part for part in parts if not part.clearance]
    upper = [part for part in parts if part.clearance and not part.is_canopy]
    on_ground, in_all = (
        outline.shape.intersection(union(part.shape for part in some)).area / outline.shape.area
        for some in (standing, standing + upper)
    )
    if in_all >= _ALL and on_ground >= 0.5:
        return parts
    if outline.is_measured and abs(outline.top - max(part.top for part in parts)) < 0.5:
        # The outline has the height of the tallest part, which says nothing of the rest.
        if in_all >= _ALL:
            outline.height = min(part.clearance for part in upper)
        else:
            outline.height = median(part.height for part in standing) if on_ground >= 0.5 else 0.0
        outline.look = replace(outline.look, storeys=0)
    # A taller part just rises through the outline's roof.
    if lower := [part.shape for part in standing if part.height <= outline.height]:
        rest = outline.shape.difference(union(lower))
        outline.shape = union([opened(rest, _GAP).intersection(rest)])
    return [outline, *parts] if outline.shape.area else parts


def as_place_of_worship(mass: BuildingMass, tags: Tags) -> list[BuildingMass]:
    """Return the masses of a place of worship that is mapped as a bare outline."""
    if tags.get("building") == "mosque":
        return _as_mosque(mass)
    return _as_church(mass, has_steeple=tags.get("building") in ("church", "cathedral"))


def _as_mosque(mass: BuildingMass) -> list[BuildingMass]:
    """Return a flat hall, with a dome on a low drum where it is widest."""
    centre, room = widest_circle(mass.shape)
    radius = round(0.6 * room, 2)
    if mass.is_measured:
        mass.height = max(mass.height - radius - _DRUM, mass.height / 2)
    mass.look = replace(mass.look, storeys=0, roof="flat")
    drum = spot(centre).buffer(radius, quad_segs=4)
    look = replace(mass.look, use="plain", roof="dome", roof_height=max(radius, 0.05))
    return [mass, BuildingMass(drum, mass.height + _DRUM, mass.height, look, mass.family)]


def _as_church(mass: BuildingMass, has_steeple: bool) -> list[BuildingMass]:
    """Return a church with a steep roof and perhaps a steeple."""
    _, axis, length, width = frame_of(mass.shape)
    span = min(width, mass.shape.area / length)
    top, rise = mass.height, round(min(max(0.45 * span, 1), 10), 2)
    if mass.is_measured:
        # The height is that of the highest point.
        mass.height = min(max(top - rise, top / 2), max(0.8 * span, 5))
        rise = round(min(rise, top - mass.height), 2)
    else:
        mass.height = min(max(top, 0.45 * span), max(0.8 * span, 5))
    mass.look = replace(
        mass.look, storeys=0, roof="gabled", roof_height=rise, roof_heading=heading(axis)
    )
    if not mass.is_measured:
        top = 2 * mass.top
    side = min(max(0.28 * span, 2.5), 8)
    if not has_steeple or mass.shape.area < _CHAPEL or top < mass.top + side:
        return [mass]
    # The tower is at the west end by custom.
    west = axis if axis.real < 0 else -axis
    for share in (0.9, 0.7, 0.4, 0):
        tower = rectangle(middle(mass.shape) + west * share * (length - side) / 2, axis, side, side)
        if mass.shape.contains(tower):
            spire = round(min(2.4 * side, 0.7 * (top - mass.top)), 2)
            look = replace(mass.look, roof="pyramid", roof_height=spire, roof_heading=0.0)
            return [mass, BuildingMass(tower, top - spire, 0.0, look, mass.family)]
    return [mass]
