"""Fuzz targets for every parser of outside data. docs/fuzzing.md says how to run them.

A target is a module with `seeds()`, and `run(data)`, which must never raise. An input is a
MessagePack tree, so that a mutation can change one value and leave the framing sound. Any part of
the tree may also become plain bytes, which reach the parser as they are.
"""

TARGETS = ("invites", "levels", "to_server", "to_client", "recordings")
