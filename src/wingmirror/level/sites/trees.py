"""Plants trees in a level: along its pavements, in its parks and in its gardens."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from msgspec.structs import replace

from wingmirror.level.format import AnyLevel, Piece
from wingmirror.level.shapes import Places, dots, places, places_of, point, polygons_of
from wingmirror.level.sites.survey import ShapeLayer, SiteSurvey


@dataclass(frozen=True, slots=True)
class TreeSettings:
    """The numbers that decide where trees are planted. Lengths are in metres."""

    # The distance between street trees, and from the kerb: in line with the lamps, off the footway.
    street_pitch: float = 16.0
    from_kerb: float = 0.65
    # Open ground gets a tree in each square of this side. In gardens, only this share is planted.
    open_pitch: float = 16.0
    garden_share: float = 0.35
    # A garden is bare ground within this many metres of a building.
    garden_depth: float = 16.0
    # The distance that a trunk keeps from walls (for its crown), props, footways and missions.
    from_solids: float = 2.6
    from_props: float = 2.2
    from_footways: float = 1.2
    from_missions: float = 14.0
    # The distance from a corner or a gap in the pavement, where vehicles turn and drivers must see.
    from_corners: float = 4.0
    # More trees than this would only slow the level's loading.
    most: int = 6000


TREES = TreeSettings()
# No more places than this are tried on open ground, however large the level.
_MOST_TRIED = 60_000


def plant_trees(level: AnyLevel) -> AnyLevel:
    """Return the level with trees added. The same level always gets the same trees.

    A tree stops a vehicle, so each keeps clear of roads, footways, entrances and missions.
    """
    survey, random = SiteSurvey(level), np.random.default_rng(0)
    pavements = ShapeLayer(polygons_of(level.pavements))
    at = np.concatenate(
        [_along_streets(survey, pavements), _in_the_open(survey, pavements, random)]
    )
    jobs = places(
        spot for job in level.missions for spot in (job.start.at, job.goal, job.contact.at)
    )
    for layer, margin in (
        (survey.solids, TREES.from_solids),
        (survey.props, TREES.from_props),
        (survey.footways, TREES.from_footways),
        (ShapeLayer(dots(jobs)), TREES.from_missions),
        (survey.clearways, 1.0),
        (survey.roads, 0.5),
        (survey.lots, 0.4),
    ):
        at = at[layer.clear(dots(at), margin)]
    at = at[survey.on_land(dots(at))]
    kept = np.sort(random.permutation(len(at))[: TREES.most])
    trees = (Piece("tree", point(place)) for place in at[kept])
    return replace(level, pieces=(*level.pieces, *trees))


def _along_streets(survey: SiteSurvey, pavements: ShapeLayer) -> Places:
    """Return candidate places in a line along each kerb."""
    inset = shapely.buffer(pavements.shapes, -TREES.from_kerb, join_style="mitre")
    rings = shapely.simplify(shapely.get_rings(shapely.get_parts(inset)), 0.2)
    found = [np.empty(0, complex)]
    for ring in rings:
        for start, end in pairwise(places_of(ring).tolist()):
            length = abs(end - start)
            if (room := length - 2 * TREES.from_corners) > 0:
                count = int(room / TREES.street_pitch) + 1
                along = length / 2 + (np.arange(count) - (count - 1) / 2) * TREES.street_pitch
                found.append(start + (end - start) / length * along)
    # Rounded coordinates, here and below, compress better when the level is sent.
    at = (4 * np.concatenate(found)).round() / 4
    # The back of a pavement has the same outline as its kerb, but no tarmac beside it.
    beside = ~(survey.roads.clear(dots(at), 1.5) & survey.lots.clear(dots(at), 1.5))
    by_street: Places = at[beside]
    return by_street


def _in_the_open(survey: SiteSurvey, pavements: ShapeLayer, random: np.random.Generator) -> Places:
    """Return candidate places on a jittered grid, in parks and gardens."""
    west, south, east, north = survey.level.terrain.bounds
    pitch = max(TREES.open_pitch, ((east - west) * (north - south) / _MOST_TRIED) ** 0.5)
    at = np.add.outer(np.arange(west, east, pitch), 1j * np.arange(south, north, pitch)).ravel()
    at = (at + random.uniform(0, 0.7 * pitch, (len(at), 2)) @ (1, 1j)).round()
    parks, gravel = (
        ShapeLayer(polygons_of([park for park in survey.level.parks if park.surface == surface]))
        for surface in ("grass", "gravel")
    )
    in_park = ~parks.clear(dots(at))
    in_garden = ~ShapeLayer(survey.buildings).clear(dots(at), TREES.garden_depth)
    at = at[in_park | in_garden & (random.random(len(at)) < TREES.garden_share)]
    on_grass: Places = at[pavements.clear(dots(at), 1.0) & gravel.clear(dots(at))]
    return on_grass
