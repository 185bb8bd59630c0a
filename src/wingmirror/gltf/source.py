"""The bytes of a glTF file: its container, its JSON, and the buffers and images that it names."""

import base64
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import realpath
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

import msgspec

from wingmirror.errors import WingmirrorError
from wingmirror.files import decode_text
from wingmirror.gltf import schema
from wingmirror.gltf.limits import (
    MAX_BYTES,
    MAX_FILES,
    MAX_JSON_VALUES,
    Damaged,
    GltfError,
    check_limit,
    quoted,
)

# A file may require these. Lights are accepted and ignored, since the window has its own sun.
EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)
_NOT_GLTF = "is not a glTF file: export it as glTF 2.0 (.glb or .gltf)"
_OLD = "is not glTF 2.0: export it again with a newer tool"
# A scheme of one letter is a Windows drive.
_URL = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)
_KEEP_IT_BESIDE = "put it in that folder or below, or export a .glb, which holds everything"


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn a `GltfError` into the one line that a user sees, which starts with the file."""
    try:
        yield
    except GltfError as error:
        raise WingmirrorError(f"{path} {error}") from None


class Source:
    """An opened file, with its JSON checked against the schema and its buffers read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = Path(realpath(path.parent))
        data = _read(path, "", MAX_BYTES)
        text, binary = _glb_chunks(data) if data[:4] == b"glTF" else (data, None)
        self.document = _parse(text)
        files = len(self.document.buffers) + len(self.document.images)
        check_limit(files, MAX_FILES, "buffers and images")
        self._buffers: list[memoryview] = []
        left = MAX_BYTES - len(data)
        for number, buffer in enumerate(self.document.buffers):
            if buffer.uri is None:
                content = binary if number == 0 and binary is not None else memoryview(b"")
            else:
                content = memoryview(self._named(buffer.uri, "buffer", left))
                left -= 0 if _is_embedded(buffer.uri) else len(content)
            if len(content) < buffer.byte_length:
                raise Damaged(f"buffer {number} has {len(content)} of {buffer.byte_length} bytes")
            self._buffers.append(content)
        for image in self.document.images:
            if image.uri is not None and not _is_embedded(image.uri):
                self._locate(image.uri, "texture")

    def view(self, index: int) -> memoryview:
        """Return the bytes of a buffer view."""
        view = schema.item(self.document.buffer_views, index, "buffer view")
        buffer = schema.item(self._buffers, view.buffer, "buffer")
        if view.byte_offset + view.byte_length > len(buffer):
            raise Damaged(f"buffer view {index} runs past the end of its buffer")
        return buffer[view.byte_offset : view.byte_offset + view.byte_length]

    def image(self, index: int) -> bytes:
        """Return an image, still encoded. Only a window reads them, so a server needs none."""
        image = schema.item(self.document.images, index, "image")
        if image.uri is not None:
            return self._named(image.uri, "texture", MAX_BYTES)
        if image.buffer_view is None:
            raise Damaged(f"image {index} has no data")
        return bytes(self.view(image.buffer_view))

    def image_name(self, index: int) -> str:
        uri = self.document.images[index].uri
        return f"number {index}" if uri is None or _is_embedded(uri) else quoted(unquote(uri))

    def _named(self, uri: str, noun: str, most: int) -> bytes:
        if not _is_embedded(uri):
            return _read(self._locate(uri, noun), f"needs the {noun} {quoted(unquote(uri))}", most)
        try:
            return base64.b64decode(uri.partition(";base64,")[2], validate=True)
        except ValueError:
            raise Damaged(f"an embedded {noun} is not base64") from None

    def _locate(self, uri: str, noun: str) -> Path:
        """Return the file that a URI names, which must be in this file's folder or below it."""
        name = unquote(uri).replace("\\", "/")
        if _URL.match(name):
            raise GltfError(
                f"names a URL for a {noun}, {quoted(name)}, and only its own folder is read: "
                + _KEEP_IT_BESIDE
            )
        if "\0" in name:
            raise Damaged(f"{quoted(name)} is not a file's name")
        # An absolute name is never resolved, since on Windows that alone can reach the network.
        if not PureWindowsPath(name).anchor:
            found = Path(realpath(self._folder / name))
            if found.is_relative_to(self._folder):
                return found
        raise GltfError(f"names a {noun} outside its own folder, {quoted(name)}: {_KEEP_IT_BESIDE}")


def _is_embedded(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def _read(path: Path, needing: str, most: int) -> bytes:
    """Read a file. `needing` says what it is to the glTF file, if it is not that file itself."""
    which = f"{needing}, which " if needing else ""
    try:
        if not path.exists():
            fix = "put it there, or export a .glb" if needing else "check the path"
            raise GltfError(f"{which}does not exist: {fix}")
        # Reading a pipe or a device might never end.
        if not path.is_file():
            raise GltfError(f"{which}is not a file: check the path")
        if path.stat().st_size > most:
            raise GltfError(f"{which}goes past the limit of {MAX_BYTES >> 20} MB: simplify it")
        return path.read_bytes()
    except OSError as error:
        raise GltfError(f"{which}cannot be read: {error.strerror}") from None


def _glb_chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """Return the JSON of a binary file, and its own buffer if it has one."""
    if len(data) < 20:
        raise Damaged("it is cut short")
    version, length, json_length, json_type = struct.unpack_from("<III4s", data, 4)
    if version != 2:
        raise GltfError(_OLD)
    end = 20 + json_length
    if max(length, end) > len(data):
        raise Damaged(f"it is cut short, at {len(data):,} of {max(length, end):,} bytes")
    if json_type != b"JSON" or not data[20:end].lstrip().startswith(b"{"):
        raise Damaged("it does not start with JSON")
    binary = None
    if data[end + 4 : end + 8] == b"BIN\0":
        binary = memoryview(data)[end + 8 :][: int.from_bytes(data[end : end + 4], "little")]
    return data[20:end].rstrip(b"\0"), binary


def _parse(data: bytes) -> schema.Document:
    if data.startswith(b"version https://git-lfs"):
        raise GltfError("is only a Git LFS pointer: run `git lfs pull`")
    try:
        text = decode_text(data)
    except UnicodeDecodeError:
        if data.startswith(b"{"):
            raise Damaged("its JSON is not UTF-8") from None
        raise GltfError(_NOT_GLTF) from None
    if not text.lstrip().startswith("{"):
        raise GltfError(_NOT_GLTF)
    check_limit(text.count(","), MAX_JSON_VALUES, "values in its JSON")
    check_limit(text.count("{") + text.count("["), MAX_JSON_VALUES, "objects in its JSON")
    try:
        _check_header(text)
        # glTF lets a whole number be written as 1.0.
        return msgspec.json.decode(text, type=schema.Document, strict=False)
    except msgspec.DecodeError as error:
        raise Damaged(quoted(str(error))[1:-1]) from None
    except RecursionError:
        raise Damaged("its JSON is nested too deeply") from None


def _check_header(text: str) -> None:
    try:
        header = msgspec.json.decode(text, type=schema.Header)
    except msgspec.ValidationError:
        raise GltfError(_NOT_GLTF) from None
    if not header.asset.version.startswith("2."):
        raise GltfError(_OLD)
    for name in header.extensions_required:
        if name not in EXTENSIONS:
            fix = "with compression off" if "compression" in name else "without it"
            raise GltfError(
                f"needs the extension {quoted(name)}, which is not supported: export it {fix}"
            )
