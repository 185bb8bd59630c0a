"""Draws what a player sees as a PNG, without a display. It imports without Panda3D."""

from wingmirror.engine import Client, Game
from wingmirror.viewer.display import require_panda

_SIZE = (1280, 720)


class Screenshotter:
    """Takes screenshots. Make it before the game starts, to report missing OpenGL early."""

    def __init__(self, game: Game) -> None:
        require_panda()
        # Imported here, because they import Panda3D.
        from wingmirror.viewer.declared_looks import check_files
        from wingmirror.viewer.graphics import open_offscreen
        from wingmirror.viewer.renderer import Renderer

        check_files(game)
        self._render_target = open_offscreen(_SIZE)
        self._renderer = Renderer(self._render_target, game)

    def png(self, client: Client) -> bytes:
        """Return a PNG of the player's view, with the HUD."""
        self._renderer.camera.cut()
        self._renderer.draw(client, 0.0)
        return self._render_target.png()
