"""Saves what a player sees as a PNG file, without a display."""

from os import PathLike
from pathlib import Path

from wingmirror.client.client import Client
from wingmirror.files import write_atomically
from wingmirror.view.display import require_panda

_SIZE = (1280, 720)


class Screenshotter:
    """Make one before the game starts, so that a machine without OpenGL is refused at once."""

    def __init__(self) -> None:
        require_panda()
        # Imported here, because they import Panda3D.
        from wingmirror.view.graphics import open_offscreen
        from wingmirror.view.picture import Picture

        self._surface = open_offscreen(_SIZE)
        self._picture = Picture(self._surface)

    def save(self, client: Client, path: str | PathLike[str]) -> None:
        """Draws from behind the player, HUD included. Raises OSError if it cannot write."""
        self._picture.camera.cut()
        self._picture.draw(client, 0.0)
        write_atomically(Path(path), self._surface.png())
