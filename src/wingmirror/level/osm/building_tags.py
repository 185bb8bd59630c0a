"""Reads a building's tags: what it is for, how tall it is, and its roof, colours and material.

They follow OpenStreetMap's Simple 3D Buildings, where `height` includes the roof and
`building:levels` does not.
"""

import cmath
import math
from dataclasses import dataclass

from msgspec.structs import replace

from wingmirror.level.format import Building, BuildingUse, Material, RoofShape
from wingmirror.level.osm import tag_values
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import Shape, widest_circle
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags, is_set
from wingmirror.level.shapes import frame_of, heading

_CANOPIES = ("roof", "carport", "bridge", "canopy")
_TOWERS = ("tower", "chimney", "silo", "storage_tank", "water_tower", "lighthouse")
_NOT_STANDING = ("no", "demolished", "razed", "collapsed", "destroyed", "proposed", "cellar")
_ONE_STOREY = ("garage", "garages", "shed", "hut", "kiosk", "toilets", "service", "bungalow")
_TWO_STOREYS = ("house", "detached", "semidetached_house", "terrace", "warehouse", "industrial")
_USES: dict[BuildingUse, str] = {
    "church": "church cathedral chapel mosque synagogue temple shrine place_of_worship",
    "station": "train_station transportation station",
    "civic": "civic public government townhall courthouse university college school museum "
    "library theatre palace castle",
    "house": "house detached semidetached_house terrace bungalow cabin farm",
    "flats": "apartments dormitory hotel",
    "office": "office hospital",
    "shop": "supermarket kiosk pavilion",
    "shed": "industrial warehouse garage garages shed hangar barn service utility toilets parking",
    "plain": " ".join((*_CANOPIES, *_TOWERS, "column", "pillar", "steps", "wall")),
}
_ROOFS: dict[RoofShape, str] = {
    "flat": "flat",
    "gabled": "gabled saltbox gambrel crosspitched pitched",
    "hipped": "hipped half-hipped half_hipped side_hipped mansard hipped-and-gabled",
    "pyramid": "pyramidal pyramid cone conical spire",
    "dome": "dome onion",
    "round": "round",
    "skillion": "skillion lean_to",
}
_MATERIALS: dict[Material, str] = {
    "brick": "brick bricks",
    "stone": "stone sandstone limestone granite marble masonry",
    "concrete": "concrete reinforced_concrete cement_block",
    "wood": "wood timber_framing",
    "metal": "metal steel metal_plates copper gold",
    "glass": "glass mirror",
}
_USE_OF = {word: use for use, words in _USES.items() for word in words.split()}
_ROOF_OF = {word: roof for roof, words in _ROOFS.items() for word in words.split()}
_MATERIAL_OF = {word: material for material, words in _MATERIALS.items() for word in words.split()}
_ROOF_COLOURS = {
    **dict.fromkeys(("roof_tiles", "tile", "tiles"), "#b05a3e"),
    **dict.fromkeys(("slate", "tar_paper", "asphalt"), "#54585f"),
    **dict.fromkeys(("metal", "metal_sheet", "tin", "zinc"), "#8c9399"),
    **dict.fromkeys(("grass", "plants"), "#76955a"),
    **{"copper": "#7fb09a", "glass": "#a9c6d2", "concrete": "#a8a49c", "thatch": "#a58d5c"},
    **{"gold": "#e2bc3c", "wood": "#85684a"},
}
# A roof's height as a share of its span, where the tags do not give it.
_PITCHES = {
    "gabled": 0.3,
    "hipped": 0.3,
    "pyramid": 0.45,
    "dome": 0.5,
    "round": 0.3,
    "skillion": 0.15,
}
_HIGHEST_GUESSED_ROOF, _ATTIC = 9.0, 2.6
# The least thickness of an arch or a canopy, and the least height of any wall, in metres.
SLAB = 0.4
GUESSED = "buildings with no height: judged by kind, size and neighbours"


@dataclass(slots=True, eq=False)
class BuildingMass:
    """A building that can still be cut: a footprint, solid from `clearance` up to `height`."""

    shape: Shape
    # It is zero until it is known.
    height: float
    clearance: float
    # The finished building takes all its other fields from this one.
    look: Building
    # The parts of one building share this number.
    family: int = -1
    is_canopy: bool = False
    # Whether the tags give the height in metres.
    is_measured: bool = False

    @property
    def has_shaped_roof(self) -> bool:
        return self.look.roof in _PITCHES

    @property
    def top(self) -> float:
        """Return the height of the top of the roof."""
        return self.height + self.look.roof_height * self.has_shaped_roof


def is_building(tags: Tags) -> bool:
    """Return whether an area is a building, a part of one, or a structure that looks like one."""
    if "building" in tags and not is_set(tags, "building:part"):
        return tags["building"] not in _NOT_STANDING
    is_structure = tags.get("man_made") in ("canopy", *_TOWERS)
    return is_set(tags, "building:part") or is_structure or tags.get("parking") == "multi-storey"


def is_buried(tags: Tags) -> bool:
    """Return whether nothing of a building is above the ground.

    A negative `layer` does not say that. It only puts the building under something else.
    """
    if "underground" in (tags.get("location"), tags.get("parking")):
        return True
    if tag_values.metres(tags.get("height", "")) or tag_values.number(tags.get("roof:levels", "")):
        return False
    if (storeys := tag_values.number(tags.get("building:levels", ""))) is not None:
        return storeys <= 0 and _kind(tags) not in _CANOPIES
    is_below = tag_values.floor(tags) < 0 or tags.get("station") == "subway"
    has_cellars = "building:levels:underground" in tags or is_set(tags, "tunnel")
    return tag_values.layer(tags) < 0 and (is_below or has_cellars)


def _kind(tags: Tags) -> str:
    kinds = (tags.get(key, "yes") for key in ("building:part", "building", "man_made"))
    return next((kind for kind in kinds if kind not in ("yes", "no")), "yes")


def _use(tags: Tags) -> BuildingUse:
    if (kind := _kind(tags)) in _USE_OF:
        return "any" if kind == "tower" and "building:levels" in tags else _USE_OF[kind]
    for key in ("amenity", "tourism", "railway", "public_transport"):
        if tags.get(key) in _USE_OF:
            return _USE_OF[tags[key]]
    return "shop" if tags.get("railway") == "subway_entrance" else "any"


def mass_of(tags: Tags, shape: Shape, summary: Summary, whole: Building | None) -> BuildingMass:
    """Return a building, or a part of one whose look is `whole`, as far as its tags tell."""

    def metres(key: str, least: float) -> float:
        return tag_values.read(tags, key, tag_values.metres, (least, 900), summary) or 0.0

    def storeys(key: str) -> float:
        return tag_values.read(tags, key, tag_values.number, (0, 200), summary) or 0.0

    kind, total, levels = _kind(tags), metres("height", 0.5), storeys("building:levels")
    clearance = metres("min_height", 0) or TOWN.storey * storeys("building:min_level")
    look = _look(tags, shape, summary, whole)
    height = total or TOWN.storey * levels
    if look.roof in _PITCHES:
        rise = metres("roof:height", 0.05) or _ATTIC * storeys("roof:levels")
        if not rise:
            rise = _usual_rise(tags, shape, look.roof, summary)
            rise = min(rise, total / 2) if total else rise
        if total:
            rise = min(rise, total - clearance - 0.1)
            height = total - max(rise, 0)
        look = replace(look, roof_height=round(max(rise, 0.05), 2))
    if not height and tag_values.number(tags.get("building:levels", "")) == 0:
        height = SLAB if look.roof in _PITCHES else _ATTIC
    elif not height and kind in (*_ONE_STOREY, *_TWO_STOREYS):
        summary.adjusted[GUESSED] += 1
        height = TOWN.storey * (1 if kind in _ONE_STOREY else 2)
    if clearance or kind in _CANOPIES:
        clearance = max(clearance or height - SLAB, TOWN.headroom)
        height = max(height, clearance + SLAB)
    # Storeys that do not suit the height would squash or stretch the windows.
    look = replace(look, storeys=int(levels) if levels and 2.4 < height / levels < 6 else 0)
    return BuildingMass(
        shape, height and max(height, SLAB), clearance, look, -1, kind in _CANOPIES, bool(total)
    )


def _usual_rise(tags: Tags, shape: Shape, roof: RoofShape, summary: Summary) -> float:
    """Return a roof's height from its angle, or else from its shape and its span."""
    span = 2 * widest_circle(shape)[1]
    if degrees := tag_values.read(tags, "roof:angle", tag_values.number, (1, 85), summary):
        return min(math.tan(math.radians(degrees)) * span / (1 if roof == "skillion" else 2), 200)
    return min(_PITCHES[roof] * span, 200 if roof == "dome" else _HIGHEST_GUESSED_ROOF)


def _look(tags: Tags, shape: Shape, summary: Summary, whole: Building | None) -> Building:
    """Return a building with no outline, which has the use, colours and roof shape of the tags."""

    def colour(*keys: str) -> str:
        key = next((key for key in keys if key in tags), None)
        if key is None or (found := tag_values.colour(tags[key])) is None:
            summary.adjusted["colours not understood: a default is used"] += key is not None
            return ""
        return found

    usual = whole or Building(())
    use = _use(tags)
    material = tags.get("building:material") or tags.get("building:facade:material", "")
    roof = _ROOF_OF.get(tags.get("roof:shape", "").strip().lower())
    summary.adjusted["roof shapes not understood: a default is used"] += (
        roof is None and "roof:shape" in tags
    )
    ridge = 0j
    if roof in ("gabled", "round", "skillion"):
        ridge = frame_of(shape)[1] * (1j if tags.get("roof:orientation") == "across" else 1)
        down = tag_values.read(tags, "roof:direction", tag_values.bearing, (-8, 8), summary)
        ridge = ridge if down is None else 1j * cmath.rect(1, down)
    return Building(
        (),
        use=usual.use if use == "any" or ("man_made" in tags and usual.use != "any") else use,
        colour=colour("building:colour", "building:color", "colour") or usual.colour,
        material=_MATERIAL_OF.get(material, usual.material),
        roof=roof or ("flat" if whole else "any"),
        roof_heading=heading(ridge),
        roof_colour=colour("roof:colour", "roof:color")
        or _ROOF_COLOURS.get(tags.get("roof:material", ""), usual.roof_colour),
    )
