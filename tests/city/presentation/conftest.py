"""An X server of the tests' own, and the game's commands run on it as a player would."""

import ctypes
import ctypes.util
import os
import shutil
import subprocess
import sys
import time

import pytest

PATIENCE = 60
PROBE = "from wingmirror.viewer.graphics import open_window; open_window('probe', (64, 64)).close()"


class ClientMessage(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("serial", ctypes.c_ulong),
        ("send_event", ctypes.c_int),
        ("display", ctypes.c_void_p),
        ("window", ctypes.c_ulong),
        ("message_type", ctypes.c_ulong),
        ("format", ctypes.c_int),
        ("data", ctypes.c_long * 24),
    )


class Desktop:
    def __init__(self, display, folder):
        self.display = display
        # Mesa then skips the drawing, which no test here looks at.
        self.env = os.environ | {"GALLIUM_NOOP": "1"}
        self.env |= {"DISPLAY": display, "WINGMIRROR_HOME": str(folder)}
        self.started = []
        self.settings = folder / "settings.toml"
        self.settings.write_text("[window]\nhelp_at_start = false\n")

    def start(self, *arguments):
        command = [sys.executable, "-m", "wingmirror", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.started.append(subprocess.Popen(command, env=self.env, text=True, **pipes))
        return self.started[-1]

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, timeout=PATIENCE)
        return done.stdout.decode().strip()

    def window_of(self, process, title="Wingmirror"):
        """Waits for the game's window, and gives it the keyboard and the pointer."""
        deadline = time.perf_counter() + PATIENCE
        while not (window := self.xdotool("search", "--onlyvisible", "--name", f"^{title}$")):
            assert process.poll() is None, process.stderr.read()
            assert time.perf_counter() < deadline, "no window opened"
            time.sleep(0.1)
        self.xdotool("windowfocus", "--sync", window, "mousemove", "--window", window, 640, 360)
        return window

    def click_close_button(self, window):
        """Sends what a window manager would, as there is none here."""
        xlib = ctypes.CDLL(ctypes.util.find_library("X11"))
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(xlib.XOpenDisplay(self.display.encode()))
        message = ClientMessage(type=33, window=int(window), format=32)
        message.message_type = xlib.XInternAtom(display, b"WM_PROTOCOLS", 0)
        message.data[0] = xlib.XInternAtom(display, b"WM_DELETE_WINDOW", 0)
        target = ctypes.c_ulong(int(window))
        xlib.XSendEvent(display, target, 0, ctypes.c_long(0), ctypes.byref(message))
        xlib.XCloseDisplay(display)

    def close(self):
        self.xdotool("keyup", "w", "a", "s", "k", "space", "shift", "mouseup", 3)
        for process in self.started:
            with process:
                process.kill()


@pytest.fixture(scope="session")
def x_display():
    pytest.importorskip("panda3d", reason="the view extra is not installed")
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x800x24", "-nolisten", "tcp"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*command, "-noreset"], **quiet) as server:
        try:
            number = server.stdout.readline().strip()
            if not number:
                pytest.skip("Xvfb did not start")
            env = os.environ | {"DISPLAY": f":{number}"}
            probe = subprocess.run([sys.executable, "-c", PROBE], env=env, capture_output=True)
            if b"WingmirrorError" in probe.stderr:
                pytest.skip("Xvfb has no OpenGL 3.2")
            yield f":{number}"
        finally:
            server.terminate()


@pytest.fixture
def desktop(x_display, tmp_path):
    running = Desktop(x_display, tmp_path)
    yield running
    running.close()
