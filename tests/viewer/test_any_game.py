"""The manual's game of tanks, which has nothing of the city, drawn offscreen."""

import io
import math
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from panda3d.core import NodePath
from PIL import Image
from tanks import write_tanks, write_wav

from wingmirror import WingmirrorError
from wingmirror.engine import Box, Effect, Geometry, block
from wingmirror.lab import Match
from wingmirror.presentation import (
    Chase,
    FirstPerson,
    Marker,
    Model,
    Presentation,
    Shape,
    Sound,
    Table,
    TopDown,
    Viewpoint,
)
from wingmirror.viewer.audio.game_sounds import open_audio, read_sound
from wingmirror.viewer.audio.mixer import Mix
from wingmirror.viewer.declared_looks import DeclaredLooks
from wingmirror.viewer.graphics import open_offscreen
from wingmirror.viewer.plugins import Stage
from wingmirror.viewer.renderer import Renderer

WIDTH, HEIGHT = 320, 240


@pytest.fixture(scope="module")
def tanks(tmp_path_factory):
    return write_tanks(tmp_path_factory.mktemp("tanks"))


@pytest.fixture(scope="module")
def surface():
    try:
        opened = open_offscreen((WIDTH, HEIGHT))
    except WingmirrorError as error:
        pytest.skip(str(error))
    opened.high_quality = False
    yield opened
    opened.close()


class Seat:
    def __init__(self, surface, game):
        self.match, self.surface = Match(game=game), surface
        self.ann = self.match.join("ann")
        self.renderer = Renderer(surface, game)
        self.ui = self.renderer.ui

    def run(self, seconds=0.3):
        self.match.run(seconds)
        self.renderer.update(self.ann.client, seconds)

    def pixels(self):
        self.ui.visible = False
        self.renderer.draw(self.ann.client, 0.0)
        return np.array(Image.open(io.BytesIO(self.surface.png())).convert("RGB"), int)

    def says(self, text):
        self.run(0)
        canvases = filter(None, (layer.canvas for layer in self.ui.ui_root.layers))
        return text in " ".join(words.text for each in canvases for words in each.words)


@pytest.fixture
def sit(surface, tanks):
    seats = []

    def sit(game=tanks.GAME, **changes):
        for seat in seats:
            seat.renderer.close()
        if changes:
            game = replace(game, presentation=replace(game.presentation, **changes))
        seats[:] = [Seat(surface, game)]
        seats[0].run()
        return seats[0]

    yield sit
    for seat in seats:
        seat.renderer.close()


def strong(pixels, channel):
    """Return a mask of the pixels in which one channel is far above the other two."""
    return pixels[..., channel] > 60 + np.delete(pixels, channel, axis=-1).max(axis=-1)


def centre(mask):
    assert mask.sum() > 10
    return np.argwhere(mask).mean(axis=0)[::-1] - (WIDTH / 2, HEIGHT / 2)


def test_a_model_has_its_tint_and_its_nodes_follow_fields_and_functions(sit, tanks):
    seat = sit()
    calm = seat.pixels()
    assert strong(calm, 2).sum() > 100 > 100 * strong(calm, 0).sum()
    assert centre(calm.max(axis=-1) < 40)[0] > 15, "the barrel points east"
    assert centre(strong(calm, 1))[0] > 70, "the flag is far to the east"

    seat.ann.input = tanks.Keys(aim=math.pi / 2, fire=True)
    seat.run(0.1)
    firing = seat.pixels()
    assert strong(firing, 0).sum() > 100
    is_flash = (firing[..., 1] < 60) & (firing[..., ::2].min(axis=-1) > 150)
    assert centre(is_flash) == pytest.approx((0, -55), abs=12)
    assert not ((calm[..., 1] < 60) & (calm[..., ::2].min(axis=-1) > 150)).any()


def test_with_no_presentation_the_geometry_and_the_colliders_are_drawn(sit, tanks):
    kinds = [replace(tanks.RULES.kinds[0], colour=(1, 0, 0)), tanks.RULES.kinds[1]]
    seat = sit(replace(tanks.RULES, kinds=kinds))
    pixels = seat.pixels()
    assert strong(pixels, 0).sum() > 1000
    assert pixels[200:, :80].std() > 4, "the ground has a grid"
    seat.ui.press("f1")
    assert seat.says("W Forward")
    assert seat.says("Left click Fire")


def test_a_kind_that_is_not_drawn_leaves_no_trace_and_scenery_is_drawn(sit):
    carpet = Shape(Box((2, 2, 0.02), (-8, 0, 0)), (1, 0, 0))
    pixels = sit(models={"tank": None, "flag": None}, scenery=carpet).pixels()
    assert centre(strong(pixels, 0))[0] < -50
    assert np.ptp(pixels[90:150, 140:]) < 90


def test_each_camera_looks_from_where_it_says(sit):
    def view_of(camera):
        models = {"tank": Shape(Box((3, 3, 0.2)), (1, 0, 0)), "flag": None}
        seat = sit(camera=camera, models=models)
        return seat.renderer.rendered.view, strong(seat.pixels(), 0).any()

    view, shows_tank = view_of(FirstPerson(height=1))
    assert (view.eye, shows_tank) == (pytest.approx((0, 0, 1.5), abs=0.02), False)
    view, shows_tank = view_of(Chase(distance=20, height=0))
    assert (math.dist(view.eye, (0, 0, 0.5)), shows_tank) == (pytest.approx(20, abs=0.1), True)
    view, _ = view_of(lambda tank, dt: Viewpoint((0, 0, 30), tank.position, 0.5))
    assert (view.eye.tolist(), view.field_of_view) == ([0, 0, 30], 0.5)


@pytest.mark.parametrize("wall_height", [1.3, 2.5, 20])
@pytest.mark.parametrize("camera", [Chase(), Chase(distance=8, height=2.5)])
def test_a_wall_behind_the_player_neither_hides_them_nor_puts_them_off_screen(
    sit, tanks, camera, wall_height
):
    walls = [*tanks.RULES.level.hulls, block((-4, -9, 0), (-3, 9, wall_height))]
    game = replace(tanks.GAME, level=Geometry(hulls=walls))
    models = {"tank": Shape(Box((1.5, 1, 0.5)), (1, 0, 0)), "flag": None}
    seat = sit(game, camera=camera, models=models)
    assert strong(seat.pixels(), 0).sum() > 1500


def test_the_pointer_aims_at_the_place_that_is_under_it(sit):
    rendered = sit(camera=TopDown(tilt=0.8, heading=1.0)).renderer.rendered
    start = rendered.target.position
    [(right, up)], _ = rendered.project(np.add(start, (-3, 4, 0)))
    heading = rendered.view.heading_to(right * WIDTH / HEIGHT, up, start)
    assert heading == pytest.approx(math.atan2(4, -3), abs=0.01)


def test_the_hud_the_players_the_chat_and_an_action_work(sit, tanks):
    seat = sit()
    bob = seat.match.join("bob", at=(-6, 3))
    seat.run()
    assert seat.says("bob Player Shots ann 0 bob 0"), "a name tag, and then the table"
    assert seat.says("Left click Fire")
    seat.ann.input = tanks.Keys(fire=True)
    seat.run()
    assert seat.says("ann 1")
    assert seat.says("Reloading")

    seat.ui.press("tab")
    assert seat.says("2 players you ann 10 m bob")
    seat.ui.release()
    seat.ui.press("enter")
    seat.ui.type("hello")
    seat.ui.press("enter")
    seat.match.world.teleport(seat.ann.character, (20, 20))
    seat.ui.press("h")
    seat.run()
    assert seat.says("ann hello")
    assert bob.client.frame()[seat.ann.character].position[:2] == pytest.approx((0, 0), abs=0.1)


def test_a_name_is_over_a_tall_character_and_not_across_it(sit, tanks):
    tank, flag = tanks.RULES.kinds
    tower = replace(tank, solid=replace(tank.solid, parts=[Box((1, 1, 4))]))
    seat = sit(replace(tanks.GAME, kinds=[tower, flag]), camera=Chase(distance=20), hud=None)
    bob = seat.match.join("bob", at=(0, 6))
    seat.run()
    [tag] = (each.node for each in seat.ui.hud._tags._layers if each.canvas)
    [(_, up)], _ = seat.renderer.rendered.project(
        np.add(bob.client.frame()[bob.character].position, (0, 0, 4))
    )
    assert 0 < (1 - up) / 2 * seat.ui.ui_root.height + tag.get_z() / seat.ui.ui_root.scale < 20


def test_the_help_and_the_page_of_keys_have_the_games_actions_and_the_players_buttons(sit):
    seat = sit()
    seat.ui.preferences.bind("fire", "f")
    seat.ui.press("f1")
    assert seat.says("Aim with the pointer, and fire with F.")
    assert seat.says("H Go home")
    for button in ["escape", "escape", "s", "s", "s", "enter", "enter"]:
        seat.ui.press(button)
    assert seat.says("Keys and buttons")
    assert seat.says("S Reverse")


def test_a_long_table_fits_and_keeps_its_highlighted_row(sit):
    rows = [(f"row {number}", "W" * 80) for number in range(200)]
    seat = sit(hud=lambda world, me: Table(rows, highlight=150))
    canvas = seat.ui.hud.stacks["top left"].canvas
    assert seat.says("row 150")
    assert all(w.y < canvas.height and w.x + w.width < canvas.width for w in canvas.words)


def test_a_marker_behind_the_camera_stays_in_the_window_on_its_own_side(sit):
    seat = sit(camera=Chase(), hud=lambda world, me: [Marker((-50, 20, 0), "Home")])
    [pin] = (each.node for each in seat.ui.hud._marker_layers if each.canvas)
    assert 0 < pin.get_x() < WIDTH / 2
    assert HEIGHT / 2 < -pin.get_z() < HEIGHT


def test_shadows_draw_distance_and_field_of_view_follow_the_settings_at_once(sit):
    tower = Shape(Box((2, 8, 30), (150, 0, 30)), (1, 0, 0))
    seat = sit(camera=Chase(), scenery=tower)
    change, first = seat.ui.preferences.change, seat.pixels()
    change("graphics", shadows="off")
    assert (seat.pixels() - first)[120:].max() > 30
    change("graphics", shadows="auto")
    assert (seat.pixels() == first).all()
    change("graphics", field_of_view=90)
    assert strong(seat.pixels()[120:], 2).sum() < 0.5 * strong(first[120:], 2).sum()
    change("graphics", field_of_view=52, draw_distance=100)
    assert strong(first, 0).sum() > 500 > 500 * strong(seat.pixels(), 0).sum()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (lambda file: {"hud": lambda world, me: "Hello"}, "a part of the HUD cannot be 'Hello'"),
        (lambda file: {"camera": lambda tank, dt: (0, 0, 9)}, "return a Viewpoint"),
        (lambda file: {"models": {"tank": Model(file, tint=lambda e: "red")}}, "test_any_game.py"),
        (lambda file: {"models": {"tank": Model(file, wheels=["weel"])}}, "weel"),
        (lambda file: {"models": {"tank": Model(file, animation="fly")}}, "fly"),
        (lambda file: {"plugins": ["nowhere:Plugin"]}, "there is no plugin nowhere:Plugin"),
    ],
)
def test_a_mistake_that_shows_only_in_the_window_gives_one_line(surface, tanks, changes, said):
    game = replace(tanks.GAME, presentation=Presentation(**changes(tanks.MODELS["tank"].file)))
    client, renderers = Match(game=game).join("ann").client, []

    def draw():
        renderers.append(Renderer(surface, game))
        renderers[0].update(client, 0.0)

    with pytest.raises(WingmirrorError, match=said) as caught:
        draw()
    assert "\n" not in str(caught.value)
    for renderer in renderers:
        renderer.close()


def test_a_wrong_animation_is_reported_before_any_of_its_kind_exists(tanks):
    game = replace(tanks.GAME, populate=lambda world: None)
    world = Match(game=game).world
    flag = Model(tanks.MODELS["tank"].file, animation="fly")
    stage = Stage(NodePath("root"), world, Presentation(models={"flag": flag}), *[None] * 3, set())
    with pytest.raises(WingmirrorError, match="has no animation 'fly': use one of 'drive'"):
        DeclaredLooks(stage)


def test_an_effect_is_heard_from_its_entity_and_an_event_from_everywhere(tanks):
    sound = tanks.PRESENTATION.sounds["shot"]
    clip = read_sound(sound.file)
    assert (len(clip.samples), clip.rate) == (1600, 8000)
    assert clip.samples.max() == pytest.approx(0.25, abs=0.01)

    sounds = {"shot": sound, tanks.GoHome: replace(sound, volume=0.5)}
    game = replace(tanks.RULES, events=[tanks.GoHome], presentation=Presentation(sounds=sounds))
    ann, player = Match(game=game).join("ann"), open_audio(game, 0)
    effects = [Effect("shot", ann.character, 1.0), Effect("unknown", ann.character, 1.0)]

    def gains(listener):
        mix = Mix(listener, player._falloffs)
        player._soundscape.add_events(mix, ann.client.frame(), effects, [tanks.GoHome()])
        return [voice.gain for voice in mix.one_shots]

    assert gains((2, 0, 0)) == pytest.approx([1, 0.5], abs=0.01)
    assert gains((40, 0, 0)) == pytest.approx([0.19, 0.5], abs=0.01)
    assert gains((90, 0, 0)) == [0.5]


@pytest.mark.parametrize("name", ["text.wav", "text.ogg", "text.raw", "text.mp3", "long.wav"])
def test_a_sound_that_cannot_be_used_gives_one_line(tanks, tmp_path, name):
    (tmp_path / name).write_text("This is not a sound.", "utf-8")
    write_wav(tmp_path / "long.wav", 61)
    presentation = Presentation(sounds={"shot": Sound(tmp_path / name)})
    with pytest.raises(WingmirrorError, match=f"{name}.*(save it as|shorten it)"):
        open_audio(replace(tanks.RULES, presentation=presentation), 0)
