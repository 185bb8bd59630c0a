"""Spares a command the garbage collector while it starts."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Modules and levels are many objects that all stay, so walking them again frees nothing."""
    gc.disable()
    try:
        yield
    finally:
        # Otherwise the next collections would walk them all. `freeze_heap` looks at them later.
        gc.freeze()
        gc.enable()
