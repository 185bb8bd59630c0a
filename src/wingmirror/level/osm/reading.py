"""Reads a map file with osmium: the whole of it, or only what touches a bounding box.

osmium misreads or refuses some dialects of XML. JOSM keeps a deleted object, marked
`action='delete'`. Overpass adds `center` elements, and can put coordinates in ways and members
instead of in nodes. Such a file is first streamed through Expat, the standard library's XML parser,
into a plain copy for osmium to read. Overpass's JSON is copied in the same way.
"""

import bz2
import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers.expat import ExpatError, ParserCreate

import msgspec
import osmium
from osmium.osm import ALL, NODE, NOTHING, RELATION, WAY

from wingmirror.errors import WingmirrorError
from wingmirror.level.osm import overpass_json
from wingmirror.level.osm.bounds import Bounds
from wingmirror.level.osm.extract import KEYS, Extract
from wingmirror.level.osm.settings import LIMITS, TOWN

# A callback that is told what is being done, and roughly what share of that is finished.
Progress = Callable[[str, float], None]

# A file does not say how many objects it holds, so the progress bar estimates that from its size.
_BYTES_PER_NODE = {"pbf": 9, "osm.bz2": 16, "osm.gz": 22, "osm": 220}
_NODES_PER_WAY = 7
_SMALL_BYTES = 2_000_000
_REPORT_EVERY = 20_000
_DAMAGE = (
    RuntimeError,
    ValueError,
    EOFError,
    ExpatError,
    zlib.error,
    OverflowError,
    msgspec.DecodeError,
    osmium.InvalidLocationError,
)

_CHUNK = 1 << 20
# Chunks overlap by more bytes than any match has, so that none is missed where two meet.
_OVERLAP = 200
_DIALECT_MARKS = [
    re.compile(pattern)
    for pattern in (
        rb"action\s*=\s*.delete",
        rb"<center",
        rb"<nd [^>]*lat=",
        rb"<nd\s*/>",
        rb"<remark",
    )
]
# No node has this id. It stands for one that Overpass left out of a way.
_MISSING = str(2**62)
_BOUNDS = re.compile(rb"<bounds ")
_ROOT = re.compile(rb"<osm[\s>]")


def read_map(path: Path, bbox: Bounds | None, progress: Progress) -> Extract:
    """Return a map's objects, or those near `bbox`. Raise WingmirrorError if it cannot be read."""
    try:
        if path.exists() and not path.is_file():
            raise WingmirrorError(f"{path}: this is not a file; name the map's own file")
        with ExitStack() as stack:
            source = _MapFile(path, progress)
            source.make_plain(stack, limited=bbox is None)
            extract = Extract(source.declared())
            if bbox is not None:
                _read_within(source, bbox.grown(TOWN.catchment), extract)
            else:
                # A small file is read anyway, since some tools leave a country's bounds on a crop.
                if extract.declared is not None and path.stat().st_size > _SMALL_BYTES:
                    check_size(extract.declared, f"{path}: the map")
                for item in source.objects(ALL, "Reading the map"):
                    extract.add(item)
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise WingmirrorError(
                f"{path}: cannot read the map ({error.strerror}); check the path"
            ) from None
        # This is what Expat, which osmium uses too, says of bytes that it cannot decode.
        if (
            isinstance(error, UnicodeError)
            or "invalid token" in str(error)
            or "encoding" in str(error)
        ):
            raise WingmirrorError(
                f"{path}: the map is damaged, or is not UTF-8 text ({error!s:.150}); "
                "save it as UTF-8, or download it again"
            ) from None
        raise WingmirrorError(
            f"{path}: the map is damaged or cut short ({error!s:.150}); download it again"
        ) from None
    extract.remove_deleted()
    return extract


def check_size(bounds: Bounds, what: str) -> None:
    """Raise a WingmirrorError if the bounds are too large for a level. `what` names them."""
    width, height = bounds.size
    if max(width, height) > LIMITS.widest:
        raise WingmirrorError(
            f"{what} is {width / 1000:,.1f} by {height / 1000:,.1f} km, over the limit of "
            f"{LIMITS.widest / 1000:g} km to a side; choose a part of {bounds} with "
            "--bbox WEST,SOUTH,EAST,NORTH"
        )


class _MapFile:
    """A map file that osmium can read any number of times, with reports of progress."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self._path, self._format, self._progress = path, _format_of(path), progress
        self._nodes = max(path.stat().st_size / _BYTES_PER_NODE[self._format], 1)

    def make_plain(self, stack: ExitStack, limited: bool) -> None:
        """Switch to a rewritten temporary copy, if osmium cannot read the file's dialect.

        `stack` deletes the copy. If `limited`, XML that is over the size limit is refused.
        """
        path = self._path

        def on_read(count: int) -> None:
            if limited and count > LIMITS.xml_bytes:
                raise WingmirrorError(
                    f"{path}: the map is over {LIMITS.xml_bytes // 10**6} MB of XML; "
                    "choose a part with --bbox WEST,SOUTH,EAST,NORTH"
                )
            self._progress("Looking through the XML", count / _BYTES_PER_NODE["osm"] / self._nodes)

        if self._format != "pbf" and not _is_plain(path, self._format, on_read):
            copy = Path(stack.enter_context(TemporaryDirectory())) / "map.osm"
            _rewrite(path, self._format, copy, on_read)
            self._path, self._format = copy, "osm"

    def _file(self) -> osmium.io.File:
        # The path is absolute, because osmium takes some names for standard input or for URLs.
        return osmium.io.File(self._path.absolute(), self._format)

    def declared(self) -> Bounds | None:
        """Return the bounds that the file states, if it states any."""
        with osmium.io.Reader(self._file(), NOTHING) as reader:
            box = reader.header().box()
        if not box.valid() or not box.size():
            return None
        return Bounds(
            box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat
        )

    def objects(self, kinds: Any, doing: str) -> Iterator[Any]:
        """Yield the objects of the given osmium kinds, and report progress as `doing`."""
        expected = self._nodes / (_NODES_PER_WAY if kinds in (WAY, RELATION) else 1)
        for count, item in enumerate(osmium.FileProcessor(self._file(), kinds)):
            if not count % _REPORT_EVERY:
                self._progress(doing, count / expected)
            yield item


def _read_within(source: _MapFile, box: Bounds, extract: Extract) -> None:
    """Add the nodes in the box to `extract`, with the whole of their ways and multipolygons.

    This takes several passes, and holds only what is kept. osmium's own id filters would take a bit
    of memory for every id on the planet.
    """
    west, south, east, north = (round(degrees * 1e7) for degrees in box)
    nodes, ways = extract.nodes, extract.ways
    for node in source.objects(NODE, "Finding the nodes in the box"):
        place = node.location
        if south <= place.y <= north and (place.x - west) % 3_600_000_000 <= east - west:
            extract.add(node)
    if not nodes:
        return
    for way in source.objects(WAY, "Finding their ways"):
        if any(node.ref in nodes for node in way.nodes):
            extract.add(way)
    for relation in source.objects(RELATION, "Finding their relations"):
        if any(member.ref in ways and member.type == "w" for member in relation.members):
            extract.add(relation)
    useful = [each for each in extract.multipolygons.values() if not KEYS.isdisjoint(each.tags)]
    members = {ref for each in useful for ref, _ in each.members}
    _complete(source, WAY, members - ways.keys(), extract)
    refs = (w.refs for n, w in ways.items() if n in members or not KEYS.isdisjoint(w.tags))
    _complete(source, NODE, set().union(*refs) - nodes.keys(), extract)


def _complete(source: _MapFile, kind: Any, missing: set[int], extract: Extract) -> None:
    """Add the objects with the missing ids to `extract`, in one more pass over the file."""
    if missing:
        for item in source.objects(kind, "Completing what leaves the box"):
            if item.id in missing:
                extract.add(item)


def _format_of(path: Path) -> str:
    """Return the file's format as osmium names it. The content decides, as names can mislead."""
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise WingmirrorError(f"{path}: the file is empty; download the map again")
    if b"OSMHeader" in start[:32]:
        return "pbf"
    return {b"\x1f\x8b": "osm.gz", b"BZ": "osm.bz2"}.get(start[:2], "osm")


def _opened(path: Path, file_format: str) -> IO[bytes]:
    if file_format == "osm":
        return path.open("rb")
    return cast(IO[bytes], gzip.open(path) if file_format == "osm.gz" else bz2.open(path))


def _is_plain(path: Path, file_format: str, on_read: Callable[[int], None]) -> bool:
    """Return whether osmium can read an XML file as it is, judged by a fast scan of its bytes.

    A file in which the scan cannot even see the root element is not plain. `on_read` is called with
    the number of bytes read so far.
    """
    with _opened(path, file_format) as file:
        chunk = file.read(_CHUNK)
        if (
            not _ROOT.search(chunk, 0, 4096)
            or overpass_json.is_json(chunk)
            or chunk[:1].isspace()
            or len(_BOUNDS.findall(chunk)) > 1
        ):
            return False
        while True:
            on_read(file.tell())
            if any(pattern.search(chunk) for pattern in _DIALECT_MARKS):
                return False
            if not (more := file.read(_CHUNK)):
                return True
            chunk = chunk[-_OVERLAP:] + more


def _rewrite(path: Path, file_format: str, copy: Path, on_read: Callable[[int], None]) -> None:
    """Write a copy of a map in the plain dialect that osmium reads."""
    boxes: list[Element] = []
    with _opened(path, file_format) as file:
        read = _json_objects if overpass_json.is_json(file.read(_CHUNK)) else _xml_objects
    with copy.open("w", encoding="utf-8") as out:
        out.write('<osm version="0.6">\n')
        for element in read(path, file_format, on_read):
            if element.tag == "bounds":
                boxes.append(element)
            elif element.tag == "remark" and "error" in (element.text or ""):
                why = " ".join((element.text or "").split())[:100]
                raise WingmirrorError(
                    f"{path}: Overpass did not finish this map ({why}); download a smaller area"
                )
            elif element.tag in ("node", "way", "relation"):
                for plain in (*_merged_bounds(boxes), *_plain(element)):
                    out.write(tostring(plain, "unicode"))
                boxes.clear()
        out.write("</osm>\n")


def _json_objects(
    path: Path, file_format: str, on_read: Callable[[int], None]
) -> Iterator[Element]:
    data = bytearray()
    with _opened(path, file_format) as file:
        while chunk := file.read(_CHUNK):
            data += chunk
            if len(data) > LIMITS.json_bytes:
                raise WingmirrorError(
                    f"{path}: the map is over {LIMITS.json_bytes // 10**6} MB of JSON; "
                    "download a smaller area, or download it as XML and choose a part with --bbox"
                )
            on_read(len(data))
    if (elements := overpass_json.elements_of(bytes(data))) is None:
        raise _not_a_map(path, 'it is JSON with no "elements", as GeoJSON is')
    return elements


def _xml_objects(path: Path, file_format: str, on_read: Callable[[int], None]) -> Iterator[Element]:
    """Yield the children of the root element, holding only one chunk's worth in memory."""
    builder = TreeBuilder()
    # The root stays in this list after it has ended, to show that the file was a map.
    open_elements: list[Element] = []
    finished: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if not open_elements and tag != "osm":
            raise _not_a_map(path, f"its root is <{tag:.40}>")
        open_elements.append(builder.start(tag, attributes))

    def end(tag: str) -> None:
        builder.end(tag)
        if len(open_elements) == 2:
            finished.append(open_elements.pop())
            open_elements[0].clear()
        elif len(open_elements) > 2:
            open_elements.pop()

    def refuse_entity(*declaration: object) -> None:
        raise ValueError("it declares XML entities")

    # Naming UTF-8 overrides the XML declaration, which an editor leaves as it is when it saves a
    # file as UTF-16. Expat still recognises UTF-16 and byte order marks by itself.
    parser = ParserCreate("utf-8")
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    with _opened(path, file_format) as file:
        chunk = file.read(_CHUNK).lstrip()
        try:
            while chunk:
                on_read(file.tell())
                parser.Parse(chunk)
                yield from finished
                finished.clear()
                chunk = file.read(_CHUNK)
            parser.Parse(b"", True)
        except ExpatError as error:
            if not open_elements:
                raise _not_a_map(path, f"as XML in UTF-8 or UTF-16, {error}") from None
            raise
    yield from finished


def _not_a_map(path: Path, cause: str) -> WingmirrorError:
    return WingmirrorError(
        f"{path}: this is not an OpenStreetMap map ({cause}); "
        "give a .osm, .osm.gz, .osm.bz2 or .osm.pbf file, or Overpass's JSON"
    )


def _merged_bounds(boxes: list[Element]) -> Iterator[Element]:
    """Yield one `bounds` element that covers the given ones. JOSM writes one for each download."""
    if boxes:
        sides = {"minlon": min, "minlat": min, "maxlon": max, "maxlat": max}
        edges = {side: pick(float(b.get(side, "")) for b in boxes) for side, pick in sides.items()}
        yield Element("bounds", {side: f"{edge:.7f}" for side, edge in edges.items()})


def _plain(element: Element) -> Iterator[Element]:
    """Yield an element in the plain dialect, after any nodes and ways that were inlined in it."""
    if element.get("action") == "delete":
        element.set("visible", "false")
    for child in list(element):
        if child.tag == "member" and len(child):
            way = Element("way", id=child.get("ref", "0"))
            way.extend(child)
            del child[:]
            yield from _plain(way)
        elif child.tag == "nd" and "lat" in child.attrib:
            lon, lat = child.attrib.pop("lon", ""), child.attrib.pop("lat")
            # A node that has no id gets one from its place, far from any real one.
            place = round((float(lon) + 180) * 1e7) << 31 | round((float(lat) + 90) * 1e7)
            ref = child.attrib.setdefault("ref", str(-place))
            yield Element("node", id=ref, lon=lon, lat=lat)
        elif child.tag == "nd":
            child.attrib.setdefault("ref", _MISSING)
        elif child.tag not in ("member", "nd", "tag") or not child.attrib:
            element.remove(child)
    yield element
