"""The game that docs/presentation.md builds, with a model and a sound made for it."""

import re
import runpy
import wave
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from gltf_writer import Writer, box, turn

PAGE = Path(__file__).parents[1] / "docs" / "presentation.md"


def write_tanks(folder):
    """Write tanks.py and its files into a folder, and return what it defines."""
    blocks = re.findall(r"^```python\n(.*?)^```$", PAGE.read_text("utf-8"), re.DOTALL | re.M)
    (folder / "tanks.py").write_text("\n\n".join(blocks), "utf-8")
    model = Writer()
    paint, black = model.material("paint"), model.material("steel", "000000")
    # A model's front is -y, as in Blender.
    hull = model.node("hull", model.mesh((box((-1, -1.5, 0), (1, 1.5, 1)), paint)))
    barrel = model.mesh((box((-0.3, -5, 1), (0.3, 0, 1.5)), black))
    turret = model.node("turret", barrel, parent=hull)
    flash = model.mesh((box((-1, -7, 1), (1, -5, 2)), model.material("flash", "ff00ff")))
    model.node("flash", flash, parent=turret)
    model.animation("drive", [0, 1], {(hull, "rotation"): [turn((0, 0, 1), 0)] * 2})
    model.save(folder / "tank.glb")
    write_wav(folder / "shot.wav", 0.2)
    return SimpleNamespace(**runpy.run_path(str(folder / "tanks.py")))


def write_wav(path, seconds, rate=8000):
    """Write a stereo tone whose left is at half of full scale, and whose right is silent."""
    left = 16384 * np.sin(np.arange(round(seconds * rate)) * 0.3)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, rate, 0, "NONE", ""))
        file.writeframes(np.column_stack([left, 0 * left]).astype("<i2").tobytes())
