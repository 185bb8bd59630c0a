"""Keeps the garbage collector from causing hitches."""

import gc


def freeze_heap() -> None:
    """Call once a level is built, or each full collection will walk it, for several ticks."""
    gc.collect()
    gc.freeze()
