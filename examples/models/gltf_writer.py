"""Writes small glTF files, for `make.py` and the tests. A real game would use Blender.

Points and translations are given with Z up, as in Blender, and are exported as Blender does.
"""

import base64
import json
import struct
from math import cos, sin
from pathlib import Path

import numpy as np

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def y_up(points):
    return np.asarray(points, float)[..., (0, 2, 1)] * (1, 1, -1) + 0.0


def turn(axis, angle):
    """Return glTF's quaternion for an angle about an axis."""
    return [*(y_up(axis) * sin(angle / 2)).tolist(), cos(angle / 2)]


def quads(corners):
    """Return quads (..., 4, k), which are anticlockwise from outside, as triangles (n, 3, k)."""
    corners = np.asarray(corners, float)
    return corners[..., (0, 1, 2, 0, 2, 3), :].reshape(-1, 3, corners.shape[-1])


def loft(rings, closed=True):
    """Return the triangles that join rings, each of which is anticlockwise as the next sees it."""
    rings = np.asarray(rings, float)
    after = np.roll(rings, -1, axis=1)
    sides = quads(np.stack([rings[:-1], after[:-1], after[1:], rings[1:]], axis=2))
    fan = [(0, i, i + 1) for i in range(1, rings.shape[1] - 1)]
    return np.concatenate([sides, rings[0][::-1][fan, :], rings[-1][fan, :]]) if closed else sides


def box(low, high):
    (x, y, z), (u, v, w) = np.minimum(low, high), np.maximum(low, high)
    return loft([[(x, y, h), (u, y, h), (u, v, h), (x, v, h)] for h in (z, w)])


class Writer:
    """Builds a document. Each method adds to it, and returns the index of what it added."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.binary = bytearray()

    def add(self, kind, **members):
        self.json.setdefault(kind, []).append({k: v for k, v in members.items() if v is not None})
        return len(self.json[kind]) - 1

    def view(self, data, **members):
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **members)

    def accessor(self, values, dtype="float32", **members):
        rows = np.asarray(values, dtype).reshape(len(values), -1)
        return self.add(
            "accessors",
            bufferView=self.view(rows.tobytes()),
            componentType=_COMPONENTS.get(dtype, 5126),
            count=len(rows),
            type=_TYPES[rows.shape[1]],
            min=rows.min(axis=0).tolist(),
            max=rows.max(axis=0).tolist(),
            **members,
        )

    def texture(self, png=None, uri=None, **sampler):
        view, kind = (None, None) if png is None else (self.view(png), "image/png")
        image = self.add("images", bufferView=view, mimeType=kind, uri=uri)
        return self.add("textures", source=image, sampler=self.add("samplers", **sampler))

    def material(self, name, colour="ffffff", texture=None, roughness=1.0, glow=0.0, **members):
        """Add a material whose colour is an sRGB code, with an optional alpha after it."""
        red, green, blue, alpha, *_ = (byte / 255 for byte in bytes.fromhex(colour + "ff"))
        linear = [round(share**2.2, 4) for share in (red, green, blue)]
        base = {"baseColorFactor": [*linear, alpha], "metallicFactor": 0}
        base["roughnessFactor"] = roughness
        if texture is not None:
            base["baseColorTexture"] = {"index": texture}
        if glow:
            members["emissiveFactor"] = [round(glow * share, 4) for share in linear]
        return self.add("materials", name=name, pbrMetallicRoughness=base, **members)

    def primitive(self, triangles, material=None, joints=None):
        """Return a flat-shaded primitive. Any columns after x, y and z are texture coordinates.

        `joints` has, for each triangle, the joint that it follows.
        """
        corners = np.reshape(triangles, (3 * len(triangles), -1))
        if joints is not None:
            corners = np.column_stack([corners, np.repeat(joints, 3)])
        rows, indices = np.unique(corners.round(4) + 0.0, axis=0, return_inverse=True)
        attributes = {"POSITION": self.accessor(y_up(rows[:, :3]))}
        if rows.shape[1] >= 5:
            attributes["TEXCOORD_0"] = self.accessor(rows[:, 3:5])
        if joints is not None:
            attributes["JOINTS_0"] = self.accessor(rows[:, -1:] * (1, 0, 0, 0), "uint8")
            attributes["WEIGHTS_0"] = self.accessor([(1, 0, 0, 0)] * len(rows))
        indices = self.accessor(indices.ravel(), "uint16" if len(rows) < 65535 else "uint32")
        primitive = {"attributes": attributes, "indices": indices}
        return primitive if material is None else primitive | {"material": material}

    def mesh(self, *primitives):
        """Add a mesh. Each primitive is given as the arguments of `primitive`."""
        return self.add("meshes", primitives=[self.primitive(*each) for each in primitives])

    def node(self, name, mesh=None, at=None, heading=0.0, scale=None, parent=None, **members):
        if at is not None:
            members["translation"] = y_up(at).round(4).tolist()
        if heading:
            members["rotation"] = turn((0, 0, 1), heading)
        if scale is not None:
            members["scale"] = [float(scale[0]), float(scale[2]), float(scale[1])]
        index = self.add("nodes", name=name, mesh=mesh, **members)
        if parent is None:
            self.json["scenes"][0]["nodes"].append(index)
        else:
            self.json["nodes"][parent].setdefault("children", []).append(index)
        return index

    def skin(self, joints, places):
        """Add a skin whose joints are at these places, unturned, when it is at rest."""
        binds = np.tile(np.eye(4), (len(joints), 1, 1))
        binds[:, 3, :3] = -y_up(places)
        return self.add("skins", joints=joints, inverseBindMatrices=self.accessor(binds))

    def animation(self, name, times, tracks, interpolation="LINEAR"):
        """Add an animation. `tracks` has glTF's values at those times for each (node, path)."""
        keys = self.accessor(times)
        samplers = [
            {"input": keys, "output": self.accessor(values), "interpolation": interpolation}
            for values in tracks.values()
        ]
        channels = [
            {"sampler": i, "target": {"node": node, "path": path}}
            for i, (node, path) in enumerate(tracks)
        ]
        return self.add("animations", name=name, samplers=samplers, channels=channels)

    def save(self, path, embed=False):
        """Write a .glb, or a .gltf whose buffer is embedded or is a .bin beside it."""
        path, buffer = Path(path), {"byteLength": len(self.binary)}
        if embed:
            encoded = base64.b64encode(self.binary).decode()
            buffer["uri"] = f"data:application/octet-stream;base64,{encoded}"
        elif path.suffix == ".gltf":
            buffer["uri"] = path.with_suffix(".bin").name
            path.with_suffix(".bin").write_bytes(self.binary)
        data = json.dumps({"buffers": [buffer], **self.json}, separators=(",", ":")).encode()
        if path.suffix == ".glb":
            data += b" " * (-len(data) % 4)
            data = struct.pack("<I4s", len(data), b"JSON") + data
            data += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
            data = struct.pack("<4sII", b"glTF", 2, 12 + len(data)) + data
        path.write_bytes(data)
        return path
