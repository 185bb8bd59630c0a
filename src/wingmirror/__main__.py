"""Lets `python -m wingmirror` stand in for the `wingmirror` command."""

from wingmirror.cli import main

if __name__ == "__main__":
    main()
