"""Drives the bundles in dist/ by keys and mouse, for `make bundle-check`. Name linux or windows.

Each bundle runs where Python and the checkout's source are hidden, behind one router of `homes`,
and joins a city behind the other. It then hosts for the internet itself, and a bot joins it.
Screenshots are left in build/bundle-check.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from math import dist
from pathlib import Path
from subprocess import DEVNULL, PIPE

from hosts import homes
from hosts.conftest import ISOLATED
from screens import Screen

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "build" / "bundle-check"
# It prints its invite, and then for each line of input the one player's name and position.
SERVER = """
import select, sys
from wingmirror.engine import open_server
from wingmirror.parts import CITY

def should_stop():
    if select.select([sys.stdin], [], [], 0)[0]:
        if not sys.stdin.readline():
            return True
        [player], [character] = host.players(), host.world.players
        print(player.name, *host.world[character].position, flush=True)

with open_server(CITY, host="0.0.0.0", port=26570, upnp=True) as host:
    print(host.invite, flush=True)
    host.run(should_stop)
"""
# A player's folders have spaces and accents in their names.
UNPACKED = "Zo\u00eb's games"
# Points of the start screen, in a window of 1280 by 720.
JOIN_A_FRIEND, PASTE, JOIN = (640, 357), (849, 374), (745, 427)


def unpack(system, folder):
    """Put a bundle in a folder, as a player would. Return two commands, and its sizes in words.

    The first starts it as a double click does, and the second takes the arguments of `wingmirror`.
    """
    if system == "linux":
        shutil.copytree(ROOT / "dist" / "wingmirror-linux", folder / UNPACKED, symlinks=True)
        command = console = [folder / UNPACKED / "Wingmirror"]
        packed = ""
    else:
        path = ROOT / "dist" / "wingmirror-windows.zip"
        shutil.unpack_archive(path, folder / UNPACKED)
        wine, inside = ROOT / "wine" / "run", folder / UNPACKED / "wingmirror-windows"
        # This gives it no console and no standard streams.
        command = [wine, "start", "/wait", "/unix", inside / "Wingmirror.exe"]
        console = [wine, inside / "wingmirror-console.exe"]
        packed = f", and {path.stat().st_size / 1e6:.0f} MB zipped"
    files = (each for each in (folder / UNPACKED).rglob("*") if each.is_file())
    size = sum(each.lstat().st_size for each in files)
    return command, console, f"{size / 1e6:.0f} MB{packed}"


def start_without_python(machine, command, screen, folder, **how):
    """Start a program for which every Python's files, and our source, are empty folders."""
    (tools := folder / "bin").mkdir(exist_ok=True)
    for name in ("bash", "cat", "dirname", "wine"):
        (tools / name).unlink(missing_ok=True)
        (tools / name).symlink_to(shutil.which(name))
    pythons = {sys.prefix, sys.base_prefix, *Path("/usr/lib").glob("python3*")} - {"/usr"}
    hidden = filter(os.path.isdir, (*pythons, ROOT / "src", ROOT / "build" / "wine" / "python"))
    hide = "".join(f"mount -t tmpfs none '{each}' && " for each in hidden)
    env = {"PATH": tools, "HOME": folder, "DISPLAY": screen.display, "ALSOFT_DRIVERS": "null"}
    env |= {"WINGMIRROR_HOME": folder / "home", "LANG": "C.UTF-8"}
    settings = [f"{name}={value}" for name, value in env.items()]
    wrapper = ("unshare", "--mount", "sh", "-c", f'{hide} exec env -i "$@"', "sh", *settings)
    return machine.start(*wrapper, *command, stdin=DEVNULL, cwd=folder, **how)


def cpu_seconds():
    """Return the CPU time so far of the game's processes."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = path.read_text().rpartition(")")
            if "Wingmirror" in name:
                ticks += sum(map(int, rest.split()[11:13]))
    return ticks / os.sysconf("SC_CLK_TCK")


def timed(what, wait, program):
    start, cpu = time.perf_counter(), cpu_seconds()
    wait(program)
    print(f"  {what}: {time.perf_counter() - start:.1f} s, {cpu_seconds() - cpu:.1f} s of CPU")


def is_compiled(console, screen, folder, machine):
    compiling = start_without_python(machine, [*console, "compile"], screen, folder, stderr=PIPE)
    said = compiling.communicate()[1]
    assert re.search(r"All (\d+) kernels are ready, and \1 of them were already", said), said


def joins(system, command, screen, folder, host, friend):
    server = host.start(sys.executable, "-c", SERVER, stdin=PIPE, stdout=PIPE)
    screen.copy(f"Come and drive: {server.stdout.readline()}")

    def player():
        print(file=server.stdin, flush=True)
        name, *position = server.stdout.readline().split()
        return name, [*map(float, position)]

    game = start_without_python(friend, command, screen, folder)
    timed("To the start screen", screen.wait_for_window, game)
    screen.xdotool("type", "--delay", 100, "Wanda")
    screen.click(*JOIN_A_FRIEND)
    screen.click(*PASTE)
    screen.grab().save(RESULTS / f"{system}-start.png")
    screen.click(*JOIN, pause=0)
    timed("From Join to the city's first frame", screen.wait_for_daylight, game)
    screen.press("Escape")
    name, start = player()
    assert name == "Wanda", name
    with screen.holding("w"):
        screen.wait_for(lambda: dist(player()[1], start) > 3, "a walk of 3 m", game)
    screen.grab().save(RESULTS / f"{system}-city.png")
    server.communicate()
    time.sleep(5)
    screen.grab().save(RESULTS / f"{system}-lost.png")
    # The buttons are Rejoin, Start screen and Quit.
    screen.press("Right", "Right", "Return")
    assert game.wait(120) == 0


def hosts(system, command, screen, folder, host, router, friend):
    game = start_without_python(host, command, screen, folder)
    screen.wait_for_window(game)
    screen.press("Down", "Down", "Down", "Return", "Right")
    screen.grab().save(RESULTS / f"{system}-host.png")
    screen.copy("")
    screen.press("Up", "Return")
    timed("From Host to the city's first frame", screen.wait_for_daylight, game)
    screen.press("Escape", "Down", "Return")
    invite = screen.wait_for(screen.clipboard, "the invite", game)
    assert homes.HOST_PUBLIC in invite
    bots = friend.start(
        sys.executable,
        "-m",
        "wingmirror",
        "bots",
        "--count=1",
        "--seconds=1",
        stdin=PIPE,
        stdout=DEVNULL,
    )
    bots.communicate(invite)
    assert bots.returncode == 0
    # This is Quit. A slow window may not yet know that the bot has left, and then asks again.
    screen.press("Up", "Up", "Return", "Right", "Return")
    assert game.wait(120) == 0
    assert router.mappings() == []
    if system == "windows":
        assert " joined" in (folder / "home" / "last-run.log").read_text("utf-8")


def check(system, display):
    with tempfile.TemporaryDirectory() as name:
        folder, screen = Path(name), Screen(display)
        os.environ["WINGMIRROR_HOME"] = str(folder / "others")
        command, console, size = unpack(system, folder)
        print(f"The bundle for {system}: {size}")
        host, router, friend = homes.build(folder)
        router.start_upnp()
        try:
            is_compiled(console, screen, folder, friend)
            joins(system, command, screen, folder, host, friend)
            stop_wine(system)
            hosts(system, command, screen, folder, host, router, friend)
            stop_wine(system)
        except BaseException:
            screen.grab().save(RESULTS / f"{system}-failed.png")
            for log in folder.glob("home/*.log"):
                print(log.read_text("utf-8", "replace"), file=sys.stderr)
            raise


def stop_wine(system):
    """Wait for Wine's server to end. It opens the sockets, so each machine needs its own."""
    if system == "windows":
        env = os.environ | {"WINEPREFIX": str(ROOT / "build" / "wine" / "prefix")}
        subprocess.run(["wineserver", "--wait"], env=env, check=True, timeout=120)


def main(systems):
    RESULTS.mkdir(parents=True, exist_ok=True)
    env = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin"}
    for system in systems or ("linux", "windows"):
        stop_wine(system)
        with Screen() as screen:
            inside = [*ISOLATED, sys.executable, "-u", __file__, system, screen.display]
            subprocess.run(inside, env=env, check=True)
    print("The bundles join and host.")


if __name__ == "__main__":
    check(*sys.argv[1:]) if os.getpid() == 1 else main(sys.argv[1:])
