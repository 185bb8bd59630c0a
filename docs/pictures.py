"""Makes the pictures in docs/images again, by playing the default city: `make pictures`.

Scripted players are put at their starting places. All that follows comes from their inputs, over
the poor link, and each picture is one player's own window.
"""

import io
import math
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from wingmirror import Input, Level
from wingmirror.game.city_vehicles import Condition
from wingmirror.game.interaction import Verb
from wingmirror.game.items import Item
from wingmirror.game.route import pursue
from wingmirror.lab import Match, rule_scenes, scenes
from wingmirror.lab.bots import Bot
from wingmirror.lab.scripted import deeds
from wingmirror.lab.scripted.script import Actor
from wingmirror.level.ground import ground_height
from wingmirror.level.lanes import lane_graph
from wingmirror.view.graphics import open_offscreen
from wingmirror.view.picture import Picture

IMAGES = Path(__file__).parent / "images"
SIZE, FILM_SIZE = (1280, 720), (768, 432)
# The window is drawn every so many ticks, and the film has each of those frames.
FRAME_TICKS = 3
RED, BLUE, YELLOW = 0, 1, 4


class Sitting:
    """A match, watched through the window of the first player to join it."""

    def __init__(self, level):
        self.match, self.minds = Match(level, seed=1), []
        self.surface = open_offscreen(SIZE)
        self.picture = Picture(self.surface)

    def join(self, name, at, heading, car=None, paint=0):
        player, world = self.match.join(name, scenes.poor_link()), self.match.world
        if car is None:
            world.teleport(player.character, at, heading)
        else:
            world.seat(player.character, world.spawn(car, at, heading, paint=paint))
        self.match.run(0.6)
        return player

    @property
    def client(self):
        return self.match.players[0].client

    def frames(self, seconds):
        for _ in range(round(seconds * 60 / FRAME_TICKS)):
            for _ in range(FRAME_TICKS):
                for think in self.minds:
                    think()
                self.match.step()
            self.picture.update(self.client, FRAME_TICKS / 60)
            yield self.picture.shown

    def play(self, seconds, until: Callable[[], object] | None = None):
        for _ in self.frames(seconds):
            if until and until():
                return
        if until:
            sys.exit("The scene did not come about: the city has changed, so adjust this script.")

    def image(self, overlay=False):
        screens = self.picture.screens
        was, screens.netcode = screens.netcode, overlay
        self.picture.draw(self.client, 0.0)
        screens.netcode = was
        return Image.open(io.BytesIO(self.surface.png()))


def save(image, name):
    image.save(IMAGES / f"{name}.jpg", quality=86, optimize=True)


def high_street(level):
    """A lane with the sun behind it, shops along it and towers ahead."""
    middles = np.array([np.mean(building.outline, axis=0) for building in level.buildings])
    heights = np.array([building.height for building in level.buildings])

    def charm(lane):
        (x, y), (_, later) = lane.point_at(0), lane.point_at(40)
        aside, ahead = np.abs(middles[:, 0] - x), middles[:, 1] - y
        shops = (aside < 35) & (ahead > 0) & (ahead < 110) & (heights > 9) & (heights < 25)
        towers = (aside < 0.3 * ahead) & (ahead < 380) & (heights > 40)
        return (later - y > 38) * shops.sum() * min(towers.sum(), 5)

    return max((lane for lane in lane_graph(level).lanes if lane.length > 50), key=charm)


def place(lane, along, left=0.0):
    (x, y), (ahead_x, ahead_y) = lane.point_at(0), lane.point_at(10)
    heading = math.atan2(ahead_y - y, ahead_x - x)
    cos, sin = math.cos(heading), math.sin(heading)
    return (x + along * cos - left * sin, y + along * sin + left * cos), heading


def street(sitting, level):
    lane = high_street(level)
    for name, along, car, paint in (
        ("red", -30, "coupe", RED),
        ("yellow", -12, "hatchback", YELLOW),
    ):
        sitting.minds.append(
            Bot(sitting.join(name, *place(lane, along), car, paint).client, 0).think
        )
    sitting.play(2.5)
    best, most = None, 0.0
    for shown in sitting.frames(5):
        sitting.picture.camera.yaw = shown.subject.heading - 0.14
        moving = shown.frame.poses[shown.frame.speeds > 0.5, :3]
        ranges = np.linalg.norm(moving - shown.view.eye, axis=1)
        bustle = (shown.scene.project(moving)[1] / np.maximum(ranges, 15)).sum()
        if bustle > 1.1 * most:
            best, most = sitting.image(), bustle
    save(best, "street")


def crash(sitting, level):
    """One player turns across the path of another."""
    lane = high_street(level)
    red = sitting.join("red", *place(lane, -25), "coupe", RED)
    at, heading = place(lane, 62, 3.5)
    blue = sitting.join("blue", at, heading + math.pi, "car", BLUE)
    client, rival = red.client, blue.client.controlled
    sitting.picture.screens.netcode = True

    def gap():
        return math.dist(*(sitting.match.world[n].position for n in (client.controlled, rival)))

    def drive():
        own, other = client.world[client.controlled], blue.client.world[rival]
        red.input = pursue(
            own, client.world[rival].state[:2] if gap() < 14 else place(lane, 90)[0], 19
        )
        blue.input = pursue(other, place(lane, -30, 3.5)[0], 9)
        if gap() < 24:
            blue.input = Input(throttle=0.6, steer=1, handbrake=gap() < 17)

    sitting.minds.append(drive)
    sitting.play(15, until=lambda: gap() < 42)
    film, since_crash, camera = [], None, sitting.picture.camera
    for _ in sitting.frames(4.2):
        # A hand on the mouse brings the camera round for a better look.
        camera.look(0.04 * (heading + 0.55 - camera.yaw), 0.05 * (0.33 - camera.pitch))
        if since_crash is None and sitting.match.world[rival].health < 100:
            since_crash, sitting.minds = 0, []
            red.input = blue.input = Input(handbrake=True)
        film.append(sitting.image(overlay=True))
        if since_crash is not None and (since_crash := since_crash + 1) == 4:
            save(film[-1], "overlay")
            save(sitting.image(), "crash")
    if since_crash is None:
        sys.exit("The cars missed each other: the city has changed, so adjust this script.")
    first, *rest = (frame.resize(FILM_SIZE, Image.Resampling.LANCZOS) for frame in film)
    timing = {"duration": 1000 * FRAME_TICKS // 60, "loop": 0}
    first.save(
        IMAGES / "crash.webp", save_all=True, append_images=rest, quality=45, method=5, **timing
    )


def car_park(sitting, level):
    """The fullest one, and then a rocket into it."""
    lot = max((lot for lot in level.lots if lot.use == "car_park"), key=lambda lot: len(lot.bays))
    bays = np.array([bay.at for bay in lot.bays])
    corner, middle = bays[bays.sum(axis=1).argmin()], bays.mean(axis=0)
    heading = math.atan2(*(middle - corner)[::-1])
    at = corner - 9 * np.array([math.cos(heading), math.sin(heading)])
    player, camera = sitting.join("red", tuple(at), heading), sitting.picture.camera
    sitting.play(3)
    camera.look(0, 0.16)
    save(sitting.image(), "car-park")

    rule_scenes.arm(sitting.match, player, Item.LAUNCHER)
    player.input = Input(move_x=-math.cos(heading), move_y=-math.sin(heading))
    sitting.play(1.5)
    player.input = Input()
    sitting.play(0.5)
    rule_scenes.fire_at(player, (*corner, sitting.match.world.ground_z(*corner) + 0.6))
    camera.look(0, -0.3)

    def count(condition):
        return (sitting.picture.shown.frame.field("condition") == condition).sum()

    sitting.play(60, until=lambda: count(Condition.BURNT) and count(Condition.BURNING) > 2)
    sitting.play(2.2)
    save(sitting.image(), "fire")


def interior(sitting, level):
    site = next(mission.site for mission in level.missions if mission.kind == "break_in")
    terminal = next(each for each in level.terminals if each.site == site)
    x, y = terminal.at
    at = x + 3 * math.cos(terminal.heading), y + 3 * math.sin(terminal.heading)
    client = sitting.join(
        "red", (*at, ground_height(level.terrain, *at) + 1.1), terminal.heading + math.pi
    ).client
    twin = min(
        (client.world[n] for n in client.world if client.world[n].kind == "terminal"),
        key=lambda each: math.dist(each.state[:2], at),
    )
    actor = Actor(client, deeds.open_panel(client, twin, Verb.USE))
    sitting.minds.append(actor.think)
    sitting.play(20, until=lambda: actor.is_done)
    sitting.picture.camera.look(1.0, 0)
    sitting.play(1)
    save(sitting.image(), "interior")


SCENES = {scene.__name__: scene for scene in (street, crash, car_park, interior)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SCENES):
        sys.exit(f"There is no scene {unknown.pop()!r}. Choose: {', '.join(SCENES)}.")
    city = Level.city()
    for name in sys.argv[1:] or SCENES:
        print(f"Playing {name}...", flush=True)
        sitting = Sitting(city)
        SCENES[name](sitting, city)
        sitting.surface.close()
