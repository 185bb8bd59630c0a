"""Reads the JSON that Overpass and the OpenStreetMap API write, as the elements of an XML map."""

import json
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

import msgspec
from msgspec import Raw, Struct

# XML cannot hold these characters.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _Corner(Struct):
    lat: float
    lon: float


class _Member(Struct):
    type: str
    ref: int
    role: str = ""
    # `out geom` gives the corners in place, with a null for each one that is outside its box.
    geometry: tuple[_Corner | None, ...] = ()


class _Object(Struct):
    type: str
    id: int = 0
    version: int = 0
    visible: bool = True
    lat: float | None = None
    lon: float | None = None
    tags: dict[str, str | int | float] = {}
    nodes: tuple[int, ...] = ()
    geometry: tuple[_Corner | None, ...] = ()
    members: tuple[_Member, ...] = ()


class _Header(Struct):
    type: str = ""
    lat: Raw = Raw()
    nodes: Raw = Raw()
    members: Raw = Raw()


class _Document(Struct):
    elements: list[Raw] | None = None
    bounds: dict[str, float] | None = None
    remark: str = ""


def is_json(start: bytes) -> bool:
    """Return whether a file's first bytes open a JSON object, in any Unicode encoding."""
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def elements_of(data: bytes) -> Iterator[Element] | None:
    """Return a map's elements, or None for JSON that is no map. Damage raises a ValueError."""
    try:
        text = data.decode(json.detect_encoding(data))
        document = msgspec.json.decode(text, type=_Document, strict=False)
    except RecursionError:
        return None
    return None if document.elements is None else _elements(document, document.elements)


def _elements(document: _Document, objects: list[Raw]) -> Iterator[Element]:
    remark = Element("remark")
    remark.text = document.remark
    yield remark
    if document.bounds:
        yield Element("bounds", {side: str(edge) for side, edge in document.bounds.items()})
    for raw in objects:
        header = msgspec.json.decode(raw, type=_Header)
        if header.type in ("node", "way", "relation"):
            yield _element(msgspec.json.decode(raw, type=_Object, strict=False))
        # Overpass also writes counts, areas and derived elements, which hold no map data.
        elif header.lat or header.nodes or header.members:
            raise ValueError(f"an element has the unknown type {header.type!r:.40}")


def _element(item: _Object) -> Element:
    element = Element(item.type, id=str(item.id), version=str(item.version))
    if not item.visible:
        element.set("visible", "false")
    if item.lat is not None and item.lon is not None:
        element.attrib.update(_placed(_Corner(item.lat, item.lon)))
    corners = [SubElement(element, "nd", _placed(corner)) for corner in item.geometry]
    for index, ref in enumerate(item.nodes):
        (corners[index] if index < len(corners) else SubElement(element, "nd")).set("ref", str(ref))
    for member in item.members:
        kind, role = _NOT_XML.sub("", member.type), _NOT_XML.sub("", member.role)
        child = SubElement(element, "member", type=kind, ref=str(member.ref), role=role)
        child.extend([Element("nd", _placed(corner)) for corner in member.geometry])
    for key, value in item.tags.items():
        SubElement(element, "tag", k=_NOT_XML.sub("", key), v=_NOT_XML.sub("", str(value)))
    return element


def _placed(corner: _Corner | None) -> dict[str, str]:
    return {} if corner is None else {"lat": f"{corner.lat:.7f}", "lon": f"{corner.lon:.7f}"}
