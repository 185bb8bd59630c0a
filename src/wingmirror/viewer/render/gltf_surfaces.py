"""Turns the parts of a glTF file into Panda3D nodes, with one draw call for each set of textures.

A material's colours go into its vertices, so materials that differ only in those share a call.
"""

import warnings
from collections.abc import Hashable, Mapping
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from panda3d.core import NodePath, SamplerState, Texture
from PIL import Image

from wingmirror.gltf.limits import MAX_IMAGE_SIDE, MAX_PIXELS, GltfError, check_limit
from wingmirror.gltf.scene import Part, TextureUse
from wingmirror.gltf.source import Source, blaming
from wingmirror.viewer.render.geoms import indexed_geom_node
from wingmirror.viewer.render.instancing import GLASS_ORDER, set_blended
from wingmirror.viewer.render.lighting import cast_shadows
from wingmirror.viewer.render.shaders import program

# glTF names filters and wrapping by OpenGL's numbers.
_FILTERS: dict[int, Any] = {
    9728: SamplerState.FT_nearest,
    9729: SamplerState.FT_linear,
    9984: SamplerState.FT_nearest_mipmap_nearest,
    9985: SamplerState.FT_linear_mipmap_nearest,
    9986: SamplerState.FT_nearest_mipmap_linear,
}
_NEAREST = 9728
_WRAPS: dict[int, Any] = {33071: SamplerState.WM_clamp, 33648: SamplerState.WM_mirror}
# The gloss of a perfectly smooth material. Blender's default roughness gets a quarter of it.
_GLOSS = 0.7


class _State(NamedTuple):
    textures: tuple[TextureUse | None, ...]
    is_two_sided: bool
    is_blended: bool
    cutoff: float


class Surfaces:
    """Collects a file's parts, and then attaches them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._groups: dict[
            tuple[Hashable, _State], list[tuple[np.ndarray, np.ndarray, Mapping[str, np.ndarray]]]
        ] = {}
        self._textures: dict[TextureUse | None, Texture] = {}
        self._pixels = 0

    def add(
        self,
        part: Part,
        positions: np.ndarray,
        normals: np.ndarray | None,
        triangles: np.ndarray,
        *,
        group: Hashable = None,
        is_tinted: bool = False,
        **more: np.ndarray,
    ) -> None:
        """Add a part at these positions. Only those of one `group` are culled together."""
        material = part.material
        base, extensions = material.pbr_metallic_roughness, material.extensions
        colours = np.ones((len(positions), 4), np.float32)
        if part.colours is not None:
            colours[:, : part.colours.shape[1]] = part.colours
        colours *= base.base_color_factor
        coordinates = np.zeros((len(positions), 2, 2), np.float32)
        for i, each in enumerate(part.coordinates):
            if each is not None:
                coordinates[:, i] = each
        gloss = _GLOSS * min(max(1 - base.roughness_factor, 0), 1) ** 2
        attributes = {
            "facing": np.zeros(3) if normals is None else normals,
            "colour": colours,
            "glow": np.multiply(material.emissive_factor, extensions.glow.emissive_strength),
            "coordinates": coordinates.reshape(-1, 4),
            "look": np.array([gloss, extensions.unlit is not None, is_tinted]),
        }
        cutoff = material.alpha_cutoff if material.alpha_mode == "MASK" else -1.0
        state = _State(part.textures, material.double_sided, material.alpha_mode == "BLEND", cutoff)
        self._groups.setdefault((group, state), []).append(
            (positions, triangles, attributes | more)
        )

    def attach(self, parent: NodePath, vertex_shader: str) -> None:
        for (_, state), pieces in self._groups.items():
            node = parent.attach_new_node(indexed_geom_node("gltf", pieces))
            base, glow = map(self._texture, state.textures)
            node.set_shader(program(vertex_shader, "gltf"))
            node.set_shader_inputs(
                base_texture=base,
                glow_texture=glow,
                opacity=(state.cutoff, 0.0 if state.is_blended else 1.0),
            )
            if state.is_two_sided:
                node.set_two_sided(True)
            if state.is_blended:
                set_blended(node, GLASS_ORDER)
            else:
                cast_shadows(node, vertex_shader)

    def _texture(self, use: TextureUse | None) -> Texture:
        """Return a texture, which for None is white. Its first row is the top, as glTF has it."""
        if use not in self._textures:
            with blaming(self._source.path):
                image = (
                    Image.new("RGBA", (1, 1), "white") if use is None else self._image(use.image)
                )
            texture = self._textures[use] = Texture("gltf")
            texture.setup_2d_texture(*image.size, Texture.T_unsigned_byte, Texture.F_srgb_alpha)
            texture.set_ram_image(image.tobytes("raw", "BGRA"))
            if use is not None:
                sampler = use.sampler
                smooth = SamplerState.FT_linear_mipmap_linear
                texture.set_minfilter(_FILTERS.get(sampler.min_filter, smooth))
                is_blocky = sampler.mag_filter == _NEAREST
                texture.set_magfilter(_FILTERS[_NEAREST] if is_blocky else SamplerState.FT_linear)
                # Without this a road blurs a few metres ahead.
                texture.set_anisotropic_degree(1 if is_blocky else 8)
                texture.set_wrap_u(_WRAPS.get(sampler.wrap_s, SamplerState.WM_repeat))
                texture.set_wrap_v(_WRAPS.get(sampler.wrap_t, SamplerState.WM_repeat))
        return self._textures[use]

    def _image(self, index: int) -> Image.Image:
        data, name = self._source.image(index), self._source.image_name(index)
        too_large = GltfError(
            f"has a texture, {name}, past the limit of {MAX_IMAGE_SIDE} pixels a side: shrink it"
        )
        try:
            # Pillow warns of a large image before its size can be checked here.
            with warnings.catch_warnings(action="ignore"):
                image: Image.Image = Image.open(BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
            if max(image.size) > MAX_IMAGE_SIDE:
                raise too_large
            self._pixels += image.width * image.height
            check_limit(self._pixels, MAX_PIXELS, "pixels or more in its textures", "shrink them")
            if image.mode == "I;16":
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return image.convert("RGBA")
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, ValueError, SyntaxError):
            raise GltfError(
                f"has a texture, {name}, that is not a whole PNG, JPEG or WebP image: save it again"
            ) from None
