"""An X server for the checks that drive a whole program by keys and mouse, and look at it."""

import os
import subprocess
import time
from contextlib import contextmanager

from PIL import ImageGrab, ImageStat

WIDTH, HEIGHT = 1400, 800
# Wine and software OpenGL are slow.
PATIENCE = 600
# Seconds after each key or click, in which a slow frame is drawn.
PAUSE = 1.5


class Screen:
    """As a context manager it starts Xvfb. Given a `display`, it uses one that is running."""

    def __init__(self, display=None):
        self.display = display

    def __enter__(self):
        size = f"{WIDTH}x{HEIGHT}x24"
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", size, "-nolisten", "tcp", "-noreset"]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.display = f":{int(self._server.stdout.readline())}"
        return self

    def __exit__(self, *_):
        with self._server:
            self._server.terminate()

    @property
    def env(self):
        return os.environ | {"DISPLAY": self.display}

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout.strip()

    def press(self, *keys):
        for key in keys:
            self.xdotool("key", key, "sleep", PAUSE)

    def click(self, x, y, pause=PAUSE):
        """Click at a point of the game's window."""
        self.xdotool("mousemove", "--window", self.window, x, y, "sleep", PAUSE, "click", 1)
        time.sleep(pause)

    @contextmanager
    def holding(self, key):
        self.xdotool("keydown", key)
        try:
            yield
        finally:
            self.xdotool("keyup", key)

    def copy(self, text):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = ["xclip", "-selection", "clipboard"]
        subprocess.run(command, input=text, text=True, env=self.env, check=True, **quiet)

    def clipboard(self):
        command = ["xclip", "-selection", "clipboard", "-out"]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def grab(self):
        return ImageGrab.grab(xdisplay=self.display)

    def wait_for(self, holds, what, program):
        deadline = time.perf_counter() + PATIENCE
        while not (result := holds()):
            assert program.poll() is None, f"the program ended before {what}"
            assert time.perf_counter() < deadline, f"waited in vain for {what}"
            time.sleep(0.2)
        return result

    def wait_for_window(self, program):
        """Wait until the game's window shows something, and give it the keyboard."""
        search = ("search", "--onlyvisible", "--name", "^Wingmirror$")
        self.window = self.wait_for(lambda: self.xdotool(*search), "its window", program)
        self.wait_for(lambda: self.grab().convert("L").getextrema()[1] > 200, "text", program)
        self.xdotool("windowfocus", self.window, "mousemove", "--window", self.window, 5, 5)

    def wait_for_daylight(self, program):
        """Wait for the city, which is far brighter than the start screen and the loading screen."""
        self.wait_for(lambda: self._brightness() > 50, "the city", program)

    def _brightness(self):
        return ImageStat.Stat(self.grab().reduce(8).convert("L")).mean[0]
