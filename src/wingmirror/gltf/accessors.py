"""Turns glTF's accessors, which are typed windows on its buffers, into NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wingmirror.gltf import schema
from wingmirror.gltf.limits import MAX_NUMBERS, Damaged, check_limit
from wingmirror.gltf.source import Source

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# A short accessor counts as this many numbers, since it takes as long to read.
_LEAST = 100


class Accessors:
    """Reads one file's accessors, and keeps count of how much has been read."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._numbers = 0

    def count(self, index: int) -> int:
        """Return how many rows an accessor has, without reading them."""
        return schema.item(self._source.document.accessors, index, "accessor").count

    def floats(self, index: int, *widths: int, rows: int | None = None) -> NDArray[np.float32]:
        """Return an accessor's rows, which must have one of these widths, as finite numbers."""
        stored = self._read(index, widths, rows)
        values = stored.astype(np.float32)
        if self._source.document.accessors[index].normalized and stored.dtype.kind != "f":
            values = np.maximum(values / np.iinfo(stored.dtype).max, -1)
        if not (np.abs(values) < 1e12).all():
            raise Damaged(f"accessor {index} has a number that is not finite, or is far too large")
        return values

    def indices(
        self, index: int, width: int, below: int, rows: int | None = None
    ) -> NDArray[np.int64]:
        """Return an accessor's rows as indices into something that has `below` items."""
        stored = self._read(index, (width,), rows)
        if stored.dtype.kind != "u" or (stored.size and int(stored.max()) >= below):
            raise Damaged(f"accessor {index} has an index that is out of range")
        return stored.astype(np.int64)

    def _read(self, index: int, widths: tuple[int, ...], rows: int | None) -> NDArray[Any]:
        accessor = schema.item(self._source.document.accessors, index, "accessor")
        width = _WIDTHS.get(accessor.type, 0)
        sparse, kind = accessor.sparse, accessor.component_type
        if width not in widths or kind not in _TYPES or rows not in (None, accessor.count):
            raise Damaged(f"accessor {index} has the wrong type or length for its use")
        self._numbers += max((accessor.count + (sparse.count if sparse else 0)) * width, _LEAST)
        check_limit(self._numbers, MAX_NUMBERS, "numbers or more in its meshes and animations")
        shape = accessor.count, width
        if accessor.buffer_view is None:
            values = np.zeros(shape, _TYPES[kind])
        else:
            values = self._array(accessor.buffer_view, accessor.byte_offset, kind, shape)
        if sparse is not None:
            at, new = sparse.indices, sparse.values
            if "u" not in _TYPES.get(at.component_type, ""):
                raise Damaged(f"accessor {index} has sparse indices of the wrong type")
            where = self._array(
                at.buffer_view, at.byte_offset, at.component_type, (sparse.count, 1)
            )
            if (where >= accessor.count).any():
                raise Damaged(f"accessor {index} has a sparse index that is out of range")
            values = values.copy()
            values[where[:, 0]] = self._array(
                new.buffer_view, new.byte_offset, kind, (sparse.count, width)
            )
        return values

    def _array(self, view: int, offset: int, kind: int, shape: tuple[int, int]) -> NDArray[Any]:
        data, dtype = self._source.view(view), np.dtype(_TYPES[kind])
        size = shape[1] * dtype.itemsize
        stride = self._source.document.buffer_views[view].byte_stride or size
        if stride < size or offset + max((shape[0] - 1) * stride + size, 0) > len(data):
            raise Damaged(f"an accessor runs past the end of buffer view {view}")
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))
