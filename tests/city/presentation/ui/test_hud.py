import dataclasses
import math

import numpy as np
import pytest
from panda3d.core import Texture
from stories import until

from wingmirror import Input
from wingmirror.city.game import CITY
from wingmirror.city.presentation.aiming import aim_of
from wingmirror.city.presentation.scene import CityScene
from wingmirror.city.presentation.ui.hud import CityHud
from wingmirror.city.presentation.ui.minimap import minimap_circle
from wingmirror.city.rules.buildings import security
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.lab import Link
from wingmirror.level.format import Camera, Mission, Road, Spawn, Wall, Water

HAUL = Mission("haul", Spawn((1.2, 0), math.pi), Spawn((0, 30)), (0, -80))


def test_a_driver_sees_their_speed_in_their_own_units(sit):
    seat = sit()
    assert "km/h" not in seat.texts
    seat.world.seat(seat.character, seat.world.spawn("car", at=(-60, 5), speed=20))
    seat.run()
    speed = seat.client.world[seat.client.controlled].speed
    assert {str(round(speed * 3.6)), "km/h"} <= set(seat.texts)
    seat.preferences.change("window", units="mph")
    seat.run(0)
    assert {str(round(speed / 0.44704)), "mph"} <= set(seat.texts)


def test_the_prompt_names_the_verb_and_whichever_button_does_it(sit):
    seat = sit()
    assert "Enter" not in seat.texts
    seat.world.spawn("car", at=(0, -1.8))
    seat.run()
    assert seat.says("E Enter")
    seat.preferences.bind("use", "f")
    seat.run(0)
    assert seat.says("F Enter")
    seat.press("pad_ls")
    assert seat.says("X Enter")


def bar_of(seat, layer):
    """The share of a layer's bar, which is its last two shapes, that is filled."""
    track, filled = layer.canvas.shapes[-2:]
    return filled[3] / track[3]


def test_the_health_bar_follows_the_health(sit):
    seat = sit()
    seat.character.health = 40
    seat.run()
    assert bar_of(seat, seat.ui.plugin(CityHud)._health) == pytest.approx(0.4)


def test_the_lock_picking_bar_shows_only_what_the_server_has_reported(sit):
    seat = sit()
    seat.character.bag.add(Stack(Item.LOCKPICK))
    seat.world.spawn("car", at=(0, -1.8), locked=True)
    seat.use()
    seat.run(1.7)
    seat.player.link.cut(1)
    seat.run(1)
    assert "Picking the lock" in seat.texts
    assert bar_of(seat, seat.ui.hud.stacks["bottom"]) == pytest.approx(0.5, abs=0.05)


def test_the_levels_credit_is_shown(sit):
    assert "© Those who mapped it" in sit(credit="© Those who mapped it").texts


def test_an_alarm_is_shown_near_its_cameras_only(sit):
    seat = sit(cameras=(Camera((20, 0), site="yard"),))
    assert not seat.says("Alarm!")
    security.raise_alarm(seat.world, 1, seat.character)
    seat.run()
    assert seat.says("Alarm!")
    assert seat.says("You have set off the alarm.")
    seat.world.teleport(seat.character, (-60, 0))
    seat.run(5)
    assert not seat.says("larm")


def test_a_job_shows_its_next_step_and_its_goal_and_then_its_end(sit):
    seat = sit(missions=(HAUL,))
    seat.use()
    seat.click("Take the job")
    seat.run()
    assert seat.says("30 m  ·  9:59")
    assert seat.says(seat.character.objective.text)
    assert seat.renderer.scene.plugin(CityScene).goal == pytest.approx((0, 30), abs=0.5)
    seat.use()
    seat.click("Give up")
    seat.run()
    assert seat.says("Failed")
    assert seat.renderer.scene.plugin(CityScene).goal is None
    seat.run(10)
    assert not seat.says("Failed")


def test_the_map_turns_with_the_camera_and_shows_the_level_and_the_contacts(sit):
    lake = Water(((-90, 30), (90, 30), (90, 90), (-90, 90)))
    far = Mission("haul", Spawn((0, -60)), Spawn((0, 20)), (0, -80))
    seat = sit((560, 400), waters=(lake,), roads=(Road(((40, -90), (40, 20))),), missions=(far,))
    x, y, radius = minimap_circle(seat.ui.ui_root.width, seat.ui.ui_root.height)

    def colours(*places):
        """Each place is metres to the right and ahead."""
        seat.renderer.draw(seat.client, 0)
        texture = seat.surface.output.get_screenshot()
        assert isinstance(texture, Texture)
        pixels = np.frombuffer(texture.get_ram_image_as("RGB"), np.uint8).reshape(400, 560, 3)[::-1]
        pixels = pixels.astype(int)
        spots = (np.array((y, x)) + np.array((-up, right)) * radius / 85 for right, up in places)
        return [name_of(*pixels[tuple((s * seat.ui.ui_root.scale).astype(int))]) for s in spots]

    def name_of(red, green, blue):
        if min(red, green, blue) > 230:
            return "road"
        return "contact" if red > blue + 100 else "water" if blue > red + 60 else "land"

    assert colours((-55, 0), (10, 40), (60, 0), (0, -40)) == ["water", "road", "contact", "land"]
    seat.renderer.camera.look(math.pi / 2, 0)
    assert colours((0, 55), (40, -10), (0, -60), (-40, 0)) == ["water", "road", "contact", "land"]


def test_a_name_is_over_its_player_unless_a_wall_hides_them(sit):
    seat = sit(walls=(Wall(((10, -20), (10, -2)), height=6),))
    bob = seat.match.join("bob", at=(15, 3))
    seat.run()
    layers = seat.ui.ui_root.layers
    [tag] = [
        each for each in layers if each.canvas and [w.text for w in each.canvas.words] == ["bob"]
    ]
    assert 400 < tag.node.get_x() < 600
    seat.world.teleport(bob.character, (15, -6))
    seat.run()
    assert "bob" not in seat.texts


def test_a_shot_goes_to_what_is_under_the_crosshair(sit):
    seat = sit()
    seat.character.bag.add(Stack(Item.GUN))
    seat.character.bag.add(Stack(Item.BULLETS, 7))
    seat.run()
    seat.press("q")
    seat.renderer.camera.aiming = True
    seat.renderer.camera.look(0.4, -0.14)
    seat.run(2)
    assert seat.says("7 Gun")
    assert seat.ui.hud.crosshair.canvas
    view = seat.renderer.rendered.view
    x, y, _ = (view.eye + 9 * view.forward).tolist()
    target = seat.world[seat.world.spawn("person", at=(x, y))]
    seat.run()
    yaw, pitch = aim_of(seat.renderer.rendered, exactly=True)
    seat.player.input = Input(fire=True, aim_yaw=yaw, aim_pitch=pitch)
    seat.run()
    assert target.health < 100
    assert seat.says("6 Gun")


def test_the_weapon_key_goes_through_the_weapons_and_then_puts_them_away(sit):
    seat = sit()
    seat.press("q")
    assert seat.says("You have no weapon.")
    seat.character.bag.add(Stack(Item.GUN))
    seat.character.bag.add(Stack(Item.LAUNCHER))
    for weapon in (Item.GUN, Item.LAUNCHER, Item.NOTHING):
        seat.run()
        seat.press("q")
        until(seat.match, lambda weapon=weapon: seat.character.weapon == weapon, 1)


def test_another_game_has_its_caption_and_nothing_of_the_citys(sit):
    rules = {"apply_input": lambda *_: None, "caption": lambda _, own: f"I am   a {own.kind}"}
    seat = sit(game=dataclasses.replace(CITY, requests={}, presentation=None, **rules))
    seat.world.spawn("car", at=(0, -1.8))
    seat.run()
    seat.press("i", "t", "q", "l")
    assert seat.texts == ["I am   a person", "F1", "Help", "Esc", "Menu"]
    seat.press("escape")
    assert seat.says("Copy the invite How to play")


def test_a_city_whose_input_is_wrapped_keeps_its_map_and_its_inventory(sit):
    seat = sit(game=dataclasses.replace(CITY, apply_input=lambda *a: CITY.apply_input(*a)))
    assert "N" in seat.texts
    seat.press("i")
    assert seat.says("Your pockets are empty.")


def figure(seat, label):
    return float(seat.texts[seat.texts.index(label) + 1].split()[0])


def test_the_overlay_measures_the_link(sit):
    seat = sit(link=Link(rtt_ms=200, loss=0.1))
    seat.press("f3")
    seat.run(5)
    link = seat.player.link
    before = link.bytes_up + link.bytes_down
    seat.run(1)
    assert seat.renderer.scene.netcode
    assert figure(seat, "Round trip") == pytest.approx(210, abs=15)
    assert figure(seat, "Loss") == pytest.approx(10, abs=6)
    assert 12 <= figure(seat, "Replay") <= 20
    sent = link.bytes_up + link.bytes_down - before
    assert figure(seat, "Bandwidth") == pytest.approx(sent / 1000, rel=0.15)
    assert figure(seat, "Correction") == 0
    seat.world.place(seat.character, (0.5, *seat.character.state[1:]))
    seat.run(0.6)
    assert figure(seat, "Correction") == pytest.approx(50, abs=1)
    assert seat.says("dormant")


def test_a_key_switches_predicted_remotes_off_and_on(sit):
    seat = sit(link=Link(rtt_ms=100))
    bob, car = seat.match.join("bob"), seat.world.spawn("car", at=(0, 3))
    seat.world.seat(bob.character, car)
    for timeline in ("predicted", "interpolated", "predicted"):
        seat.run(1)
        assert seat.client.frame()[car].timeline == timeline
        seat.press("f4")


def test_nothing_is_laid_out_again_while_nothing_changes(sit):
    seat = sit(credit="© Someone", missions=(HAUL,))
    seat.match.join("bob", at=(8, 2))
    seat.press("f1")
    seat.run(1)
    canvases = [layer.canvas for layer in seat.ui.ui_root.layers]
    seat.run(1)
    assert all(a.canvas is b for a, b in zip(seat.ui.ui_root.layers, canvases, strict=True))
