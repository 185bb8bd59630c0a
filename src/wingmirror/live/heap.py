"""Keeps the garbage collector from causing hitches."""

import gc

# A tick makes and drops more objects than Python's usual 700, and would walk them each time. The
# second number keeps a collection of the middle generation about as short as it usually is.
_THRESHOLDS = 4000, 1, 10


def freeze_heap() -> None:
    """Call once a level is built, or each full collection will walk it, for several ticks."""
    # What was frozen before may have become garbage since, as when a level is reset.
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    gc.set_threshold(*_THRESHOLDS)
