"""Makes the models and sounds in this folder. Run it as `python examples/models/make.py`.

It stands in for Blender, so that everything in the examples is ours and can be made again.
"""

import runpy
import sys
import wave
from io import BytesIO
from itertools import pairwise
from math import atan2, pi, tau
from pathlib import Path

import numpy as np
from gltf_writer import Writer, box, loft, quads, turn
from PIL import Image

# Shapes, with x ahead, y to the left and z up


def lathe(profile, sides=10, axis=2):
    """Return the solid of revolution about an axis of (radius, position along it) pairs."""
    angles = (np.arange(sides) + 0.5) * tau / sides
    rings = [
        np.column_stack([r * np.cos(angles), r * np.sin(angles), [z] * sides]) for r, z in profile
    ]
    return np.roll(loft(rings), axis + 1, axis=2)


def ball(radius, sides=10, bands=6):
    angles = np.linspace(0.15, pi - 0.15, bands + 1)
    return lathe(list(zip(radius * np.sin(angles), -radius * np.cos(angles), strict=True)), sides)


def wedge(*sections):
    """Return a body along x, from (x, half width, bottom, top) sections."""
    return loft([[(x, -y, a), (x, y, a), (x, y, b), (x, -y, b)] for x, y, a, b in sections])


def moved(triangles, *places):
    return np.concatenate([triangles + place for place in np.array(places, float)])


def facing(points):
    """Turn what faces +x to face -y, as a model does in Blender."""
    return np.asarray(points, float)[..., (1, 0, 2)] * (1, -1, 1)


def part(writer, name, *pieces, at=(0, 0, 0), parent=None):
    """Add a node of a model, from (triangles, material) pairs. Return its index."""
    mesh = (
        writer.mesh(*((facing(shape), material) for shape, material in pieces)) if pieces else None
    )
    return writer.node(name, mesh, facing(at), parent=parent)


def png(pixels):
    data = BytesIO()
    Image.fromarray(np.asarray(pixels).clip(0, 255).astype(np.uint8)).save(data, "PNG")
    return data.getvalue()


# The karts


def shell_pieces(writer, size):
    dome = lathe([(1, 0), (0.9, 0.35), (0.6, 0.68), (0.15, 0.8)], 8)
    rim = lathe([(0.6, -0.4), (1.12, -0.15), (1.12, 0.06)], 8)
    spikes = moved(lathe([(0.2, 0), (0, 0.45)], 5), (0, 0, 0.75), (0.6, 0, 0.5), (-0.35, 0.5, 0.5))
    red, cream = writer.material("red", "e8312a", roughness=0.3), writer.material("rim", "fff3d6")
    return (dome * size, red), (np.concatenate([rim, spikes]) * size, cream)


def shell():
    writer = Writer()
    part(writer, "shell", *shell_pieces(writer, 0.5))
    spin(writer, 0, 0.4)
    return writer


def spin(writer, node, seconds, more=None):
    turns = [(0, np.sin(angle), 0, np.cos(angle)) for angle in np.linspace(0, pi, 5)]
    writer.animation(
        "spin", np.linspace(0, seconds, 5), {(node, "rotation"): turns, **(more or {})}
    )


def kart():
    writer = Writer()
    paint, white = writer.material("paint", roughness=0.3), writer.material("white", "f4f1e8")
    dark, steel = writer.material("dark", "2a2c33"), writer.material("steel", "c3c7cc", None, 0.3)
    visor = writer.material("visor", "1d3550", roughness=0.1)
    body = [
        wedge((0.1, 0.3, 0.14, 0.52), (0.6, 0.26, 0.14, 0.42), (1.02, 0.16, 0.14, 0.24)),
        moved(
            wedge((-0.32, 0.12, 0.14, 0.38), (0.36, 0.1, 0.14, 0.28)), (0, 0.46, 0), (0, -0.46, 0)
        ),
        wedge((-1.08, 0.62, 0.8, 0.85), (-0.8, 0.62, 0.74, 0.78)),
        wedge((0.88, 0.6, 0.13, 0.23), (1.08, 0.5, 0.13, 0.17)),
    ]
    frame = [
        box((-0.9, -0.38, 0.1), (0.9, 0.38, 0.2)),
        wedge((-0.55, 0.24, 0.2, 0.66), (-0.42, 0.24, 0.2, 0.6)),
        moved(box((-0.95, -0.02, 0.2), (-0.86, 0.02, 0.78)), (0, 0.34, 0), (0, -0.34, 0)),
        moved(lathe([(0.15, 0.1), (0.15, 0.14)], 8, axis=0), (0, 0, 0.6)),
    ]
    pipes = (0, 0.18, 0.36), (0, -0.18, 0.36)
    engine = [
        box((-0.85, -0.26, 0.2), (-0.57, 0.26, 0.5)),
        moved(lathe([(0.085, -1.08), (0.06, -0.8)], 8, axis=0), *pipes),
    ]
    root = part(writer, "kart")
    pieces = zip(map(np.concatenate, (body, frame, engine)), (paint, dark, steel), strict=True)
    part(writer, "body", *pieces, parent=root)
    arms = moved(wedge((0, 0.06, 0.26, 0.4), (0.38, 0.05, 0.26, 0.36)), (0, 0.19, 0), (0, -0.19, 0))
    suit = np.concatenate([lathe([(0.17, 0), (0.23, 0.36), (0.1, 0.46)], 8), arms])
    helmet, glass = moved(ball(0.25), (0, 0, 0.66)), moved(ball(0.19), (0.1, 0, 0.67))
    driver = (suit, white), (helmet, paint), (glass, visor)
    part(writer, "driver", *driver, at=(-0.24, 0, 0.28), parent=root)
    tyre = lathe([(0.19, -0.13), (0.24, -0.09), (0.24, 0.09), (0.19, 0.13)], 12, axis=1)
    hub = lathe([(0.12, -0.14), (0.12, 0.14)], 5, axis=1)
    for end, x in (("front", 0.62), ("back", -0.62)):
        for side, y in (("left", 0.56), ("right", -0.56)):
            name = f"wheel-{end}-{side}"
            part(writer, name, (tyre, dark), (hub, white), at=(x, y, 0.24), parent=root)
    fire = writer.material("fire", "ff8a1e", glow=1.0)
    flames = moved(lathe([(0, -2.1), (0.15, -1.3), (0.07, -1.08)], 6, axis=0), *pipes)
    part(writer, "flames", (flames, fire), parent=root)
    spark = lathe([(0, -0.6), (0.12, -0.15), (0, 0)], 4, axis=0)
    sparks = moved(
        spark, *((-0.85, y, z) for y, z in ((0.5, 0.1), (0.7, 0.2), (-0.5, 0.1), (-0.7, 0.2)))
    )
    part(writer, "sparks", (sparks, writer.material("sparks", "4fc3ff", glow=1.0)), parent=root)
    part(writer, "shell", *shell_pieces(writer, 0.26), at=(-0.92, 0, 0.95), parent=root)
    return writer


def pad():
    writer = Writer()
    arrow = [
        [(0, 0), (0.7, 0), (-0.2, 1.7), (-0.9, 1.7)],
        [(-0.9, -1.7), (-0.2, -1.7), (0.7, 0), (0, 0)],
    ]
    arrow = quads(np.dstack([arrow, np.full((2, 4), 0.06)]))
    base = box((-2.5, -2, 0), (2.5, 2, 0.04)), writer.material("base", "ff6a13", glow=0.35)
    arrows = moved(arrow, (-1.3, 0, 0), (0.1, 0, 0), (1.5, 0, 0))
    part(writer, "pad", base, (arrows, writer.material("arrows", "ffe94a", glow=0.8)))
    return writer


def gift():
    writer = Writer()
    ribbons = [
        box((-0.53, -0.12, -0.53), (0.53, 0.12, 0.53)),
        box((-0.12, -0.53, -0.53), (0.12, 0.53, 0.53)),
    ]
    ribbons.append(moved(ball(0.18, 6, 3), (0.16, 0, 0.62), (-0.16, 0, 0.62)))
    paper = box((-0.5, -0.5, -0.5), (0.5, 0.5, 0.5)), writer.material("paper", "25b8f0", glow=0.3)
    node = part(
        writer,
        "gift",
        paper,
        (np.concatenate(ribbons), writer.material("ribbon", "ffe94a", glow=0.3)),
    )
    spin(writer, node, 2.5, {(node, "translation"): [(0, y, 0) for y in (0, 0.15, 0.25, 0.15, 0)]})
    return writer


# The track

BENDS = [
    *((-10, -58, 0), (30, -58, 0), (62, -52, 0), (78, -26, 0.5), (68, 4, 2.5), (72, 32, 4.5)),
    *((54, 56, 5), (26, 52, 3.5), (10, 26, 1), (-14, 16, 0), (-34, 36, 0), (-58, 50, 0)),
    *((-79, 32, 0), (-82, 0, 0), (-80, -30, 0), (-58, -55, 0)),
]
# Half the road's width, and the number of slices in a lap.
HALF, SLICES = 7.0, 200


def centre_line():
    """Return evenly spaced points on a smooth loop through `BENDS`, and the left at each."""
    spectrum = np.fft.rfft(BENDS, axis=0)
    spectrum[-1] /= 2
    fine = np.fft.irfft(spectrum, 4000, axis=0) * 4000 / len(BENDS)
    fine = np.vstack([fine, fine[:1]])
    along = np.append(0, np.linalg.norm(np.diff(fine, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, along[-1], SLICES, endpoint=False)
    points = np.column_stack([np.interp(wanted, along, column) for column in fine.T])
    heights = points[:, 2].clip(0.3) - 0.3
    points[:, 2] = sum(np.roll(heights, by) for by in range(-4, 5)) / 9
    ahead = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0))[:, :2]
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    return points, np.column_stack([-ahead[:, 1], ahead[:, 0], np.zeros(SLICES)])


class Track(Writer):
    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(7)
        self.points, self.lefts = centre_line()
        self.white, self.red = self.material("white", "f4f1e8"), self.material("red", "e23b32")
        self.scenery = self.node("scenery-nocol")
        self.add_road()
        self.add_start()
        self.add_country()
        self.add_places()

    def put(self, name, index, aside=0.0, mesh=None, parent=None):
        """Add a node that is `aside` to the left of a slice's middle, and faces along the road."""
        left = self.lefts[index]
        at = self.points[index] + aside * left
        return self.node(name, mesh, at, atan2(-left[0], left[1]), parent=parent)

    def strip(self, *section):
        """Return quads (slices, n, 4, 5) for a section of (left, up) pairs, from right to left."""
        loop = np.arange(SLICES + 1)
        aside, up = np.transpose(section)
        corners = (
            self.points[loop % SLICES, None] + self.lefts[loop % SLICES, None] * aside[:, None]
        )
        corners[..., 2] += up
        places = np.broadcast_arrays(np.linspace(0, 1, len(section)), loop[:, None] / 4)
        grid = np.dstack([corners, *places])
        return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)

    def add_road(self):
        asphalt = (92, 95, 104) + self.random.integers(-1, 2, (128, 128, 1)) * 3
        asphalt[:, [3, 4, -5, -4]] = asphalt[:48, 63:65] = 235
        tarmac = self.material("tarmac", texture=self.texture(png(asphalt)))
        self.node("road", self.mesh((quads(self.strip((-HALF, 0), (HALF, 0))), tarmac)))
        blue, bank = self.material("blue", "2f7fd0"), self.material("bank", "74b04e")
        for side in (1, -1):

            def strip(*section, side=side):
                return self.strip(*[(side * (HALF + y), z) for y, z in section][::side])[..., :3]

            kerb, wall = strip((0, 0), (1, 0)), strip((1, 0), (1, 0.8), (1.5, 0.8), (1.5, 0))
            is_blue = np.arange(SLICES) // 2 % 2 == 0
            self.node(
                "kerb", self.mesh((quads(kerb[::2]), self.red), (quads(kerb[1::2]), self.white))
            )
            self.node(
                "wall", self.mesh((quads(wall[is_blue]), blue), (quads(wall[~is_blue]), self.white))
            )
            # This is never seen. It is taller than the wall, to keep a jumping kart on the road.
            self.node("fence-colonly", self.mesh([quads(strip((1, 0.8), (1, 6)))]))
            self.node(
                "bank", self.mesh((quads(strip((1.5, 0), (9, -5.5))), bank)), parent=self.scenery
            )
        ramp = loft([[(-7, y, -0.1), (0, y, -0.1), (0, y, 0.8)] for y in (8.2, -8.2)])
        self.put("ramp", 155, 0, self.mesh((ramp, self.material("ramp", "f5b921"))))

    def add_start(self):
        squares = np.array([[(245,) * 3, (30,) * 3], [(30,) * 3, (245,) * 3]])
        chequer = self.material(
            "chequer", texture=self.texture(png(squares), magFilter=9728, minFilter=9728)
        )
        line, banner = box((-1, -HALF, -1), (1, HALF, 0.02)), box((-0.2, -9, 6), (0.2, 9, 8))
        flags = [np.dstack([line, line[..., :2] / 2]), np.dstack([banner, banner[..., 1:] / 2])]
        posts = moved(lathe([(0.7, 0), (0.45, 1), (0.45, 8.3), (0, 9)]), (0, 9.3, 0), (0, -9.3, 0))
        gantry = self.mesh((np.concatenate(flags), chequer), (posts, self.red))
        self.put("gantry", 0, 0, gantry, self.scenery)

        steps = [box((-14, -i * 1.3, -0.1), (14, -5.2, 1 + i * 0.8)) for i in range(4)]
        steps += [box((x - 0.15, -5.2, 0), (x + 0.15, -4.9, 7)) for x in (-13.8, 0, 13.8)]
        awnings = [box((x, -5.6, 7), (x + 2, 0.5, 7.2)) for x in range(-14, 14, 2)]
        pieces = [
            (np.concatenate(steps + awnings[::2]), self.white),
            (np.concatenate(awnings[1::2]), self.red),
        ]
        seats = [(x, -0.7 - i * 1.3, 1 + i * 0.8) for i in range(4) for x in range(-13, 14)]
        seats = self.random.permutation(seats)[:64]
        for i, colour in enumerate(("e8622c", "2f7fd0", "f2c744", "8a5fb8")):
            pieces.append(
                (
                    moved(lathe([(0.34, 0), (0.24, 0.75)], 4), *seats[i::4]),
                    self.material("fan", colour),
                )
            )
        heads = moved(lathe([(0.2, 0.76), (0.2, 1.1)], 4), *seats)
        stand = self.mesh(*pieces, (heads, self.material("skin", "dba87e")))
        for index in (10, -9):
            self.put("stand", index, -HALF - 4, stand, self.scenery)

    def add_country(self):
        lawn = quads(
            [
                (x * 700, y * 700, -0.1, x * 35, y * 35)
                for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
            ]
        )
        mown = np.repeat([[(128, 188, 86)] * 16 + [(119, 179, 80)] * 16], 2, axis=0)
        grass = self.material("grass", texture=self.texture(png(mown)))
        self.node("lawn", self.mesh((lawn, grass)), parent=self.scenery)
        trunk = lathe([(0.35, -1), (0.25, 2.5)], 5), self.material("bark", "6b4f3a")
        fir = np.concatenate(
            [lathe([(2.4 - 0.55 * i, 1.6 + 1.5 * i), (0, 4.6 + 1.3 * i)], 7) for i in range(3)]
        )
        crown = moved(ball(2.2, 7, 4), (0, 0, 4))
        kinds = (
            (fir, "2f8a55"),
            (crown, "5fae43"),
            (fir, "3d9c5c"),
            (crown, "f29ab8"),
            (crown, "f0b33a"),
        )
        trees = [
            self.mesh(trunk, (shape, self.material("leaves", colour))) for shape, colour in kinds
        ]
        for i, (x, y, size) in enumerate(
            self.random.uniform((-125, -100, 0.9), (125, 100, 1.6), (260, 3)).round(1)
        ):
            gap = np.hypot(*(self.points[:, :2] - (x, y)).T).min()
            if gap > 15 and not (abs(x + 10) < 45 and -80 < y < -58):
                self.node("tree", trees[i % 5], (x, y, 0), scale=[size] * 3, parent=self.scenery)
        hill = self.mesh((ball(1, 9, 6), self.material("hill", "63a552")))
        for angle in np.arange(16) * tau / 16:
            far, wide, high = self.random.uniform((190, 40, 14), (240, 70, 38)).round()
            at = far * np.cos(angle), far * np.sin(angle), -2
            self.node("hill", hill, at, scale=(wide, wide, high), parent=self.scenery)
        envelope = lathe([(1, 0), (3.6, 4), (4.2, 6.5), (3.2, 9), (0.3, 10.3)], 12)
        is_red = np.arange(len(envelope)) // 2 % 2 == 0
        basket = box((-0.7, -0.7, -2), (0.7, 0.7, -0.8)), trunk[1]
        balloon = self.mesh((envelope[is_red], self.red), (envelope[~is_red], self.white), basket)
        for at in ((110, -70, 20), (20, 95, 26), (-115, -30, 22), (25, -5, 18)):
            self.node("balloon", balloon, at, parent=self.scenery)

    def add_places(self):
        for number in range(SLICES // 5):
            self.put(f"gate.{number:03}", 5 * number)
        for number in range(12):
            self.put(f"grid.{number:03}", -2 - number, 3 * (-1) ** number)
        for number, (index, aside) in enumerate(((24, 3), (101, -3), (150, -2), (186, 3))):
            self.put(f"pad.{number:03}", index, aside)
        for number in range(9):
            self.put(f"gift.{number:03}", (16, 84, 140)[number // 3], 4 * (number % 3 - 1))


# The obstacle course


def runner():
    """Return a skinned figure, whose limbs and body each follow a joint."""
    writer = Writer()
    joints = {"body": (0, 0, 0.6)}
    for side, y in (("left", 1), ("right", -1)):
        joints |= {f"{side} leg": (0, 0.15 * y, 0.6), f"{side} arm": (0, 0.39 * y, 1.15)}
    for name, at in joints.items():
        is_body = name == "body"
        offset = at if is_body else np.subtract(at, joints["body"])
        part(writer, name, at=offset, parent=None if is_body else 0)
    bean = [(0.15, 0.45), (0.33, 0.62), (0.36, 0.9), (0.32, 1.45), (0.23, 1.67), (0.06, 1.76)]
    leg, arm = lathe([(0.09, -0.5), (0.12, 0)], 6), lathe([(0.07, -0.4), (0.09, 0.04)], 6)
    shoe = wedge((-0.12, 0.1, -0.6, -0.44), (0.22, 0.09, -0.6, -0.52))
    hand = moved(ball(0.1, 6, 4), (0, 0, -0.45))
    eyes = moved(box((0.33, -0.02, 1.36), (0.38, 0.02, 1.47)), (0, 0.07, 0), (0, -0.07, 0))
    # For each material, the shape that follows each joint.
    shapes = {
        writer.material("paint", roughness=0.45): [lathe(bean, 12), leg, arm, leg, arm],
        writer.material("white", "f4f1e8"): [moved(ball(0.23), (0.14, 0, 1.4)), *[shoe, hand] * 2],
        writer.material("dark", "2a2c33"): [eyes],
    }
    places, primitives = [(0, 0, 0), *list(joints.values())[1:]], []
    for material, pieces in shapes.items():
        owners = np.repeat(range(len(pieces)), [len(each) for each in pieces])
        triangles = np.concatenate(list(map(moved, pieces, places)))
        primitives.append((facing(triangles), material, owners))
    skin = writer.skin(list(range(5)), facing(list(joints.values())))
    writer.node("runner", writer.mesh(*primitives), skin=skin)
    phases = np.linspace(0, tau, 13)
    for name, seconds, swing, lean in (("run", 0.55, 0.95, 0.16), ("idle", 3.0, 0.06, 0.0)):
        tracks = {
            (joint, "rotation"): [turn((1, 0, 0), sign * swing * np.sin(at)) for at in phases]
            for joint, sign in zip((1, 2, 3, 4), (1, -1, -1, 1), strict=True)
        }
        tracks[0, "rotation"] = [turn((1, 0, 0), lean)] * len(phases)
        tracks[0, "translation"] = [(0, 0.6 - 0.1 * swing * np.sin(at) ** 2, 0) for at in phases]
        writer.animation(name, phases * seconds / tau, tracks)
    return writer


def striped(colour, half, axis, count):
    """Return a box of these half sizes, in bands of a colour and white along an axis."""
    writer, bands = Writer(), []
    paint, white = writer.material("paint", colour, None, 0.5), writer.material("white", "f4f1e8")
    for start, end in pairwise(np.linspace(-half[axis], half[axis], count + 1)):
        low, high = -np.array(half, float), np.array(half, float)
        low[axis], high[axis] = start, end
        bands.append(box(low, high))
    part(writer, "box", (np.concatenate(bands[::2]), paint), (np.concatenate(bands[1::2]), white))
    return writer


def course():
    """Return the look of the course's islands, with flags at its checkpoints and a sea below."""
    rules, writer = runpy.run_path(str(Path(__file__).parents[1] / "obstacles.py")), Writer()
    colours = "ffc857", "ffb13b", "f06fa8", "8a6fd8", "f4f1e8", "2a2c33", "2fb5d8", "3dd68c"
    light, dark, pink, violet, white, black, blue, green = (writer.material(c, c) for c in colours)

    def tiles(xs, ys, size, z, *materials):
        corners = np.array([(x, y, z) for x in np.arange(*xs, size) for y in np.arange(*ys, size)])
        square = quads([(0, 0, 0), (size, 0, 0), (size, size, 0), (0, size, 0)])
        shades = np.rint(corners[:, :2].sum(axis=1) / size) % 2
        return [(moved(square, *corners[shades == i]), each) for i, each in enumerate(materials)]

    for west, east, half in rules["ISLANDS"]:
        top = tiles((west, east), (-half, half), 1, 0, light, dark)
        rim = box((west, -half, -0.5), (east, half, 0))[:-2]
        base = box((west + 0.1, 0.1 - half, -2), (east - 0.1, half - 0.1, -0.3))
        legs = [(x, y, 0) for x in (west + 1.5, east - 1.5) for y in (1.5 - half, half - 1.5)]
        posts = moved(lathe([(0.7, -7), (0.7, -2)]), *legs)
        part(writer, "island", *top, (rim, pink), (base, violet), (posts, white))
    *checkpoints, finish = rules["CHECKPOINTS"][1:]
    flag = loft([[(0, y, 2.2), (1.3, y, 2.6), (0, y, 3)] for y in (0.02, -0.02)])
    for x in checkpoints:
        ends, line = ((x, 4.8, 0), (x, -4.8, 0)), box((x - 0.2, -5, 0), (x + 0.2, 5, 0.01))
        poles = moved(lathe([(0.06, 0), (0.06, 3.1)], 6), *ends), white
        part(writer, "checkpoint", poles, (np.concatenate([moved(flag, *ends), line]), green))
    angles = np.linspace(0, pi, 17)[:, None]
    for i, colour in enumerate((blue, green, light, pink)):
        radii = 4 + 0.35 * (i + np.array([0, 0, 1, 1]))
        x = finish + np.array([-0.25, 0.25, 0.25, -0.25])
        rings = np.dstack(np.broadcast_arrays(x, radii * np.cos(angles), radii * np.sin(angles)))
        part(writer, "rainbow", (loft(rings), colour))
    part(writer, "finish", *tiles((finish - 0.5, finish + 0.5), (-4, 4), 0.5, 0.01, white, black))
    water = quads([(-700, -700, -6), (700, -700, -6), (700, 700, -6), (-700, 700, -6)])
    part(writer, "sea", (water, writer.material("sea", "1fa3d0", roughness=0.25)))
    islets = np.random.default_rng(3).uniform((-40, 22, 3), (130, 70, 9), (14, 3)).round()
    for i, (x, y, size) in enumerate(islets):
        mound = moved(ball(size), (x, y * (-1) ** i, -7))
        part(writer, "islet", (mound, (green, pink, light, violet)[i % 4]))
    return writer


# Sounds


def sound(path, seconds, pitches, noise=0.0):
    """Write a tone that glides through some pitches, in hertz, and fades."""
    rate, count = 11025, round(seconds * 11025)
    share = np.linspace(0, 1, count)
    phase = np.interp(share, np.linspace(0, 1, len(pitches)), pitches).cumsum() * tau / rate
    hiss = np.convolve(np.random.default_rng(1).uniform(-1, 1, count), [0.5] * 4, "same")
    samples = (1 - noise) * (np.sin(phase) + 0.3 * np.sin(3 * phase)) + noise * hiss
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, count, "NONE", ""))
        loudness = 16000 * np.minimum(share * 40, 1) * (1 - share) ** 1.5
        file.writeframes((samples * loudness).astype("<i2").tobytes())


MODELS = {
    **{make.__name__.lower(): make for make in (kart, shell, pad, gift, Track, runner, course)},
    "gate": lambda: striped("e23b32", (0.2, 7, 1.5), 1, 13),
    "platform": lambda: striped("2f7fd0", (2, 2, 0.2), 0, 5),
    "sweeper": lambda: striped("e23b32", (5, 0.2, 0.3), 0, 11),
    "plank": lambda: striped("8a6fd8", (5.3, 1.2, 0.1), 0, 9),
}


def main(folder):
    folder.mkdir(exist_ok=True)
    for name, make in MODELS.items():
        make().save(folder / f"{name}.glb")
    sound(folder / "boost.wav", 0.7, [120, 420, 520], noise=0.7)
    sound(folder / "gift.wav", 0.3, [660, 660, 880, 880, 1320, 1320])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
