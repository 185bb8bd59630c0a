"""The city's side of mods: what they can do to the world, and what they can show on a client.

Mods themselves run outside the world, in `wingmirror.mods`. Nothing here runs a mod's code.
"""
