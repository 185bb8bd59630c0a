"""The parts of glTF's JSON that are used, as types that msgspec checks. The rest is skipped."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, field

from wingmirror.gltf.limits import Damaged

T = TypeVar("T")
Index = Annotated[int, Meta(ge=0, lt=2**32)]
Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
Pair = tuple[Number, Number]
Triple = tuple[Number, Number, Number]
Quadruple = tuple[Number, Number, Number, Number]


def item(items: Sequence[T], index: int, noun: str) -> T:
    """Return what an index in the file refers to."""
    if index >= len(items):
        raise Damaged(f"there is no {noun} {index}")
    return items[index]


class Object(Struct, rename="camel", frozen=True):
    pass


class Asset(Object, frozen=True):
    version: str


class Header(Object, frozen=True):
    """What says whether the rest can be understood."""

    asset: Asset
    extensions_required: tuple[str, ...] = ()


class Buffer(Object, frozen=True):
    byte_length: Index
    uri: str | None = None


class BufferView(Object, frozen=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0


class SparseArray(Object, frozen=True):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: int = 5125


class Sparse(Object, frozen=True):
    count: Index
    indices: SparseArray
    values: SparseArray


class Accessor(Object, frozen=True):
    component_type: int
    count: Index
    type: str
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Image(Object, frozen=True):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Object, frozen=True):
    mag_filter: int = 9729
    min_filter: int = 9987
    wrap_s: int = 10497
    wrap_t: int = 10497


class ImageSource(Object, frozen=True):
    source: Index | None = None


class TextureExtensions(Object, frozen=True):
    webp: ImageSource = field(default=ImageSource(), name="EXT_texture_webp")


class Texture(Object, frozen=True):
    source: Index | None = None
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Object, frozen=True):
    offset: Pair = (0, 0)
    rotation: Number = 0
    scale: Pair = (1, 1)
    tex_coord: Index | None = None


class TextureInfoExtensions(Object, frozen=True):
    transform: TextureTransform = field(default=TextureTransform(), name="KHR_texture_transform")


class TextureInfo(Object, frozen=True):
    index: Index
    tex_coord: Index = 0
    extensions: TextureInfoExtensions = TextureInfoExtensions()


class MetallicRoughness(Object, frozen=True):
    base_color_factor: Quadruple = (1, 1, 1, 1)
    base_color_texture: TextureInfo | None = None
    roughness_factor: Number = 1


class EmissiveStrength(Object, frozen=True):
    emissive_strength: Number = 1


class MaterialExtensions(Object, frozen=True):
    unlit: Object | None = field(default=None, name="KHR_materials_unlit")
    glow: EmissiveStrength = field(
        default=EmissiveStrength(), name="KHR_materials_emissive_strength"
    )


class Material(Object, frozen=True):
    name: str = ""
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    emissive_factor: Triple = (0, 0, 0)
    emissive_texture: TextureInfo | None = None
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Number = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Primitive(Object, frozen=True):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Annotated[int, Meta(ge=0, le=6)] = 4
    targets: tuple[dict[str, Index], ...] = ()


class Mesh(Object, frozen=True):
    primitives: tuple[Primitive, ...]
    weights: tuple[Number, ...] = ()


class Instancing(Object, frozen=True):
    attributes: dict[str, Index]


class NodeExtensions(Object, frozen=True):
    instancing: Instancing | None = field(default=None, name="EXT_mesh_gpu_instancing")


class Node(Object, frozen=True):
    name: str = ""
    children: tuple[Index, ...] = ()
    mesh: Index | None = None
    skin: Index | None = None
    translation: Triple = (0, 0, 0)
    rotation: Quadruple = (0, 0, 0, 1)
    scale: Triple = (1, 1, 1)
    matrix: Annotated[tuple[Number, ...], Meta(min_length=16, max_length=16)] | None = None
    extensions: NodeExtensions = NodeExtensions()
    extras: Any = None


class Scene(Object, frozen=True):
    nodes: tuple[Index, ...] = ()


class Skin(Object, frozen=True):
    joints: Annotated[tuple[Index, ...], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class AnimationSampler(Object, frozen=True):
    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Target(Object, frozen=True):
    path: str
    node: Index | None = None


class Channel(Object, frozen=True):
    sampler: Index
    target: Target


class Animation(Object, frozen=True):
    channels: tuple[Channel, ...]
    samplers: tuple[AnimationSampler, ...]
    name: str = ""


class Document(Object, frozen=True):
    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    materials: tuple[Material, ...] = ()
    textures: tuple[Texture, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    images: tuple[Image, ...] = ()
    skins: tuple[Skin, ...] = ()
    animations: tuple[Animation, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    buffers: tuple[Buffer, ...] = ()
