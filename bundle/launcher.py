"""The bundle's program. With no arguments it shows the start screen, and else it is `wingmirror`.

It is also `sys.executable` there, so it takes Python's `-m MODULE` for the game's child processes.
"""

import ctypes
import os
import runpy
import sys
from pathlib import Path


def main() -> None:
    has_console = sys.stderr is not None
    if not has_console:
        _log_to_a_file()
    arguments = sys.argv[2:] if sys.argv[1:2] == ["-P"] else sys.argv[1:]
    if arguments[:1] == ["-m"] and len(arguments) > 1:
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        return
    os.environ["PANDA_PRC_DIR"] = str(Path(__file__).parent / "panda3d" / "etc")
    from wingmirror.cli import main as run_command

    if not arguments:
        # A desktop may hand on any sort of input, and none of it is an invite.
        sys.argv[1:], sys.stdin = ["join"], None
    try:
        run_command()
    except SystemExit as ended:
        if ended.code and not has_console:
            _show_last_error()
        raise


def _log_path() -> Path:
    from wingmirror.engine.transport.key_files import home

    return home() / "last-run.log"


def _log_to_a_file() -> None:
    """Give the output somewhere to go, as a program that is double-clicked on Windows has none."""
    try:
        _log_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        log = os.open(_log_path(), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    except OSError:
        log = os.open(os.devnull, os.O_WRONLY)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        if getattr(sys, name) is None:
            os.dup2(log, descriptor)
            setattr(sys, name, open(descriptor, "w", 1, "utf-8", closefd=False))  # noqa: SIM115
    if sys.platform == "win32":
        import msvcrt

        # The game's server inherits this, where it would otherwise get a pipe that nobody reads.
        standard_error = -12
        ctypes.windll.kernel32.SetStdHandle(
            standard_error, ctypes.c_void_p(msvcrt.get_osfhandle(2))
        )


def _show_last_error() -> None:
    try:
        *_, line = _log_path().read_text("utf-8", "replace").splitlines()
    except (OSError, ValueError):
        line = "The game could not start. Run wingmirror-console.exe to see why."
    error_icon = 0x10
    ctypes.windll.user32.MessageBoxW(
        None, line.removeprefix("wingmirror: "), "Wingmirror", error_icon
    )


if __name__ == "__main__":
    main()
