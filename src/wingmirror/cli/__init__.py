"""The command line. Commands import the engine only when they run, so that help is instant."""

import sys
from typing import NoReturn


def main() -> NoReturn:
    from wingmirror.cli.app import run

    sys.exit(run(sys.argv[1:]))
