"""Regenerates the pictures in docs/images by playing the city and the examples: `make pictures`.

Scripted players are put at their starting places. All that follows comes from their inputs, over
the poor link, and each picture is one player's own window.
"""

import io
import math
import runpy
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from wingmirror import Input, Level
from wingmirror.bench import rules, scenes
from wingmirror.city.bots import actions
from wingmirror.city.bots.bot import Bot
from wingmirror.city.bots.script import ScriptRunner
from wingmirror.city.game import CITY
from wingmirror.city.presentation.reuse import with_city_looks
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.players.interaction import Verb
from wingmirror.city.rules.vehicles.autopilot import pursue
from wingmirror.city.rules.vehicles.city_vehicle import Condition
from wingmirror.lab import Match
from wingmirror.level.ground import ground_height
from wingmirror.level.lanes import lane_graph
from wingmirror.vectors import heading_of
from wingmirror.viewer.graphics import open_offscreen
from wingmirror.viewer.renderer import Renderer

IMAGES = Path(__file__).parent / "images"
SIZE, FILM_SIZE = (1280, 720), (640, 360)
# The window is drawn once in this many ticks, and the animation has each of those frames.
FRAME_TICKS = 4
RED, BLUE, YELLOW = 0, 1, 4


class Sitting:
    """A match, watched through the window of the first player to join it."""

    def __init__(self, game, level=None):
        self.match, self.drivers = Match(level, seed=1, game=game), []
        self.surface = open_offscreen(SIZE)
        self.renderer = Renderer(self.surface, game)

    def join(self, name, at, heading, car=None, paint=0):
        player, world = self.match.join(name, scenes.poor_link()), self.match.world
        if car is None:
            world.teleport(player.character, at, heading)
        else:
            world.seat(player.character, world.spawn(car, at, heading, paint=paint))
        self.match.run(0.6)
        # One long frame lets the chat's join message expire.
        for seconds in (0.0, 60.0):
            self.renderer.update(self.client, seconds)
        return player

    def join_bot(self, name):
        """Add a player whom the game's own bot plays for."""
        player, bot = self.match.join(name, scenes.poor_link()), self.match.world.game.bot
        twins = player.client.world
        self.drivers.append(lambda: setattr(player, "input", bot(twins, twins[player.character])))
        return player

    @property
    def client(self):
        return self.match.players[0].client

    def frames(self, seconds):
        for _ in range(round(seconds * 60 / FRAME_TICKS)):
            for _ in range(FRAME_TICKS):
                for think in self.drivers:
                    think()
                self.match.step()
            self.renderer.update(self.client, FRAME_TICKS / 60)
            yield self.renderer.rendered

    def play(self, seconds, until: Callable[[], object] | None = None):
        for _ in self.frames(seconds):
            if until and until():
                return
        if until:
            sys.exit("The scene did not come about: the game has changed, so adjust this script.")

    def image(self, overlay=False):
        ui = self.renderer.ui
        was, ui.netcode = ui.netcode, overlay
        self.renderer.draw(self.client, 0.0)
        ui.netcode = was
        return Image.open(io.BytesIO(self.surface.png()))


def save(image, name):
    image.save(IMAGES / f"{name}.jpg", quality=86, optimize=True)


def high_street(level):
    """Return a lane with the sun behind it, shops along it and towers ahead."""
    middles = np.array([np.mean(building.outline, axis=0) for building in level.buildings])
    heights = np.array([building.height for building in level.buildings])

    def score(lane):
        (x, y), (_, later) = lane.point_at(0), lane.point_at(40)
        aside, ahead = np.abs(middles[:, 0] - x), middles[:, 1] - y
        shops = (aside < 35) & (ahead > 0) & (ahead < 110) & (heights > 9) & (heights < 25)
        towers = (aside < 0.3 * ahead) & (ahead < 380) & (heights > 40)
        return (later - y > 38) * shops.sum() * min(towers.sum(), 5)

    return max((lane for lane in lane_graph(level).lanes if lane.length > 50), key=score)


def place(lane, along, left=0.0):
    (x, y), (ahead_x, ahead_y) = lane.point_at(0), lane.point_at(10)
    heading = math.atan2(ahead_y - y, ahead_x - x)
    cos, sin = math.cos(heading), math.sin(heading)
    return (x + along * cos - left * sin, y + along * sin + left * cos), heading


def street(shoot, level):
    lane = high_street(level)
    for name, along, car, paint in (("red", -8, "coupe", RED), ("yellow", 9, "hatchback", YELLOW)):
        player = shoot.join(name, *place(lane, along), car, paint)
        shoot.drivers.append(Bot(player.client, 0).think)
    shoot.play(1.6)
    best, most, camera = None, 0.0, shoot.renderer.camera
    for rendered in shoot.frames(2):
        camera.yaw, camera.pitch = rendered.target.heading + 0.12, 0.07
        moving = rendered.frame.poses[rendered.frame.speeds > 0.5, :3]
        ranges = np.linalg.norm(moving - rendered.view.eye, axis=1)
        traffic = (rendered.project(moving)[1] / np.maximum(ranges, 15)).sum()
        if traffic > 1.1 * most:
            best, most = shoot.image(), traffic
    save(best, "street")


def crash(shoot, level):
    """Film one player turning across the path of another."""
    lane = high_street(level)
    red = shoot.join("red", *place(lane, -25), "coupe", RED)
    at, heading = place(lane, 55, 3.5)
    blue = shoot.join("blue", at, heading + math.pi, "hatchback", BLUE)
    client, rival, world = red.client, blue.client.controlled, shoot.match.world
    shoot.renderer.ui.netcode = True

    def gap():
        return math.dist(world[client.controlled].position, world[rival].position)

    def drive():
        goal = client.world[rival].state[:2] if gap() < 16 else place(lane, 90)[0]
        red.input = pursue(client.world[client.controlled], goal, 22)
        blue.input = pursue(blue.client.world[rival], place(lane, -30, 3.5)[0], 6)
        if gap() < 36:
            is_across = math.cos(heading_of(blue.client.world[rival].rotation) - heading) > -0.55
            blue.input = Input(brake=1) if is_across else Input(throttle=0.2, steer=1)

    shoot.drivers.append(drive)
    shoot.play(15, until=lambda: gap() < 33)
    film, since_crash, camera = [], None, shoot.renderer.camera
    for _ in shoot.frames(3):
        # Turn the camera as a player would, for a better look.
        camera.look(0.05 * (heading + 0.65 - camera.yaw), 0.06 * (0.26 - camera.pitch))
        if since_crash is None and world[rival].health < 100:
            since_crash, shoot.drivers = 0, []
            red.input, blue.input = Input(brake=0.3), Input(handbrake=True)
        film.append(shoot.image(overlay=True))
        if since_crash is not None and (since_crash := since_crash + 1) == 3:
            save(film[-1], "overlay")
            save(shoot.image(), "crash")
    if since_crash is None:
        sys.exit("The cars missed each other: the city has changed, so adjust this script.")
    first, *rest = (frame.resize(FILM_SIZE, Image.Resampling.LANCZOS) for frame in film)
    timing = {"duration": 1000 * FRAME_TICKS // 60, "loop": 0}
    first.save(
        IMAGES / "crash.webp", save_all=True, append_images=rest, quality=35, method=4, **timing
    )


def car_park(shoot, level):
    """Show the fullest car park, and then the fires that a rocket starts in it."""
    lot = max((lot for lot in level.lots if lot.use == "car_park"), key=lambda lot: len(lot.bays))
    bays = np.array([bay.at for bay in lot.bays])
    # Of the cars that can be seen from the south, the one with the most neighbours.
    is_in_front = [
        not ((abs(bays[:, 0] - x) < 4) & (bays[:, 1] < y - 1) & (bays[:, 1] > y - 20)).any()
        for x, y in bays
    ]
    target = max(bays[is_in_front], key=lambda at: (np.hypot(*(bays - at).T) < 8).sum())
    player = shoot.join("red", tuple(target - (1, 6)), math.radians(70))
    shoot.play(2)
    shoot.renderer.camera.look(0, 0.1)
    save(shoot.image(), "car-park")

    rules.arm(shoot.match, player, Item.LAUNCHER)
    player.input = Input(move_x=-0.3, move_y=-0.95)
    shoot.play(2)
    player.input = Input()
    shoot.play(0.4)
    rules.fire_at(player, (*target, ground_height(level.terrain, *target) + 0.7))
    shoot.renderer.camera.look(0, -0.33)
    shoot.renderer.camera.aiming = True

    def count(condition):
        return (shoot.renderer.rendered.frame.field("condition") == condition).sum()

    shoot.play(30, until=lambda: count(Condition.BURNING) > 3)
    camera = shoot.renderer.camera
    player.input = Input(aim=True, aim_yaw=camera.yaw, aim_pitch=-camera.pitch - 0.1)
    shoot.play(2.5)
    save(shoot.image(), "fire")


def interior(shoot, level):
    """Show a player using the warehouse's terminal."""
    site = next(mission.site for mission in level.missions if mission.kind == "break_in")
    terminal = next(each for each in level.terminals if each.site == site)
    (x, y), heading = terminal.at, terminal.heading
    at = x + 2 * math.cos(heading), y + 2 * math.sin(heading)
    indoors = (*at, ground_height(level.terrain, *at) + 1.1)
    client = shoot.join("red", indoors, heading + math.pi).client
    twin = min(
        (client.world[n] for n in client.world if client.world[n].kind == "terminal"),
        key=lambda each: math.dist(each.state[:2], at),
    )
    actor = ScriptRunner(client, actions.open_panel(client, twin, Verb.USE))
    shoot.drivers.append(actor.think)
    shoot.play(20, until=lambda: actor.is_done)
    # Look from the side, so that the panel does not hide the terminal.
    camera = shoot.renderer.camera
    camera.yaw, camera.pitch, camera.aiming = heading + math.pi - 0.75, 0.3, True
    shoot.play(1)
    save(shoot.image(), "interior")


def karts(shoot):
    """Show a kart that is boosting, with as many rivals close ahead as there ever are."""
    player, best, most = shoot.join_bot("ann"), None, 0.0
    shoot.play(4)
    for rendered in shoot.frames(25):
        me, frame = shoot.client.world[player.character], rendered.frame
        rivals = [each.position for n, each in frame.items() if each.kind == "kart" and n != me.id]
        ranges = np.linalg.norm(rivals - rendered.view.eye, axis=1)
        company = (rendered.project(np.array(rivals))[1] * (ranges > 8) / ranges).sum()
        if me.boost and not me.dizzy and company > 1.2 * most:
            best, most = shoot.image(), company
    save(best, "karts")


def football(shoot):
    """Show the first player as they close in on the ball, facing their goal."""
    red, _ = shoot.join_bot("red"), shoot.join_bot("blue")
    car, world = shoot.match.world[red.character], shoot.match.world
    [ball] = (world[number] for number in world if world[number].kind == "ball")
    shoot.play(60, until=lambda: car.velocity[0] > 8 and math.dist(car.position, ball.position) < 9)
    shoot.renderer.camera.look(0.2, 0)
    save(shoot.image(), "football")


def obstacles(shoot):
    """Show three runners on their way to the sweeper."""
    players = [shoot.match.join(name, scenes.poor_link()) for name in ("ann", "bob", "cat")]
    shoot.play(0.4)
    for player in players:
        player.input = Input(move_x=1)
    shoot.play(5)
    for player, at in zip(players, ((14.5, -1), (15.5, 2), (17, -3.5)), strict=True):
        shoot.match.world.teleport(player.character, at)
    shoot.play(0.6)
    shoot.renderer.camera.yaw, shoot.renderer.camera.pitch = 0.3, 0.25
    shoot.play(0.1)
    save(shoot.image(), "obstacles")


CITY_SCENES = {scene.__name__: scene for scene in (street, crash, car_park, interior)}
EXAMPLE_SCENES = {scene.__name__: scene for scene in (karts, football, obstacles)}
SCENES = [*CITY_SCENES, *EXAMPLE_SCENES]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SCENES):
        sys.exit(f"There is no scene {unknown.pop()!r}. Choose: {', '.join(SCENES)}.")
    city = cache(Level.city)
    for name in sys.argv[1:] or SCENES:
        print(f"Playing {name}...", flush=True)
        if name in CITY_SCENES:
            shoot = Sitting(CITY, city())
            CITY_SCENES[name](shoot, city())
        else:
            example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py"))
            shoot = Sitting(with_city_looks(example["GAME"]))
            EXAMPLE_SCENES[name](shoot)
        shoot.surface.close()
