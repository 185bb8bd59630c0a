"""Runs the commands as a user would, each in a process of its own."""

import os
import subprocess

import pytest
from processes import start_python

from wingmirror import Level

TIMEOUT = 90
_PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Shell:
    def __init__(self, folder):
        self.folder = folder
        self.env = os.environ | {"WINGMIRROR_HOME": str(folder / "home"), "COLUMNS": "160"}
        self.env.pop("DISPLAY", None)
        self.started = []

    def start(self, *arguments, prelude=None, **streams):
        """`prelude` is Python to run in the process before the command."""
        process = start_python(
            f"{prelude or ''}\nimport runpy; runpy.run_module('wingmirror', run_name='__main__')",
            map(str, arguments),
            cwd=self.folder,
            env=self.env,
            text=True,
            **_PIPES | streams,
        )
        self.started.append(process)
        return process

    def finish(self, process):
        """Returns the status, and what is left of standard output and standard error."""
        output, errors = process.communicate(timeout=TIMEOUT)
        assert "Traceback" not in errors, errors
        return process.returncode, output, errors

    def succeeds(self, *arguments, prelude=None):
        status, output, errors = self.finish(self.start(*arguments, prelude=prelude))
        assert status == 0, errors
        return output

    def fails(self, *arguments, prelude=None):
        """Checks for one line on standard error and nothing else, and returns the line."""
        status, output, errors = self.finish(self.start(*arguments, prelude=prelude))
        assert status > 0
        assert output == ""
        [line] = errors.splitlines()
        return line

    def serve(self, *arguments, prelude=None):
        """Returns the process, once it is ready, and its invite."""
        server = self.start("serve", "--port", 0, "--print-invite", *arguments, prelude=prelude)
        invite = server.stdout.readline().strip()
        assert invite, server.stderr.read()
        return server, invite

    @staticmethod
    def wait_for(process, text):
        """Reads standard error up to a line with `text` in it."""
        assert any(text in line for line in process.stderr), f"it never said {text!r}"

    def close(self):
        for process in self.started:
            with process:
                process.kill()


@pytest.fixture
def shell(tmp_path):
    running = Shell(tmp_path)
    yield running
    running.close()


@pytest.fixture(scope="session")
def flat(tmp_path_factory):
    path = tmp_path_factory.mktemp("levels") / "flat.level"
    Level.flat(size=200).save(path)
    return path


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    path = tmp_path_factory.mktemp("levels") / "town.level"
    Level.city(blocks=2).save(path)
    return path
