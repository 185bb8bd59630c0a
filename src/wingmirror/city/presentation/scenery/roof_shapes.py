"""Builds the roofs whose shape the level gives, on any outline. No roof collides."""

import cmath
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import ArrayLike

from wingmirror.city.presentation.scenery.buildings import BuildingTable
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh, striped, upright_quads
from wingmirror.level import Building
from wingmirror.level.ground import triangulate_each
from wingmirror.level.shapes import boxes, places_of, xy

# A roof with more corners stays flat, since offsetting a jagged outline takes quadratic time. So
# do those that come after this many corners in all, which bounds the number of triangles.
MAX_CORNERS, _MAX_IN_ALL = 120, 150_000
_TILE_ROWS = 3.0
_HIP_STEPS = 6
# A ridge or a peak suits an outline that fills this share of its rectangle or its convex hull. Any
# other outline, such as an L, gets a hipped roof.
_COMPACT = 0.72

_QUARTER = np.linspace(0, np.pi / 2, 7)
_HALF = np.linspace(0, np.pi, 11)
# The rings of a roof that rises to a point: each one's scale, and its share of the height.
_PEAKS = {"pyramid": ([1.0, 0.0], [0.0, 1.0]), "dome": (np.cos(_QUARTER), np.sin(_QUARTER))}
# The section of a roof that is the same all along: shares of the span, and of the height there.
_SECTIONS = {
    "gabled": ([0.0, 0.5, 1.0], [0.0, 1.0, 0.0]),
    "round": ((1 - np.cos(_HALF)) / 2, np.sin(_HALF)),
    "skillion": ([0.0, 1.0], [0.0, 1.0]),
}


def add_shaped_roofs(mesh: StaticMesh, buildings: BuildingTable, colours: np.ndarray) -> np.ndarray:
    """Add the roofs, and return which buildings have got one."""
    corners = shapely.get_num_coordinates(buildings.footprints)
    done: np.ndarray = buildings.shaped & (corners <= MAX_CORNERS)
    done &= (corners * done).cumsum() <= _MAX_IN_ALL
    hipped = []
    for row in np.flatnonzero(done).tolist():
        part, outline, base = buildings.parts[row], buildings.footprints[row], buildings.roofs[row]
        if (
            part.roof in _PEAKS
            and outline.area > _COMPACT * outline.convex_hull.area
            and outline.contains(outline.centroid)
        ):
            _add_peak(mesh, part, outline, base, colours[row])
        elif part.roof in _SECTIONS and (
            part.roof != "gabled"
            or outline.area > _COMPACT * shapely.oriented_envelope(outline).area
        ):
            _add_section(mesh, part, outline, base, (colours[row], buildings.colours[row]))
        else:
            hipped.append(row)
    rises = np.array([buildings.parts[row].roof_height for row in hipped])
    _add_hips(mesh, buildings.footprints[hipped], buildings.roofs[hipped], rises, colours[hipped])
    return done


def _add_peak(
    mesh: StaticMesh, part: Building, outline: shapely.Polygon, base: float, colour: np.ndarray
) -> None:
    scales, heights = (np.array(column)[:, None] for column in _PEAKS[part.roof])
    centre = places_of(outline.centroid)
    rings = centre + (places_of(outline.exterior) - centre) * scales
    grid = np.dstack([xy(rings), np.broadcast_to(base + heights * part.roof_height, rings.shape)])
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    mesh.add(quads.reshape(-1, 4, 3), colour)


def _add_section(
    mesh: StaticMesh,
    part: Building,
    outline: shapely.Polygon,
    base: float,
    colours: tuple[np.ndarray, np.ndarray],
) -> None:
    """Add a roof in strips along its ridge, and the gables that close it, in the two colours."""
    shares, heights = np.array(_SECTIONS[part.roof])
    ridge = cmath.rect(1, part.roof_heading)
    local = places_of(outline) / ridge
    breaks = local.imag.min() + np.ptp(local.imag) * shares

    def across(points: np.ndarray) -> np.ndarray:
        return np.asarray(points @ (-ridge.imag, ridge.real))

    def height(points: np.ndarray) -> np.ndarray:
        return np.asarray(base + part.roof_height * np.interp(across(points), breaks, heights))

    middles = 1j * ridge * (breaks[1:] + breaks[:-1]) / 2
    strips = boxes(middles, ridge, local.real.min() - 1, local.real.max() + 1, np.diff(breaks))
    pieces = shapely.get_parts(shapely.intersection(outline, strips))
    corners = triangulate_each(pieces[shapely.area(pieces) > 0])[0]
    rows = striped(across(corners) * _TILE_ROWS, 0.25, 0.8)
    mesh.add(np.dstack([corners, height(corners)]), colours[0], rows)
    gables: list[tuple[np.ndarray, np.ndarray]] = []
    for ring in shapely.get_rings(outline):
        for start, end in pairwise(shapely.get_coordinates(ring)):
            first, last = across(start), across(end)
            cuts = breaks[(breaks > min(first, last)) & (breaks < max(first, last))]
            stops = np.sort([0.0, *((cuts - first) / (last - first)), 1.0])
            gables += pairwise(start + (end - start) * stops[:, None])
    ends = np.array(gables)
    mesh.add(upright_quads(ends[:, 0], ends[:, 1], base, height(ends)), colours[1])


def _add_hips(
    mesh: StaticMesh,
    outlines: np.ndarray,
    bases: np.ndarray,
    rises: np.ndarray,
    colours: np.ndarray,
) -> None:
    """Add roofs that slope up from every wall, in bands, so that a narrow wing ends lower."""
    depths = shapely.length(shapely.maximum_inscribed_circle(outlines, 0.1)) * 0.97 / _HIP_STEPS
    rises, outer = rises / _HIP_STEPS, outlines
    for step in range(_HIP_STEPS):
        inner = offset(outlines, -depths * (step + 1))
        left = ~shapely.is_empty(outer)
        heights = bases + rises * step
        add_slopes(mesh, *(each[left] for each in (outer, inner, heights, depths, rises, colours)))
        outer = inner
    faces, owners = level_faces(outer, bases + rises * _HIP_STEPS)
    mesh.add(faces, colours[owners])


def offset(areas: np.ndarray, outward: ArrayLike, mitre_limit: float = 5) -> np.ndarray:
    """Return the areas with every side moved outward by so many metres."""
    metres = np.asarray(outward, float)
    return np.asarray(
        shapely.buffer(areas, metres, quad_segs=16, join_style="mitre", mitre_limit=mitre_limit)
    )


def level_faces(areas: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the areas as triangles that face up, and the index of each triangle's area."""
    corners, owners = triangulate_each(areas)
    return np.dstack([corners, heights[owners, None].repeat(3, axis=1)]), owners


def add_slopes(
    mesh: StaticMesh,
    eaves: np.ndarray,
    tops: np.ndarray,
    heights: np.ndarray,
    depths: np.ndarray,
    rises: np.ndarray,
    colours: np.ndarray,
) -> None:
    """Add the slopes from the eaves to the tops, which are `depths` further in and `rises` up."""
    corners, owners = triangulate_each(shapely.difference(eaves, tops))
    rims, depth = shapely.boundary(eaves)[owners, None], depths[owners, None]
    inward = shapely.distance(shapely.points(corners), rims) > depth / 2
    slopes = np.dstack([corners, heights[owners, None] + inward * rises[owners, None]])
    mesh.add(slopes, colours[owners], striped(inward * depth * _TILE_ROWS, 0.25, 0.7))
