"""Builds the signs of shops: a board over the ground floor, with the name on it in letters."""

import zlib
from collections.abc import Iterator

import numpy as np
import shapely
from panda3d.core import GeomNode, InternalName, NodePath, SamplerState, Texture, TextureAttrib

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.scenery.buildings import SIGN_SLACK, BuildingTable, WallTable
from wingmirror.city.presentation.scenery.static_mesh import StaticMesh, boxes
from wingmirror.level import Level
from wingmirror.level.ground import ground_height
from wingmirror.level.shapes import dots, places
from wingmirror.viewer.render.instancing import DECAL_ORDER, set_blended
from wingmirror.viewer.ui.text import TextLayout

# A board's depth and height, and the size of its letters unless the name is too long, in metres.
_DEPTH, _HEIGHT, _LETTERS = 0.2, 0.62, 0.5
# A board's middle is at this share of the ground floor's height, within these metres.
_FASCIA, _LOWEST, _HIGHEST = 0.87, 2.75, 4.2
# Letters are rasterised at this many pixels.
_PIXELS = 40
_INK = (1.0, 0.97, 0.88)


def add_signs(
    root: NodePath, boards: StaticMesh, level: Level, town: tuple[BuildingTable, WallTable] | None
) -> None:
    """Add the boards to a mesh, and attach the letters to `root`. A sign on no wall gets a post."""
    if not (signs := level.signs):
        return
    at = np.array([sign.at for sign in signs])
    headings, widths = np.array([(sign.heading, sign.width) for sign in signs]).T
    out = np.column_stack([np.cos(headings), np.sin(headings)])
    right = out[:, ::-1] * (-1, 1)
    ground = ground_height(level.terrain, at[:, 0], at[:, 1])
    heights, stands = ground + _LOWEST, np.ones(len(signs), bool)
    if town is not None:
        buildings, walls = town
        spots = dots(places(sign.at for sign in signs))
        hung, on = shapely.STRtree(walls.lines).query(spots, "dwithin", SIGN_SLACK)
        storeys = ((buildings.eaves - buildings.floors) / buildings.storeys)[walls.owners[on]]
        heights[hung] = buildings.floors[walls.owners[on]] + (_FASCIA * storeys).clip(
            _LOWEST, _HIGHEST
        )
        stands[hung] = False
    posts = boxes(np.column_stack([at, ground]), out, (0.1, 0.1, _LOWEST))
    boards.add_solids(posts[stands], palette.IRON)
    feet = np.column_stack([at + out * _DEPTH / 2, heights - _HEIGHT / 2])
    sizes = np.column_stack(np.broadcast_arrays(_DEPTH, widths, _HEIGHT))
    hues = [zlib.crc32(sign.text.encode()) % len(palette.ACCENTS) for sign in signs]
    boards.add_solids(boxes(feet, out, sizes), palette.ACCENTS[hues] * 0.6)

    layout = TextLayout()
    pages: dict[Texture, list[np.ndarray]] = {}
    for number, sign in enumerate(signs):
        line = layout.line(sign.text, _PIXELS, True)
        scale = min(_LETTERS / _PIXELS, (sign.width - 0.3) / max(line.width, 1))
        face = at[number] + out[number] * (_DEPTH + 0.03)
        for page, glyphs in _glyphs(line.node):
            along, up = (
                (glyphs[..., 0] - line.width / 2) * scale,
                (glyphs[..., 1] - 0.33 * _PIXELS) * scale,
            )
            placed = [
                face + along[..., None] * right[number],
                heights[number] + up,
                glyphs[..., 2:],
            ]
            pages.setdefault(page, []).append(np.dstack(placed))
    for page, rows in pages.items():
        letters, triangles = StaticMesh("lettering"), np.concatenate(rows)
        letters.add(triangles[..., :3], _INK, np.tile(triangles[..., 3:], 2))
        page.set_minfilter(SamplerState.FT_linear_mipmap_linear)
        page.set_anisotropic_degree(8)
        node = letters.attach(root)
        node.set_shader_input("glyphs", page)
        node.set_two_sided(True)
        set_blended(node, DECAL_ORDER)


def _glyphs(line: NodePath) -> Iterator[tuple[Texture, np.ndarray]]:
    """Yield a line's triangles by font page. A corner is x and y in pixels, and then u and v."""
    for path in line.find_all_matches("**/+GeomNode"):
        node, matrix = path.node(), np.array(path.get_mat(line))
        assert isinstance(node, GeomNode)
        for index in range(node.get_num_geoms()):
            geom = node.get_geom(index).decompose()
            data = geom.get_vertex_data()
            layout = data.get_format().get_array(0)
            rows = np.frombuffer(data.get_array(0).get_handle().get_data(), np.float32)
            rows = rows.reshape(data.get_num_rows(), -1)
            uv = layout.get_column(InternalName.get_texcoord()).get_start() // 4
            corners = (rows[:, :3] @ matrix[:3, :3] + matrix[3, :3])[:, ::2]
            order = [n for primitive in geom.get_primitives() for n in primitive.get_vertex_list()]
            state = path.get_net_state().compose(node.get_geom_state(index))
            textures = state.get_attrib(TextureAttrib.get_class_type())
            assert isinstance(textures, TextureAttrib)
            triangles = np.hstack([corners, rows[:, uv : uv + 2]])[order]
            yield textures.get_texture(), triangles.reshape(-1, 3, 4)
