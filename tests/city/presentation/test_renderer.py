"""Draws real clients offscreen, and looks at the pixels."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

pytest.importorskip("panda3d", reason="the view extra is not installed")

from panda3d.core import PNMImage, StringStream, Texture

from wingmirror import Input, Level
from wingmirror.bench import rules
from wingmirror.city.game import CITY
from wingmirror.city.presentation.reuse import with_city_looks
from wingmirror.city.rules.buildings import fittings
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.vehicles.city_vehicle import Condition
from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.engine import Box, Capsule, Game, Kind, Solid, World
from wingmirror.errors import WingmirrorError
from wingmirror.lab import Link, Match
from wingmirror.level.format import (
    Building,
    Door,
    Piece,
    Railway,
    Ramp,
    Road,
    Sign,
    Signal,
    Wall,
    Water,
)
from wingmirror.parts import levels, vehicle_kind
from wingmirror.viewer import netcode_overlay
from wingmirror.viewer.graphics import open_offscreen
from wingmirror.viewer.renderer import Renderer

RED_PAINT, BLUE_PAINT = 0, 1
FIELD = Level.flat(300)


def decode(png):
    image, texture = PNMImage(), Texture()
    assert image.read(StringStream(png))
    texture.load(image)
    pixels = np.frombuffer(texture.get_ram_image_as("RGB"), np.uint8)
    return pixels.reshape(image.get_y_size(), image.get_x_size(), 3)[::-1].astype(int)


def opened(size):
    try:
        return open_offscreen(size)
    except WingmirrorError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def see():
    surface = opened((480, 270))
    # Coarse shadows are quicker, and are what a window gets from a software renderer.
    surface.high_quality = False
    renderer = Renderer(surface, CITY)
    renderer.ui.visible = False

    def see(player, match=None, seconds=0.0, netcode=False):
        """Given the match, it first watches that for a while."""
        for tick in range(round(seconds * 60)):
            match.step()
            if tick % 2:
                renderer.update(player.client, 2 / 60)
        renderer.ui.netcode = netcode
        renderer.camera.cut()
        renderer.draw(player.client, 0.0)
        return decode(surface.png())

    see.renderer, see.surface = renderer, surface
    yield see
    surface.close()


def stand_in(level=FIELD):
    """A player at the origin, facing east."""
    match = Match(level, seed=1)
    player = match.join("ann", at=(0, 0))
    match.run(0.3)
    return match, player


def disguised(player, entity, kind):
    """The same player, except that one entity is drawn as another kind."""
    client = player.client
    frame, world = client.frame(), client.world
    frame.kinds = np.where(frame.ids == entity, world.game.kind_numbers[kind], frame.kinds)
    twin = copy.copy(client)
    twin.frame = lambda: frame
    return SimpleNamespace(client=twin)


def red(pixels):
    return (pixels[..., 0] > 110) & (pixels[..., 0] > 2 * pixels[..., 1:].max(axis=-1))


def blue(pixels):
    return (pixels[..., 2] > 110) & (pixels[..., 2] > 2.2 * pixels[..., 0])


def yellow(pixels):
    return (pixels[..., 0] > 200) & (pixels[..., 1] > 160) & (pixels[..., 2] < 110)


def changed(before, after):
    return np.abs(after - before).max(axis=-1) > 16


def test_a_scene_that_was_prepared_on_an_empty_world_looks_the_same(see):
    _, ann = stand_in(replace(FIELD, buildings=(Building(((9, 2), (20, 2), (20, 9), (9, 9))),)))
    world, expected = ann.client.world, see(ann)
    see.renderer.prepare(World(world.game, world.level, authoritative=False))
    scene = see.renderer.scene
    assert not changed(expected, see(ann)).any()
    assert see.renderer.scene is scene
    assert scene.stage.world is world


def test_each_car_shows_its_own_paint_on_its_own_side(see):
    match, ann = stand_in()
    match.world.spawn("car", at=(8, 4), paint=RED_PAINT)
    match.world.spawn("car", at=(8, -4), paint=BLUE_PAINT)
    match.run(0.5)
    pixels = see(ann)
    left, right = pixels[:, :210], pixels[:, 270:]
    assert red(left).sum() > 300 > blue(left).sum()
    assert blue(right).sum() > 300 > red(right).sum()


@pytest.mark.parametrize("kind", [*MODEL_SPECS, "person"])
def test_an_entity_is_drawn_for_as_long_as_it_exists(see, kind):
    match, ann = stand_in()
    empty = see(ann)
    entity = match.world.spawn(kind, at=(5, 4), heading=1.0)
    match.run(0.5)
    assert changed(empty, see(ann))[:200].sum() > 100
    match.world.despawn(entity)
    match.run(1)
    assert changed(empty, see(ann)).sum() < 20


def test_a_dog_is_drawn(see):
    match, ann = stand_in()
    empty = see(ann)
    entity = match.world.spawn("person", at=(2, 2), heading=1.0)
    match.run(0.5)
    pixels = see(disguised(ann, entity, "dog"))
    assert changed(empty, pixels).sum() > 100
    assert changed(see(ann), pixels).sum() > 100


OTHER_GAME = Game(
    name="other",
    level=levels(lambda: FIELD),
    kinds=[
        vehicle_kind("coupe"),
        # The city has models of these names, which are not this game's.
        Kind("car", solid=Solid([Box((1, 1, 1))], 1), colour=(0.9, 0.1, 0.1)),
        Kind("post", solid=Solid([Capsule(1)], 1), colour=(0.1, 0.2, 0.9)),
    ],
    input=Input,
    apply_input=lambda world, character, keys: None,
    join=lambda world, name: world.spawn(name, (0, 0)),
)


def playing_as(kind, game=OTHER_GAME):
    match = Match(game=game)
    return match, match.join(kind)


def test_another_games_kinds_are_drawn_as_their_solids_in_their_colours(see):
    match, ann = playing_as("coupe")
    match.world.spawn("car", at=(6, 5))
    match.world.spawn("post", at=(6, -5))
    match.run(0.5)
    renderer = Renderer(see.surface, with_city_looks(OTHER_GAME))
    renderer.draw(ann.client, 0.0)
    pixels = decode(see.surface.png())
    renderer.close()
    assert red(pixels[:, :190]).sum() > 1000
    assert blue(pixels[100:, 290:]).sum() > 300


def test_a_building_out_of_sight_darkens_the_ground_with_its_shadow(see):
    tower = Building(((-60, -60), (-8, -60), (-8, 10), (-60, 10)), height=40)
    sunny, shaded = (
        see(stand_in(level)[1]) for level in (FIELD, replace(FIELD, buildings=(tower,)))
    )
    assert shaded[200:].mean() < 0.75 * sunny[200:].mean()
    assert not changed(sunny, shaded)[:60].any()


def test_a_vehicle_casts_a_shadow_that_holds_still_as_the_shadow_map_moves(see, monkeypatch):
    match, ann = stand_in()
    empty = see(ann)
    match.world.spawn("truck", at=(7, -5), heading=0.4, paint=RED_PAINT)
    match.run(1)
    first = see(ann)
    grass = (first[..., 1] > first[..., 0] + 10) & (first[..., 1] > first[..., 2] + 10)
    assert (grass & (first[..., 1] < 0.75 * empty[..., 1])).sum() > 200

    # This changes only how far ahead of the player the map is centred.
    monkeypatch.setattr("wingmirror.viewer.scene.SHADOW_SPAN", 151.23)
    assert changed(first, see(ann)).sum() < 5


def test_bare_ground_shows_motion(see):
    match, ann = stand_in()
    before = see(ann)
    match.world.teleport(ann.character, (3, 0))
    match.run(0.5)
    assert np.abs(see(ann) - before)[180:, :200].mean() > 1.5


def test_a_road_is_grey_with_a_yellow_line(see):
    pixels = see(stand_in(replace(FIELD, roads=(Road(((-50, 1), (100, 1))),)))[1])
    assert np.ptp(pixels[240:, 280:330].mean(axis=(0, 1))) < 15
    assert yellow(pixels[150:, :230]).sum() > 100


def test_a_ramp_and_water_are_drawn_where_they_are(see):
    pond = Water(((2, -3), (60, -3), (60, -60), (2, -60)), surface=0.05)
    pixels = see(stand_in(replace(FIELD, ramps=(Ramp((4, 6)),), waters=(pond,)))[1])
    assert yellow(pixels[:, :240]).sum() > 200
    ground = pixels[120:, 280:]
    assert (ground[..., 2] > ground[..., 0] + 40).sum() > 2000


def test_a_building_has_windows(see):
    block = Building(((20, -30), (40, -30), (40, 30), (20, 30)), height=20)
    wall = see(stand_in(replace(FIELD, buildings=(block,)))[1])[20:90].mean(axis=2)
    edges = (np.abs(np.diff(wall, axis=1)) > 20).sum(axis=1)
    assert edges.max() > 20


def test_a_standing_piece_is_hidden_while_an_entity_stands_for_it(see):
    match, ann = stand_in(replace(FIELD, pieces=(Piece("hydrant", (2, 2)),)))
    assert red(see(ann)[:, :220]).sum() > 50
    loose = match.world.spawn("person", at=(2, -2))
    match.run(0.5)
    pixels = see(disguised(ann, loose, "hydrant"))
    assert red(pixels[:, :220]).sum() == 0
    assert red(pixels[:, 260:]).sum() > 50
    match.world.despawn(loose)
    match.run(1)
    assert red(see(ann)[:, :220]).sum() > 50


def test_a_driver_sees_their_brake_lights(see):
    match, ann = stand_in()
    match.world.seat(ann.character, match.world.spawn("car", at=(0, 5), paint=BLUE_PAINT))
    ann.input = Input(throttle=1)
    match.run(3)
    driving = see(ann)
    ann.input = Input(brake=1)
    match.run(0.3)
    braking = see(ann)
    assert (red(braking) & (braking[..., 0] > 240)).sum() > 20
    assert not (red(driving) & (driving[..., 0] > 240)).any()


def orange(pixels):
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return (red > 220) & (green > 90) & (blue < 150)


def test_a_burning_car_has_flames_and_smoke_and_lights_the_ground(see):
    match, ann = stand_in()
    car = match.world[match.world.spawn("car", at=(9, 3), paint=BLUE_PAINT)]
    match.run(0.3)
    calm = see(ann)
    car.health, car.condition = 0, Condition.BURNING
    pixels = see(ann, match, seconds=1.5)
    assert orange(pixels).sum() > 150 > 20 * orange(calm[:, :220]).sum()
    assert (pixels[:50].max(axis=-1) < 130).sum() > 200
    assert (pixels - calm)[135:150, 100:200, 0].mean() > 8


@pytest.mark.parametrize(
    ("weapon", "wait", "least", "most"),
    [(Item.GUN, 0.04, 8, 400), (Item.LAUNCHER, 0.8, 400, 9000)],
)
def test_a_shot_leaves_a_tracer_and_a_rocket_ends_in_a_fireball(see, weapon, wait, least, most):
    match, ann = stand_in(replace(FIELD, walls=(Wall(((20, -30), (20, 30)), height=4),)))
    rules.arm(match, ann, weapon)
    before = see(ann, match, seconds=0.2)
    rules.fire_at(ann, (20, 8, 2))
    pixels = see(ann, match, seconds=wait)
    assert least < (changed(before, pixels) & (pixels[..., 0] > 235))[40:130, :225].sum() < most


def test_the_overlay_tints_each_body_as_its_legend_says_and_outlines_the_awake(see):
    match, ann = stand_in()
    match.world.spawn("truck", at=(1, 3), paint=RED_PAINT)
    match.world.spawn("truck", at=(22, -9), paint=RED_PAINT)
    match.world.spawn("truck", at=(30, 2.5), paint=RED_PAINT, dozes=True)
    match.run(1.5)
    plain = see(ann)
    pixels = see(ann, netcode=True)
    assert red(plain).sum() > 1000 > 30 * red(pixels).sum()

    def shows(key, part):
        hues = part / np.linalg.norm(part, axis=-1, keepdims=True).clip(1)
        return (hues @ key.colour > 0.992 * np.linalg.norm(key.colour)).sum()

    assert shows(netcode_overlay.OWN, pixels[110:220, 220:260]) > 400
    assert shows(netcode_overlay.PREDICTED, pixels[:, :220]) > 2000
    assert shows(netcode_overlay.PROXY, pixels[85:125, 280:360]) > 200
    assert (
        shows(netcode_overlay.REACH_RING, pixels[150:])
        > 100
        > shows(netcode_overlay.REACH_RING, plain[150:])
    )
    assert ((pixels - plain).min(axis=-1) > 40)[:, :220].sum() > 100


def test_a_goal_has_a_beacon_even_beyond_sight(see, monkeypatch):
    _, ann = stand_in()
    plain = see(ann)
    monkeypatch.setattr("wingmirror.city.presentation.scene.goal_of", lambda client: (3000, 1500))
    columns = np.flatnonzero(changed(plain, see(ann))[:80].sum(axis=0) > 20)
    assert len(columns)
    assert columns.mean() == pytest.approx(100, abs=15)


def test_a_room_is_lit_where_no_sun_reaches_and_its_doorway_is_open(see):
    hall = Building(((-8, -6), (10, -6), (10, 6), (-8, 6)), height=5, hollow=True)
    match, ann = stand_in(replace(FIELD, buildings=(hall,), doors=(Door((10, 3)),)))
    match.world.teleport(ann.character, (0, 0, 1))
    match.run(0.3)
    shut = see(ann)
    assert shut[200:].mean() > 130
    assert not blue(shut[:40]).any()
    (door,) = match.world.every(fittings.DoorEntity)
    door.swing(match.world, to_open=True)
    doorway = see(ann, match, seconds=0.8)[100:135, 170:200]
    assert (doorway[..., 1] > doorway[..., 2] + 50).sum() > 100


@pytest.mark.parametrize(("side", "line_is_left"), [("right", True), ("left", False)])
def test_the_wider_carriageway_lies_on_the_driving_side(see, side, line_is_left):
    road = Road(((-50, 0), (100, 0)), lanes_forward=2)
    line = yellow(see(stand_in(replace(FIELD, roads=(road,), drive_on=side))[1])[170:])
    assert (line[:, :220].sum() > 100, line[:, 260:].sum() > 100) == (
        line_is_left,
        not line_is_left,
    )


def test_a_concave_courtyard_has_windows_all_round_and_sky_above(see):
    yard = ((-9, -9), (24, -9), (24, 0), (16, 0), (16, 9), (-9, 9))
    block = Building(((-20, -20), (35, -20), (35, 20), (-20, 20)), (yard,), height=6.6)
    pixels = see(stand_in(replace(FIELD, buildings=(block,)))[1])
    assert (pixels[:10, 250:290, 2] > 200).all()
    for wall in (pixels[45:110, 130:230], pixels[60:110, 250:320]):
        assert (np.abs(np.diff(wall.mean(axis=2), axis=1)) > 20).sum(axis=1).max() >= 6


# This comes last, because a second surface takes OpenGL from the first.
def test_a_traffic_light_shows_the_same_to_a_player_who_joins_later_on_a_poor_link(see):
    light = Signal((6, 1), np.pi, cycle=10, start=3, green=2)
    match, ann = stand_in(replace(FIELD, signals=(light,)))
    match.run(1)
    bob = match.join("bob", Link(rtt_ms=150, jitter_ms=20, loss=0.05), at=(0, 1.5))
    for seconds, is_red in ((2.5, True), (3.3, False)):
        match.run(seconds - match.world.tick / 60)
        assert [red(see(each)[:110]).sum() > 20 for each in (ann, bob)] == [is_red] * 2


def test_a_church_and_a_station_do_not_look_like_flats(see):
    hall = Building(((9, -12), (30, -12), (30, 12), (9, 12)), height=12, colour="#e0d8c8")
    flats, *landmarks = (
        see(stand_in(replace(FIELD, buildings=(replace(hall, use=use),)))[1])
        for use in ("flats", "church", "station")
    )
    assert min(changed(flats, landmark).mean() for landmark in landmarks) > 0.05


def test_railways_and_tram_lines_are_drawn_each_in_its_way(see):
    def picture(*kinds):
        tracks = tuple(Railway(((-5, 2), (60, 2)), kind) for kind in kinds)
        return see(stand_in(replace(FIELD, railways=tracks))[1])

    bare = picture()
    assert changed(bare, picture("rail")).sum() > 2 * changed(bare, picture("tram")).sum() > 200


def test_a_sign_is_written_in_letters(see):
    shop = Building(((9, -9), (20, -9), (20, 9), (9, 9)), height=12)

    def picture(text):
        # These two names get boards of the same colour.
        signs = (Sign((9, 0), text, np.pi),)
        return see(stand_in(replace(FIELD, buildings=(shop,), signs=signs))[1])

    assert 30 < changed(picture("Bakery"), picture("Books")).sum() < 600


def test_every_roof_shape_rises_over_its_walls_in_its_colour(see):
    shapes = ("flat", "gabled", "hipped", "pyramid", "dome", "round", "skillion")
    look = {"height": 2, "colour": "#ffffff", "roof_colour": "#ff0000", "roof_heading": -np.pi / 2}
    huts = [
        Building(((40, y), (44, y), (44, y + 4), (40, y + 4)), roof=shape, **look)
        for shape, y in zip(shapes, range(22, -27, -8), strict=True)
    ]
    columns = red(see(stand_in(replace(FIELD, buildings=tuple(huts)))[1])).sum(axis=0) > 4
    assert np.count_nonzero(np.diff(columns.astype(int)) > 0) == len(shapes) - 1
