"""Car football, drawn by Ursina instead of our window. Run `pip install ursina` first.

`python football_ursina.py` hosts a game and prints an invite. `python football_ursina.py INVITE`
joins one, which may be hosted by `wingmirror serve --game football.py:GAME`.
"""

import sys
from contextlib import ExitStack

import ursina  # type: ignore[import-not-found]
from football import GAME, Score
from ursina import camera, color, held_keys

from wingmirror import Input
from wingmirror.engine import Capsule, Client, Kind, connect, open_server


def to_ursina(x: float, y: float, z: float) -> ursina.Vec3:
    """Wingmirror has z up. Ursina has y up, and is left-handed."""
    return ursina.Vec3(x, z, y)


def make_model(kind: Kind, tint: ursina.Color) -> ursina.Entity:
    """Return an Ursina entity with a cube or a sphere for each part of a kind's collider."""
    model = ursina.Entity()
    for part in kind.solid.parts:
        shape = "sphere" if isinstance(part, Capsule) else "cube"
        place, size = to_ursina(*part.centre), to_ursina(*part.half) * 2
        ursina.Entity(parent=model, model=shape, position=place, scale=size, color=tint)
    return model


def draw(client: Client) -> None:
    frame = client.frame()
    for gone in models.keys() - frame.keys():
        ursina.destroy(models.pop(gone))
    for (number, drawn), paint in zip(frame.items(), frame.field("paint"), strict=True):
        if number not in models:
            kind, team = GAME.kind(drawn.kind), (color.red, color.azure)[int(paint)]
            models[number] = make_model(kind, team if kind.seats else color.Color(*kind.colour, 1))
        x, y, z, w = drawn.rotation
        models[number].position = to_ursina(*drawn.position)
        models[number].quaternion = ursina.Quat(w, -x, -z, -y)
    if client.character in models:
        camera.position = models[client.character].position + ursina.Vec3(0, 40, -40)
    for score in client.world.every(Score):
        caption.text = f"Red {score.red} : {score.blue} Blue"


def update() -> None:
    """Ursina calls this once a frame."""
    guest.client.input = Input(
        throttle=held_keys["w"] - held_keys["s"],
        steer=held_keys["a"] - held_keys["d"],
        sprint=bool(held_keys["left shift"]),
    )
    if host is not None:
        host.poll()
    guest.poll()
    if guest.client.ended is not None:
        sys.exit(guest.client.ended)
    if guest.client.ready:
        draw(guest.client)


if __name__ == "__main__":
    app = ursina.Ursina(title="Car football", development_mode=False, fullscreen=False)
    models: dict[int, ursina.Entity] = {}
    caption = ursina.Text(origin=(0, 0), y=0.45, scale=2)
    ursina.Entity(model="plane", scale=(100, 1, 52), texture="grass")
    camera.rotation_x, camera.fov = 45, 70
    with ExitStack() as stack:
        host = None if sys.argv[1:] else stack.enter_context(open_server(GAME))
        if host is not None:
            print(host.invite, flush=True)
        guest = stack.enter_context(connect(GAME, host.local_invite if host else sys.argv[1]))
        app.run()
