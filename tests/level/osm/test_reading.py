import bz2
import copy
import gzip
import json
import re
from xml.etree.ElementTree import Element, SubElement

import osmium
import pytest
from maps import Map, bounds, count, covered, degrees, main_street, square, village

from wingmirror import WingmirrorError
from wingmirror.level.checks import positions
from wingmirror.level.osm import Bounds, extract, import_map, importer, reading
from wingmirror.level.osm.settings import ImportLimits


def hamlet():
    town = Map(60)
    town.street((-40, 0), (40, 0))
    town.way(square(10, 12, 10), building="yes", name="Café")
    town.relation([square(-40, 12, 30)], [square(-30, 22, 10)], building="yes")
    return town


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return hamlet().imported(tmp_path_factory.mktemp("plain"))[0]


def as_pbf(path):
    target, header = path.with_suffix(".pbf"), osmium.FileProcessor(path).header
    with osmium.SimpleWriter(target, header=header) as writer:
        for item in osmium.FileProcessor(path):
            writer.add(item)
    return target.read_bytes()


def as_json(path, geometry=False):
    """Return a map as Overpass writes it with `out body`, or with `out geom`."""
    items = {(item.type_str(), item.id): _described(item) for item in osmium.FileProcessor(path)}
    for item in items.values() if geometry else ():
        for part in item.get("members", [item] * ("nodes" in item)):
            nodes = (items["n", ref] for ref in items["w", part.get("ref", item["id"])]["nodes"])
            part["geometry"] = [{"lat": node["lat"], "lon": node["lon"]} for node in nodes]
    box = dict(zip(("minlon", "minlat", "maxlon", "maxlat"), bounds(60), strict=True))
    elements = [item for item in items.values() if item["tags"] or not geometry]
    elements.append({"type": "count", "id": 0, "tags": {"total": "1"}})
    return json.dumps({"version": 0.6, "bounds": box, "elements": elements}, ensure_ascii=False)


def _described(item):
    found = {"id": item.id, "tags": dict(item.tags)}
    if item.is_node():
        return found | {"type": "node", "lat": item.lat, "lon": item.lon}
    if item.is_way():
        return found | {"type": "way", "nodes": [node.ref for node in item.nodes]}
    members = [{"type": "way", "ref": each.ref, "role": each.role} for each in item.members]
    return found | {"type": "relation", "members": members}


def refusal(path, **options):
    with pytest.raises(WingmirrorError) as caught:
        import_map(path, **options)
    assert re.fullmatch(r".+; .+", str(caught.value)), "one line: the cause, then the fix"
    return str(caught.value)


@pytest.mark.parametrize(
    "encode",
    [
        as_pbf,
        lambda path: gzip.compress(path.read_bytes()),
        lambda path: bz2.compress(path.read_bytes()),
        lambda path: path.read_text("utf-8").replace("><", ">\r\n<").encode("utf-8-sig"),
        lambda path: path.read_text("utf-8").encode("utf-16"),
        lambda path: b"\n\n" + path.read_bytes(),
        lambda path: gzip.compress(as_json(path).encode()),
        lambda path: as_json(path, geometry=True).encode("utf-16"),
    ],
    ids=[
        "pbf",
        "gzip",
        "bzip2",
        "bom and crlf",
        "utf-16",
        "blank lines",
        "json",
        "json with geometry",
    ],
)
def test_every_encoding_gives_the_same_level_whatever_the_file_is_called(tmp_path, plain, encode):
    (tmp_path / "town").write_bytes(encode(hamlet().save(tmp_path)))
    assert import_map(tmp_path / "town")[0] == plain


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("declared", ["UTF-8", "UTF-16"])
def test_josm_s_marks_are_seen_in_every_unicode_encoding(tmp_path, plain, encoding, declared):
    town = hamlet()
    town.way(square(0, -40, 10), building="yes").set("action", "delete")
    (tmp_path / "town.osm").write_text(town.text().replace("UTF-8", declared), encoding)
    assert import_map(tmp_path / "town.osm")[0] == plain


@pytest.mark.parametrize("action", ["modify", "delete"])
def test_a_map_in_a_legacy_encoding_is_refused_as_not_utf_8(tmp_path, action):
    town = hamlet()
    town.way(square(0, -40, 10), building="yes").set("action", action)
    (tmp_path / "town.osm").write_text(town.text(), "cp1252")
    assert re.search(r"not UTF-8 text.*line 2.*; save it as UTF-8", refusal(tmp_path / "town.osm"))


def test_overpass_may_write_objects_in_any_order_and_again_without_tags(tmp_path, plain):
    town = hamlet()
    town.root[1:] = town.root[:0:-1]
    for way in town.root.findall("way"):
        bare = copy.deepcopy(way)
        bare[:] = way.findall("nd")
        town.root.append(bare)
        SubElement(way, "center", lat="50", lon="10")
    assert town.imported(tmp_path)[0] == plain


def test_overpass_may_write_coordinates_in_place_of_nodes(tmp_path, plain):
    town = hamlet()
    by_id = {element.get("id"): element for element in town.root}
    for nd in town.root.iter("nd"):
        nd.attrib.update({key: by_id[nd.get("ref")].get(key) for key in ("lat", "lon")})
    for member in town.root.iter("member"):
        way = by_id[member.get("ref")]
        member.extend(Element("nd", lat=nd.get("lat"), lon=nd.get("lon")) for nd in way)
    town.root[1:] = [each for each in town.root if each.find("tag") is not None]
    assert town.imported(tmp_path)[0] == plain


def test_josm_s_new_objects_are_taken_and_its_deleted_ones_are_not(tmp_path, plain):
    town = hamlet()
    town.way(square(0, -40, 10), building="yes").attrib.update(action="delete", visible="true")
    town.street((0, -50), (0, 50)).set("visible", "false")
    for element in town.root.iter():
        if element is not town.root:
            element.attrib.pop("version", None)
        for key in {"id", "ref"} & element.attrib.keys():
            element.set(key, str(int(element.get(key)) - 1000))
    # JOSM writes a box for each download.
    town.root.insert(0, copy.copy(town.root[0]))
    town.root[0].attrib = {**town.root[0].attrib, "maxlon": str(degrees(-50, 0)[0])}
    level, summary = town.imported(tmp_path)
    assert level == plain
    assert count(summary.skipped, "deleted") == 2


def test_a_box_keeps_what_is_in_it_and_completes_what_leaves_it(tmp_path):
    town = Map(30_000)
    town.street((-9000, 0), (0, 0), (9000, 0))
    town.way(square(10, 10, 10), building="yes")
    town.way(square(900, 10, 10), building="yes")
    shore = [(-5000, -30), (0, -30), (5000, -30)]
    town.relation([shore, [shore[-1], (0, -5000)], [(0, -5000), shore[0]]], natural="water")
    told = []
    level, _ = town.imported(tmp_path, bbox=bounds(100), progress=lambda *step: told.append(step))
    assert len(level.buildings) == 1
    assert sorted(x for x, _ in level.roads[0].points) == pytest.approx([-100, 100], abs=1)
    assert covered(level.waters).bounds == pytest.approx((-128, -128, 128, -30), abs=0.1)
    assert any("box" in doing for doing, _ in told)


@pytest.mark.parametrize(
    "tags",
    [{"railway": "tram"}, {"railway": "rail"}, {"barrier": "wall"}, {"waterway": "river"}],
    ids=str,
)
def test_a_box_can_cut_a_line_that_goes_on_beyond_the_terrain(tmp_path, tags):
    town = main_street()
    town.way([(-400, 20), (400, 20)], **tags)
    level, _ = town.imported(tmp_path, bbox=bounds(100))
    assert level.terrain.bounds == (-128, -128, 128, 128)


def test_a_box_holds_nothing_of_what_is_far_outside_it(tmp_path, monkeypatch):
    town = main_street()
    for x in range(1000, 2000, 20):
        town.way(square(x, 0, 10), building="yes")
    monkeypatch.setattr(extract, "LIMITS", ImportLimits(nodes=20, ways=5))
    assert "--bbox" in refusal(town.save(tmp_path))
    assert town.imported(tmp_path, bbox=bounds(100))[0].roads


def test_streets_end_near_the_bounds_that_a_map_states(tmp_path):
    town = Map(100)
    town.street((0, 0), (20_000, 0))
    assert max(town.imported(tmp_path)[0].terrain.bounds) < 200
    town.root.remove(town.root[0])
    assert "over the limit of 15 km" in refusal(town.save(tmp_path))


def test_a_small_crop_may_keep_the_bounds_of_its_country(tmp_path):
    town = Map(300_000)
    town.street((0, 0), (100, 0))
    assert max(town.imported(tmp_path)[0].terrain.bounds) < 200


def test_a_map_may_lie_across_the_180th_meridian(tmp_path):
    town = Map()
    town.street((0, 0), (100, 0))
    town.root.remove(town.root[0])
    town.root[0].set("lon", "179.999")
    town.root[1].set("lon", "-179.999")
    for box in (None, Bounds.parse("179.998,49.999,-179.998,50.001")):
        (road,) = town.imported(tmp_path, bbox=box)[0].roads
        assert sorted(x for x, _ in road.points) == pytest.approx([-71.7, 71.7], abs=0.1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: b"", "is empty"),
        (lambda path: b"\x89PNG\r\n", "not an OpenStreetMap map"),
        (lambda path: b"<html><body>Too many requests</body></html>", "not an OpenStreetMap map"),
        (lambda path: gzip.compress(b'{"type": "FeatureCollection"}'), "not an OpenStreetMap map"),
        (lambda path: as_json(path).encode()[:-20], "cut short"),
        (lambda path: as_json(path).replace('"node"', '"Node"', 1).encode(), "unknown type"),
        (lambda path: as_json(path).encode("cp1252"), "not UTF-8"),
        (lambda path: b'{"elements": [{"type": "way", "nodes": 3}]}', "damaged"),
        (lambda path: b'{"elements": [], "remark": "runtime error"}', "did not finish"),
        (lambda path: path.read_bytes()[:-200], "cut short"),
        (lambda path: gzip.compress(path.read_bytes())[:-20], "cut short"),
        (lambda path: bz2.compress(path.read_bytes())[:-20], "cut short"),
        (lambda path: as_pbf(path)[:-20], "cut short"),
        (lambda path: path.read_bytes().replace(b'lat="50.0000000"', b'lat="north"'), "damaged"),
        (lambda path: path.read_bytes().replace(b"highway", b"railway"), "no roads"),
        (lambda path: b'<osm version="0.6"/>', "no roads"),
        (lambda path: b'<osm version="0.6"><remark>runtime error</remark></osm>', "did not finish"),
        (lambda path: path.read_text("utf-8").encode("utf-32"), "UTF-8 or UTF-16"),
        (lambda path: b' <!DOCTYPE osm [<!ENTITY a "b">]><osm version="0.6"/>', "entities"),
        (lambda path: Map(9000).text().encode() + b" " * 2_000_000, "18.0 by 18.0 km"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, damage, cause):
    path = hamlet().save(tmp_path)
    path.write_bytes(damage(path))
    assert cause in refusal(path)


def test_a_missing_map_or_a_wrong_box_is_refused(tmp_path):
    path = hamlet().save(tmp_path)
    assert "cannot read" in refusal(tmp_path / "other.osm")
    assert "not a file" in refusal(tmp_path)
    assert "longitude first" in refusal(path, bbox=Bounds(49.99, 9.99, 50.01, 10.01))
    assert "15 km" in refusal(path, bbox=Bounds(9, 49, 11, 51))
    assert "not a box" in refusal(path, bbox=Bounds(10.01, 49.99, 9.99, 50.01))


def test_a_map_past_a_limit_is_refused(tmp_path, monkeypatch):
    path = village().save(tmp_path)
    monkeypatch.setattr(importer, "LIMITS", ImportLimits(highways=300))
    assert "km of streets" in refusal(path)
    monkeypatch.setattr(reading, "LIMITS", ImportLimits(xml_bytes=1000))
    assert "MB of XML" in refusal(path)
    monkeypatch.setattr(reading, "LIMITS", ImportLimits(json_bytes=1000))
    path.write_text(as_json(path), "utf-8")
    assert "MB of JSON" in refusal(path)


def test_a_map_with_too_many_points_is_refused_before_it_is_built(tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "MAX_POINTS", 50)
    steps = []
    assert "points" in refusal(village().save(tmp_path), progress=lambda s, _: steps.append(s))
    assert steps[-1] == "Sorting the map's objects"


def test_the_points_of_a_grid_of_long_streets_are_foreseen(tmp_path, monkeypatch):
    town, stops = Map(160), range(-150, 151, 100)
    for across in stops:
        town.street(*((along, across) for along in stops))
        town.street(*((across, along) for along in stops))
    points = sum(len(some) for _, some in positions(town.imported(tmp_path)[0]))
    monkeypatch.setattr(importer, "MAX_POINTS", points * 2 // 3)
    foreseen = re.search(r"would have about ([\d,]+) points", refusal(town.save(tmp_path)))
    assert int(foreseen[1].replace(",", "")) <= points
